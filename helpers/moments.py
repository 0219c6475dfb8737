"""The mean and mean square of SGD's error components, under sampling with replacement."""

from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from helpers.inputs import Floats, Indices, number, step_array, vector
from helpers.least_squares import LeastSquares
from helpers.stepping import checkpoints, compiled, march

MAX_EXACT_WORK = 10**13  # steps x M N^2


@compiled
def _flushed(value: float) -> float:
    """Zero in place of a nearly subnormal number, on which arithmetic is slow."""
    return 0.0 if abs(value) < 1e-290 else value


@compiled
def _exact_steps(
    rows: Floats, r: Floats, lam: Floats, m: Floats, S: Floats, alphas: Floats,
    start: int, stops: Indices, out: Floats,
) -> None:  # fmt: skip
    """Advance the mean m and the second moment S, both in the basis of singular vectors."""
    M, N = rows.shape
    weighted, noise = np.empty((M, N)), np.empty((N, N))
    for slot, stop in enumerate(stops):
        for alpha in alphas[start:stop]:
            np.dot(rows, S, weighted)
            for i in range(M):
                misfit = r[i] ** 2  # becomes E (b_i - <a_i, x>)^2
                for j in range(N):
                    misfit += (weighted[i, j] - 2 * r[i] * m[j]) * rows[i, j]
                for j in range(N):
                    weighted[i, j] = alpha**2 * M * misfit * rows[i, j]
            np.dot(rows.T, weighted, noise)
            for i in range(N):
                m[i] = _flushed((1 - alpha * lam[i]) * m[i])
                # One triangle, mirrored: a large step would amplify any asymmetry from rounding.
                for j in range(i + 1):
                    entry = (1 - alpha * (lam[i] + lam[j])) * S[i, j] + noise[i, j]
                    S[i, j] = S[j, i] = _flushed(entry)
        out[slot, :N], out[slot, N:] = m, np.diag(S)
        start = stop


@compiled
def _dot(u: Floats, v: Floats) -> float:
    total = 0.0
    for j in range(len(u)):
        total += u[j] * v[j]
    return total


@compiled
def _closure_steps(
    M: int, misfit: float, lam: Floats, m: Floats, s: Floats, alphas: Floats, stride: float,
    start: int, stops: Indices, out: Floats,
) -> None:  # fmt: skip
    """Advance the mean m and the closure's mean square s. lam[0] is 1; `misfit` is 2 F_*."""
    N, share, feedback = len(lam), M / (M + 2), _dot(lam, lam)
    for slot, stop in enumerate(stops):
        k = start
        while k < stop:
            first, total, squares = k, 0.0, 0.0
            while k < stop:
                alpha = alphas[k]
                if k > first and total + alpha + (squares + alpha**2) * feedback >= stride:
                    break
                k, total, squares = k + 1, total + alpha, squares + alpha**2
            if k == first + 1:
                noise = share * squares * (_dot(lam, s) + misfit)
                for j in range(N):
                    m[j] = _flushed((1 - total * lam[j]) * m[j])
                for j in range(N):
                    shrink = total * lam[j]
                    entry = (1 - 2 * shrink + 2 * share * shrink**2) * s[j] + noise * lam[j]
                    s[j] = _flushed(entry)
            else:  # half the stride's decay, all of its noise, then the other half
                half = np.exp(-total * lam - (1 - share) * squares * lam**2)
                m *= np.exp(-total * lam - squares * lam**2 / 2)
                s *= half
                gain = share * squares
                s += gain * (_dot(lam, s) + misfit) * (1 + gain * feedback / 2) * lam
                s *= half
        out[slot, :N], out[slot, N:] = m, s
        start = stop


def exact_moments(
    problem: LeastSquares, x0: ArrayLike, alphas: ArrayLike, at: ArrayLike | None = None
) -> tuple[Floats, Floats]:
    """``(mean, mean_square)`` of each component, exactly, shaped like the result of `sgd`.

    A step costs 2 M N^2 multiplications. More than 1e13 for steps x M N^2 is refused.

    >>> exact_moments(LeastSquares([[1], [1]], [2, 4]), [0], alphas=[0.25], at=[1])
    (array([[-1.5]]), array([[2.5]]))
    """
    M, N = problem.A.shape
    m, alphas = problem.components(vector("x0", x0, N)), step_array(alphas)
    at = checkpoints(at, len(alphas), 2 * N)
    work = int(at.max(initial=0)) * M * N**2
    if work > MAX_EXACT_WORK:
        raise ValueError(
            f"too large for the exact recursion: steps x M N^2 is {work:.1e}, "
            f"limit {MAX_EXACT_WORK:.0e}; `forecast` approximates it"
        )
    unit = problem.singular_values[0]  # work with lambda_1 = 1, so that no power overflows
    rows, r, lam = (
        problem.rotated_rows / unit,
        problem.residual / unit,
        problem.eigenvalues / unit**2,
    )
    advance = partial(_exact_steps, rows, r, lam, m, np.outer(m, m), alphas * unit**2)
    out = march("exact moments", advance, at, 2 * N, work=2 * M * N**2)
    return out[:, :N], out[:, N:]


def forecast(
    problem: LeastSquares,
    x0: ArrayLike,
    alphas: ArrayLike,
    at: ArrayLike | None = None,
    stride: float = 0.0,
) -> tuple[Floats, Floats]:
    """``(mean, mean_square)`` of each component in O(N) a step, shaped like the result of `sgd`.

    The mean is exact. The mean square is an approximation that uses the singular values but not
    the rows. It suits rows of similar size, each spread over all the singular vectors, and can be
    wrong by orders of magnitude for others, such as those of a diagonal or sparse matrix.

    A positive `stride`, at most 0.1, merges consecutive steps while together they change the
    error by less than that share. A stride of 0.02 adds an error well below 1%.

    >>> problem = LeastSquares([[1], [1]], [2, 4])
    >>> mean, mean_square = forecast(problem, [0], [0.25], at=[1])
    >>> mean
    array([[-1.5]])
    """
    M, N = problem.A.shape
    m, alphas = problem.components(vector("x0", x0, N)), step_array(alphas)
    if number("stride", stride) > 0.1:
        raise ValueError(f"stride must be at most 0.1; got {stride}")
    top = problem.eigenvalues[0]
    misfit, lam = problem.residual @ problem.residual / top, problem.eigenvalues / top
    advance = partial(_closure_steps, M, misfit, lam, m, m**2, alphas * top, float(stride))
    out = march("forecast", advance, checkpoints(at, len(alphas), 2 * N), 2 * N, work=4 * N)
    return out[:, :N], out[:, N:]

"""SGD on least squares. One compiled loop serves every step size, every ordering and Kaczmarz."""

from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from helpers.inputs import Floats, Indices, count, indices, step_array, vector
from helpers.least_squares import LeastSquares
from helpers.schedules import visit_order
from helpers.stepping import checkpoints, compiled, march, progress


@compiled
def _descend(
    A: Floats, b: Floats, state: Floats, alphas: Floats, rows: Indices,
    start: int, stops: Indices, out: Floats,
) -> None:  # fmt: skip
    """x <- x + alpha_k M (b_i - <a_i, x>) a_i, with i = rows[k].

    One pass over x adds the last step's move and measures this step's misfit.
    """
    M, N = A.shape
    x = state.copy()  # aligned, and known to overlap nothing: a tenth faster
    for slot, stop in enumerate(stops):
        move, last = 0.0, np.uint64(0)  # unsigned indices need no test for wrapping around
        for k in range(np.uint64(start), np.uint64(stop)):
            i = np.uint64(rows[k])
            misfit = b[i]
            for j in range(N):
                x[j] += move * A[last, j]
                misfit -= A[i, j] * x[j]
            move, last = alphas[k] * M * misfit, i
        for j in range(N):
            x[j] += move * A[last, j]
            out[slot, j] = x[j]
        start = stop
    state[:] = x


def sgd(
    problem: LeastSquares,
    x0: ArrayLike,
    alphas: ArrayLike,
    rows: ArrayLike,
    at: ArrayLike | None = None,
) -> Floats:
    """Run ``x += alphas[k] * M * (b[i] - A[i] @ x) * A[i]`` with ``i = rows[k]``.

    Returns the iterates after the step counts in `at`, one a row; by default all, x0 first.
    A run that diverges gives inf or nan.

    >>> problem = LeastSquares([[1], [1]], [2, 4])
    >>> sgd(problem, [0], alphas=[0.25, 0.25], rows=[0, 1]).ravel()
    array([0. , 1. , 2.5])
    """
    M, N = problem.A.shape
    x, alphas, rows = vector("x0", x0, N).copy(), step_array(alphas), indices("rows", rows, M - 1)
    if len(alphas) != len(rows):
        raise ValueError(f"alphas and rows differ in length: {len(alphas)} and {len(rows)}")
    advance = partial(_descend, problem.A, problem.b, x, alphas, rows)
    return march("SGD", advance, checkpoints(at, len(rows), N), N, work=2 * N)


def kaczmarz(
    problem: LeastSquares, x0: ArrayLike, rows: ArrayLike, at: ArrayLike | None = None
) -> Floats:
    """Project x onto the equation of each of `rows` in turn. Returns what `sgd` does.

    A row of zeros leaves x where it is.

    >>> kaczmarz(LeastSquares([[2, 0], [0, 4]], [2, 8]), [0, 0], rows=[0, 1], at=[2])
    array([[1., 2.]])
    """
    M, squared_norms = len(problem.A), problem.squared_row_norms
    rows = indices("rows", rows, M - 1)
    row_steps = np.divide(1 / M, squared_norms, out=np.zeros(M), where=squared_norms > 0)
    return sgd(problem, x0, row_steps[rows], rows, at)


def sample_runs(
    problem: LeastSquares,
    x0: ArrayLike,
    alphas: ArrayLike,
    runs: int,
    rng: np.random.Generator | int | None,
    ordering: str = "replacement",
    at: ArrayLike | None = None,
) -> Floats:
    """The error's components in independent runs of `sgd`, indexed by run, checkpoint, component.

    >>> problem = LeastSquares([[1], [1]], [2, 4])
    >>> sample_runs(problem, [0], [0.1] * 100, runs=5, rng=0, at=[10, 100]).shape
    (5, 2, 1)
    """
    M, N = problem.A.shape
    alphas, runs, rng = step_array(alphas), count("runs", runs, 1), np.random.default_rng(rng)
    at = checkpoints(at, len(alphas), runs, N)
    out = np.empty((runs, len(at), N))
    with progress("runs", runs, unit="run") as bar:
        for run in out:
            rows = visit_order(ordering, M, len(alphas), rng)
            run[:] = problem.components(sgd(problem, x0, alphas, rows, at))
            bar.update()
    return out

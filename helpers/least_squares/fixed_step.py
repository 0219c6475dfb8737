"""Where a fixed step stops being stable, and where it stalls, under sampling with replacement."""

from functools import cache

import numpy as np
from scipy.optimize import brentq
from scipy.sparse.linalg import LinearOperator, cg

from helpers._inputs import Floats, batch_and_momentum, number
from helpers._stepping import progress
from helpers.least_squares._feedback import Feedback
from helpers.least_squares.problem import LeastSquares


def stability_threshold(problem: LeastSquares, batch: int = 1, momentum: float = 0) -> float:
    """The step size at which the gain reaches 1 (predicting.ipynb, thm-threshold)."""
    method = batch_and_momentum(batch, momentum)
    known = vars(problem).setdefault("_thresholds", {})  # `noise_floor` asks at every step size
    if method not in known:
        with progress("threshold", unit="product") as bar:
            top, ceiling = cache(Feedback(problem, *method, bar).top), 2 * (1 + method[1])
            if method == (1, 0):  # then the gain is proportional to the step
                step = 1 / top(1)[0]
            elif top(ceiling)[0] <= 1:  # no noise: the threshold is that of gradient descent
                step = ceiling
            else:
                step = brentq(lambda step: top(step)[0] - 1, 0, ceiling, xtol=1e-300, rtol=1e-11)
        known[method] = float(step / problem.eigenvalues[0])
    return known[method]


def critical_rows(problem: LeastSquares, batch: int = 1, momentum: float = 0) -> Floats:
    """Each row's share in setting the threshold: the squared top eigenvector of Q there."""
    step = stability_threshold(problem, batch, momentum) * problem.eigenvalues[0]
    with progress("critical rows", unit="product") as bar:
        return Feedback(problem, batch, momentum, bar).top(step)[1] ** 2


def noise_floor(problem: LeastSquares, alpha: float, batch: int = 1, momentum: float = 0) -> Floats:
    """The mean square at which each component settles (predicting.ipynb, thm-floor)."""
    M, method = len(problem.A), batch_and_momentum(batch, momentum)
    if number("alpha", alpha) == 0:
        raise ValueError("alpha must be positive: with a step of 0 nothing settles")
    # Without momentum every step below 2 / (M L) is stable, which spares most calls the search.
    if momentum or alpha * M * problem.L > 1.999:
        if alpha >= (1 - 1e-10) * (threshold := stability_threshold(problem, *method)):
            raise ValueError(f"alpha = {alpha:g} is past the stability threshold {threshold:g}")
    step, size = alpha * problem.eigenvalues[0], np.abs(problem.residual).max() or 1.0
    with progress("noise floor", unit="product") as bar:
        Q = Feedback(problem, *method, bar)
        system = LinearOperator((M, M), lambda w: w - Q.misfits(step, w), dtype=float)
        squares, failed = cg(system, (problem.residual / size) ** 2, rtol=1e-12, maxiter=2000)
        floor = Q.second_moment(step, squares).diagonal()
    if failed:
        raise ValueError(f"no convergence: alpha = {alpha:g} is too near the stability threshold")
    return floor * (size / problem.singular_values[0]) ** 2

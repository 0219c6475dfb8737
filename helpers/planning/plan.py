"""Choose a step size and a length of run. The model proposes, and real runs confirm."""

import math
from collections.abc import Iterator
from dataclasses import asdict, replace

import numpy as np
from numpy.linalg import norm

from helpers._inputs import batch_and_momentum, number, one_of, require_at_most
from helpers.least_squares.fixed_step import stability_threshold
from helpers.least_squares.problem import LeastSquares
from helpers.planning.loss import SCHEDULES, LossModel, Method
from helpers.planning.rehearsal import affordable_runs, rehearse
from helpers.planning.run import Plan
from helpers.planning.search import MOST_STEPS, Search

# Nearer to the threshold than this, the mean loss is carried by runs so rare that a
# rehearsal would miss them.
SAFE_FRACTION = 0.8
LARGEST_RANK = 1400  # the model holds some hundred matrices of rank^2 entries
LEAST_TOLERANCE = 1e-12  # below it, rounding decides
PATIENT_TRIES = 8  # misses that are put down to chance, before we lengthen faster
PATIENT_SECONDS = 5  # for a rehearsal, once one has missed


def plan(
    problem: LeastSquares,
    tolerance: float = 0.01,
    batch: int = 1,
    momentum: float = 0,
    average: bool = False,
    ordering: str = "replacement",
    schedule: str = "constant",
    epochs: float | None = None,
) -> Plan:
    """Plan a run of SGD from x0 = 0 (your-problem.ipynb, sec-plan).

    For each length of run there is a best step size, which is at most 0.8 of the
    threshold. The plan is the shortest such run whose mean excess loss is within the
    tolerance, both as predicted and, if 20 of them take under about a second, in real
    runs.

    Args:
        problem: A `LeastSquares` whose fit is not exact.
        tolerance: The mean of ``F / F* - 1`` to reach. 0.01 is 1%.
        batch: The rows in each step.
        momentum: The fraction of the last move that the next one repeats.
        average: Whether the result is the mean of the iterates after the first
            ``steps // 2``, in place of the last one.
        ordering: "replacement", or "reshuffle" for whole epochs of ``M // batch``
            steps.
        schedule: "linear" or "cosine", which fall to zero at the end; or "constant",
            for which the loss must also stay down if the run goes on.
        epochs: Plan a run of this length. The tolerance is then not used.

    Returns:
        A `Plan`. Print it, or see ``help(the_plan)`` for how to make its run.

    >>> from helpers import diabetes
    >>> plan(diabetes(), ordering="reshuffle", schedule="linear").epochs
    3
    """
    if not isinstance(problem, LeastSquares):
        raise ValueError(
            "problem must be a LeastSquares: call plan(LeastSquares(A, b))"
        )
    one_of("average", average, (True, False))
    one_of("ordering", ordering, ("replacement", "reshuffle"))
    one_of("schedule", schedule, tuple(SCHEDULES))
    batch, momentum = batch_and_momentum(batch, momentum)
    method = Method(batch, momentum, bool(average), ordering, schedule)
    M = len(problem.A)
    if ordering == "reshuffle" and batch > M:
        raise ValueError(
            f"a reshuffled batch of {batch} needs more than the table's {M} rows"
        )
    require_at_most("the rank", problem.rank, LARGEST_RANK)
    if epochs is None:
        return _to_tolerance(problem, method, tolerance)
    return _for_epochs(problem, method, epochs)


def _for_epochs(problem: LeastSquares, method: Method, epochs: float) -> Plan:
    M = len(problem.A)
    if number("epochs", epochs) == 0:
        raise ValueError("epochs must be positive")
    require_at_most("the number of steps", epochs * M / method.batch, MOST_STEPS)
    if method.ordering == "replacement":
        steps = max(round(epochs * M / method.batch), 1)
    elif epochs == int(epochs):
        steps = int(epochs) * (M // method.batch)
    else:
        raise ValueError(f"reshuffled epochs must be a whole number; got {epochs!r}")
    _require_something_to_plan(problem, LEAST_TOLERANCE)
    run = _proposed(problem, _search(problem, method), steps, tolerance=None)
    return replace(run, rehearsal=rehearse(run, affordable_runs(run), run.batches))


def _to_tolerance(problem: LeastSquares, method: Method, tolerance: float) -> Plan:
    if number("tolerance", tolerance) < LEAST_TOLERANCE:
        raise ValueError(
            f"tolerance must be at least 1e-12 (0.01 is 1%); got {tolerance!r}"
        )
    _require_something_to_plan(problem, tolerance)
    search = _search(problem, method)
    lengths = search.lengths(tolerance)
    run = _proposed(problem, search, lengths[0], tolerance)
    if not affordable_runs(run):
        return run
    for steps in _with_growing_gaps(lengths):
        run = _proposed(problem, search, steps, tolerance)
        runs = affordable_runs(run, PATIENT_SECONDS)
        if not runs:
            break
        if search.best(steps).highest_loss <= tolerance:
            losses = rehearse(run, runs, run.batches)
            if losses.mean() <= tolerance:
                return replace(run, rehearsal=losses)
    raise ValueError(
        "real runs miss the tolerance at every length that is short enough to "
        "rehearse, although the prediction meets it. Look for wild rows with "
        "critical_rows, or give epochs to see what a run of that length reaches"
    )


def _with_growing_gaps(lengths: list[int]) -> Iterator[int]:
    """The first few lengths one by one, and then further and further apart."""
    position = 0
    while position < len(lengths):
        yield lengths[position]
        position += 1 if position < PATIENT_TRIES else position // 2


def _search(problem: LeastSquares, method: Method) -> Search:
    threshold = stability_threshold(problem, method.batch, method.momentum)
    return Search(LossModel(problem, method), SAFE_FRACTION * threshold)


def _proposed(
    problem: LeastSquares, search: Search, steps: int, tolerance: float | None
) -> Plan:
    """The model's best run of this length, not yet rehearsed."""
    method = search.model.method
    best = search.best(steps)
    return Plan(
        **asdict(method),
        alpha=best.alpha,
        steps=steps,
        excess_loss=best.excess_loss,
        tolerance=tolerance,
        threshold=stability_threshold(problem, method.batch, method.momentum),
        rehearsal=np.empty(0),
        problem=problem,
        _model=search.model,
    )


def _require_something_to_plan(problem: LeastSquares, tolerance: float) -> None:
    # In this unit no square overflows.
    unit = max(np.abs(problem.b).max(), np.finfo(float).tiny)
    residual = norm(problem.residual / unit)
    fit = norm((problem.b - problem.residual) / unit)
    if fit <= math.sqrt(tolerance) * residual:
        raise ValueError(
            "x0 = 0 is already within the tolerance of the best loss: take no steps"
        )
    rounding = 1e-12 * norm(np.abs(problem.A) @ np.abs(problem.solution / unit))
    if residual <= rounding:
        raise ValueError(
            "the fit is exact, so no run comes within a fraction of the best loss, "
            "which is 0. There is no floor either: use kaczmarz, or half of "
            "stability_threshold(problem)"
        )

"""Real runs of a plan, to confirm what the model proposes.

How many are made depends on a count of their work, never on the clock, and their seeds
are 0, 1, 2 and so on. So the same call gives the same plan on any machine.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from helpers._inputs import Floats, Indices
from helpers.least_squares._kernels import second_half_mean
from helpers.least_squares.runs import sgd

if TYPE_CHECKING:
    from helpers.planning.run import Plan

FEWEST_RUNS = 20
MOST_RUNS = 200
# Work is counted in entries of A. A second is about this much on the machine of
# benchmarks/README.md.
SECOND = 5e9
ROW_OVERHEAD = 40  # drawing a row and waiting for it, counted in entries
SPARE_SECONDS = 0.1  # runs beyond the fewest are made only within this time


def affordable_runs(run: "Plan", seconds: float = 1) -> int:
    """How many runs to make: none, if the fewest would take over these seconds."""
    work = run.steps * run.batch * (len(run.problem.columns) + ROW_OVERHEAD)
    if run.batch > 1 or run.momentum or run.average:
        work *= 2  # the quickest loop serves only plain steps
    if FEWEST_RUNS * work > seconds * SECOND:
        return 0
    return int(np.clip(SPARE_SECONDS * SECOND / work, FEWEST_RUNS, MOST_RUNS))


def rehearse(run: "Plan", runs: int, batches: Callable[[int], Indices]) -> Floats:
    """The final excess loss of each run. ``batches(seed)`` gives the rows of one."""
    if runs == 0:
        return np.empty(0)
    problem = run.problem
    alphas = run.alphas
    ends = [_result(run, alphas, batches(seed)) for seed in range(runs)]
    size = np.abs(problem.residual).max()  # or the squares could overflow
    misfits = problem.components(ends) * problem.singular_values / size
    return np.sum(misfits**2, axis=1) / np.sum((problem.residual / size) ** 2)


def _result(run: "Plan", alphas: Floats, batches: Indices) -> Floats:
    problem = run.problem
    if run.average:  # `sgd` would store every iterate
        rows = batches.ravel().view(np.uint64)
        return second_half_mean(
            problem.A, problem.b, alphas, rows, run.batch, run.momentum
        )
    x0 = 0 * problem.solution
    return sgd(problem, x0, alphas, batches, [run.steps], run.momentum)[0]

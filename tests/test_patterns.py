"""A few patterns stand for all the rows' misfits, even on tables that are uneven."""

from dataclasses import replace

import numpy as np
import pytest
from test_plan import exact_excess

from helpers import LeastSquares, plan, stability_threshold
from helpers.planning.loss import LossModel, Method

PLAIN = Method(1, 0, False, "replacement", "constant")


def uneven_table(seed):
    """Long rows, rare categories or heavy tails, and a start that is near or far."""
    rng = np.random.default_rng(seed)
    M = rng.choice([40, 120])
    N = rng.choice([8, 15])
    A = rng.standard_normal((M, N)) * np.geomspace(1, rng.choice([0.3, 0.05]), N)
    if seed % 3 == 0:
        A[:3] *= rng.uniform(3, 12, (3, 1))
    elif seed % 3 == 1:
        levels = np.minimum(rng.geometric(0.5, M), 8)
        dummies = levels[:, None] == np.unique(levels)
        A = np.c_[A, dummies / dummies.mean(axis=0) ** 0.5]
    else:
        A *= rng.lognormal(0, 1, (M, N))
    solution = rng.standard_normal(A.shape[1]) * rng.choice([1, 1e3, 1e9])
    return LeastSquares(A, A @ solution + rng.standard_t(2, M))


@pytest.mark.parametrize("seed", range(30))
def test_the_model_follows_the_exact_moments(seed):
    problem = uneven_table(seed)
    alpha = 0.8 * stability_threshold(problem)
    at = [30, 300, 3000]
    _, losses = LossModel(problem, PLAIN).resolve(alpha, 3000, at, rtol=0.02)
    np.testing.assert_allclose(losses, exact_excess(problem, alpha, 3000)[at], 0.03)


def test_misfits_that_are_all_zero_make_no_pattern():
    """The flat column starts at its solution, so nothing is left late in a run."""
    problem = LeastSquares([[1, 0], [1, 0], [0, 0.001], [0, 0.001]], [9, 11, 1, -1])
    run = plan(problem)
    exact = exact_excess(problem, run.alpha, run.steps)[-1]
    assert run.excess_loss == pytest.approx(exact, rel=0.03)


def test_an_unstable_step_has_an_infinite_loss():
    problem = uneven_table(0)
    alpha = 1.1 * stability_threshold(problem)
    assert LossModel(problem, PLAIN).losses(alpha, 10**6, [10**6], 1) == np.inf


@pytest.mark.parametrize("seed", range(6))
def test_a_long_average_of_short_steps_weighs_each_misfit_by_its_leverage(seed):
    """That is Polyak and Juditsky's limit, and the misfits are then the residual's."""
    problem = uneven_table(seed)
    alpha = 1e-9 * stability_threshold(problem)
    steps = 10**26
    model = LossModel(problem, replace(PLAIN, average=True))
    (loss,) = model.losses(alpha, steps, [steps], 1)
    leverages = problem.rotated_rows**2 @ (1 / problem.eigenvalues)
    mean = np.average(leverages, weights=problem.residual**2)
    assert loss * (steps // 2) == pytest.approx(len(leverages) * mean, rel=1e-3)

"""The search for a plan, where the loss is hard to predict or has several dips."""

from dataclasses import replace

import numpy as np
import pytest
from test_plan import exact_excess, final_loss, table

from helpers import LeastSquares, plan

FULL_BATCH = {"batch": 120, "ordering": "reshuffle"}


def real_loss(run, **changes):
    """With a full batch there is only one run."""
    run = replace(run, **changes)
    return final_loss(run.problem, run, run.batches(0))


def test_at_a_constant_step_the_loss_has_no_late_crest_above_the_tolerance():
    """Thirty flat components gather noise, while a flatter one keeps its bias."""
    U = np.linalg.qr(np.random.default_rng(0).standard_normal((60, 33)))[0]
    A = U[:, :32] * [1, *[0.2] * 30, 0.005]
    problem = LeastSquares(A, U[:, 0] + 0.005**0.5 * U[:, 31] + U[:, 32])
    run = plan(problem)
    assert exact_excess(problem, run.alpha, 100 * run.steps)[run.steps :].max() < 0.0105


@pytest.mark.parametrize(
    "method",
    [{"schedule": "linear"}, {"batch": 8, "momentum": 0.9, "schedule": "cosine"}],
)
def test_a_far_flatter_column_costs_only_its_steps(method):
    problems = [
        LeastSquares(table().A * [s, 1, 1, 1, 1], table().b) for s in (1e4, 1e9)
    ]
    flat, flatter = (plan(problem, **method) for problem in problems)
    assert flatter.steps / flat.steps == pytest.approx(1e10, rel=0.1)


def test_the_search_ends_where_no_step_changes_the_loss():
    """All the error lies along a column that one epoch cannot move."""
    problem = LeastSquares([[1, 0], [1, 0], [0, 1e-12], [0, 1e-12]], [1, -1, 2, 4])
    run = plan(problem, epochs=1)
    assert run.excess_loss == pytest.approx(run.rehearsal.mean(), rel=0.02)


def test_a_long_step_may_remove_a_component_at_once():
    problem = LeastSquares([[1], [1]], [999, 1001])
    method = {"batch": 2, "ordering": "reshuffle"}
    run = plan(problem, **method)
    assert plan(problem, epochs=run.epochs - 1, **method).excess_loss > 0.01


@pytest.mark.parametrize("momentum", [0.9, 0.99])
@pytest.mark.parametrize("average", [False, True])
@pytest.mark.parametrize("epochs", [30, 100, 300])
def test_swinging_runs_are_predicted_and_get_a_good_step(momentum, average, epochs):
    method = FULL_BATCH | {"momentum": momentum, "average": average}
    run = plan(table(noise=0.01), schedule="linear", epochs=epochs, **method)
    ours = real_loss(run)
    others = [
        real_loss(run, alpha=a) for a in 0.8 * run.threshold * 0.43 ** np.arange(12)
    ]
    assert run.excess_loss == pytest.approx(ours, rel=0.1)
    assert ours < 1.2 * min(others)

"""The search for a plan, where the loss is hard to predict or has several dips."""

from dataclasses import replace

import numpy as np
import pytest
from test_plan import exact_excess, final_loss, one_column, table

from helpers import LeastSquares, plan
from helpers.planning.loss import LossModel
from helpers.planning.search import RUNG, STRIDE, Search


def real_loss(run, **changes):
    """With a full batch there is only one run."""
    run = replace(run, **changes)
    return final_loss(run.problem, run, run.batches(0))


def best_of_first_tries(run):
    alphas = 0.8 * run.threshold * RUNG ** (STRIDE * np.arange(12))
    return min(real_loss(run, alpha=alpha) for alpha in alphas)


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


def test_the_search_ends_where_steps_change_the_loss_only_by_rounding(monkeypatch):
    """All the error lies along a column that one epoch cannot move."""
    problem = LeastSquares([[1, 0], [1, 0], [0, 1e-12], [0, 1e-12]], [1, -1, 2, 4])
    losses, calls = LossModel.losses, iter(range(100))

    def rounded_up(*run):
        assert next(calls, None) is not None, "the search goes on and on"
        return losses(*run) * (1 + 1e-14)

    monkeypatch.setattr(LossModel, "losses", rounded_up)
    run = plan(problem, epochs=1)
    assert run.excess_loss == pytest.approx(run.rehearsal.mean(), rel=0.02)


def test_one_long_step_may_remove_a_component():
    """The longest step allowed is nearly 1.6 over the top eigenvalue."""
    A = np.repeat(np.diag([1.6, 1]) ** 0.5, 500, axis=0)
    problem = LeastSquares(A, np.repeat([1, -1, 29, 31], 250))
    assert plan(problem, batch=1000, ordering="reshuffle").steps == 1


@pytest.mark.parametrize(
    "problem", [table(noise=0.01), one_column(0.01)], ids=["5", "1"]
)
@pytest.mark.parametrize(("momentum", "epochs"), [(0.9, 100), (0.99, 30)])
@pytest.mark.parametrize("average", [False, True])
@pytest.mark.parametrize("schedule", ["linear", "cosine"])
def test_swinging_runs_are_predicted_and_get_a_good_step(
    problem, momentum, epochs, average, schedule
):
    method = len(problem.A), momentum, average, "reshuffle", schedule
    run = plan(problem, 0.01, *method, epochs=epochs)
    ours = real_loss(run)
    assert run.excess_loss == pytest.approx(ours, rel=0.1)
    assert ours < 1.1 * best_of_first_tries(run)


def test_the_swell_within_an_epoch_does_not_lengthen_a_plan():
    """A reshuffled run is judged where its epochs end."""
    run = plan(one_column(1), momentum=0.9, ordering="reshuffle", epochs=100)
    found = Search(run._model, run.threshold / 2).best(run.steps)
    assert found.highest_loss < 1.1 * found.excess_loss


def test_a_long_swinging_run_gets_its_step_from_a_fine_prediction():
    """A coarse one cannot follow the swings, and its step ends ten times higher."""
    run = plan(table(noise=0.01), 0.01, 120, 0.99, False, "reshuffle", "cosine", 1000)
    assert real_loss(run) < 1.1 * best_of_first_tries(run)

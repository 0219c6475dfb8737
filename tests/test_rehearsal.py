"""The model proposes the best step for a length of run, and real runs confirm it."""

import importlib
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from sklearn.datasets import load_digits
from test_plan import final_loss, table

from helpers import LeastSquares, diabetes, plan, stability_threshold
from helpers.planning.loss import LossModel
from helpers.planning.rehearsal import affordable_runs, rehearse
from helpers.planning.search import Search

USUAL = {"ordering": "reshuffle", "schedule": "linear"}
METHODS = {
    "usual": USUAL,
    "textbook": {},
    "averaged": {"ordering": "reshuffle", "average": True},
    "momentum": USUAL | {"batch": 8, "momentum": 0.9, "schedule": "cosine"},
}
methods = pytest.mark.parametrize("method", METHODS.values(), ids=METHODS)


def standardized(X, b):
    return LeastSquares((X - X.mean(0)) / X.std(0), b - b.mean())


def twin_columns(gap):
    """The target depends on the difference of two columns that nearly agree."""
    g = np.random.default_rng(0)
    X = g.normal(size=(100, 10)) + 0.7 * g.normal(size=(100, 1))
    X[:, 0] = X[:, 1] + gap * g.normal(size=100)
    return standardized(X, X.sum(1) + (X[:, 0] - X[:, 1]) / gap + g.normal(size=100))


def fresh_losses(run, runs):
    """On seeds that the rehearsal has not used."""
    seeds = range(1000, 1000 + runs)
    return np.array([final_loss(run.problem, run, run.batches(s)) for s in seeds])


@methods
def test_the_rehearsal_is_the_real_runs_and_the_plan_prints_it(method):
    problem = table()
    run = plan(problem, 0.05, **method)
    real = [final_loss(problem, run, run.batches(seed)) for seed in range(20)]
    np.testing.assert_allclose(run.rehearsal[:20], real, rtol=1e-8)
    assert run.rehearsal.mean() <= 0.05
    assert f"{100 * run.rehearsal.mean():.3g}%, mean of {len(run.rehearsal)}" in repr(
        run
    )
    assert f"{np.sum(run.rehearsal > 0.05)} ended above 5%" in repr(run)
    assert f"PyTorch's lr     {run.torch['lr']:.3g}" in repr(run)
    threshold = stability_threshold(problem, run.batch, run.momentum)
    assert f"threshold  {120 * threshold:.3g}" in repr(run)


def test_the_plan_does_not_depend_on_the_clock(monkeypatch):
    first = plan(table(), **USUAL)
    for clock in "time", "perf_counter", "process_time", "monotonic":
        monkeypatch.setattr(f"time.{clock}", iter(range(0, 10**9, 1000)).__next__)
    monkeypatch.setenv("TQDM_DISABLE", "1")
    second = plan(table(), **USUAL)
    assert first == second and np.array_equal(first.rehearsal, second.rehearsal)


def test_a_long_plan_says_that_it_was_not_rehearsed():
    run = plan(table(), epochs=10**6, **USUAL)
    assert len(run.rehearsal) == 0 and "too long to rehearse" in repr(run)


def test_real_runs_lengthen_the_plan_of_a_model_that_is_wrong(monkeypatch):
    honest, losses = plan(table(), **USUAL), LossModel.losses
    monkeypatch.setattr(LossModel, "losses", lambda *run: losses(*run) / 5)
    run = plan(table(), **USUAL)
    assert run.excess_loss < 0.0025 and run.epochs <= 2 * honest.epochs
    assert fresh_losses(run, 200).mean() <= 0.011


def missing(monkeypatch, times):
    """Make so many rehearsals miss, and the rest pass. Returns the epochs of each."""
    tried = []

    def pretend(run, runs, batches):
        tried.append(run.epochs)
        return np.full(runs, np.inf if len(tried) <= times else 0)

    module = importlib.import_module("helpers.planning.plan")
    monkeypatch.setattr(module, "rehearse", pretend)
    return tried


def test_a_plan_that_real_runs_never_confirm_is_refused(monkeypatch):
    tried = missing(monkeypatch, times=np.inf)
    with pytest.raises(ValueError, match="real runs miss the tolerance"):
        plan(table(), **USUAL)
    assert len(tried) < 30 and tried[-1] > 10 * tried[0]


def test_a_few_misses_cost_a_few_epochs_even_if_they_pass_a_second(monkeypatch):
    first = plan(table(), **USUAL)
    a_second = 20 * first.steps * (5 + 40)  # just enough for the first rehearsal
    monkeypatch.setattr("helpers.planning.rehearsal.SECOND", a_second)
    missing(monkeypatch, times=4)
    assert plan(table(), **USUAL).epochs == first.epochs + 4


def test_a_longer_plan_must_meet_the_tolerance_by_the_model_too(monkeypatch):
    tried, best = missing(monkeypatch, times=1), Search._best

    def with_a_crest(search, steps):
        found = best(search, steps)
        is_next = tried and steps == 120 * (tried[0] + 1)
        return found._replace(highest_loss=1) if is_next else found

    monkeypatch.setattr(Search, "_best", with_a_crest)
    assert plan(table(), 0.05, **USUAL).epochs == tried[0] + 2


def test_quick_runs_are_many_and_narrow_rows_and_momentum_are_not_free():
    run = plan(table(), **USUAL)
    assert len(run.rehearsal) == 200
    longer = replace(run, steps=4 * 10**6)
    assert affordable_runs(longer) == 20
    assert affordable_runs(replace(longer, momentum=0.5)) == 0


def test_a_rehearsal_of_an_average_keeps_no_iterates(rng):
    problem = LeastSquares(rng.standard_normal((50, 40)), rng.standard_normal(50))
    run = replace(plan(problem, average=True, epochs=1), steps=10**5)
    tracemalloc.start()
    rehearse(run, 1, run.batches)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * 40 * run.steps / 4


def test_a_rehearsal_does_not_depend_on_the_targets_unit():
    huge = LeastSquares(table().A, 1e200 * table().b)
    ours, plain = (plan(problem, epochs=1).rehearsal for problem in (huge, table()))
    np.testing.assert_allclose(ours, plain)


def test_no_run_blows_up_where_the_model_would_like_a_step_past_the_threshold():
    problem = twin_columns(0.03)
    run = plan(problem, batch=32, momentum=0.9, **USUAL)
    assert run.alpha <= 0.8 * stability_threshold(problem, 32, 0.9)
    assert fresh_losses(run, 200).max() < 0.012


def test_a_slow_table_is_not_taken_for_an_exact_one():
    run = plan(twin_columns(0.01), batch=32, momentum=0.9, **USUAL)
    assert fresh_losses(run, 5).mean() == pytest.approx(0.009, rel=0.15)


def test_the_curve_of_a_much_longer_run_is_within_a_decade_and_on_the_safe_side():
    """Some pixels are lit in one image alone, and there the model errs high."""
    X, y = load_digits(return_X_y=True)
    run = plan(standardized(X[:, X.std(0) > 0], y), **USUAL | {"schedule": "cosine"})
    longer = replace(run, steps=30 * run.steps)
    real = rehearse(longer, 5, longer.batches).mean()
    assert real < run.curve(longer.steps)[1][-1] < 10 * real


@methods
@pytest.mark.parametrize("epochs", [1, 30])
def test_no_other_step_ends_lower_in_the_same_epochs(method, epochs):
    run = plan(table(), epochs=epochs, **method)
    assert run.epochs == epochs and run.tolerance is None
    ours = fresh_losses(run, 100).mean()
    for factor in 0.25, 0.5, 2:
        if factor * run.alpha <= 0.8 * run.threshold:
            other = replace(run, alpha=factor * run.alpha)
            assert ours <= 1.1 * fresh_losses(other, 100).mean()


def test_where_one_epoch_is_more_than_enough_the_step_is_still_the_best():
    rng = np.random.default_rng(0)
    A = rng.standard_normal((20_000, 4))
    run = plan(LeastSquares(A, A.sum(1) + rng.standard_normal(20_000)), **USUAL)
    assert run.epochs == 1
    for factor in 0.25, 4:
        assert run.excess_loss < run.curve(run.steps, factor * run.alpha)[1][-1]


def test_with_epochs_the_tolerance_is_not_used():
    assert plan(table(), 1e6, epochs=0.5) == plan(table(), 0, epochs=0.5)


@pytest.mark.parametrize("method", [USUAL, {}], ids=["usual", "textbook"])
def test_a_stricter_tolerance_never_gets_a_shorter_plan(method):
    problem = table("wild")
    steps = [plan(problem, t, **method).steps for t in np.geomspace(0.2, 0.02, 15)]
    assert steps == sorted(steps) and steps[0] < steps[-1]


@pytest.mark.parametrize("tolerance", [0.01, 0.005, 0.001])
def test_a_plan_to_a_tolerance_is_the_shortest_plan_by_epochs_that_meets_it(tolerance):
    problem = diabetes()
    run = plan(problem, tolerance, **USUAL)
    same, shorter = (plan(problem, epochs=run.epochs - n, **USUAL) for n in (0, 1))
    assert (same.alpha, same.excess_loss) == (run.alpha, run.excess_loss)
    assert max(shorter.excess_loss, shorter.rehearsal.mean()) > tolerance


def test_a_rank_past_the_limit_is_refused_before_any_work(monkeypatch):
    problem = LeastSquares.from_svd(
        np.eye(1402, 1401), np.ones(1401), np.eye(1401), np.ones(1402)
    )
    monkeypatch.delattr(LeastSquares, "rescaled")
    with pytest.raises(ValueError, match="the rank is 1,401, limit 1,400"):
        plan(problem)

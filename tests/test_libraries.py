"""What a plan hands over is the run that PyTorch and scikit-learn then make."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import SGDRegressor

from helpers import LeastSquares, diabetes, plan, sgd
from helpers.planning import libraries
from helpers.planning.libraries import sklearn_rows

# 353 rows: batches of 32 leave one over.
PROBLEM = LeastSquares(diabetes().A[:353, :4], diabetes().b[:353])


def excess(x):
    return np.sum((PROBLEM.A @ x - PROBLEM.b) ** 2) / np.sum(PROBLEM.residual**2) - 1


def pasted(run, monkeypatch, seed):
    """The loop's result, and the rows that its loader read."""
    torch = pytest.importorskip("torch")
    dataset, rows, names = torch.utils.data.TensorDataset, [], {"problem": PROBLEM}
    read = dataset.__getitem__
    with monkeypatch.context() as patch:
        patch.setattr(
            dataset, "__getitem__", lambda table, i: rows.append(i) or read(table, i)
        )
        torch.manual_seed(seed)
        exec(run.torch_loop, names)
    return names["result"].numpy(), np.reshape(rows, (run.steps, run.batch))


@pytest.mark.parametrize("ordering", ["replacement", "reshuffle"])
@pytest.mark.parametrize("schedule", ["constant", "linear", "cosine"])
@pytest.mark.parametrize("method", [(1, 0, False), (32, 0.9, False), (32, 0.5, True)])
def test_the_torch_loop_takes_our_steps(monkeypatch, ordering, schedule, method):
    run = plan(PROBLEM, 0.01, *method, ordering, schedule)
    result, rows = pasted(run, monkeypatch, seed=0)
    xs = sgd(PROBLEM, np.zeros(4), run.alphas, rows, momentum=run.momentum)
    ours = xs[run.steps // 2 + 1 :].mean(axis=0) if run.average else xs[-1]
    np.testing.assert_allclose(result, ours, rtol=1e-9)
    first_epoch = rows[: 353 // run.batch].ravel()
    assert (len(set(first_epoch)) == len(first_epoch)) == (ordering == "reshuffle")


@pytest.mark.parametrize("schedule", ["constant", "linear"])
def test_the_torch_loop_reaches_the_planned_loss(monkeypatch, schedule):
    run = plan(PROBLEM, 0.002, 32, 0.9, ordering="reshuffle", schedule=schedule)
    losses = [excess(pasted(run, monkeypatch, seed)[0]) for seed in range(30)]
    assert np.mean(losses) == pytest.approx(
        run.excess_loss, abs=4 * np.std(losses) / 30**0.5
    )


@pytest.mark.parametrize("ordering", ["replacement", "reshuffle"])
@pytest.mark.parametrize("average", [False, True])
def test_sklearn_makes_whole_epochs_of_our_steps(ordering, average):
    run = plan(PROBLEM, average=average, ordering=ordering)
    steps = 353 * run.sklearn["max_iter"]
    assert run.steps <= steps <= run.steps + 352 * (ordering == "replacement")
    xs = sgd(PROBLEM, np.zeros(4), np.full(steps, run.alpha), np.arange(steps) % 353)
    model = SGDRegressor(**run.sklearn, shuffle=False).fit(PROBLEM.A, PROBLEM.b)
    np.testing.assert_allclose(
        model.coef_, xs[steps // 2 + 1 if average else steps :].mean(axis=0)
    )


@pytest.mark.parametrize("average", [False, True])
def test_sklearn_ends_where_a_reshuffled_plan_predicts(average):
    run = plan(PROBLEM, 0.001, average=average, ordering="reshuffle")
    arguments = run.sklearn
    models = [SGDRegressor(**arguments, random_state=seed) for seed in range(200)]
    losses = [excess(model.fit(PROBLEM.A, PROBLEM.b).coef_) for model in models]
    assert np.mean(losses) == pytest.approx(run.excess_loss, rel=0.3)


@pytest.mark.parametrize(
    ("units", "method", "message"),
    [
        ((1, 1), {"batch": 2}, "no batches and no momentum"),
        ((1, 1), {"momentum": 0.5}, "no batches and no momentum"),
        ((1, 1), {"schedule": "linear"}, "cannot fall to zero"),
        ((1, 1e12), {}, "clips"),
        (([1e5, 1, 1, 1], 1), {"average": True}, "cannot count"),
        (([1e7, 1, 1, 1], 1), {}, "cannot count"),
    ],
)
def test_sklearn_is_refused_where_it_would_not_follow(units, method, message):
    run = plan(LeastSquares(PROBLEM.A * units[0], PROBLEM.b * units[1]), **method)
    with pytest.raises(ValueError, match=message):
        _ = run.sklearn


def test_we_order_the_rows_as_sklearn_does():
    """Its first epoch is one of 120 orders, and that order's powers give the rest."""
    tiny = LeastSquares(diabetes().A[:5, :3], diabetes().b[:5])
    arguments = plan(PROBLEM).sklearn | {"eta0": 0.05, "max_iter": 7}
    theirs = SGDRegressor(**arguments, random_state=1).fit(tiny.A, tiny.b).coef_
    ours = [
        sgd(tiny, np.zeros(3), [0.01] * 35, sklearn_rows(5, 7, seed))[-1]
        for seed in range(1000)
    ]
    assert np.abs(ours - theirs).max(axis=1).min() < 1e-9


@pytest.mark.parametrize("ordering", ["replacement", "reshuffle"])
@pytest.mark.parametrize("average", [False, True])
def test_on_few_rows_sklearn_meets_the_tolerance_or_is_refused(ordering, average):
    few = LeastSquares(diabetes().A[:32], diabetes().b[:32])
    run = plan(few, 0.001, average=average, ordering=ordering)
    if average:  # it cannot average away the bias of an order that comes round again
        with pytest.raises(ValueError, match="one permutation again"):
            _ = run.sklearn
        return
    arguments = run.sklearn
    models = [SGDRegressor(**arguments, random_state=seed) for seed in range(20)]
    ends = np.array([model.fit(few.A, few.b).coef_ for model in models])
    losses = np.sum((ends @ few.A.T - few.b) ** 2, axis=1) / np.sum(few.residual**2) - 1
    assert losses.mean() <= 0.001


def test_sklearn_is_refused_a_reshuffled_plan_that_cannot_be_rehearsed():
    with pytest.raises(ValueError, match="too long to rehearse"):
        _ = plan(PROBLEM, ordering="reshuffle", epochs=10**6).sklearn


@pytest.mark.parametrize(
    "method", [{"epochs": 3, "ordering": "reshuffle"}, {"epochs": 10**6}], ids=str
)
def test_few_epochs_and_long_plans_with_replacement_need_no_rehearsal(
    monkeypatch, method
):
    monkeypatch.delattr(libraries, "rehearse")
    assert plan(PROBLEM, **method).sklearn["max_iter"] == method["epochs"]


@pytest.mark.parametrize(
    ("tolerance", "mean", "spread", "is_kept"),
    [
        (1, 1.04, 0.5, True),
        (1, 1.04, 0.001, False),
        (1, 1.06, 0.5, False),
        (None, 1.24, 0.001, True),
        (None, 1.26, 0.001, False),
    ],
)
def test_sklearn_may_miss_by_chance_and_no_more(
    monkeypatch, tolerance, mean, spread, is_kept
):
    losses = mean + spread * np.tile([-1, 1], 10)
    monkeypatch.setattr(libraries, "rehearse", lambda *_: losses)
    run = plan(PROBLEM, epochs=10, ordering="reshuffle")
    # Too long for the plan's own rehearsal, but not for this one.
    run = replace(run, steps=353 * 30_000, tolerance=tolerance, excess_loss=1)
    if is_kept:
        assert run.sklearn["max_iter"] == 30_000
    else:
        with pytest.raises(ValueError, match="In that order 20 runs"):
            _ = run.sklearn

"""`plan` against the exact moments, all possible runs, and real ones."""

import itertools
from dataclasses import replace

import numpy as np
import pytest

from helpers import (
    LeastSquares,
    diabetes,
    exact_moments,
    plan,
    sample_runs,
    sgd,
    stability_threshold,
)


def table(kind="plain", noise=1.0):
    rng = np.random.default_rng(0)
    A = rng.standard_normal((120, 5)) * np.geomspace(1, 0.3, 5)
    if kind == "wild":
        A[:2] *= 12
    if kind == "categories":  # dependent, and some of them rare
        A = np.c_[
            A, np.eye(6)[np.minimum(rng.geometric(0.5, 120), 6) - 1], np.ones(120)
        ]
    return LeastSquares(
        A, A @ rng.standard_normal(A.shape[1]) + noise * rng.standard_normal(120)
    )


def excess(problem, squares):
    return squares @ problem.eigenvalues / (problem.residual @ problem.residual)


def exact_excess(problem, alpha, steps):
    squares = exact_moments(problem, 0 * problem.solution, np.full(steps, alpha))[1]
    return excess(problem, squares)


@pytest.mark.parametrize("kind", ["plain", "wild", "categories"])
@pytest.mark.parametrize("noise", [1, 1e-4])
def test_the_plan_is_true_and_no_step_is_much_quicker(kind, noise):
    problem = table(kind, noise)
    run = plan(problem, 0.1)
    assert run.excess_loss <= 0.1
    assert exact_excess(problem, run.alpha, run.steps)[-1] == pytest.approx(
        run.excess_loss, 0.05
    )
    for factor in 0.5, 0.7, 0.9, 1.1, 1.4:
        assert (
            exact_excess(problem, factor * run.alpha, int(run.steps / 1.25)).min() > 0.1
        )


@pytest.mark.parametrize("kind", ["plain", "wild"])
@pytest.mark.parametrize("average", [False, True])
@pytest.mark.parametrize(
    ("batch", "momentum"), [(1, 0), (1, 0.9), (8, 0.5), (500, 0), (100, 0.9)]
)
def test_real_runs_end_where_predicted(kind, batch, momentum, average):
    problem = table(kind)
    run = plan(problem, 0.05, batch, momentum, average)
    at = np.arange(run.steps // 2 + 1 if average else run.steps, run.steps + 1)
    alphas = np.full(run.steps, run.alpha)
    errors = sample_runs(
        problem, np.zeros(5), alphas, 500, 0, at=at, batch=batch, momentum=momentum
    )
    losses = excess(problem, errors.mean(axis=1) ** 2)
    assert losses.mean() == pytest.approx(
        run.excess_loss, abs=0.003 + 4 * losses.std() / 500**0.5
    )


def step_by_step(problem, run):
    """The exact excess loss, from the moments of (error, velocity, sum of errors)."""
    rows, r, H = problem.rotated_rows, problem.residual, np.diag(problem.eigenvalues)
    one, zero, alpha, beta = np.eye(5), np.zeros((5, 5)), run.alpha, run.momentum
    mean = np.r_[problem.components(np.zeros(5)), np.zeros(10)]
    S, count = np.outer(mean, mean), run.steps - run.steps // 2 if run.average else 1
    for k in range(run.steps):
        kept = k >= run.steps - count
        move = np.hstack([one - alpha * H, -alpha * beta * one, zero])
        T = np.vstack(
            [move, np.hstack([H, beta * one, zero]), kept * move + np.eye(5, 15, 10)]
        )
        kick = np.vstack([-alpha * one, one, -alpha * kept * one])
        misfits = r**2 - 2 * r * (rows @ mean[:5]) + np.vecdot(rows @ S[:5, :5], rows)
        noise = (len(r) * (rows.T * misfits) @ rows - H @ S[:5, :5] @ H) / run.batch
        mean, S = T @ mean, T @ S @ T.T + kick @ noise @ kick.T
    return excess(problem, S.diagonal()[10:]) / count**2


@pytest.mark.parametrize("kind", ["plain", "wild"])
@pytest.mark.parametrize("average", [False, True])
@pytest.mark.parametrize(
    ("batch", "momentum"), [(1, 0.9), (8, 0.5), (500, 0), (32, 0.99)]
)
def test_the_noise_of_the_transient_is_counted(kind, batch, momentum, average):
    problem = table(kind, noise=0.01)
    run = plan(problem, 0.05, batch, momentum, average)
    assert step_by_step(problem, run) == pytest.approx(run.excess_loss, rel=0.03)


@pytest.mark.parametrize(("left", "right"), [(1e-100, 1), (1e100, 1e-50), (1, 1e200)])
def test_units_change_only_the_step(left, right):
    problem = table()
    run, scaled = plan(problem), plan(LeastSquares(left * problem.A, right * problem.b))
    assert (scaled.steps, scaled.alpha * left**2) == pytest.approx(
        (run.steps, run.alpha)
    )


def test_a_plan_too_long_to_run_is_true_and_says_so():
    problem = table()
    runs = [
        plan(LeastSquares(problem.A * [size, 1, 1, 1, 1], problem.b))
        for size in (1e4, 1e9)
    ]
    assert runs[1].steps / runs[0].steps == pytest.approx(1e10, rel=0.1)
    assert "too long to run" in repr(runs[1])
    assert max(map(len, repr(runs[1]).splitlines())) <= 44


@pytest.mark.parametrize(
    ("problem", "arguments", "message"),
    [
        (table(noise=0), {}, "fit is exact"),
        (LeastSquares([[1, 1]], [2]), {}, "fit is exact"),
        (LeastSquares([[1], [1]], [1, -1]), {}, "already within"),
        (LeastSquares([[1], [1]], [0, 0]), {}, "already within"),
        (LeastSquares(table().A * [1e20, 1, 1, 1, 1], table().b), {}, "standardize"),
        (table(), {"tolerance": 0}, "tolerance"),
        (table(), {"tolerance": np.nan}, "tolerance"),
        (table(), {"batch": 0}, "batch"),
        (table(), {"momentum": 1}, "momentum"),
        (table(), {"average": 10}, "average"),
        (table(), {"ordering": "cyclic"}, "ordering must be one of"),
        (table(), {"schedule": "step"}, "schedule must be one of"),
        (table(), {"ordering": "reshuffle", "batch": 121}, "120 rows"),
        (np.eye(2), {}, "LeastSquares"),
        (table(), {"epochs": 0}, "epochs must be positive"),
        (table(), {"epochs": "3"}, "epochs must be a finite number"),
        (table(), {"epochs": 1e40}, "too large"),
        (table(), {"epochs": 2.5, "ordering": "reshuffle"}, "whole number"),
        (table(noise=0), {"epochs": 2}, "fit is exact"),
        (LeastSquares([[1], [1]], [1, -1]), {"epochs": 2}, "already within"),
    ],
)
def test_refusals(problem, arguments, message):
    with pytest.raises(ValueError, match=message):
        plan(problem, **arguments)


def test_an_unstable_step_has_no_curve():
    problem = table()
    with pytest.raises(ValueError, match="threshold"):
        plan(problem).curve(10, stability_threshold(problem))


def one_column(noise):
    column, residual = np.random.default_rng(1).standard_normal((2, 30))
    return LeastSquares(column[:, None], column + noise * residual)


@pytest.mark.parametrize("noise", [1, 1e-3, 1e-10])
@pytest.mark.parametrize("share", [0.3, 0.8, 0.98])
@pytest.mark.parametrize("batch", [1, 8])  # with 8, a long step flips the mean's sign
def test_the_curve_is_true_near_the_threshold_and_through_many_decades(
    noise, share, batch
):
    problem = one_column(noise)
    alpha = share * stability_threshold(problem, batch)
    at, losses = plan(problem, batch=batch).curve(600, alpha)
    a, r, lam = problem.A[:, 0], problem.residual, problem.eigenvalues[0]
    mean = -problem.solution[0]
    squares = [mean**2]
    for _ in range(int(at[-1])):
        misfits = a**2 * squares[-1] - 2 * a * r * mean + r**2
        variance = (30 * a**2 @ misfits - lam**2 * squares[-1]) / batch
        squares.append((1 - alpha * lam) ** 2 * squares[-1] + alpha**2 * variance)
        mean *= 1 - alpha * lam
    np.testing.assert_allclose(
        losses, lam * np.take(squares, at.astype(int)) / (r @ r), rtol=0.02
    )


def test_a_curve_that_does_not_settle_is_refused():
    problem = one_column(1e-10)
    with pytest.raises(ValueError, match="exact_moments"):
        plan(problem).curve(10**6, 0.9999 * stability_threshold(problem))


def test_equal_rows_add_no_noise_but_that_of_the_residual():
    problem = LeastSquares([[1], [1]], [99, 101])
    at, losses = plan(problem).curve(30, alpha=0.2)
    np.testing.assert_allclose(
        losses, exact_excess(problem, 0.2, 30)[at.astype(int)], rtol=1e-6
    )


SCHEDULES = ["constant", "linear", "cosine"]
METHODS = [
    (1, 0, False),
    (1, 0, True),
    (7, 0.9, False),
    (17, 0.5, True),
    (120, 0.9, False),
]


def final_loss(problem, run, batches):
    first = run.steps // 2 + 1 if run.average else run.steps
    xs = sgd(problem, 0 * problem.solution, run.alphas, batches, momentum=run.momentum)
    return excess(problem, problem.components(xs[first:].mean(axis=0)) ** 2)


@pytest.mark.parametrize("kind", ["plain", "wild", "categories"])
@pytest.mark.parametrize("schedule", SCHEDULES)
@pytest.mark.parametrize("method", METHODS)
def test_reshuffled_runs_end_near_the_prediction_or_below(kind, schedule, method):
    problem = table(kind)
    run = plan(problem, 0.01, *method, "reshuffle", schedule)
    losses = [final_loss(problem, run, run.batches(seed)) for seed in range(100)]
    share, error = (
        np.mean(losses) / run.excess_loss,
        3 * np.std(losses) / 10 / run.excess_loss,
    )
    assert run.excess_loss <= 0.01 and run.steps == run.epochs * (120 // run.batch)
    assert share - error <= 1.1 and (kind != "plain" or share + error >= 0.7)


@pytest.mark.parametrize("schedule", SCHEDULES)
@pytest.mark.parametrize("average", [False, True])
@pytest.mark.parametrize(
    ("M", "batch", "momentum"), [(4, 1, 0), (4, 1, 0.6), (5, 2, 0.3)]
)
def test_frozen_pulls_are_predicted_exactly(schedule, average, M, batch, momentum):
    """Equal rows pull alike from everywhere, so the model must fit all runs' mean."""
    problem = LeastSquares(np.full((M, 1), 0.7), [3, -1, 4, 1, 9][:M])
    run = plan(problem, 0.05, batch, momentum, average, "reshuffle", schedule)
    run = replace(run, alpha=0.2, steps=2 * (M // batch))
    epochs = {
        tuple(map(frozenset, np.reshape(order, (-1, batch))))
        for order in itertools.permutations(range(M), M // batch * batch)
    }
    losses = [
        final_loss(problem, run, [list(rows) for rows in first + second])
        for first, second in itertools.product(epochs, repeat=2)
    ]
    assert run.curve(run.steps)[1][-1] == pytest.approx(np.mean(losses), rel=1e-6)


@pytest.mark.parametrize("schedule", ["linear", "cosine"])
@pytest.mark.parametrize("kind", ["plain", "wild", "categories"])
def test_a_decaying_step_with_replacement_follows_the_exact_moments(kind, schedule):
    problem = table(kind)
    run = plan(problem, 0.05, schedule=schedule)
    at, losses = run.curve(run.steps)
    squares = exact_moments(problem, 0 * problem.solution, run.alphas, at.astype(int))[
        1
    ]
    np.testing.assert_allclose(losses, excess(problem, squares), rtol=0.02)
    assert run.excess_loss == pytest.approx(excess(problem, squares[-1]), rel=0.03)


def test_the_drift_of_reshuffling_is_counted():
    """A long average has almost no variance left, and is still not at the solution."""
    problem = table()
    run = plan(problem, average=True, ordering="reshuffle")
    run = replace(run, alpha=stability_threshold(problem) / 30, steps=120 * 20_000)
    losses = [final_loss(problem, run, run.batches(seed)) for seed in range(3)]
    assert run.curve(run.steps)[1][-1] == pytest.approx(np.mean(losses), rel=0.3)


def test_a_prediction_that_is_mostly_drift_on_a_few_rows_is_true():
    problem = LeastSquares([[1], [2]], [20, 35])
    run = plan(problem, 0.01, average=True, ordering="reshuffle")
    losses = [final_loss(problem, run, run.batches(s)) for s in range(1000, 1400)]
    assert np.mean(losses) <= 0.01


@pytest.mark.parametrize("ordering", ["replacement", "reshuffle"])
@pytest.mark.parametrize(
    ("batch", "momentum"), [(128, 0.9), (442, 0.9), (128, 0.99), (32, 0.8)]
)
def test_with_momentum_the_loss_stays_down(ordering, batch, momentum):
    problem = LeastSquares(diabetes().A[:, [2, 8]], diabetes().b)
    run = plan(problem, 0.01, batch, momentum, ordering=ordering)
    longer = replace(run, steps=20 * run.steps)
    xs = [
        sgd(problem, [0, 0], longer.alphas, longer.batches(seed), None, momentum)
        for seed in range(300)
    ]
    losses = excess(problem, problem.components(xs) ** 2)
    ends = losses[:, run.steps :: 442 // batch if ordering == "reshuffle" else 1]
    assert np.all(ends.mean(axis=0) <= 0.0105 + 5 * ends.std(axis=0) / 300**0.5)


def test_an_epoch_has_distinct_rows_and_drops_a_different_one_each_time():
    run = plan(table(), 0.001, batch=17, ordering="reshuffle")
    dropped = [
        set(range(120)) - set(epoch)
        for epoch in run.batches(0).reshape(run.epochs, 119)
    ]
    assert {len(rows) for rows in dropped} == {1} and len(set.union(*dropped)) > 1


def test_a_high_ledge_does_not_trap_the_search():
    """The flat column holds 3% of the loss, so at first a shorter step is better."""
    a, flat, residual = np.linalg.qr(
        np.random.default_rng(0).standard_normal((100, 3))
    )[0].T
    problem = LeastSquares(np.c_[a, flat / 100], a + 0.03**0.5 * flat + residual)
    run = plan(problem)
    for factor in 0.5, 2:
        assert (
            exact_excess(problem, factor * run.alpha, int(run.steps / 1.25)).min()
            > 0.01
        )


def test_a_curve_suits_an_even_axis_and_is_not_ragged_within_epochs():
    run = plan(table(), ordering="reshuffle")
    at, _ = run.curve(120 * 100)
    assert np.diff(at).max() < 0.07 * at[-1]
    assert not np.any(at[at > 120] % 120)


@pytest.mark.parametrize("schedule", SCHEDULES)
@pytest.mark.parametrize("average", [False, True])
def test_a_full_batch_has_a_curve_down_to_rounding(schedule, average):
    run = plan(table(), 0.01, 120, 0, average, "reshuffle", schedule)
    _, losses = run.curve(10 * run.steps)
    assert (losses >= 0).all() and losses[-1] < 1e-4


def test_a_sliver_of_an_epoch_is_one_step():
    assert plan(table(), epochs=1e-9).steps == 1

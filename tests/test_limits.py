"""Large calls are refused at once, or keep to the memory that their result needs."""

import tracemalloc

import numpy as np
import pytest

from helpers import (
    LeastSquares,
    diabetes,
    exact_moments,
    log_steps,
    sample_runs,
    stability_threshold,
    visit_order,
)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: log_steps(2**53 + 1), "steps"),
        (lambda: visit_order("replacement", 5, 10**12), "the ordering"),
        (lambda: visit_order("reshuffle", 10**12, 5), "the ordering"),
    ],
)
def test_a_schedule_past_the_limit_is_refused(call, cause):
    with pytest.raises(ValueError, match=f"too large: {cause}"):
        call()


@pytest.mark.parametrize(
    ("limit", "value", "cause"),
    [
        ("_feedback.TRIP_WORK", 442 * 18**2 - 1, r"M \(N \+ 8\)\^2"),
        ("_feedback.TOTAL_WORK", 442 * 18**2, "the work without converging"),
    ],
)
def test_a_threshold_past_a_limit_is_refused(monkeypatch, limit, value, cause):
    monkeypatch.setattr(f"helpers.least_squares.{limit}", value)
    with pytest.raises(ValueError, match=f"too large: {cause}"):
        stability_threshold(diabetes())


def test_a_problem_that_was_never_factored_may_be_too_large_to_predict(monkeypatch):
    monkeypatch.setattr("helpers.least_squares._factor.MOST_ENTRIES", 10)
    problem = LeastSquares.from_svd(np.eye(3), [1, 1, 1], np.eye(3), [1, 2, 3])
    with pytest.raises(ValueError, match="too large"):
        exact_moments(problem, np.zeros(3), [0.1])


@pytest.mark.parametrize(
    ("ordering", "M", "steps"), [("replacement", 2, 20_000), ("reshuffle", 20_000, 2)]
)
def test_many_runs_never_hold_all_their_rows_at_once(ordering, M, steps):
    problem = LeastSquares(np.ones((M, 1)), np.arange(M))
    alphas = np.full(steps, 1e-6)
    sample_runs(problem, [0], alphas, 1, 0, ordering, at=[steps])  # compiles
    tracemalloc.start()
    sample_runs(problem, [0], alphas, 200, 0, ordering, at=[steps])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    all_rows = 200 * 20_000 * 8  # bytes
    assert peak < all_rows / 10

import itertools
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose

from helpers import (
    LeastSquares,
    exact_moments,
    first_small_step,
    forecast,
    moment_bound,
    noise_floor,
    random_problem,
    sgd,
    stability_threshold,
    step_sizes,
)


def second_moment_map(problem, alpha):
    """(T, c): one step sends the flattened second moment S to T S + c, if the mean is 0."""
    M, N = problem.A.shape
    steps = [np.eye(N) - alpha * M * np.outer(a, a) for a in problem.A]
    kicks = alpha * M * problem.residual[:, None] * problem.A
    return np.mean([np.kron(step, step) for step in steps], axis=0), (kicks.T @ kicks).ravel() / M


def test_exact_moments_average_every_path(uneven):
    problem, x0 = uneven
    alphas = [0.05, 0.3, 0.0, 0.02]
    paths = itertools.product(range(len(problem.A)), repeat=4)
    errors = np.array([problem.components(sgd(problem, x0, alphas, rows)) for rows in paths])
    mean, mean_square = exact_moments(problem, x0, alphas)
    assert_allclose(mean, errors.mean(axis=0), rtol=1e-10, atol=1e-12)
    assert_allclose(mean_square, np.mean(errors**2, axis=0), rtol=1e-10)


def test_the_forecast_is_exact_on_average_over_matrices_for_one_step(rng):
    s, alphas = [2, 1, 0.5], [0.2]
    problems = [random_problem(6, s, rng, residual=1.5) for _ in range(1500)]
    exact = np.array([exact_moments(*pair, alphas, [1])[1][0] for pair in problems])
    (predicted,) = forecast(*problems[0], alphas, [1])[1]
    assert (np.abs(exact.mean(axis=0) - predicted) < 5 * exact.std(axis=0) / 1500**0.5).all()


@pytest.mark.parametrize("schedule", [(0.01, 1, 0), (0.0005, 1, 0), (3, 40, 1), (0.3, 20, 0.6)])
@pytest.mark.parametrize("residual", [0, 1])
def test_striding_costs_under_one_percent(schedule, residual, rng):
    problem, x0 = random_problem(60, np.linspace(1.5, 0.1, 20), rng, residual)
    arguments = problem, x0, step_sizes(10_000, *schedule), [0, 7, 500, 10_000]
    assert_allclose(forecast(*arguments, stride=0.02), forecast(*arguments), rtol=0.01)
    assert_allclose(forecast(*arguments)[0], exact_moments(*arguments)[0], rtol=1e-9)


def test_the_bound_holds_from_the_first_small_step(uneven):
    problem, x0 = uneven
    limit = 1 / (2 * len(problem.A) * np.sum(problem.A**2, axis=1).max())
    alphas = step_sizes(300, 3.5 * limit, 1, 1)
    bound, exact = moment_bound(problem, x0, alphas), exact_moments(problem, x0, alphas)[1]
    assert first_small_step(problem, alphas) == 3
    assert np.isnan(bound[:3]).all()
    assert_allclose(bound[3], exact[3])
    assert (exact[4:] <= bound[4:] * (1 + 1e-12)).all()


def test_the_threshold_is_where_the_spectral_radius_crosses_one(uneven):
    problem, _ = uneven
    threshold = stability_threshold(problem)
    below, above = (
        np.linalg.eigvalsh(second_moment_map(problem, share * threshold)[0]).max()
        for share in (1 - 1e-7, 1 + 1e-7)
    )
    assert below < 1 < above


@pytest.mark.parametrize("share", [0.01, 0.5, 0.999])
def test_the_floor_is_the_fixed_point(uneven, share):
    problem, _ = uneven
    alpha, N = share * stability_threshold(problem), len(problem.V)
    T, c = second_moment_map(problem, alpha)
    S = np.linalg.solve(np.eye(N * N) - T, c).reshape(N, N)
    assert_allclose(noise_floor(problem, alpha), np.diag(problem.V.T @ S @ problem.V), rtol=1e-7)


@pytest.mark.parametrize("scale", [1e-100, 1e-9, 1e100])
def test_units_do_not_matter(uneven, scale):
    problem, x0 = uneven
    scaled = LeastSquares(scale * problem.A, scale * problem.b)
    alpha = stability_threshold(problem) / 2
    assert_allclose(stability_threshold(scaled) * scale**2, 2 * alpha)
    assert_allclose(noise_floor(scaled, alpha / scale**2), noise_floor(problem, alpha))
    for moments in (exact_moments, forecast):
        expected = moments(problem, x0, [alpha] * 5)
        assert_allclose(moments(scaled, x0, [alpha / scale**2] * 5), expected, atol=1e-12)


@pytest.mark.parametrize(
    ("A", "threshold"), [([[2]], 2 / 4), (np.eye(5), 2 / 5), ([[1], [0], [0]], 2 / 3)]
)
def test_degenerate_problems(A, threshold):
    problem = LeastSquares(A, np.ones(len(A)))
    assert_allclose(stability_threshold(problem), threshold)
    assert_allclose(noise_floor(problem, threshold / 2), 0, atol=1e-25)


def test_tall_data_needs_no_square_array(rng):
    problem = LeastSquares(rng.standard_normal((20_000, 10)), rng.standard_normal(20_000))
    tracemalloc.start()
    floor = noise_floor(problem, 0.9 * stability_threshold(problem))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (floor > 0).all() and peak < 9 * problem.A.nbytes


@pytest.mark.parametrize("share", [1, 1.5])
def test_no_floor_past_the_threshold(uneven, share):
    with pytest.raises(ValueError, match="past the stability threshold"):
        noise_floor(uneven[0], share * stability_threshold(uneven[0]))


def test_too_much_exact_work_is_refused(rng):
    problem, x0 = random_problem(300, np.ones(200), rng)
    with pytest.raises(ValueError, match="1.2e.13.*forecast"):
        exact_moments(problem, x0, step_sizes(10**6, 0.001), at=[10**6])

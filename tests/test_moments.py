import itertools
import tracemalloc

import mpmath
import numpy as np
import pytest
from numpy.testing import assert_allclose

from helpers import (
    LeastSquares,
    bound_terms,
    critical_rows,
    diabetes,
    exact_moments,
    first_small_step,
    moment_bound,
    noise_floor,
    random_problem,
    sample_runs,
    sgd,
    stability_threshold,
    step_sizes,
    to_mp,
    valley,
)
from helpers.least_squares._feedback import Feedback


def second_moment_map(problem, alpha):
    """(T, c): at mean 0, a step sends the flattened second moment S to T S + c."""
    M, N = problem.A.shape
    steps = [np.eye(N) - alpha * M * np.outer(a, a) for a in problem.A]
    kicks = alpha * M * problem.residual[:, None] * problem.A
    return np.mean([np.kron(step, step) for step in steps], axis=0), (
        kicks.T @ kicks
    ).ravel() / M


def test_exact_moments_average_every_path(uneven):
    problem, x0 = uneven
    alphas = [0.05, 0.3, 0.0, 0.02]
    paths = itertools.product(range(len(problem.A)), repeat=4)
    errors = np.array(
        [problem.components(sgd(problem, x0, alphas, rows)) for rows in paths]
    )
    mean, mean_square = exact_moments(problem, x0, alphas)
    assert_allclose(mean, errors.mean(axis=0), rtol=1e-10, atol=1e-12)
    assert_allclose(mean_square, np.mean(errors**2, axis=0), rtol=1e-10)


def test_the_bound_holds_from_the_first_small_step(uneven):
    problem, x0 = uneven
    limit = 1 / (2 * len(problem.A) * np.sum(problem.A**2, axis=1).max())
    alphas = step_sizes(300, 3.5 * limit, 1, 1)
    bound, exact = (
        moment_bound(problem, x0, alphas),
        exact_moments(problem, x0, alphas)[1],
    )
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
    assert_allclose(
        noise_floor(problem, alpha), np.diag(problem.V.T @ S @ problem.V), rtol=1e-7
    )


@pytest.mark.parametrize("scale", [1e-100, 1e-9, 1e100])
def test_units_do_not_matter(uneven, scale):
    problem, x0 = uneven
    scaled = LeastSquares(scale * problem.A, scale * problem.b)
    alpha = stability_threshold(problem) / 2
    assert_allclose(stability_threshold(scaled) * scale**2, 2 * alpha)
    assert_allclose(noise_floor(scaled, alpha / scale**2), noise_floor(problem, alpha))
    expected = exact_moments(problem, x0, [alpha] * 5)
    assert_allclose(
        exact_moments(scaled, x0, [alpha / scale**2] * 5), expected, atol=1e-12
    )


@pytest.mark.parametrize(
    ("A", "threshold"), [([[2]], 2 / 4), (np.eye(5), 2 / 5), ([[1], [0], [0]], 2 / 3)]
)
def test_degenerate_problems(A, threshold):
    problem = LeastSquares(A, np.ones(len(A)))
    assert_allclose(stability_threshold(problem), threshold)
    assert_allclose(noise_floor(problem, threshold / 2), 0, atol=1e-25)


def test_tall_data_needs_no_square_array(rng):
    problem = LeastSquares(
        rng.standard_normal((20_000, 10)), rng.standard_normal(20_000)
    )
    tracemalloc.start()
    floor = noise_floor(problem, 0.9 * stability_threshold(problem))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (floor > 0).all() and peak < 9 * problem.A.nbytes


@pytest.mark.parametrize("share", [1 - 1e-13, 1, 1.5])
def test_no_floor_past_the_threshold(uneven, share):
    with pytest.raises(ValueError, match="past the stability threshold"):
        noise_floor(uneven[0], share * stability_threshold(uneven[0]))


def test_too_much_exact_work_is_refused(rng):
    problem, x0 = random_problem(300, np.ones(200), rng)
    with pytest.raises(ValueError, match="too large: steps"):
        exact_moments(problem, x0, step_sizes(10**6, 0.001), at=[10**6])


def test_narrow_problems_count_as_work_too():
    with pytest.raises(ValueError, match="too large: steps"):
        exact_moments(
            LeastSquares(np.ones((10**6, 1)), np.ones(10**6)), [0], [1e-9] * 10**5
        )


def test_the_bound_does_no_work_past_the_last_step_asked_for(rng):
    problem = LeastSquares(rng.standard_normal((200_000, 10)), np.ones(200_000))
    for last in 1, 0:  # with the second, the steps do become small
        alphas = np.append(np.ones(10**6), last)
        assert np.isnan(moment_bound(problem, np.zeros(10), alphas, at=[1])).all()


@pytest.mark.parametrize("n", [100, 250])
def test_a_cluster_at_the_top_does_not_hide_the_threshold(n):
    problem = LeastSquares(
        np.diag(1 / np.sqrt(1 + np.linspace(0, 2, n) ** 8)), np.ones(n)
    )
    assert_allclose(stability_threshold(problem), 2 / n, rtol=1e-7)


def enumerated_map(problem, alpha, batch, momentum):
    """(T, c) as above, for the state (error, velocity), from a list of every batch."""
    (M, N), maps, kicks = problem.A.shape, [], []
    for rows in map(list, itertools.product(range(M), repeat=batch)):
        A, r = problem.A[rows], problem.residual[rows]
        velocity = np.hstack([M / batch * A.T @ A, momentum * np.eye(N)])
        step = np.vstack([np.eye(N, 2 * N) - alpha * velocity, velocity])
        kick = np.kron([alpha, -1], M / batch * A.T @ r)
        maps.append(np.kron(step, step))
        kicks.append(np.kron(kick, kick))
    return np.mean(maps, axis=0), np.mean(kicks, axis=0)


@pytest.mark.parametrize(("batch", "momentum"), [(1, 0.5), (2, 0), (3, 0.9), (2, 0.99)])
def test_batches_and_momentum_against_every_batch(uneven, batch, momentum):
    problem, _ = uneven
    threshold, N = stability_threshold(problem, batch, momentum), problem.rank
    below, above = (
        np.abs(
            np.linalg.eigvals(enumerated_map(problem, alpha, batch, momentum)[0])
        ).max()
        for alpha in (0.9999 * threshold, 1.0001 * threshold)
    )
    assert below < 1 < above
    T, c = enumerated_map(problem, 0.8 * threshold, batch, momentum)
    S = np.linalg.solve(np.eye(len(c)) - T, c).reshape(2 * N, 2 * N)[:N, :N]
    floor = noise_floor(problem, 0.8 * threshold, batch, momentum)
    assert_allclose(floor, np.diag(problem.V.T @ S @ problem.V), rtol=1e-6)


@pytest.mark.parametrize("batch", [10**6, 10**9])
@pytest.mark.parametrize("momentum", [1 - 1e-6, 1 - 1e-9])
def test_the_threshold_in_a_plane_with_momentum_near_one(batch, momentum):
    problem, _ = valley()
    with mpmath.workdps(60):
        A, beta = to_mp(problem.A), mpmath.mpf(momentum)
        H, identity = A.T @ A, np.eye(2)
        one_row = sum(np.kron(np.outer(a, a), np.outer(a, a)) for a in A) * len(A)
        spread = (one_row - np.kron(H, H)) / batch

        def radius(alpha):
            push, error = np.vstack([-alpha * identity, identity]), np.eye(2, 4)
            mean = np.kron([[1, -alpha * beta], [0, beta]], identity) + push @ H @ error
            T = np.kron(mean, mean) + np.kron(push, push) @ spread @ np.kron(
                error, error
            )
            return max(map(abs, mpmath.eig(mpmath.matrix(T.tolist()), right=False)))

        threshold = mpmath.mpf(stability_threshold(problem, batch, momentum))
        assert radius(threshold * (1 - 1e-6)) < 1 < radius(threshold * (1 + 1e-6))


@pytest.mark.parametrize("n", [1, 2, 3])
def test_rows_that_are_alike_are_equally_critical(n):
    problem = LeastSquares(np.tile(np.eye(n), (2, 1)), np.arange(2 * n))
    assert_allclose(critical_rows(problem), 1 / (2 * n))


def test_without_noise_the_threshold_is_the_heavy_balls():
    assert_allclose(stability_threshold(LeastSquares([[2]], [1]), 4, 0.5), 2 * 1.5 / 4)


@pytest.mark.parametrize(
    "bad",
    [
        {"batch": 0},
        {"batch": 1.5},
        {"momentum": 1},
        {"momentum": -0.1},
        {"momentum": np.nan},
    ],
)
def test_bad_batches_and_momenta_are_named(uneven, bad):
    problem, x0 = uneven
    for call in (
        lambda: stability_threshold(problem, **bad),
        lambda: noise_floor(problem, 1e-9, **bad),
        lambda: sample_runs(problem, x0, [0.1], 2, 0, **bad),
    ):
        with pytest.raises(ValueError, match=f"{next(iter(bad))} must"):
            call()


def test_the_bound_and_its_parts_by_hand():
    assert_allclose(
        moment_bound(LeastSquares([[1], [1]], [2, 4]), [0], [0.25], at=[1]), 2.5
    )
    parts = bound_terms([1], 0.5, alphas=[0.25, 0.25], at=[2]).ravel()
    assert_allclose(parts, [1 / 4, 11 / 128, 3 / 32, 1 / 128])


@pytest.mark.parametrize("at", [None, [1000]])
def test_steps_that_never_become_small_have_no_bound(at):
    bound = moment_bound(diabetes(), [0] * 10, np.full(1000, 1e-4), at)
    assert np.isnan(bound).all()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("ask", [stability_threshold, critical_rows])
def test_a_threshold_that_has_not_converged_is_refused(monkeypatch, ask):
    monkeypatch.setattr("helpers.least_squares._feedback.MOST_ITERATIONS", 2)
    with pytest.raises(ValueError, match="no convergence"):
        ask(diabetes())


def test_a_floor_that_has_not_converged_is_refused(monkeypatch):
    monkeypatch.setattr("helpers.least_squares.fixed_step.MOST_ITERATIONS", 1)
    problem = diabetes()
    with pytest.raises(ValueError, match="no convergence"):
        noise_floor(problem, 0.9 * stability_threshold(problem))


def test_floors_at_many_steps_find_their_threshold_once(monkeypatch):
    problem, _ = valley()
    threshold = stability_threshold(problem)
    monkeypatch.delattr(Feedback, "critical")
    assert (
        noise_floor(problem, threshold / 4) < noise_floor(problem, threshold / 2)
    ).all()


def test_a_step_that_is_small_but_for_rounding_is_small():
    problem = diabetes()
    limit = 1 / (2 * 442 * problem.L)
    assert first_small_step(problem, [np.nextafter(limit, 1)]) == 0
    assert first_small_step(problem, [limit * (1 + 1e-12)]) == 1


def test_a_large_batch_takes_few_trips_to_its_threshold(monkeypatch, rng):
    """There the curvature is most negative, which a preconditioner must not be."""
    monkeypatch.setattr("helpers.least_squares._feedback.MOST_ITERATIONS", 50)
    for _ in range(10):
        problem, _ = random_problem(60, np.geomspace(1, 0.1, 20), rng)
        assert stability_threshold(problem, batch=10**4) == pytest.approx(2, rel=0.01)


def test_moments_that_vanish_are_never_subnormal():
    """Arithmetic on such numbers is very slow."""
    moments = np.abs(exact_moments(LeastSquares([[1]], [0]), [1], [0.25] * 3000))
    assert moments[:, -1].max() == 0 and moments[moments > 0].min() > 1e-300

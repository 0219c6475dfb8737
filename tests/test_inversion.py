from itertools import product

import mpmath
import numpy as np
import pandas as pd
import pytest
from numpy.linalg import cond, norm
from numpy.testing import assert_allclose, assert_array_equal
from scipy import linalg, sparse

from helpers import (
    ORDERINGS,
    adaptive_sgd,
    gd_step,
    generic_start,
    invert,
    random_matrix,
    sgd_step,
    visit_order,
)

U = 2.0**-53


@pytest.mark.parametrize("ordering", ORDERINGS)
@pytest.mark.parametrize(("n", "steps"), [(1, 3), (5, 0), (5, 8), (70, 130)])
def test_adaptive_sgd_is_the_rank_one_loop(n, steps, ordering, rng):
    X = random_matrix(np.linspace(3, 1, n), rng)
    W0, columns = generic_start(X, 0.3, rng), visit_order(ordering, n, steps, rng)
    W = W0.copy()
    for i in columns:
        W += np.outer(np.eye(n)[i] - W @ X[:, i], X[:, i]) @ W.T @ W
    before = W0.copy()
    assert_allclose(adaptive_sgd(X, W0, columns), W, atol=1e-13)
    assert_array_equal(W0, before)


def test_adaptive_sgd_diverges_quietly_and_refuses_bad_input():
    assert not np.isfinite(adaptive_sgd([[1]], [[5]], [0] * 60)).any()
    with pytest.raises(ValueError, match="out of range"):
        adaptive_sgd([[1]], [[1]], [1])
    with pytest.raises(ValueError, match="shape of X"):
        adaptive_sgd(np.eye(2), [[1]], [0])


def exact_inverse(X):
    with mpmath.workdps(50):
        return np.array(mpmath.inverse(mpmath.matrix(X.tolist())).tolist(), dtype=float)


def larger_residual(W, X):
    return max(norm(np.eye(len(X)) - Z, 2) for Z in (W @ X, X @ W))


def assert_accurate(X):
    W, exact = invert(X), exact_inverse(X)
    allowed = 2 * len(X) * cond(X) * U  # what rounding can do to one product
    assert larger_residual(W, X) <= allowed
    assert norm(W - exact, 2) <= 8 * U * norm(exact, 2)


@pytest.mark.parametrize("kappa", [1, 1e3, 1e7, 1e10, 1e12])
@pytest.mark.parametrize("spectrum", ["geometric", "one small", "one large"])
@pytest.mark.parametrize("scale", [1e-200, 1, 1e200])
def test_invert_is_as_accurate_as_the_conditioning_allows(kappa, spectrum, scale, rng):
    s = {
        "geometric": np.geomspace(kappa, 1, 10),
        "one small": [kappa] * 9 + [1],
        "one large": [kappa] + [1] * 9,
    }[spectrum]
    assert_accurate(scale * random_matrix(s, rng))


@pytest.mark.parametrize(
    "X",
    [
        [[-3.0]],
        np.eye(4),
        np.eye(5)[::-1],
        linalg.hilbert(8),
        linalg.pascal(9),
        np.tri(12) * 3,
    ],
)
def test_invert_on_classic_matrices(X):
    assert_accurate(np.asarray(X, dtype=float))


@pytest.mark.parametrize(
    "X",
    [
        linalg.hilbert(8),
        random_matrix(np.geomspace(1e10, 1, 150), rng=0),
        random_matrix([1e10] * 75 + [1] * 75, rng=0),
        np.linalg.qr(random_matrix(np.geomspace(1e10, 1, 40), rng=0))[1],
        np.exp(
            -(np.subtract.outer(range(40), range(40)) ** 2) / 9
        ),  # tiny entries are no units
    ],
)
def test_both_residuals_are_small(X):
    assert larger_residual(invert(X), X) < 1e-4


def test_invert_with_columns_in_different_units():
    X = np.array([[1, 2e15], [3, 1e15]])
    expected = np.array([[-0.2, 0.4], [6e-16, -2e-16]])
    assert_allclose(invert(X), expected, rtol=1e-15)
    assert_allclose(invert(X.T), expected.T, rtol=1e-15)


@pytest.mark.parametrize(
    ("pattern", "decades"),
    [*product(["dense", "sparse", "tridiagonal", "blocks"], [3, 10, 100])]
    + [("triangular", 3), ("triangular", 10)],
)
def test_units_on_both_sides_do_not_matter(pattern, decades, rng):
    n = 20
    dense = random_matrix(np.geomspace(100, 1, n), rng)
    X = {
        "dense": dense,
        "sparse": dense * (rng.random((n, n)) < 0.2) + 30 * np.eye(n)[::-1],
        "triangular": np.tri(n),
        "tridiagonal": 2 * np.eye(n) - np.eye(n, k=1) - np.eye(n, k=-1),
        "blocks": linalg.block_diag(dense[:8, :8], dense[8:, 8:]),
    }[pattern]
    rows, columns = 10 ** rng.uniform(-decades, decades, (2, n, 1))
    W, expected = invert(rows * X * columns.T), np.linalg.inv(X)
    assert norm(columns * W * rows.T - expected) < 1e-9 * norm(expected)


@pytest.mark.parametrize("form", [list, sparse.csr_array, pd.DataFrame, np.float32])
def test_invert_takes_any_form(form):
    assert_allclose(invert(form([[2, 1], [1, 1]])), [[1, -1], [-1, 2]], rtol=1e-14)


@pytest.mark.parametrize("seed", range(30))
def test_no_singular_matrix_gets_an_inverse(seed):
    rng = np.random.default_rng(seed)
    n = rng.integers(2, 9)
    X = rng.integers(-9, 10, (n, n - 1)) @ rng.integers(-9, 10, (n - 1, n))
    with pytest.raises(ValueError, match="singular"):
        invert(X / (1 + seed % 3))
    rows, columns = 10 ** rng.uniform(-30, 30, (2, n, 1))
    with pytest.raises(ValueError, match="singular"):
        invert(rows * X * columns.T)


@pytest.mark.parametrize(
    ("X", "cause"),
    [
        (np.zeros((2, 2)), "singular"),
        ([[1, 2, 3], [4, 0, 0], [5, 0, 0]], "singular"),
        (sparse.eye_array(2001), "too large"),
        (linalg.hilbert(14), "no convergence"),
        (np.ones((2, 3)), "square"),
        ([[1j]], "complex"),
        ([[np.inf]], "finite"),
        ([[1e-320]], "overflows"),
    ],
)
def test_invert_names_the_cause(X, cause):
    with pytest.raises(ValueError, match=cause):
        invert(X)


def test_one_step_by_hand():
    assert_allclose(gd_step(np.array([[0.4]]), np.array([[2]])), 0.464)
    assert_allclose(
        sgd_step(np.diag([0.4, 0.2]), np.diag([2, 4]), 0), np.diag([0.464, 0.2])
    )


def test_the_examples_have_the_sizes_asked_for(rng):
    X = random_matrix([3, 1], rng)
    assert_allclose(np.linalg.svdvals(X), [3, 1])
    assert_allclose(norm(np.eye(2) - generic_start(X, 0.3, rng) @ X, 2), 0.3)


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("bits", [10, 100, 330])
def test_units_that_cannot_be_balanced_give_a_refusal_and_no_wrong_inverse(bits, seed):
    # The inverse has zeros by cancellation, and the units magnify any error in them.
    n = 40
    rows, columns = 2.0 ** np.random.default_rng(seed).integers(-bits, bits, (2, n, 1))
    exact = (np.eye(n) - np.eye(n, k=-1)) / columns / rows.T
    try:
        W = invert(rows * np.tri(n) * columns.T)
    except ValueError as error:
        assert bits > 10 and "units" in str(error)
    else:
        assert np.abs(W - exact).max() <= 1e-9 * np.abs(exact).max()


def test_a_condition_number_past_the_stated_limit_is_refused(rng):
    with pytest.raises(ValueError, match="too ill-conditioned"):
        invert(random_matrix(np.geomspace(2e15, 1, 6), rng))


def test_the_polishing_goes_on_until_both_residuals_are_at_rounding_level(rng):
    for kappa in np.geomspace(1e12, 4e13, 100):
        X = random_matrix(np.geomspace(kappa, 1, rng.integers(2, 12)), rng)
        assert larger_residual(invert(X), X) <= 2 * len(X) * kappa * U


def test_an_entry_that_underflows_when_balanced_is_not_taken_for_zero():
    """The corner is the inverse's largest entry by far."""
    X = np.array([[1e-200, 0, 0], [1e-160, 1e170, 0], [0, 1e170, 1e-170]])
    try:
        assert_allclose(invert(X)[2, 0], 1e210)
    except ValueError as error:
        assert "units" in str(error)


def test_singular_vectors_favour_no_sign(rng):
    corners = [random_matrix([1, 0], rng)[0, 0] for _ in range(400)]
    assert abs(np.mean(np.sign(corners))) < 4 / 400**0.5

import copy
import pickle
from decimal import Decimal

import mpmath
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from helpers import LeastSquares, kaczmarz, random_problem, sgd, stability_threshold

# J. W. Longley, J. Amer. Statist. Assoc. 62 (1967), from NIST's Statistical
# Reference Datasets.
LONGLEY = np.array(
    [
        [60323, 83.0, 234289, 2356, 1590, 107608, 1947],
        [61122, 88.5, 259426, 2325, 1456, 108632, 1948],
        [60171, 88.2, 258054, 3682, 1616, 109773, 1949],
        [61187, 89.5, 284599, 3351, 1650, 110929, 1950],
        [63221, 96.2, 328975, 2099, 3099, 112075, 1951],
        [63639, 98.1, 346999, 1932, 3594, 113270, 1952],
        [64989, 99.0, 365385, 1870, 3547, 115094, 1953],
        [63761, 100.0, 363112, 3578, 3350, 116219, 1954],
        [66019, 101.2, 397469, 2904, 3048, 117388, 1955],
        [67857, 104.6, 419180, 2822, 2857, 118734, 1956],
        [68169, 108.4, 442769, 2936, 2798, 120445, 1957],
        [66513, 110.8, 444546, 4681, 2637, 121950, 1958],
        [68655, 112.6, 482704, 3813, 2552, 123366, 1959],
        [69564, 114.2, 502601, 3931, 2514, 125368, 1960],
        [69331, 115.7, 518173, 4806, 2572, 127852, 1961],
        [70551, 116.9, 554894, 4007, 2827, 130081, 1962],
    ]
)
A = np.array([[2.0, 1], [1, 3], [0, 1], [4, 0]])
B = np.array([1.0, 2, 3, 4])


def in_high_precision(A, b):
    """The solution and the singular values, from 100-digit arithmetic."""
    with mpmath.workdps(100):
        A, b = mpmath.matrix(A.tolist()), mpmath.matrix(b.tolist())
        results = mpmath.lu_solve(A.T * A, A.T * b), mpmath.svd_r(A, compute_uv=False)
        return [np.array(result.tolist(), dtype=float).ravel() for result in results]


def test_longley_to_nine_digits():
    A, b = np.column_stack([np.ones(16), LONGLEY[:, 1:]]), LONGLEY[:, 0]
    problem, (solution, singular_values) = LeastSquares(A, b), in_high_precision(A, b)
    assert_allclose(
        solution[:2], [-3482258.63459582, 15.0618722713733], rtol=1e-13
    )  # certified
    assert_allclose(problem.solution, solution, rtol=1e-9)
    assert_allclose(problem.singular_values, singular_values, rtol=1e-9)


def test_columns_thirty_decades_apart(rng):
    A, b = (
        rng.standard_normal((12, 4)) * [1e-15, 1e15, 1, 1e-7],
        rng.standard_normal(12),
    )
    problem, (solution, singular_values) = LeastSquares(A, b), in_high_precision(A, b)
    assert_allclose(problem.solution, solution, rtol=1e-11)
    assert_allclose(problem.singular_values, singular_values, rtol=1e-11)
    assert_allclose(
        np.linalg.norm(problem.rotated_rows, axis=0), singular_values, rtol=1e-11
    )


def test_components_split_the_error_and_the_loss(uneven):
    problem, x = uneven
    e = problem.components(x)
    excess = np.sum((problem.A @ x - problem.b) ** 2) - np.sum(problem.residual**2)
    assert_allclose(e @ e, np.sum((x - problem.solution) ** 2))
    assert_allclose(problem.eigenvalues @ e**2, excess)
    assert_allclose(problem.point(e), x)
    assert_allclose(problem.components([x, problem.solution]), [e, 0 * e], atol=1e-14)


@pytest.mark.parametrize("M", [8, 200])
def test_known_factors_give_what_factoring_gives(M, rng):
    built, x0 = random_problem(M, [0.5, 3, 1], rng, residual=2)
    factored = LeastSquares(built.A, built.b)
    assert_allclose(factored.singular_values, [3, 1, 0.5])
    assert_allclose(built.singular_values, [3, 1, 0.5])
    assert_allclose(built.solution, factored.solution)
    assert_allclose(np.abs(factored.components(x0)), 1)
    assert_allclose(np.linalg.norm(factored.residual), 2)


@pytest.mark.parametrize(
    "form",
    [
        np.ndarray.tolist,
        lambda a: a.astype(int),
        lambda a: a.astype(np.float32),
        np.frompyfunc(Decimal, 1, 1),
        np.asfortranarray,
        lambda a: np.repeat(a, 2, axis=0)[::2],
        lambda a: a.reshape(4, -1),
        lambda a: sparse.coo_matrix(a.reshape(4, -1)),
        lambda a: sparse.csr_array(a.reshape(4, -1)),
        pd.DataFrame,
        lambda a: pd.Series(a, ["rows", "columns", "x", "y"]) if a.ndim == 1 else a,
        lambda a: pd.DataFrame(a).astype("Int64"),
        lambda a: pd.Series(a) if a.ndim == 1 else a,
    ],
)
def test_every_form_of_input_gives_the_same_problem(form):
    problem, plain = LeastSquares(form(A), form(B)), LeastSquares(A, B)
    assert_array_equal(problem.solution, plain.solution)
    assert_array_equal(problem.components(form(A)), plain.components(A))


def test_a_problem_is_independent_of_its_inputs():
    matrix, b = A.copy(), B.copy()
    problem = LeastSquares(matrix, b)
    matrix[:], b[:] = 0, 0
    assert_array_equal(problem.A, A)
    assert_array_equal(problem.b, B)
    with pytest.raises(ValueError, match="read-only"):
        problem.A[0, 0] = 1


@pytest.mark.parametrize(
    ("matrix", "b", "cause"),
    [
        ([[1], [np.nan]], [1, 2], r"A .* NaN or inf, nan, at index \[1, 0\]"),
        ([[1], [2]], [np.inf, 2], "b .* NaN or inf"),
        ([["1"], ["2"]], [1, 2], "text"),
        ([[1], ["4"]], [1, 2], r"text, '4', at index \[1, 0\]"),
        ([[1], [1j]], [1, 2], r"complex, 1j, at index \[1, 0\]"),
        (np.empty((0, 2), str), [], "non-empty"),
        ([[True], ["n/a"]], [1, 2], r"text, 'n/a', at index \[1, 0\]"),
        (np.array([[True], ["2"]], object), [1, 2], r"text, '2', at index \[1, 0\]"),
        ([[mpmath.mpf(1)], [mpmath.inf]], [1, 2], r"inf, at index \[1, 0\]"),
        ([[mpmath.mpf(1)], [None]], [1, 2], r"missing .* None, at index \[1, 0\]"),
        (np.array([[0], [1]], dtype="timedelta64[s]"), [1, 2], "timedelta"),
        (pd.DataFrame(index=[0, 1]), [1, 2], "non-empty"),
        (pd.DataFrame({"x": [1, 2], "sex": ["f", "m"]}), [1, 2], "text"),
        (
            pd.DataFrame({"x": [1, None], "y": [1, 2]}, dtype="Int64"),
            [1, 2],
            "missing|NaN",
        ),
        (np.ma.masked_equal([[1], [2]], 2), [1, 2], "missing"),
        (np.array([[0], [1]], dtype="datetime64[D]"), [1, 2], "datetime"),
        ([[1j], [2]], [1, 2], "complex"),
        ([[1, 2], [3]], [1, 2], "differ in length"),
        (A, [1, 2], "length 4"),
        (B, B, "matrix"),
        (np.empty((0, 2)), [], "non-empty"),
        (0 * A, B, "rank 0"),
        ([[1, 1], [1, 1 + 1e-14]], [0, 1], "nearly dependent"),
        ([[1, 1], [1e-20, 2e-20]], [0, 1], "nearly dependent"),
        (
            pd.DataFrame({"x": ["1", "2?"]}, index=[7, 9]),
            [1, 2],
            "'x' has text, '2.', in row 9",
        ),
        (
            pd.DataFrame({"x": [1, 2], "y": [1, np.inf]}),
            [1, 2],
            "column 'y' .* inf, in row 1",
        ),
        ([[1], [2]], pd.Series([np.nan, 1], name="y"), "column 'y' .* nan, in row 0"),
        (
            pd.DataFrame({"day": pd.to_datetime(["2020-01-02"])}),
            [1],
            "column 'day' .*2020",
        ),
        (np.broadcast_to(1.0, (5000, 5000)), np.ones(5000), "too large"),
        (A @ [[1, 1], [0, 1e-14]], B, "dependent"),
        (A * 1e200, B, "rescale"),
        (sparse.eye_array(100_000), B, "too large: the size of A is 10,000,000,000"),
    ],
)
def test_bad_problems_are_refused_with_the_cause(matrix, b, cause):
    with pytest.raises(ValueError, match=cause):
        LeastSquares(matrix, b)


def test_bad_factors_are_refused():
    with pytest.raises(ValueError, match="U must have 2 orthonormal"):
        LeastSquares.from_svd(A, [2, 1], np.eye(2), B)
    with pytest.raises(ValueError, match="rank 1 of 2"):
        LeastSquares.from_svd(np.eye(4, 2), [2, 0], np.eye(2), B)


def test_labelled_rows_and_columns_are_never_paired_wrongly():
    table = pd.DataFrame({"u": [1.0, 2, 3, 4], "v": [1.0, 0, 2, 1]})
    y = 2 * table.u + 3 * table.v
    problem, shuffled = LeastSquares(table, y), table.sort_values("v")
    assert_allclose(LeastSquares(shuffled, y.loc[shuffled.index]).solution, [2, 3])
    for call in (
        lambda: LeastSquares(shuffled, y),
        lambda: LeastSquares(table.drop(0), y.drop(3)),
        lambda: sgd(problem, pd.Series({"v": 3, "u": 2}), [0.1], [0]),
        lambda: problem.components(table[["v", "u"]]),
    ):
        with pytest.raises(ValueError, match="indexes differ"):
            call()


@pytest.mark.parametrize("gap", [1, 2**-8, 2**-14, 2**-17, 2**-25, 2**-40])
@pytest.mark.parametrize("residual", [0, 1, 1e7, 1e13])
def test_four_digits_or_refused(gap, residual):
    A = np.array([[1, 1], [1, 1 + gap], [1, 1 + 2 * gap]])
    b = A @ [1, 1] + residual * np.array([1, -2, 1])
    try:
        solution = LeastSquares(A, b).solution
    except ValueError as error:
        assert gap < 2**-14 and "four digits" in str(error)
    else:
        exact = in_high_precision(A, b)[0]
        assert_allclose(solution, exact, atol=1e-4 * np.abs(exact).max())


def test_a_right_side_orthogonal_to_the_columns_has_solution_zero():
    assert_array_equal(LeastSquares([[1, 0], [1, 1], [1, 2]], [1, -2, 1]).solution, 0)


def test_dependent_columns_and_wide_systems():
    problem = LeastSquares([[1, 1, 0], [1, 0, 1], [1, 1, 0]], [1, 2, 3])
    assert problem.rank == 2
    assert_allclose(problem.A @ problem.solution, 2)
    assert_allclose(stability_threshold(problem), 1 / 3)
    assert_allclose(kaczmarz(LeastSquares([[1, 1]], [2]), [0, 0], [0])[-1], [1, 1])


@pytest.mark.parametrize("seed", range(40))
def test_any_shape_and_rank_gives_the_pseudoinverses_solution(seed):
    rng = np.random.default_rng(seed)
    M, N = rng.integers(1, 30, 2)
    rank = rng.integers(1, min(M, N) + 1)
    A = rng.standard_normal((M, rank)).round(2) * 100 @ rng.integers(-3, 4, (rank, N))
    problem = LeastSquares(A, b := rng.standard_normal(M))
    assert problem.rank == np.linalg.matrix_rank(A)
    assert_allclose(problem.solution, np.linalg.pinv(A, 1e-12) @ b, atol=1e-10)
    assert_allclose(problem.V * problem.eigenvalues @ problem.V.T, A.T @ A, atol=1e-6)


@pytest.mark.parametrize("unit", [1e-30, 1e-9, 1, 1e9, 1e30])
@pytest.mark.parametrize("standardized", [False, True])
def test_one_hot_columns_beside_an_intercept_in_any_units(unit, standardized, rng):
    dummies, b = np.eye(4)[rng.integers(4, size=5000)], rng.standard_normal(5000)
    if standardized:
        dummies = (dummies - dummies.mean(axis=0)) / dummies.std(axis=0)
    A = np.column_stack([rng.standard_normal(5000), np.ones(5000), dummies])
    units = np.array([unit, 1, 1, 1, 1, 1])
    problem = LeastSquares(A * units, b)
    assert problem.rank == 5
    assert_allclose(problem.solution * units, np.linalg.pinv(A, 1e-10) @ b, rtol=1e-8)


@pytest.mark.parametrize(
    "duplicate",
    [lambda p: p, copy.copy, copy.deepcopy, lambda p: pickle.loads(pickle.dumps(p))],
)
@pytest.mark.parametrize(
    "make", [lambda: LeastSquares(A, B), lambda: random_problem(3, [1], 0)[0]]
)
def test_neither_a_problem_nor_its_copy_can_be_changed(make, duplicate):
    original = make()
    rows, problem = original.rotated_rows, duplicate(original)
    assert_array_equal(problem.rotated_rows, rows)
    for name in [*vars(problem), "new"]:
        with pytest.raises(AttributeError):
            setattr(problem, name, 0)
        with pytest.raises(AttributeError):
            delattr(problem, name)
    arrays = [
        value for value in vars(problem).values() if isinstance(value, np.ndarray)
    ]
    assert len(arrays) == 9 and not any(array.flags.writeable for array in arrays)


def test_labels_that_are_missing_alike_or_name_no_column_are_no_mismatch():
    index = [0.5, 1.5, np.nan, 2.5]
    problem = LeastSquares(pd.DataFrame(A, index, ["u", "v"]), pd.Series(B, index))
    assert_allclose(problem.components(pd.Series(problem.solution)), 0)


def test_a_readers_loop_over_the_rotated_rows_rotates_them_once():
    problem = LeastSquares(A, B)
    assert problem.rotated_rows is problem.rotated_rows


def test_a_run_that_has_diverged_still_has_components():
    problem = LeastSquares(A, B)
    errors = problem.components([problem.solution, [np.inf, np.nan]])
    assert np.isfinite(errors).tolist() == [[True, True], [False, False]]

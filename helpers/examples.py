"""The random matrices, problems and starts that the chapters experiment on."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import solve_triangular

from helpers.inputs import Floats, count, number, require_room, square_matrix, vector
from helpers.least_squares import LeastSquares


def _orthonormal(M: int, N: int, rng: np.random.Generator) -> Floats:
    """N orthonormal columns, uniformly distributed."""
    require_room("the matrix", (M, N))
    gaussian = rng.standard_normal((M, N))
    if M > 3 * N + 100:  # so well conditioned that Cholesky gives the same Q, much faster
        lower = np.linalg.cholesky(gaussian.T @ gaussian)
        return solve_triangular(lower, gaussian.T, lower=True, overwrite_b=True).T
    Q, R = np.linalg.qr(gaussian)
    return Q * np.sign(np.diag(R))


def random_matrix(singular_values: ArrayLike, rng: np.random.Generator) -> Floats:
    """A square matrix with these singular values and uniformly random singular vectors.

    >>> np.linalg.svdvals(random_matrix([3, 1], np.random.default_rng(0)))
    array([3., 1.])
    """
    s = vector("singular_values", singular_values)
    return _orthonormal(len(s), len(s), rng) * s @ _orthonormal(len(s), len(s), rng).T


def generic_start(X: ArrayLike, distance: float, rng: np.random.Generator) -> Floats:
    """A W whose residual I - WX points in a random direction and has 2-norm `distance`.

    It is made from the inverse, so it serves experiments on local convergence only.

    >>> X = np.diag([1.0, 5.0])
    >>> W = generic_start(X, 0.3, np.random.default_rng(0))
    >>> print(np.linalg.norm(np.eye(2) - W @ X, 2).round(12))
    0.3
    """
    X = square_matrix("X", X)
    direction = rng.standard_normal(X.shape)
    R = number("distance", distance) * direction / np.linalg.norm(direction, 2)
    return np.linalg.solve(X.T, np.eye(len(X)) - R.T).T


def random_problem(
    M: int, singular_values: ArrayLike, rng: np.random.Generator, residual: float = 0.0
) -> tuple[LeastSquares, Floats]:
    """``(problem, x0)``: M rows, these singular values, and a start whose components are all 1.

    The singular vectors are uniformly random, and `residual` is the norm of the residual at the
    solution. Equal seeds give the same matrix, whatever the residual. No SVD is computed.

    >>> problem, x0 = random_problem(5, [1, 0.1], np.random.default_rng(0))
    >>> problem.singular_values, problem.components(x0)
    (array([1. , 0.1]), array([1., 1.]))
    """
    s, residual = vector("singular_values", singular_values), number("residual", residual)
    N = len(s)
    M = count("M", M, least=N + (residual > 0))  # a square system has no residual
    U, V = _orthonormal(M, N, rng), _orthonormal(N, N, rng)
    b, noise = U @ (s * rng.standard_normal(N)), rng.standard_normal(M)
    if residual:
        noise -= U @ (U.T @ noise)
        b += residual * noise / np.linalg.norm(noise)
    problem = LeastSquares.from_svd(U, s, V, b)
    return problem, problem.point(np.ones(N))

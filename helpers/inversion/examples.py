"""The random matrices and starts that Part I experiments on."""

import numpy as np
from numpy.typing import ArrayLike

from helpers._inputs import Floats, Seed, matrix, number, vector
from helpers._random import orthonormal


def random_matrix(singular_values: ArrayLike, rng: Seed) -> Floats:
    """A square matrix with these singular values and uniformly random singular vectors."""
    s, rng = vector("singular_values", singular_values), np.random.default_rng(rng)
    return orthonormal(len(s), len(s), rng) * s @ orthonormal(len(s), len(s), rng).T


def generic_start(X: ArrayLike, distance: float, rng: Seed) -> Floats:
    """A W whose residual I - WX points in a random direction and has 2-norm `distance`.

    It is made from the inverse, so it serves experiments on local convergence only.
    """
    X = matrix("X", X, square=True)
    direction = np.random.default_rng(rng).standard_normal(X.shape)
    R = number("distance", distance) * direction / np.linalg.norm(direction, 2)
    return np.linalg.solve(X.T, np.eye(len(X)) - R.T).T

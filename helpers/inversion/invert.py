"""A whole inversion by gradient descent (open-questions.ipynb, sec-invert).

We balance X's rows and columns, climb from a multiple of X^T until the residual is
small, and polish with Newton-Schulz steps whose residuals have twice the usual digits.
"""

import numpy as np
from numpy.linalg import norm
from numpy.typing import ArrayLike
from scipy.linalg.interpolative import estimate_spectral_norm

from helpers._inputs import Floats, matrix, require_at_most
from helpers._products import accurate_residual
from helpers._stepping import progress
from helpers.inversion._speed import balance

LARGEST_ORDER = 2000  # about ten minutes
CLIMBING_STEPS = 200  # a condition number of 1e13 needs about 160
LARGEST_CONDITION = 1e14  # beyond it, rounding could pass for a small residual
LARGEST_BOOST = 1.5  # leaves room below the basin's edge, which is the golden ratio
POWER_STEPS = 8  # a norm is needed to a digit or so
NEAR = 0.1  # a residual from which Newton-Schulz takes over
POLISHING_STEPS = 8  # five square that residual away
ACCURACY = 1e-9  # of the inverse, in norm and in the reader's units
ROUNDOFF = 2.0**-53
# What `accurate_residual` can leave in an entry, over W's largest; and what it can lose
# by underflow.
RESIDUAL_ROUNDOFF = 2.0**-95
UNDERFLOW = 1e-290


def invert(X: ArrayLike) -> Floats:
    """The inverse of a matrix, by products only.

    Args:
        X: A square matrix. It is refused if singular or nearly so.

    Returns:
        W, accurate in norm. With the units evened out, I - WX and I - XW are both of
        the order of the condition number times the unit roundoff.
    """
    X = matrix("X", X, square=True)
    require_at_most("the order of X", len(X), LARGEST_ORDER)
    with np.errstate(all="ignore"):
        exponents = balance(X)
        balanced = np.ldexp(X, exponents)
        return _polish(_climb(balanced), balanced, exponents.T)


def _two_norm(B: Floats) -> float:
    """From below, by the power method."""
    return estimate_spectral_norm(B, its=POWER_STEPS, rng=0)


def _climb(X: Floats) -> Floats:
    """The rescaled iteration (thm-rescaled), until the residual is small."""
    identity = np.eye(len(X))
    W = X.T / (norm(X, 1) * norm(X, np.inf))  # a bound on the square of the 2-norm
    size = _two_norm(X)
    for _ in progress("invert", "step", range(CLIMBING_STEPS)):
        if not size * _two_norm(W) < LARGEST_CONDITION:
            break
        Z = W @ X
        R = identity - Z
        if norm(R) < NEAR:
            return W
        beta = _boost(low=1 - _two_norm(R))
        Z = beta * Z
        W = beta * (W + ((identity - Z) @ Z.T) @ W)  # W^T W would square kappa
    raise ValueError(
        "no convergence: X is singular, or too ill-conditioned for float64"
    )


def _boost(low: float) -> float:
    """The factor after which a step sends both ends of [low, 1] to the same value."""
    a = 1 + low + low**2
    root = (1 + low + np.sqrt((1 + low) ** 2 + 4 * a)) / (2 * a)
    return min(LARGEST_BOOST, root)


def _polish(W: Floats, X: Floats, exponents: np.ndarray) -> Floats:
    """Finish W for the balanced X, and give it back the units that `exponents` took."""
    for _ in range(POLISHING_STEPS):
        R = accurate_residual(np.eye(len(X)), W, X)
        change = R @ W
        W = W + change
        has_settled = norm(change) < 2 * ROUNDOFF * norm(W)
        if not has_settled:
            continue
        inverse = np.ldexp(W, exponents)
        if not np.isfinite(inverse).all():
            raise ValueError("the inverse of X overflows float64")
        # The units can magnify an error that balancing hides, even the one left in R.
        in_R = ROUNDOFF * abs(W) @ abs(X)
        in_R = np.clip(in_R, UNDERFLOW, RESIDUAL_ROUNDOFF * abs(W).max())
        error = np.ldexp(abs(change) + in_R @ abs(W), exponents)
        if error.max() <= ACCURACY * abs(inverse).max():
            return inverse
    raise ValueError(
        "no convergence: X is singular or nearly so, or its units differ too much"
    )

"""Assertions that show their evidence, and name the claim when they fail."""

import sys
from typing import Any

import mpmath
import numpy as np
from numpy.typing import ArrayLike, NDArray

from helpers._inputs import labels, number, require_same_labels

TICK_DIGITS = 4
FAILURE_DIGITS = 12  # enough to see a difference near the default tolerance
LARGEST_EXACT_INTEGER = 2**53  # in float64


class FailedCheck(AssertionError):
    """A claim that is false. It is kept apart from the numbers, for `check_answer`."""

    def __init__(self, claim: str, evidence: str) -> None:
        super().__init__(claim, evidence)
        self.claim = claim

    def __str__(self) -> str:
        return ": ".join(self.args)


def check_equal(
    claim: str,
    measured: ArrayLike,
    predicted: ArrayLike,
    rtol: float = 1e-9,
    atol: ArrayLike = 0.0,
) -> None:
    """Assert that ``|measured - predicted| <= atol + rtol |predicted|`` in every case.

    Prints the claim with the numbers of its worst case, or fails with them.

    Args:
        claim: What is asserted, as a sentence.
        measured: A number, or an array of cases.
        predicted: The same. One of the two may be broadcast to the other's shape.
        rtol: The relative error allowed.
        atol: The absolute error allowed. For a sample mean, give a multiple of its
            standard errors.

    >>> check_equal("It is a third", [0.33, 0.34], 1 / 3, atol=0.01)
    ✓ It is a third: measured 0.34, predicted 0.3333, in the worst of 2 cases.
    """
    measured, predicted, atol = _cases(claim, measured, predicted, atol)
    gap = abs(measured - predicted)
    allowed = atol + number("rtol", rtol) * abs(predicted)
    worst = _worst_case(claim, gap, allowed, measured=measured, predicted=predicted)
    found = f"measured {_shown(measured[worst])}, predicted {_shown(predicted[worst])}"
    _tick(claim, found, gap.size)


def check_bound(
    claim: str,
    value: ArrayLike,
    bound: ArrayLike,
    rtol: float = 1e-12,
    attained: float = 0.0,
) -> None:
    """Assert that ``value <= bound`` in every case.

    Prints the claim with the numbers of its worst case, or fails with them.

    Args:
        claim: What is asserted, as a sentence that says what the two numbers are.
        value: A real number, or an array of cases.
        bound: The same. One of the two may be broadcast to the other's shape.
        rtol: The relative rounding error by which the value may pass the bound.
        attained: Also assert that in some case the value reaches this fraction of
            the bound.

    >>> check_bound("sin x is below x", np.sin([0.1, 1]), [0.1, 1], attained=0.99)
    ✓ sin x is below x: 0.09983 does not exceed 0.1, in the worst of 2 cases.
    """
    value, bound, _ = _cases(claim, value, bound)
    gap = value - bound
    if any(isinstance(entry, complex | mpmath.mpc) for entry in gap.flat):
        raise FailedCheck(claim, "complex numbers have no order; compare their sizes")
    allowed = number("rtol", rtol) * abs(bound)
    worst = _worst_case(claim, gap, allowed, value=value, bound=bound)
    positive = bound > 0
    reached = np.max(value[positive] / bound[positive], initial=0)
    if reached < number("attained", attained):
        shortfall = f"reaches only {_shown(reached)} of the bound, not {attained}"
        raise FailedCheck(claim, shortfall)
    found = f"{_shown(value[worst])} does not exceed {_shown(bound[worst])}"
    _tick(claim, found, gap.size)


def _cases(claim: str, left: Any, right: Any, atol: Any = 0) -> tuple[NDArray, ...]:
    """Arrays of one shape, which is that of a side. mpmath keeps all its digits."""
    what = f"the sides of {claim!r}"
    for ours, theirs in (left, right), (left, atol), (right, atol):
        for axis in -1, -2:
            require_same_labels(what, labels(ours, axis), labels(theirs, axis))
    if any(np.ma.is_masked(side) for side in (left, right, atol)):
        raise FailedCheck(claim, "some cases are masked")
    sides = [np.atleast_1d(np.asarray(side)) for side in (left, right, atol)]
    shapes = [side.shape for side in sides]
    try:
        shape = np.broadcast_shapes(*shapes)
    except ValueError:
        shape = (0,)
    if 0 in shape or shape not in shapes[:2]:
        misfit = f"the shapes of the sides and atol do not fit: {shapes}"
        raise FailedCheck(claim, misfit)
    if not np.all((sides[2] >= 0) & (sides[2] < np.inf)):
        raise FailedCheck(claim, "atol must be finite, and not negative")
    if any(map(_exceeds_float64, sides)):
        to_mpmath = np.frompyfunc(mpmath.mpmathify, 1, 1)
        return np.broadcast_arrays(*map(to_mpmath, sides))
    floats = [side.astype(np.result_type(side, float)) for side in sides]
    return np.broadcast_arrays(*floats)


def _exceeds_float64(side: NDArray) -> bool:
    if side.dtype.kind in "iu":
        return np.abs(side.astype(float)).max() >= LARGEST_EXACT_INTEGER
    return side.dtype == object


def _worst_case(claim: str, gap: NDArray, allowed: NDArray, **sides: NDArray) -> Any:
    """The index of the case that uses most of its allowance. Fails if any uses more."""
    with np.errstate(all="ignore"):
        failed = ~((gap <= allowed) & (abs(gap) < np.inf))
        used = (gap / np.where(allowed > 0, allowed, 1)).astype(float)
    used = np.nan_to_num(used, nan=np.inf)  # and -inf is finite, so it beats a pass
    if not failed.any():
        return np.unravel_index(used.argmax(), used.shape)
    worst = np.unravel_index(np.where(failed, used, -np.inf).argmax(), used.shape)
    values = [
        f"{name} {_shown(side[worst], FAILURE_DIGITS)}" for name, side in sides.items()
    ]
    raise FailedCheck(
        claim,
        f"fails in {failed.sum():,} of {failed.size:,} cases; "
        f"the worst is case {list(map(int, worst))}: {', '.join(values)}",
    )


def _tick(claim: str, found: str, cases: int) -> None:
    ending = f", in the worst of {cases:,} cases." if cases > 1 else "."
    tick = f"✓ {claim}: {found}{ending}"
    # A Windows console may have no tick.
    encoding = sys.stdout.encoding or "utf-8"
    print(tick.encode(encoding, "replace").decode(encoding))


def _shown(value: Any, digits: int = TICK_DIGITS) -> str:
    if isinstance(value, mpmath.mpf | mpmath.mpc):
        return mpmath.nstr(value, digits)
    if digits == TICK_DIGITS and 999 < abs(value) < 1e7:  # plainer than 1.234e+04
        return f"{value:,.0f}"
    return f"{value:.{digits}g}"

"""Assertions that show their evidence, and name the claim when they fail."""

import sys
from collections.abc import Callable
from typing import Any

import mpmath
import numpy as np
from numpy.typing import ArrayLike, NDArray

from helpers._inputs import labels, number, require_same_labels


def check_equal(
    claim: str,
    measured: ArrayLike,
    predicted: ArrayLike,
    rtol: float = 1e-9,
    atol: ArrayLike = 0.0,
) -> None:
    """Assert that ``|measured - predicted| <= atol + rtol |predicted|`` in every case.

    For a sample mean, give a multiple of its standard errors as `atol`.

    >>> check_equal("It is a third", [0.33, 0.34], 1 / 3, atol=0.01)
    ✓ It is a third: measured 0.34, predicted 0.3333, in the worst of 2 cases.
    """
    measured, predicted, atol = _cases(claim, measured, predicted, atol)
    gap, allowed = abs(measured - predicted), atol + number("rtol", rtol) * abs(predicted)
    _judge(claim, gap, allowed, "measured {}, predicted {}", measured=measured, predicted=predicted)


def check_bound(
    claim: str, value: ArrayLike, bound: ArrayLike, rtol: float = 1e-12, attained: float = 0.0
) -> None:
    """Assert that ``value <= bound`` in every case, but for a rounding error of `rtol`.

    With `attained`, also assert that in some case the value reaches that share of the bound.

    >>> check_bound("sin x is below x", np.sin([0.1, 1]), [0.1, 1], attained=0.99)
    ✓ sin x is below x: 0.09983 does not exceed 0.1, in the worst of 2 cases.
    """
    value, bound, _ = _cases(claim, value, bound)
    if any(isinstance(entry, complex | mpmath.mpc) for entry in np.ravel(value - bound)):
        raise AssertionError(f"{claim}: complex numbers have no order; compare their sizes")
    allowed = number("rtol", rtol) * abs(bound)
    share = np.max(value[bound > 0] / bound[bound > 0], initial=0)
    if share < number("attained", attained) and np.all(value - bound <= allowed):
        raise AssertionError(f"{claim}: reaches only {_shown(share)} of the bound, not {attained}")
    _judge(claim, value - bound, allowed, "{} does not exceed {}", value=value, bound=bound)


class _Blank(Exception):
    """An exercise's answer is still ``...``."""


def check_answer(check: Callable[..., None], *answers: Any) -> None:
    """Run ``check(*answers)``, unless an answer is ``...`` or a function that returns it.

    >>> check_answer(lambda half: check_equal("It is half", half(6), 3), lambda x: ...)
    Not answered yet: replace the ... in the cell above.
    """

    def filled(answer: Any) -> Any:
        if answer is ...:
            raise _Blank
        return (lambda *args, **kw: filled(answer(*args, **kw))) if callable(answer) else answer

    try:
        check(*map(filled, answers))
    except _Blank:
        print("Not answered yet: replace the ... in the cell above.")


def _cases(claim: str, left: Any, right: Any, atol: Any = 0) -> tuple[NDArray, ...]:
    """Arrays of one shape, which is that of a side. mpmath's numbers keep all their digits."""
    for ours, theirs in (left, right), (left, atol), (right, atol):
        for axis in -1, -2:
            require_same_labels(f"the sides of {claim!r}", labels(ours, axis), labels(theirs, axis))
    if any(np.ma.is_masked(side) for side in (left, right, atol)):
        raise AssertionError(f"{claim}: some cases are masked")
    sides = [np.atleast_1d(np.asarray(side)) for side in (left, right, atol)]
    shapes = [side.shape for side in sides]
    try:
        shape = np.broadcast_shapes(*shapes)
    except ValueError:
        shape = (0,)
    if 0 in shape or shape not in shapes[:2]:
        raise AssertionError(f"{claim}: the shapes of the sides and atol do not fit: {shapes}")
    if not np.all((sides[2] >= 0) & (sides[2] < np.inf)):
        raise AssertionError(f"{claim}: atol must be finite, and not negative")
    sizes = [np.abs(side * 1.0).max() for side in sides if side.dtype.kind in "iu"]
    if max(sizes, default=0) >= 2**53 or any(side.dtype == object for side in sides):
        return np.broadcast_arrays(*map(np.frompyfunc(mpmath.mpmathify, 1, 1), sides))
    return np.broadcast_arrays(*(side.astype(np.result_type(side, float)) for side in sides))


def _judge(claim: str, gap: NDArray, allowed: NDArray, evidence: str, **sides: NDArray) -> None:
    """Show the case that uses most of what it is allowed. Fail if any case uses more."""
    with np.errstate(all="ignore"):
        failed = ~((gap <= allowed) & (abs(gap) < np.inf))
        used = (gap / np.where(allowed > 0, allowed, 1)).astype(float)
    used = np.where(failed | ~failed.any(), np.nan_to_num(used, nan=np.inf), -np.inf)
    worst = np.unravel_index(used.argmax(), used.shape)
    if failed.any():
        values = ", ".join(f"{name} {_shown(side[worst], 12)}" for name, side in sides.items())
        raise AssertionError(
            f"{claim}: fails in {failed.sum():,} of {failed.size:,} cases; "
            f"the worst is case {list(map(int, worst))}: {values}"
        )
    shown = evidence.format(*(_shown(side[worst]) for side in sides.values()))
    tick = f"✓ {claim}: {shown}" + f", in the worst of {gap.size:,} cases" * (gap.size > 1) + "."
    encoding = sys.stdout.encoding or "utf-8"  # a Windows console may have no tick
    print(tick.encode(encoding, "replace").decode(encoding))


def _shown(value: Any, digits: int = 4) -> str:
    if isinstance(value, mpmath.mpf | mpmath.mpc):
        return mpmath.nstr(value, digits)
    return f"{value:,.0f}" if digits == 4 and 999 < abs(value) < 1e7 else f"{value:.{digits}g}"

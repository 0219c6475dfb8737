"""Measure orders of convergence in as many digits as they need."""

import mpmath
import numpy as np
from numpy.typing import ArrayLike, NDArray

from helpers.inputs import Floats, vector


def to_mp(values: ArrayLike) -> NDArray[np.object_]:
    """The same numbers as an array of mpmath's, on which ``+``, ``*`` and ``@`` work as usual.

    Compute with it inside ``mpmath.workdps``, which sets the precision.

    >>> with mpmath.workdps(30):
    ...     print((to_mp([1, 2]) / 3)[0])
    0.333333333333333333333333333333
    """
    return np.frompyfunc(mpmath.mpf, 1, 1)(np.asarray(values, dtype=object))


def digits(error: ArrayLike) -> float:
    """Minus the base-10 logarithm of the error's size (Frobenius norm), however small it is.

    >>> digits(mpmath.mpf("1e-500"))
    500.0
    """
    return -float(mpmath.log10(mpmath.norm(list(np.ravel(to_mp(error))))))


def observed_orders(correct_digits: ArrayLike) -> Floats:
    """For each step after the first, the digits it gained over those that the last one gained.

    >>> observed_orders([1, 2, 4, 8])
    array([2., 2.])
    """
    gains = np.diff(vector("correct_digits", correct_digits))
    return gains[1:] / gains[:-1]

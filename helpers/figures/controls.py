"""What an explorer's controls offer, and how they are labelled.

Each value of a control is a *stop*, which is known by its position and shown by its
*caption*. A link names a stop by its caption, and `find_stop` alone reads that.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np

Stops = tuple[int, ...]  # the position of each control of an explorer

_MOST_BUTTONS = 4  # more numbers than this would not fit in a row on a phone
_SMOOTH = 30  # a slider with this many stops feels continuous
# Round leading digits, about evenly spaced on a logarithmic axis.
_TEN_TO_A_DECADE = [1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8]
_TEN_BETWEEN_THEM = [1.1, 1.4, 1.8, 2.2, 2.8, 3.5, 4.5, 5.5, 7, 9]
_USUAL_DIGITS = 6
_MOST_DIGITS = 14  # beyond these a float shows its rounding errors


@dataclass(frozen=True)
class Control:
    """The values that one control of `explore` offers, with more to say about them.

    Args:
        values: A finite sequence of numbers, words or other objects.
        label: The control's name on the page. By default it is its keyword.
        play: Whether to add a button that runs through the values.
        threshold: A number to mark on the slider, between the stops on either side.
    """

    values: Collection[Any]
    label: str = ""
    play: bool = False
    threshold: float | None = None

    def __len__(self) -> int:
        return len(self.values)

    def __iter__(self) -> Iterator[Any]:
        return iter(self.values)

    @property
    def numeric(self) -> bool:
        """Whether every value is a number."""
        return all(isinstance(value, Real) for value in self)

    @property
    def is_slider(self) -> bool:
        """Whether it is shown as a slider, and not as a row of buttons."""
        return self.play or (self.numeric and len(self) > _MOST_BUTTONS)

    @property
    def captions(self) -> list[str]:
        """A text for each value: short, and different for different values."""
        short = list(map(_numeral if self.numeric else str, self))
        if len(set(short)) == len(short):
            return short
        if self.numeric:
            return list(map(str, self))
        return [f"{number}: {value}" for number, value in enumerate(self, 1)]

    @property
    def mark(self) -> float | None:
        """How far along the slider the threshold lies, in percent, if it is on it."""
        if self.threshold is None or not min(self) <= self.threshold <= max(self):
            return None
        places = np.argsort(list(self)) * 100 / max(len(self) - 1, 1)
        return round(float(np.interp(self.threshold, sorted(self), places)), 1)


def find_stop(captions: Sequence[str], text: str | None) -> int | None:
    """The stop that a link means by `text`, if any. A number may be spelt in any way.

    >>> find_stop(["10", "3000", "1e+06"], "3,000")
    1
    """
    if text is None:
        return None
    if text in captions:
        return captions.index(text)
    numbers = [_read_number(caption) for caption in captions]
    wanted = _read_number(text)
    if wanted is not None and wanted in numbers:
        return numbers.index(wanted)
    return None


def _read_number(text: str) -> float | None:
    text = text.replace("e ", "e+")  # an address reads + as a space
    try:
        return float(text.replace(",", ""))
    except ValueError:
        return None


def describe(
    labels: Iterable[str], captions: Iterable[Sequence[str]], stops: Stops
) -> str:
    """A setting in words, such as "step = 2, rule = long", with no break at a sign."""
    return ", ".join(
        f"{label}\N{NO-BREAK SPACE}=\N{NO-BREAK SPACE}{offered[stop]}"
        for label, offered, stop in zip(labels, captions, stops, strict=True)
    )


def _numeral(value: Any) -> str:
    """Six digits, or more if those would pass for a round number that it is not."""
    if isinstance(value, Integral):
        return f"{value:,}" if abs(int(value)) > 9999 else str(value)
    if isinstance(value, np.floating):
        value = str(value)  # a float32 as it was typed
    value = float(value)
    for digits in range(_USUAL_DIGITS, _MOST_DIGITS):
        if f"{value:.{digits}g}" != f"{value:.{digits - 1}g}":
            return f"{value:.{digits}g}"
    return f"{value:.{_MOST_DIGITS}g}"


def round_stops(low: float, high: float, also: Collection[float] = ()) -> list[float]:
    """Round numbers for a slider, about evenly spaced on a logarithmic axis.

    Args:
        low: The first stop, which must be positive.
        high: The last stop.
        also: Further stops, such as those that the text links to.

    Returns:
        The stops in increasing order: ten to a decade, or twenty if ten would make
        fewer than 30.

    >>> round_stops(0.02, 0.04, also=[0.033])
    [0.02, 0.022, 0.025, 0.028, 0.03, 0.033, 0.035, 0.04]
    """
    if not 0 < low < high < np.inf:
        raise ValueError(f"the stops need 0 < low < high; got {low!r} and {high!r}")
    stops = {low, high, *also} | _between(low, high, _TEN_TO_A_DECADE)
    if len(stops) < _SMOOTH:
        stops |= _between(low, high, _TEN_BETWEEN_THEM)
    return sorted(stops)


def _between(low: float, high: float, leading: Sequence[float]) -> set[float]:
    """The numbers with these leading digits. They are read as text, to be exact."""
    powers = range(int(np.floor(np.log10(low))), int(np.log10(high)) + 1)
    numbers = (float(f"{digits}e{power}") for power in powers for digits in leading)
    return {number for number in numbers if low < number < high}

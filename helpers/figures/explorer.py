"""A figure with controls: widgets in a kernel, and frames drawn ahead on the site."""

import math
from collections.abc import Callable, Collection, Mapping, Sized
from dataclasses import replace
from numbers import Real
from typing import Any

from matplotlib.figure import Figure

from helpers.figures.built import is_building, show_built
from helpers.figures.controls import Control, Stops
from helpers.figures.frames import Painter
from helpers.figures.live import show_live
from helpers.figures.snapshot import Snapshot

MAX_FRAMES = 2000  # half a minute of a build, and about what a page of 2 MB holds


def explore(
    draw: Callable[..., Figure],
    *,
    alt: str,
    initial: Mapping[str, Any] | None = None,
    **controls: Collection[Any] | Control,
) -> None:
    """Show the figure ``draw(**settings)``, with a control for each further keyword.

    Args:
        draw: Takes a value of each control, by keyword, and returns a figure. It and
            the notebook's functions that it calls, though not methods of classes, see
            the notebook's names as they were when `explore` was called.
        alt: A description of the figure, for those who cannot see it.
        initial: The value at which a control starts. By default it is its first.
        **controls: Each is a finite sequence, or a `Control`. More than four numbers
            make a slider, and anything else a row of buttons. The site holds a frame
            for every combination, so more than 2,000 are refused.

    Returns:
        Nothing: the explorer is displayed.
    """
    if not alt.strip():
        raise ValueError("alt must describe the figure")
    labelled = _labelled(controls)
    start = _start(labelled, initial or {})
    if is_building():
        show_built(Painter(draw, labelled), alt, start)
    else:
        show_live(Painter(Snapshot(draw), labelled), alt, start)


def _labelled(given: Mapping[str, Collection[Any] | Control]) -> dict[str, Control]:
    """Each as a `Control` with a label, or an error if they make no explorer."""
    if not given:
        raise ValueError("an explorer needs at least one control")
    controls = {}
    for name, offer in given.items():
        control = offer if isinstance(offer, Control) else Control(offer)
        values = control.values
        if isinstance(values, str) or not isinstance(values, Sized) or not len(values):
            raise ValueError(
                f"control {name!r} must be a finite, non-empty sequence of values"
            )
        controls[name] = replace(control, label=control.label or name.replace("_", " "))
    frames = math.prod(map(len, controls.values()))
    if frames > MAX_FRAMES:
        raise ValueError(
            f"the controls make {frames:,} frames, and the limit is {MAX_FRAMES:,}"
        )
    return controls


def _start(controls: dict[str, Control], initial: Mapping[str, Any]) -> Stops:
    stops = dict.fromkeys(controls, 0)
    for name, value in initial.items():
        matches = [_is_same(offered, value) for offered in controls.get(name, [])]
        if not any(matches):
            raise ValueError(
                f"initial sets {name} to {value!r}, which no control offers"
            )
        stops[name] = matches.index(True)
    return tuple(stops.values())


def _is_same(offered: Any, value: Any) -> bool:
    """A stop that was computed may differ from the typed number by rounding."""
    if isinstance(offered, Real) and isinstance(value, Real):
        return math.isclose(offered, value, rel_tol=1e-12)
    return bool(offered == value)

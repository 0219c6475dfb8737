"""Tell whether two figures have the same background, without drawing either.

The slow part of drawing a figure is to make its ticks, set their labels in type and lay
everything out. All of that is decided by things that are cheap to read:

- the settings of the background's artists: the colour, text, font and so on of the
  faces, the axes' labels, the figure's legends and texts, and the ticks made so far;
- where the ticks will stand, and what they will say;
- the room that each panel's layers take, since a long title or a text beside the panel
  moves the axes.

A fingerprint is a list of those facts. The settings are whatever an artist keeps in its
attributes, which are read without naming any, so a setting that we have never heard of
counts too. A needless difference between two fingerprints only costs time, but a missed
one shows a wrong picture. So when in doubt add a fact, and a case to `OTHERS` in
tests/browser/test_frames.py, which holds frames against matplotlib's own drawing.
"""

from enum import Enum
from types import BuiltinMethodType, FunctionType, MethodType
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backend_bases import RendererBase
from matplotlib.cbook import CallbackRegistry
from matplotlib.figure import Figure
from matplotlib.transforms import BboxBase, Transform, TransformedPath

_PLAIN = {type(None), bool, int, float, str, np.float64}
# An artist refers to these, but they are no settings of its own. Following them would
# lead to the data, which is just what may differ.
_NOT_SETTINGS = (Figure, Axes, Axis, RendererBase, CallbackRegistry, TransformedPath)
_CALLBACKS = (FunctionType, MethodType, BuiltinMethodType)


def fingerprint(fig: Figure, renderer: RendererBase) -> tuple[Any, ...]:
    """Figures with equal fingerprints have the same background and the same layout."""
    engine = fig.get_layout_engine()
    # A face's settings include its place and size.
    parts: list[Any] = [engine, fig.patch, fig.legends, fig.texts]
    for ax in fig.axes:
        parts += [ax.patch, ax.axison, ax.get_frame_on(), _room(ax, renderer)]
        for axis in ax.xaxis, ax.yaxis:
            is_shown = ax.axison and axis.get_visible()
            parts.append(_parts_of_axis(axis) if is_shown else None)
    facts: list[Any] = []
    _add_settings(parts, facts, seen=set())
    return tuple(facts)


def _room(ax: Axes, renderer: RendererBase) -> list[float]:
    """The box around the panel and its layers, to the nearest point."""
    was_on = ax.axison
    ax.axison = False  # or the ticks would be made, to be measured
    try:
        box: Any = ax.get_tightbbox(renderer, for_layout_only=True)
    finally:
        ax.axison = was_on
    return box.extents.round().tolist()


def _parts_of_axis(axis: Any) -> list[Any]:
    """Its label and its ticks. Those not yet made will copy the first one's look."""
    parts = [axis.label, axis.labelpad, axis.offsetText]
    for ticks, ticker in (axis.majorTicks, axis.major), (axis.minorTicks, axis.minor):
        if any(part.get_visible() for tick in ticks for part in tick.get_children()):
            values = list(ticker.locator())
            places = axis.get_transform().transform(
                [*axis.get_view_interval(), *values]
            )
            labels = ticker.formatter.format_ticks(values)
            parts += [ticks, places, labels, ticker.formatter.get_offset()]
    return parts


def _add_settings(value: Any, facts: list[Any], seen: set[int]) -> None:
    """Append to `facts` the plain values that `value` holds, however deep they lie.

    `seen` has the id of each object read so far, since artists refer to each other.
    """
    if isinstance(value, list | tuple):
        facts.append(len(value))
        for item in value:
            if type(item) in _PLAIN:  # most are, so they are spared a call
                facts.append(item)
            else:
                _add_settings(item, facts, seen)
    elif isinstance(value, dict):
        _add_settings([*value, *value.values()], facts, seen)
    elif isinstance(value, np.ndarray):
        facts.append((value.shape, value.tobytes()))
    elif isinstance(value, Transform):
        facts.append(value.get_affine().get_matrix().tobytes())
    elif isinstance(value, BboxBase):
        facts.append(value.get_points().tobytes())
    elif isinstance(value, _NOT_SETTINGS + _CALLBACKS) or id(value) in seen:
        facts.append(type(value))
    elif hasattr(value, "__dict__") and not isinstance(value, Enum):
        seen.add(id(value))
        facts.append(type(value))
        _add_settings(list(vars(value).values()), facts, seen)
    else:
        facts.append(repr(value))

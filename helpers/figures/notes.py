"""Remarks on a panel. They stand in a strip under its title, where no data is."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.text import Text
from matplotlib.transforms import Bbox, ScaledTranslation

# Sizes in points, of which an inch has 72.
STRIP_HEIGHT = 19
_TYPE_SIZE = 11.5
_GAP = 2.5  # between the panel and its notes

_HUGE = 1e200  # stands for infinity, and can be scaled without overflow


class _Strip(Text):
    """All the notes of one panel, on one line that shrinks to the panel's width."""

    axes: Any

    def get_tightbbox(self, renderer: Any = None) -> Bbox:
        """The same room whatever the notes say, so that they never move the axes."""
        panel = self.axes.bbox
        height = STRIP_HEIGHT * self.axes.figure.dpi / 72
        return Bbox.from_bounds(panel.x0, panel.y1, 1, height)

    def draw(self, renderer: Any) -> None:
        if not self.get_text():
            return
        self.set_fontsize(_TYPE_SIZE)
        share_that_fits = self.axes.bbox.width / self.get_window_extent(renderer).width
        self.set_fontsize(_TYPE_SIZE * min(1, share_that_fits))
        super().draw(renderer)


def strip(ax: Axes) -> Text:
    """The panel's strip, made if it has none."""
    for text in ax.texts:
        if isinstance(text, _Strip):
            return text
    above = ax.transAxes + ScaledTranslation(0, _GAP / 72, ax.figure.dpi_scale_trans)
    blank = _Strip(y=1, va="bottom", color="#555555", transform=above, clip_on=False)
    ax.add_artist(blank)
    return blank


def note(ax: Axes, text: str, corner: str = "right") -> None:
    """Put a remark just above a panel. Several share one line.

    Args:
        ax: The panel.
        text: The remark. The line shrinks to fit, so keep it under 60 characters.
        corner: "left" or "right". The first remark on a panel decides for all.
    """
    side = corner.rpartition(" ")[2]  # earlier editions pass "lower left" and the like
    if side not in ("left", "right"):
        raise ValueError(f'corner must be "left" or "right"; got {corner!r}')
    twins = (other for other in ax.figure.axes if other.bbox.bounds == ax.bbox.bounds)
    notes = strip(next(twins, ax))
    line = str(text).replace("\n", " ")
    if notes.get_text():
        notes.set_text(f"{notes.get_text()}  ·  {line}")
    else:
        notes.set_text(line)
        notes.set_x(1 if side == "right" else 0)
        notes.set_horizontalalignment("right" if side == "right" else "left")


def note_exits(ax: Axes) -> None:
    """Add a `note` that names the labelled curves that leave a panel, or end in nan.

    Args:
        ax: The panel, with its curves drawn and its limits set.
    """
    exits: dict[str, list[str]] = {}
    for line, label in zip(*ax.get_legend_handles_labels(), strict=True):
        if isinstance(line, Line2D) and line.get_visible():
            if way := _way_out(ax, line):
                exits.setdefault(way, []).append(label)
    for way, labels in exits.items():
        note(ax, f"{way}: {', '.join(dict.fromkeys(labels))}")


def _way_out(ax: Axes, line: Line2D) -> str:
    """How the curve leaves the panel, in words, or "" if it stays."""
    points = np.asarray(line.get_xydata())
    if len(points) == 0:
        return ""
    known = ~np.isnan(points).any(axis=1)
    if not known.any():
        return "not drawn"
    x, y = _in_panel(ax, line, points[known])
    within = (x >= 0) & (x <= 1)
    # A graph may be cropped on the right, but a path that ends outside is lost.
    is_graph = (x[1:] >= x[:-1]).all()
    if not (within.any() if is_graph else within[-1]):
        return "off the side"
    y = y[within]
    if y[-1] < 0:
        return "↓ off the bottom"
    if not y[-1] <= 1:
        return "↑ off the top"
    if within[-1] and not known[-1]:
        return "breaks off"
    entry = np.argmax(y <= 1)  # a curve may start above the panel
    return "↑ off the top for a while" if y[entry:].max() > 1 else ""


def _in_panel(ax: Axes, line: Line2D, points: np.ndarray) -> np.ndarray:
    """A row of x and a row of y, which both run from 0 to 1 across the panel."""
    ax.get_ylim()  # settles automatic limits
    to_panel = line.get_transform() - ax.transAxes
    places = to_panel.transform(points.clip(-_HUGE, _HUGE))
    return places.T.round(6)  # so that a point on the edge is inside

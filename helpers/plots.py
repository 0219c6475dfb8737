"""One look for every figure: a column that a phone can show, and colours with fixed meanings."""

from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler
from matplotlib_inline.backend_inline import set_matplotlib_formats
from numpy.typing import ArrayLike

from helpers.inputs import Floats

# From the colour-blind safe palettes of Okabe and Ito, of Paul Tol, and viridis.
COLORS = {
    # orderings
    "replacement": "#D55E00",
    "reshuffle": "#0072B2",
    "shuffle-once": "#009E73",
    "cyclic": "#CC79A7",
    # step rules
    "adaptive": "#332288",
    "newton": "#E69F00",
    "fixed": "#56B4E9",
    # components, from the largest singular value to the smallest
    "first": "#482475",
    "middle": "#21918C",
    "last": "#A5B820",
    # the whole error, a bound, and lines that only guide the eye
    "total": "#222222",
    "bound": "#882255",
    "guide": "#888888",
}

_STYLE: dict[Any, Any] = {
    "axes.axisbelow": True,
    "axes.grid": True,
    "axes.prop_cycle": cycler(color=[COLORS["total"], COLORS["guide"]]),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 11.5,
    "figure.constrained_layout.h_pad": 0.08,
    "figure.constrained_layout.w_pad": 0.08,
    "figure.dpi": 100,
    "font.size": 11.5,
    "grid.color": "#ECECEC",
    "legend.columnspacing": 1.2,
    "legend.fontsize": 11,
    "legend.frameon": False,
    "legend.handlelength": 1.7,
    "lines.linewidth": 1.6,
    "lines.markersize": 4.5,
    # Minor ticks on logarithmic axes take half of the time to draw a figure.
    "xtick.minor.bottom": False,
    "ytick.minor.left": False,
}


def use_style() -> None:
    """Give this notebook's figures the book's look."""
    plt.rcParams.update(_STYLE)
    set_matplotlib_formats("retina", bbox_inches=None)


def figure(panels: int = 1, height: float | None = None, **options: Any) -> tuple[Figure, Any]:
    """``(fig, axes)`` with the panels stacked. `options` go to ``plt.subplots``."""
    size = (5.8, height or 1.5 + 2.4 * panels)
    return plt.subplots(panels, figsize=size, layout="constrained", **options)


def legend(fig: Figure, columns: int = 3) -> None:
    """One legend for all panels, below them, where it can cover no data."""
    entries = {
        label: handle
        for ax in fig.axes
        for handle, label in zip(*ax.get_legend_handles_labels(), strict=True)
    }
    fig.legend(entries.values(), entries.keys(), loc="outside lower center", ncols=columns)


def shades(count: int) -> Floats:
    """Colours for an ordered family, running from ``COLORS["first"]`` to a yellow green."""
    return plt.colormaps["viridis"](np.linspace(0.1, 0.87, count))


def clipped(values: ArrayLike) -> Floats:
    """Sizes fit for a logarithmic axis with fixed limits: inf and nan leave by the top.

    >>> clipped([0, -2, np.nan])
    array([1.e-100, 2.e+000, 1.e+100])
    """
    sizes = np.abs(np.asarray(values, dtype=float))
    return np.clip(np.nan_to_num(sizes, nan=np.inf), 1e-100, 1e100)

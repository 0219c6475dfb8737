"""One look for every figure: a column that a phone can show, and fixed colours."""

from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from font_source_sans_pro import SourceSansPro
from IPython import get_ipython
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Ellipse
from matplotlib_inline.backend_inline import set_matplotlib_formats
from numpy.typing import ArrayLike, NDArray

from helpers.figures.built import figure_output, is_building
from helpers.figures.notes import STRIP_HEIGHT, strip

# Sizes in inches. A wider figure's type would be too small on a phone.
_WIDTH = 5.8
_PANEL_HEIGHT = 2.4
_MARGINS_HEIGHT = 1.5  # for a title, the label of the axis and a legend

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


def use_style() -> None:
    """Give this notebook's figures the book's look.

    In a notebook they are ordinary images, which any viewer shows. When the book is
    built they are vectors: SVG that follows the page's theme, and PDF for print.
    """
    font_manager.fontManager.addfont(SourceSansPro)
    shell = get_ipython()
    plt.style.use(Path(__file__).with_name("book.mplstyle"))
    plt.rcParams["axes.titlepad"] = STRIP_HEIGHT
    if shell and is_building():
        plt.rcParams["figure.facecolor"] = "none"  # the page shows through
        set_matplotlib_formats()  # none of the usual ones
        shell.display_formatter.mimebundle_formatter.for_type(Figure, figure_output)
    elif shell:
        set_matplotlib_formats("retina")


def figure(
    panels: int = 1, height: float | None = None, **options: Any
) -> tuple[Figure, Any]:
    """A figure as wide as the book's column, with room for a `note` over each panel.

    Args:
        panels: How many panels to stack.
        height: In inches. By default it grows with the number of panels.
        **options: These go to `plt.subplots`, such as `ncols` or `sharex`.

    Returns:
        ``(fig, axes)``, as `plt.subplots` gives them.
    """
    if height is None:
        height = _MARGINS_HEIGHT + _PANEL_HEIGHT * panels
    size = (_WIDTH, height)
    fig, axes = plt.subplots(panels, figsize=size, layout="constrained", **options)
    for ax in fig.axes:
        strip(ax)
    return fig, axes


def legend(fig: Figure, columns: int = 3) -> None:
    """Add one legend for all panels, below them, where it can cover no data.

    Args:
        fig: The figure. A label that several panels use is listed once.
        columns: How many entries stand side by side.
    """
    entries: dict[str, Any] = {}
    for ax in fig.axes:
        handles, labels = ax.get_legend_handles_labels()
        entries.update(zip(labels, handles, strict=True))
    fig.legend(
        entries.values(), entries.keys(), loc="outside lower center", ncols=columns
    )


def contours(ax: Axes, singular_values: ArrayLike, levels: ArrayLike) -> None:
    """Draw a valley about the origin: ellipses, each with a coat of tint.

    Args:
        ax: The panel. Its limits are left as they are.
        singular_values: The two of A. The first belongs to the upright axis.
        levels: The value of |Ax| on each ellipse.
    """
    height, width = 2 / np.asarray(singular_values)
    blue = (0.2, 0.5, 0.7)
    for level in np.asarray(levels):
        ellipse = Ellipse((0, 0), level * width, level * height)
        ellipse.set(facecolor=(blue, 0.03), edgecolor=(blue, 0.3), linewidth=0.6)
        ax.add_artist(ellipse)


def shades(count: int) -> NDArray:
    """Colours for an ordered family of curves.

    Args:
        count: How many.

    Returns:
        A row of red, green, blue and opacity for each, running from
        ``COLORS["first"]`` to a yellow green.
    """
    # The two ends of viridis are too dark and too pale to draw lines with.
    return plt.colormaps["viridis"](np.linspace(0.1, 0.87, count))


def clipped(values: ArrayLike) -> NDArray:
    """Sizes fit for a logarithmic axis with fixed limits.

    Args:
        values: Numbers of any sign, which may include zeros, inf and nan.

    Returns:
        Their absolute values, kept between 1e-100 and 1e100. So a zero leaves the
        axes by the bottom, and inf and nan leave by the top.

    >>> clipped([0, -2, np.nan])
    array([1.e-100, 2.e+000, 1.e+100])
    """
    sizes = np.abs(np.asarray(values, dtype=float))
    return np.clip(np.nan_to_num(sizes, nan=np.inf), 1e-100, 1e100)

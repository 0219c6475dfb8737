"""A figure with controls: live widgets in a kernel, frames drawn ahead of time on the site."""

import base64
import io
import itertools
import json
import math
import os
from collections.abc import Callable, Collection, Mapping, Sized
from html import escape
from numbers import Integral, Real
from typing import Any

import ipywidgets as widgets
import matplotlib.pyplot as plt
import numpy as np
from IPython.display import HTML, display
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox
from PIL import Image

from helpers.stepping import BUILD_VARIABLE

MAX_FRAMES = 100  # at about 20 kB each, what a page of 2 MB holds

Frame = Callable[[Collection[int]], str]
Controls = dict[str, list[Any]]


def explore(
    draw: Callable[..., Figure],
    *,
    alt: str,
    initial: Mapping[str, Any] | None = None,
    **controls: Collection[Any],
) -> None:
    """Show the figure ``draw(**settings)``, with one control for each further keyword.

    A control is a finite sequence: numbers make a slider, anything else a menu. It starts at its
    value in `initial`, or else at its first. `alt` describes the figure to those who cannot see
    it. The site holds a frame for every combination, so more than 100 are refused.
    """
    if not alt.strip():
        raise ValueError("alt must describe the figure")
    if not controls:
        raise ValueError("an explorer needs at least one control")
    for name, values in controls.items():
        if isinstance(values, str) or not isinstance(values, Sized) or len(values) == 0:
            raise ValueError(f"control {name!r} must be a finite, non-empty sequence of values")
    frames = math.prod(map(len, controls.values()))
    if frames > MAX_FRAMES:
        raise ValueError(f"the controls make {frames:,} frames, and the limit is {MAX_FRAMES}")
    grid = {name: list(values) for name, values in controls.items()}
    start = dict.fromkeys(grid, 0)
    for name, value in (initial or {}).items():
        if value not in grid.get(name, []):
            raise ValueError(f"initial sets {name} to {value!r}, which no control offers")
        start[name] = grid[name].index(value)
    show = _prerendered if BUILD_VARIABLE in os.environ else _live
    display(show(_painter(draw, grid), alt, grid, start))


def _painter(draw: Callable[..., Figure], grid: Controls) -> Frame:
    """A function from the positions of the controls to their figure, as a data URL."""
    # Typesetting and layout are most of a frame's cost. One canvas remembers the first, and the
    # second is reused for figures of the same make-up, which also keeps their axes still.
    canvas, layouts = FigureCanvasAgg(Figure()), dict[tuple[int, ...], list[Bbox]]()

    def frame(positions: Collection[int]) -> str:
        settings = {name: grid[name][at] for name, at in zip(grid, positions, strict=True)}
        try:
            fig = draw(**settings)
            if not isinstance(fig, Figure):
                raise TypeError(f"draw must return a Figure, not {type(fig).__name__}")
            plt.close(fig)
            fig.set(dpi=150, canvas=canvas)
            canvas.figure = fig
            make_up = (len(fig.axes), *(len(legend.texts) for legend in fig.legends))
            if make_up in layouts:
                fig.set_layout_engine("none")
                for ax, box in zip(fig.axes, layouts[make_up], strict=True):
                    ax.set_position(box)
            canvas.draw()
            layouts[make_up] = [ax.get_position(original=True) for ax in fig.axes]
        except Exception as error:
            error.add_note(f"while drawing the explorer at {settings}")
            raise
        return _data_url(Image.fromarray(np.asarray(canvas.buffer_rgba())))

    return frame


def _data_url(image: Image.Image) -> str:
    # A small palette, stored without loss, is a sixth of the size of a PNG.
    palette, encoded = image.convert("RGB").quantize(192, Image.Quantize.MAXCOVERAGE), io.BytesIO()
    palette.save(encoded, "WEBP", lossless=True, method=1, quality=30)
    return "data:image/webp;base64," + base64.b64encode(encoded.getvalue()).decode()


def _image(source: str, alt: str) -> str:
    return f'<img src="{source}" alt="{escape(alt)}" style="width: 580px; max-width: 100%">'


def _is_slider(values: list[Any]) -> bool:
    return all(isinstance(value, Real) and not isinstance(value, bool) for value in values)


def _labels(values: list[Any]) -> list[str]:
    if not _is_slider(values):
        return [str(value) for value in values]
    return [f"{value:,}" if isinstance(value, Integral) else f"{value:g}" for value in values]


def _live(frame: Frame, alt: str, grid: Controls, start: dict[str, int]) -> widgets.VBox:
    inputs = []
    for name, values in grid.items():
        options = {
            "options": [(label, position) for position, label in enumerate(_labels(values))],
            "value": start[name],
            "description": name.replace("_", " "),
            "style": {"description_width": "10em"},
            "layout": {"width": "32em", "max_width": "95%"},
        }
        inputs.append(
            widgets.SelectionSlider(continuous_update=False, **options)
            if _is_slider(values)
            else widgets.Dropdown(**options)
        )
    # Drawn outside the callback, so that an exception here fails the cell.
    picture, errors = widgets.HTML(_image(frame(start.values()), alt)), widgets.Output()

    @errors.capture(clear_output=True)
    def redraw(_change: object) -> None:
        picture.value = _image(frame([control.value for control in inputs]), alt)

    for control in inputs:
        control.observe(redraw, "value")
    return widgets.VBox([*inputs, picture, errors])


def _prerendered(frame: Frame, alt: str, grid: Controls, start: dict[str, int]) -> HTML:
    """The markup that site/static/explorer.js brings to life."""
    combinations = itertools.product(*(range(len(values)) for values in grid.values()))
    frames = {",".join(map(str, at)): frame(at) for at in combinations}
    controls = "".join(_control(name, values, start[name]) for name, values in grid.items())
    return HTML(
        f'<div class="explorer tex2jax_ignore mathjax_ignore" role="group" aria-label="Explorer">'
        f"{controls}{_image(frames[','.join(map(str, start.values()))], alt)}"
        f'<script type="application/json">{json.dumps(frames)}</script></div>'
    )


def _control(name: str, values: list[Any], position: int) -> str:
    labels = _labels(values)
    if _is_slider(values):
        field = (
            f'<input type="range" min="0" max="{len(values) - 1}" value="{position}" '
            f'autocomplete="off" data-labels="{escape(json.dumps(labels))}">'
            f"<output>{escape(labels[position])}</output>"
        )
    else:
        options = "".join(
            f'<option value="{at}"{" selected" * (at == position)}>{escape(label)}</option>'
            for at, label in enumerate(labels)
        )
        field = f'<select autocomplete="off">{options}</select>'
    return f"<label><span>{escape(name.replace('_', ' '))}</span>{field}</label>"

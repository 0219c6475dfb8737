"""What figures and explorers display while the book is being built.

The site needs themed SVG, and an explorer's every frame. Print needs a PDF of each
figure, and of each setting that it shows as a panel. A run for print makes the site's
outputs too, so that both can share it; a run for the site makes no PDF.

The build speaks to the kernel through `BUILD_VARIABLE`, and the kernel answers in the
metadata of its outputs, which site/outputs.py hands to the build.
"""

import base64
import io
import itertools
import json
import os
from typing import Any, TypedDict

from IPython.display import display
from matplotlib.figure import Figure

from helpers.figures.controls import Control, Stops, find_stop
from helpers.figures.frames import Painter
from helpers.figures.prerendered import markup
from helpers.figures.svg import open_svg

# Set only in a build, to JSON: null for the site, and for print a list of `Link`.
BUILD_VARIABLE = "SGD_BOOK_BUILD"
MAX_PANELS = 4  # of one explorer, in print

_explorer_numbers = itertools.count(1)  # each page has a kernel of its own


class Link(TypedDict):
    """A link from a page's text to a setting of one of its explorers."""

    values: dict[str, str]  # as the link spells them
    explorer: int | None  # counted from 1; None if only the run can tell
    is_open: bool  # it lies in no fold, so every edition prints it


def is_building() -> bool:
    return BUILD_VARIABLE in os.environ


def _links_to_print() -> list[Link] | None:
    return json.loads(os.environ[BUILD_VARIABLE])


def figure_output(fig: Figure) -> tuple[dict[str, Any], dict[str, Any]]:
    """The data and the metadata that a notebook keeps for a figure."""
    links = _links_to_print()
    data: dict[str, Any] = {"text/html": open_svg(fig) + "</svg>"}
    if links is not None:
        data["application/pdf"] = _pdf(fig)
    return data, {"is_figure": True, "drawn_for": links}


def show_built(painter: Painter, alt: str, start: Stops) -> None:
    """Display the explorer's HTML, with its controls and panels as metadata."""
    controls = painter.controls
    number = next(_explorer_numbers)
    links = _links_to_print()
    panels = [] if links is None else _panels(links, number, controls, start)
    about = {
        "captions": {name: control.captions for name, control in controls.items()},
        "labels": [control.label for control in controls.values()],
        "start": dict(zip(controls, start, strict=True)),
        "panels": [(stops, _pdf(painter.figure(stops))) for stops in panels],
    }
    display(
        {"text/html": markup(painter, alt, start)},
        metadata={"explorer": about, "drawn_for": links},
        raw=True,
    )


def _panels(
    links: list[Link], number: int, controls: dict[str, Control], start: Stops
) -> list[Stops]:
    """The settings that print may show: the first few that are linked, or the start."""
    possible = []
    certain: set[Stops] = set()
    for link in links:
        stops = _stops(link["values"], controls, start)
        if stops is None or link["explorer"] not in (number, None):
            continue
        possible.append(stops)
        if link["is_open"] and link["explorer"] == number:
            certain.add(stops)
        if len(certain) == MAX_PANELS:
            break
    if not certain:
        possible.append(start)
    return list(dict.fromkeys(possible))


def _stops(
    values: dict[str, str], controls: dict[str, Control], start: Stops
) -> Stops | None:
    """The setting that a link means, or None if these controls do not offer it."""
    stops = dict(zip(controls, start, strict=True))
    for name, text in values.items():
        stop = find_stop(controls[name].captions, text) if name in controls else None
        if stop is None:
            return None
        stops[name] = stop
    return tuple(stops.values())


def _pdf(fig: Figure) -> str:
    file = io.BytesIO()
    fig.savefig(file, format="pdf")
    return base64.b64encode(file.getvalue()).decode()

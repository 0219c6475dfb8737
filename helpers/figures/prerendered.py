"""An explorer for the site: its markup and every frame, for site/static/explorer.js.

The frames travel in the page, as gzipped JSON in base 64. That holds a list of pieces
of SVG, each once, and for each setting, such as "2,0", the numbers of its pieces.
"""

import base64
import gzip
import itertools
import json
from html import escape

from helpers.figures.controls import Control, Stops
from helpers.figures.frames import Painter

_GZIP_LEVEL = 6  # zlib's own default; Python's, which is 9, takes far longer


def picture(pieces: list[str], alt: str) -> str:
    """The HTML of one frame."""
    svg = "".join(pieces) + "</svg>"
    return f'<div class="picture" role="img" aria-label="{escape(alt)}">{svg}</div>'


def markup(painter: Painter, alt: str, start: Stops) -> str:
    """The HTML of the whole explorer, which shows the frame at `start`."""
    controls = painter.controls
    settings = itertools.product(*(range(len(each)) for each in controls.values()))
    frames = {stops: painter.frame(stops) for stops in settings}
    rows = "".join(map(_row, controls, controls.values(), start))
    return (
        '<div class="explorer" role="group" aria-label="Explorer">'
        f"{rows}{picture(frames[start], alt)}"
        f'<script type="application/gzip">{_pack(frames)}</script></div>'
    )


def _pack(frames: dict[Stops, list[str]]) -> str:
    numbers: dict[str, int] = {}  # of each distinct piece
    recipes = {}
    for stops, pieces in frames.items():
        setting = ",".join(map(str, stops))
        recipes[setting] = [numbers.setdefault(each, len(numbers)) for each in pieces]
    text = json.dumps([list(numbers), recipes], separators=(",", ":"))
    return base64.b64encode(gzip.compress(text.encode(), _GZIP_LEVEL)).decode()


def _row(name: str, control: Control, stop: int) -> str:
    field = _slider(control, stop) if control.is_slider else _buttons(control, stop)
    captions = escape(json.dumps(control.captions))
    # The page holds the starting frame, so a reload must not restore a control.
    return (
        '<form class="control" autocomplete="off" '
        f'data-name="{escape(name)}" data-captions="{captions}">'
        f"<span>{escape(control.label)}</span>{field}</form>"
    )


def _slider(control: Control, stop: int) -> str:
    label = escape(control.label)
    play = ""
    if control.play:
        play = (
            f'<button type="button" aria-label="Play {label}" aria-pressed="false">'
            "</button>"
        )
    mark = ""
    if control.mark is not None:
        mark = f'<i style="--at:{control.mark}">threshold</i>'
    return (
        f'{play}<span class="track"><input type="range" aria-label="{label}" '
        f'max="{len(control) - 1}" value="{stop}">{mark}</span>'
        f"<output>{escape(control.captions[stop])}</output>"
    )


def _buttons(control: Control, stop: int) -> str:
    buttons = ""
    for position, caption in enumerate(control.captions):
        checked = " checked" if position == stop else ""
        buttons += (
            f'<label><input type="radio" name="stop" value="{position}"{checked}>'
            f"{escape(caption)}</label>"
        )
    label = escape(control.label)
    return f'<span role="radiogroup" aria-label="{label}">{buttons}</span>'

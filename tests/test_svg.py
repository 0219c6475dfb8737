"""Figures as SVG: light in weight, fit for either theme, and many to a page."""

import colorsys
import re

import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib.colors import to_rgb

from helpers import COLORS, Control, figure
from helpers.figures.frames import Painter
from helpers.figures.svg import themed

DARK_PAGE = "#121212"


def frame():
    def draw(s):
        fig, ax = figure()
        ax.plot([0, 1], [0, 1], "o-")
        ax.set_title("A title")
        return fig

    plt.switch_backend("agg")
    return "".join(Painter(draw, {"s": Control([0])}).frame((0,)))


def test_two_explorers_share_no_id_but_those_of_their_letters():
    first, second = (set(re.findall(r' id="(.*?)"', frame())) for _ in "ab")
    assert first - second
    assert all(re.fullmatch(r".+-[0-9a-f]+", name) for name in first & second)


def test_a_frame_holds_nothing_that_no_one_can_see():
    svg = frame()
    assert "<!--" not in svg and "\n" not in svg
    coordinates = " ".join(re.findall(r' [dxy]="(.*?)"', svg))
    assert re.search(r"\.\d", coordinates) and not re.search(r"\.\d\d", coordinates)


def dark_form(color):
    return re.search(r",(#\w{6})\)", themed(f"stroke: {color.lower()}"))[1]


def luminance(color):
    """As the Web Content Accessibility Guidelines define it."""
    rgb = np.array(to_rgb(color))
    linear = np.where(rgb < 0.04045, rgb / 12.92, ((rgb + 0.055) / 1.055) ** 2.4)
    return linear @ [0.2126, 0.7152, 0.0722]


@pytest.mark.parametrize("name", COLORS)
def test_every_ink_stands_out_on_a_dark_page_and_keeps_its_colour(name):
    light, dark = COLORS[name], dark_form(COLORS[name])
    contrast = (luminance(dark) + 0.05) / (luminance(DARK_PAGE) + 0.05)
    assert contrast >= 3  # which those guidelines ask of graphics
    before, after = (colorsys.rgb_to_hls(*to_rgb(each)) for each in (light, dark))
    assert after[0] == pytest.approx(before[0], abs=0.01)
    assert after[2] >= 0.7 * before[2]

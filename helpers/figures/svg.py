"""Figures as inline SVG, in which every colour has a light and a dark form.

The page chooses between them with CSS's `light-dark`, so a change of theme redraws
nothing. The patterns below read what matplotlib's SVG backend writes.
"""

import colorsys
import io
import re

from matplotlib.backends.backend_svg import RendererSVG
from matplotlib.colors import to_hex, to_rgb
from matplotlib.figure import Figure
from matplotlib.textpath import text_to_path

POINTS_PER_INCH = 72
_PIXELS_PER_INCH = 100  # on a page that is wide enough
_BITMAP_DPI = 200  # of an image within a figure: sharp on a dense screen
_CUT = "\0"  # between two pieces; it cannot occur in XML

_VIEW_BOX = re.compile(r'viewBox="0 0 (\S+) (\S+)"')
_COMMENT = re.compile(r"<!--.*?-->", re.DOTALL)
_GROUP_WITH_ID = re.compile(r'<g id="[^"]*"')
_COORDINATES = re.compile(r' [dxy]="[^"]*"')
_BEYOND_TENTHS = re.compile(r"(?<=\.\d)\d+")
_COLOR = re.compile(r": (#[0-9a-f]{6})\b")


class Sheet(RendererSVG):
    """A renderer whose SVG can be cut into pieces, with no opening or closing tag."""

    def __init__(self, fig: Figure) -> None:
        self._file = io.StringIO()
        width, height = fig.bbox.size
        super().__init__(
            width, height, self._file, image_dpi=_BITMAP_DPI, metadata={"Date": None}
        )
        # A new renderer would typeset every formula again, at about 4 ms for each. No
        # public call lets renderers share that work, so this private name is the reason
        # for the ceiling on matplotlib's version in pyproject.toml.
        self._text2path = text_to_path
        self.cut()  # after the header

    def cut(self) -> None:
        """End a piece."""
        self._file.write(_CUT)

    def pieces(self) -> list[str]:
        """Finish the sheet. The last piece holds the clipping paths of the others."""
        self.finalize()
        _header, _, body = self._file.getvalue().partition(_CUT)
        return themed(body).removesuffix("</svg>").split(_CUT)


def open_svg(fig: Figure) -> str:
    """The figure's SVG without its closing tag, so that more can be drawn on it."""
    file = io.StringIO()
    fig.savefig(file, format="svg", dpi=_BITMAP_DPI)
    # The header ends with a style sheet, which would apply to the whole page.
    header, _, body = file.getvalue().removesuffix("</svg>\n").partition("</defs>")
    width, height = map(float, _VIEW_BOX.findall(header)[0])
    pixels = width / POINTS_PER_INCH * _PIXELS_PER_INCH
    style = (
        f"display:block;margin:auto;width:{pixels:.0f}px;max-width:100%;"
        f"fill:{_light_dark('#000000')}"  # matplotlib leaves black unsaid
    )
    return (
        f'<svg class="book-figure" viewBox="0 0 {width:g} {height:g}" '
        f'stroke-linejoin="round" style="{style}">{themed(body)}'
    )


def themed(svg: str) -> str:
    """Give each colour its dark form, and drop what no one can see."""
    svg = _COMMENT.sub("", svg)
    svg = _GROUP_WITH_ID.sub("<g", svg)  # they would clash between a page's figures
    svg = _COORDINATES.sub(lambda found: _BEYOND_TENTHS.sub("", found[0]), svg)
    svg = _COLOR.sub(lambda found: ":" + _light_dark(found[1]), svg)
    return " ".join(svg.split())


def _light_dark(color: str) -> str:
    """The colour and its form on a dark page. The numbers were chosen by eye."""
    hue, lightness, saturation = colorsys.rgb_to_hls(*to_rgb(color))
    is_grey_or_tint = saturation < 0.1 or lightness > 0.8
    if is_grey_or_tint:  # light and dark swap, and white stops just short of black
        lightness = 1 - 0.92 * lightness
        saturation /= 2
    else:  # an ink keeps its hue, and becomes light enough to read, without glare
        blueness = max(0, 1 - 5 * abs(hue - 0.7))  # blue and violet look darkest
        lightness = max(lightness, 0.5 + 0.24 * blueness)
        saturation = min(saturation, 0.75)
    dark = to_hex(colorsys.hls_to_rgb(hue, lightness, saturation))
    return f"light-dark({color},{dark})"

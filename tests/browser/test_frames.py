"""An explorer's frames, as Chromium shows them, against matplotlib's own drawing."""

import base64
import io

import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib import patheffects
from matplotlib.ticker import FixedLocator, NullFormatter, PercentFormatter
from matplotlib.transforms import Bbox
from scipy.ndimage import uniform_filter

from helpers import Control, figure, legend, note, use_style
from helpers.figures.frames import Painter

IMAGE = np.arange(12).reshape(3, 4)


def labelled(artists):
    legend(np.ravel(artists)[0].figure)


def overlapping(ax, s):
    ax.plot([0, 1], [0.5, 0.5], color="red", linewidth=30, zorder=3 + 2 * s)
    ax.plot([0.5, 0.5], [0, 1], color="blue", linewidth=30, zorder=4)


def symlog(ax, s):
    ax.set_yscale("symlog", linscale=1 + 2 * s)
    ax.set_ylim(-100, 100)


def second_tick_label(ax, s):
    ax.set_yticks([0, 0.5, 1])
    ax.get_yticklabels()[1].set(color="rb"[s], size=24)


def bare_panel(ax, s):
    ax.xaxis.set_visible(False)
    ax.yaxis.set_visible(False)
    ax.spines[:].set_visible(False)
    ax.set_facecolor("orange")
    ax.axis(["on", "off"][s])


def offset_alone(ax, text, color):
    ax.xaxis.set_major_formatter(lambda *_: "")
    ax.xaxis.get_major_formatter().set_offset_string(text)
    ax.xaxis.get_offset_text().set(color=color, size=24)


def ticks_alone(ax, s):
    ax.yaxis.set(
        major_locator=FixedLocator([0.3 + s / 3]), major_formatter=NullFormatter()
    )
    ax.grid(color="black", linewidth=3)


def twins(ax, s):
    twin = ax.twinx()
    twin.set(ylim=(0, 7), facecolor="yellow")
    twin.grid(color="black", linewidth=3)
    ax.bar(0.5, 0.5 + s / 3, color="orange")


def figure_legend_over_data(ax, s):
    ax.fill_between([0, 1], 0, 0.9 + s / 10, color="orange", label="area")
    ax.figure.legend(loc="center", frameon=True, facecolor="white", framealpha=1)


# Each changes the axes in one way as `s` goes from 0 to 1.
# Those in SHARED leave the background as it is.
SHARED = {
    "line": lambda ax, s: ax.plot([0, 1], [0, s], "o-"),
    "order of the data": overlapping,
    "data under a spine": lambda ax, s: ax.axvspan(0, 0.2 + s / 2, color="yellow"),
    "data over a spine": lambda ax, s: ax.plot(
        0, s / 2, "o", ms=30, zorder=9, in_layout=False
    ),
    "scatter": lambda ax, s: ax.scatter(
        [0.2, 0.7], [0.3, 0.3 + s / 2], c=[1, 2], s=200
    ),
    "bars": lambda ax, s: ax.bar(
        [0.2, 0.7], [0.3, 0.3 + s / 2], 0.2, hatch="//", fc="none"
    ),
    "error bars": lambda ax, s: ax.errorbar([0.5], [0.5], 0.1 + s / 4, capsize=9),
    "mesh": lambda ax, s: ax.pcolormesh(
        np.linspace(0, 1, 5), [0, 0.3, 0.6, 1], IMAGE ** (1 + s)
    ),
    "contours": lambda ax, s: ax.contour(
        np.linspace(0, 1, 4), [0, 0.5, 1], IMAGE, [3 + 4 * s]
    ),
    "arrows": lambda ax, s: ax.quiver([0.5], [0.5], [1], [s], scale=4),
    "annotation": lambda ax, s: ax.annotate(
        "a", (0.2, 0.2), (0.6, 0.3 + s / 2), arrowprops={}
    ),
    "formula": lambda ax, s: ax.text(0.3, 0.5, rf"$\sqrt{{\alpha^{s}}}$", size=30),
    "outlined text": lambda ax, s: ax.text(
        0.3 + s / 3,
        0.5,
        "ab",
        path_effects=[patheffects.withStroke(linewidth=5, foreground="r")],
    ),
    "title": lambda ax, s: ax.set_title(["one", "another, which is longer"][s]),
    "note": lambda ax, s: s and note(ax, "a remark"),
    "long notes": lambda ax, s: [
        note(ax, "a remark\nof two lines") for _ in range(1 + 4 * s)
    ],
    "inner legend": lambda ax, s: (ax.plot([0, 1], label=["a", "bcd"][s]), ax.legend()),
    "no axes": lambda ax, s: (
        ax.spines[:].set_linewidth(5),
        ax.axis("off"),
        ax.plot([0, 1], [0, s]),
    ),
    "equal aspect": lambda ax, s: (ax.set_aspect("equal"), ax.plot([0, 1], [0, s])),
}
OTHERS = {
    "limits": lambda ax, s: ax.set_ylim(0, [1, -900000][s]),
    "limits with the same ticks": lambda ax, s: ax.set(yticks=[0.5], ylim=(0, 1 + s)),
    "offset": lambda ax, s: ax.set_ylim(0, [1e8, 1e12][s]),
    "offset's words": lambda ax, s: offset_alone(ax, "MO"[s], "k"),
    "offset's colour": lambda ax, s: offset_alone(ax, "M", "rb"[s]),
    "places of bare ticks": ticks_alone,
    "a face alone, or none": bare_panel,
    "label on top": lambda ax, s: (
        ax.set_xlabel("MMM"),
        ax.xaxis.set_label_position(["bottom", "top"][s]),
    ),
    "label": lambda ax, s: ax.set_ylabel(["a", "b\nc"][s]),
    "label's colour": lambda ax, s: ax.set_xlabel("MMM", color="rb"[s]),
    "label's padding": lambda ax, s: ax.set_xlabel("x", labelpad=20 * s),
    "label's side": lambda ax, s: ax.set_xlabel("x", loc=["left", "right"][s]),
    "taller title": lambda ax, s: ax.set_title(["", "two\nlines"][s]),
    "scale": lambda ax, s: ax.set(ylim=(1, 9), yscale=["linear", "log"][s]),
    "symlog": symlog,
    "tick labels": lambda ax, s: ax.set_xticks([0, 1], ["a", "MW"[s]]),
    "one tick label": second_tick_label,
    "boxed tick label": lambda ax, s: ax.set_xticks([0.5], ["a"], bbox={"fc": "rb"[s]}),
    "tick labels' padding": lambda ax, s: ax.tick_params(pad=3 + 9 * s),
    "turned tick labels": lambda ax, s: ax.tick_params(labelrotation=60 * s),
    "tick length": lambda ax, s: ax.tick_params(length=4 + 9 * s, color="black"),
    "ticks on top": lambda ax, s: (ax.set_title("title"), s and ax.xaxis.tick_top()),
    "formatter": lambda ax, s: ax.yaxis.set_major_formatter(PercentFormatter(1 + s)),
    "minor ticks": lambda ax, s: (
        s and ax.minorticks_on(),
        ax.grid(which="minor", color="k"),
    ),
    "grid": lambda ax, s: ax.grid(color="black", axis="xy"[s]),
    "grid's dashes": lambda ax, s: ax.grid(
        color="black", linestyle=(0, (2 + 9 * s, 9)), lw=2
    ),
    "grid over the data": lambda ax, s: (
        ax.set_axisbelow(bool(s)),
        ax.grid(linewidth=3),
        ax.bar(0.5, 1),
    ),
    "grid over an image": lambda ax, s: (
        ax.imshow(IMAGE ** (1 + s)),
        ax.grid(linewidth=3),
    ),
    "data under the grid": lambda ax, s: (
        ax.grid(lw=4),
        ax.bar(0.5, 0.5 + s / 3, zorder=0),
    ),
    "spine": lambda ax, s: ax.spines["left"].set(color="rb"[s], linewidth=3),
    "moved spine": lambda ax, s: ax.spines["left"].set_position(("data", s / 2)),
    "axes or none": lambda ax, s: ax.axis(["on", "off"][s]),
    "frame": lambda ax, s: ax.set(frame_on=bool(s), facecolor="orange"),
    "face": lambda ax, s: ax.set_facecolor("rb"[s]),
    "figure's face": lambda ax, s: ax.figure.set_facecolor("rb"[s]),
    "figure's size": lambda ax, s: ax.figure.set_size_inches(4 + s, 2),
    "aspect": lambda ax, s: ax.set_aspect(1 + s),
    "aspect by limits": lambda ax, s: (ax.plot([0, 1], [0, 1 + s]), ax.axis("equal")),
    "legend's colour": lambda ax, s: labelled(
        ax.plot([], c=np.array(["r", "b"])[s], label="a")
    ),
    "legend's dashes": lambda ax, s: labelled(
        ax.plot([], dashes=(9 - 8 * s, 3), lw=3, label="a")
    ),
    "legend's marker": lambda ax, s: labelled(
        ax.scatter([], [], 200, marker="ox"[s], label="a")
    ),
    "legend's columns": lambda ax, s: (
        ax.plot([0, 1], np.eye(2), label=["a", "b"]),
        legend(ax.figure, columns=1 + s),
    ),
    "legend's place": lambda ax, s: ax.figure.legend(
        ax.plot([]), ["a"], loc=f"outside lower {['left', 'right'][s]}"
    ),
    "legend's patch": lambda ax, s: labelled(
        ax.fill_between([], [], hatch="/o"[s] * 3, facecolor="none", label="a")
    ),
    "legend's markers from a colour map": lambda ax, s: labelled(
        ax.scatter(9, 9, 200, c=[s], vmin=0, vmax=1, label="a")
    ),
    "outlined label": lambda ax, s: ax.set_xlabel(
        "MMM", path_effects=[patheffects.withStroke(linewidth=4, foreground="rb"[s])]
    ),
    "label's font": lambda ax, s: ax.set_xlabel("MMM", size=12 + 9 * s),
    "label's place": lambda ax, s: (
        ax.set_xlabel("MMM"),
        ax.xaxis.set_label_coords(0.2 + s / 2, -0.2),
    ),
    "panel's place": lambda ax, s: ax.set_position((0.2, 0.2, 0.4 + s / 4, 0.5)),
    "layout's padding": lambda ax, s: ax.figure.get_layout_engine().set(w_pad=s / 2),
    "legend's text": lambda ax, s: labelled(ax.plot([], label="MO"[s])),
    "legend beside": lambda ax, s: (
        ax.plot([], label="a" * (1 + 9 * s)),
        ax.legend(loc="upper left", bbox_to_anchor=(1, 1)),
    ),
    "legend over the data": figure_legend_over_data,
    "text beside": lambda ax, s: ax.text(1.02, 0.5, ["short", "a good deal longer"][s]),
    "figure's title": lambda ax, s: ax.figure.suptitle("MO"[s]),
    "figure's text": lambda ax, s: (
        ax.bar(0.5, 1),
        ax.figure.text(0.5, 0.5, "MO"[s], color="w"),
    ),
    "figure's line": lambda ax, s: ax.figure.add_artist(plt.Line2D([0, 1], [0, s])),
    "inset": lambda ax, s: ax.inset_axes((0.5, 0.5, 0.4, 0.4)).plot([0, 1 + s]),
    "axes on axes": lambda ax, s: (
        ax.bar(0.5, 1),
        ax.figure.add_axes((0.4, 0.4, 0.3, 0.3), facecolor="white").plot([s, 1 - s]),
    ),
    "hidden panel": lambda ax, s: (ax.bar(0.5, 1), ax.set_visible(bool(s))),
    "panel that places itself": lambda ax, s: ax.set_axes_locator(
        lambda *_: Bbox.from_bounds(0.2, 0.2, 0.4 + s / 4, 0.5)
    ),
    "rasterized data": lambda ax, s: ax.bar(0.5, 0.5 + s / 3, rasterized=True),
    "three dimensions": lambda ax, s: (
        ax.figure.add_subplot(projection="3d").scatter([0, 1, s], [0, 1, 0], s=200),
        ax.remove(),
    ),
    "aspect by the same limits": lambda ax, s: (
        ax.plot([0, 1, 0.5], [0, 1, s]),
        ax.axis("equal"),
        ax.set_xlabel("a label\nof three\nlines"),
    ),
    "twins": twins,
    "second scale": lambda ax, s: ax.secondary_xaxis(["top", 0.5][s]),
    "colour bar": lambda ax, s: ax.figure.colorbar(ax.pcolormesh(IMAGE * (1 + s))),
    "polar": lambda ax, s: (
        ax.figure.add_subplot(polar=True).plot([1, 2 + s]),
        ax.remove(),
    ),
    "table": lambda ax, s: ax.table([["MO"[s], "b"]], loc="center"),
}
CHANGES = SHARED | OTHERS


@pytest.fixture(autouse=True)
def style():
    plt.switch_backend("agg")
    with plt.rc_context():
        use_style()
        yield


@pytest.fixture(scope="module")
def photograph(browser):
    page = browser.new_page(viewport={"width": 620, "height": 300})

    def photograph(html):
        page.set_content(
            f'<body style="margin:0"><div style="width:fit-content">{html}</div>'
        )
        return plt.imread(io.BytesIO(page.screenshot()))[..., :3]

    yield photograph
    page.close()


def painter_of(change):
    def draw(s):
        fig, ax = figure(height=2.5)
        ax.set(xlim=(0, 1), ylim=(0, 1))
        CHANGES[change](ax, s)
        return fig

    return Painter(draw, {"s": Control([0, 1])})


def whole(fig):
    svg = io.BytesIO()
    fig.savefig(svg, format="svg", dpi=200)
    source = "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()
    return f'<img src="{source}" style="display:block;zoom:{100 / 96}">'


def alike(one, other):
    """Edges may shift by a part of a pixel, as frames keep only tenths of a point."""
    return np.abs(uniform_filter(one - other, (4, 4, 1))).max() < 0.2


def check_frames(painter, photograph):
    frames = [photograph("".join(painter.frame((s,))) + "</svg>") for s in (0, 1)]
    assert not alike(*frames), "the change is too small to test anything"
    for s, frame in enumerate(frames):
        assert alike(frame, photograph(whole(painter.figure((s,))))), f"at s = {s}"


@pytest.mark.parametrize("change", CHANGES)
def test_a_frame_is_the_figure_drawn_whole(change, photograph):
    check_frames(painter_of(change), photograph)


@pytest.mark.parametrize(
    "setting", [{"savefig.bbox": "tight"}, {"axes.titley": None}], ids=str
)
@pytest.mark.parametrize("change", ["line", "text beside", "ticks on top"])
def test_also_with_a_readers_own_settings(change, setting, photograph):
    plt.rcParams.update(setting)
    check_frames(painter_of(change), photograph)


@pytest.mark.parametrize("change", SHARED)
def test_frames_that_differ_only_in_data_share_their_background(change):
    painter = painter_of(change)
    first, second = (painter.frame((s,)) for s in (0, 1))
    assert first[0] is second[0]


def test_a_figure_that_draw_keeps_and_changes_gives_right_frames(photograph):
    def change(ax, s):
        ax.set(ylim=(0, [1, 900000][s]), ylabel=["a", "b\nc"][s])
        return ax.figure

    _, kept = figure(height=2.5)
    reusing = Painter(lambda s: change(kept, s), {"s": Control([0, 1])})
    for s in 0, 1, 0, 1:
        frame = photograph("".join(reusing.frame((s,))) + "</svg>")
        assert alike(frame, photograph(whole(change(figure(height=2.5)[1], s))))


def test_data_that_is_to_be_rasterized_is_a_bitmap():
    assert "<image" in "".join(painter_of("rasterized data").frame((0,)))


def test_layers_in_reverse_would_be_noticed(photograph):
    painter = painter_of("order of the data")
    background, *layers = painter.frame((0,))
    backwards = photograph("".join([background, *reversed(layers), "</svg>"]))
    assert not alike(backwards, photograph(whole(painter.figure((0,)))))

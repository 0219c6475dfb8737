import matplotlib.pyplot as plt
import numpy as np
import pytest

from helpers import contours, figure, note, note_exits, use_style


@pytest.fixture(autouse=True)
def style():
    plt.switch_backend("agg")
    with plt.rc_context():
        use_style()
        yield
    plt.close("all")


def drawn(remarks, title, **options):
    fig, axes = figure(2, **options)
    for ax in fig.axes:
        ax.set_xlabel("step")
        for remark, corner in zip(remarks, ["left", "right"] * 3, strict=False):
            note(ax, remark, corner)
        ax.set_title(title)
    fig.draw_without_rendering()
    return fig


@pytest.mark.parametrize("columns", [1, 2])
@pytest.mark.parametrize("title", ["", "a plunging title"])
@pytest.mark.parametrize(
    "remarks",
    [
        ["short"],
        ["two\nlines", "and another"],
        ["↑ off the top: $a + b$, reshuffle"] * 3,
    ],
)
def test_notes_touch_nothing_and_move_nothing(remarks, title, columns):
    fig, bare = (drawn(some, title, ncols=columns) for some in (remarks, []))
    texts = [
        text
        for text in fig.findobj(plt.Text)
        if text.get_text() in (title or None, "step")
    ]
    for ax, without in zip(fig.axes, bare.axes, strict=True):
        assert ax.bbox.bounds == without.bbox.bounds
        (notes,) = ax.texts
        assert all(word in notes.get_text() for word in " ".join(remarks).split())
        box = notes.get_window_extent()
        assert fig.bbox.contains(*box.min) and fig.bbox.contains(*box.max)
        assert not box.count_overlaps(
            [other.get_window_extent() for other in fig.axes + texts]
        )


@pytest.mark.parametrize(
    ("corner", "side"),
    [("left", 0), ("right", 1), ("lower left", 0), ("upper right", 1)],
)
def test_a_note_keeps_to_its_side_also_as_earlier_editions_name_it(corner, side):
    fig, ax = figure()
    note(ax, "a remark", corner)
    fig.draw_without_rendering()
    edges = ax.texts[0].get_window_extent().intervalx
    assert edges[side] == pytest.approx(ax.bbox.intervalx[side])


def test_a_corner_that_is_no_side_is_refused():
    with pytest.raises(ValueError, match='"left" or "right"; got .top.'):
        note(figure()[1], "a remark", "top")


def test_each_contour_adds_a_coat_of_tint():
    fig, ax = figure(facecolor="white")
    contours(ax, [2, 0.5], levels=[1, 2, 3])
    ax.set(xlim=(-8, 8), ylim=(-2, 2))
    ax.axis("off")
    fig.canvas.draw()
    red = np.asarray(fig.canvas.buffer_rgba())[::-1, :, 0].astype(int)
    between = np.array([0.5, 1.5, 2.5, 3.5])
    for points in np.outer(between, [2, 0]), np.outer(between, [0, 0.5]):
        x, y = ax.transData.transform(points).astype(int).T
        assert (np.diff(red[y, x]) > 0).all()


def test_twin_axes_share_their_notes():
    fig, ax = figure()
    note(ax, "one")
    note(ax.twinx(), "two")
    assert [text.get_text() for each in fig.axes for text in each.texts] == [
        "one  ·  two"
    ]


@pytest.mark.parametrize(
    ("x", "y", "remark"),
    [
        ([0, 1, 2], [1, 1, 1], ""),
        ([], [], ""),
        ([0, 1, 2], [np.nan, 1e3, 1], ""),
        ([0, 1, 9], [1, 1, 1e3], ""),
        ([0, 1, 2], [1, 1, 1e3], "↑ off the top"),
        ([0, 1, 2], [1, 1, np.inf], "↑ off the top"),
        ([0, 1, 2], [1, 1e300, np.nan], "↑ off the top"),
        ([0, 1, 9], [1, 1e3, 1], "↑ off the top"),
        ([0, 1, 2], [1, 1e3, 1], "↑ off the top for a while"),
        ([0, 1, 2], [1, 1, 0], "↓ off the bottom"),
        ([0, 1, 2], [1, 1, -np.inf], "↓ off the bottom"),
        ([0, 1, 2], [1, 1, np.nan], "breaks off"),
        ([0, 1, 2], np.ma.masked_equal([1, 1, 2], 2), "breaks off"),
        ([0, 1, 2], [np.nan] * 3, "not drawn"),
        ([0, 1, -9], [1, 1, 1], "off the side"),
        ([7, 8, 9], [1, 1, 1], "off the side"),
    ],
)
@pytest.mark.parametrize("scale", ["linear", "log"])
def test_every_way_of_leaving_is_named(x, y, remark, scale):
    _, ax = figure()
    ax.plot(x, y, label="run")
    ax.plot(x, y)
    ax.axvline(1, label="guide")
    ax.set(xlim=(0, 2), ylim=(0.1, 10), yscale=scale)
    note_exits(ax)
    assert [text.get_text() for text in ax.texts] == [remark and f"{remark}: run"]


@pytest.mark.filterwarnings("error")
def test_a_curve_within_automatic_limits_or_on_their_edge_has_not_left():
    for top in np.geomspace(0.01, 100, 20):
        for margin in 0, 0.05:
            _, ax = figure()
            ax.margins(margin)
            ax.semilogy([0, 7 * top], [top / 3, top], label="run")
            note_exits(ax)
            assert ax.texts[0].get_text() == ""
            plt.close()


def test_a_label_is_named_once_and_a_hidden_curve_not_at_all():
    _, ax = figure()
    ax.plot([[0, 0], [2, 3]], label=["run", "run"])
    ax.plot([0, 2], label="hidden", visible=False)
    ax.set_ylim(0, 1)
    note_exits(ax)
    assert ax.texts[0].get_text() == "↑ off the top: run"

import asyncio
import base64
import functools
import gzip
import io
import itertools
import json
import re
import sys
import threading
from pathlib import Path
from types import ModuleType

import matplotlib.pyplot as plt
import numpy as np
import pytest
from ipywidgets import ToggleButtons
from nbclient import execute
from nbconvert import HTMLExporter, LatexExporter
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from helpers import Control, explore, figure, round_stops, use_style
from helpers.figures import built, live
from helpers.figures.built import BUILD_VARIABLE
from helpers.figures.controls import find_stop
from helpers.figures.frames import Painter
from helpers.site.paper.panels import links_of


@pytest.fixture(autouse=True)
def shown(monkeypatch):
    """What `explore` displays."""
    plt.switch_backend("agg")
    use_style()
    displayed = []
    for module in (built, live):
        monkeypatch.setattr(
            module, "display", lambda *things, **_: displayed.extend(things)
        )
    monkeypatch.delenv(BUILD_VARIABLE, raising=False)
    return displayed


@pytest.fixture
def on_site(shown, monkeypatch):
    monkeypatch.setenv(BUILD_VARIABLE, "null")
    return shown


def draw(slope, style="-"):
    fig, ax = figure(height=1)
    ax.plot([0, 1], [0, 1 / slope], ":" if style != "-" else "-")
    ax.set_ylim(0, 1)
    plt.show()
    return fig


def test_live_controls_redraw_and_leave_no_figure_open(shown, monkeypatch):
    monkeypatch.setattr(plt, "show", lambda: pytest.fail("a stray copy was shown"))
    slopes = Control(range(1, 6), play=True)
    explore(draw, alt="A line", initial={"slope": 2}, slope=slopes, style=["-", ":"])
    (slider, buttons), picture, request = live_parts(shown)
    pictures = [picture.value]
    assert slider.label == "2" and slider.continuous_update
    for control in (slider, buttons):
        control.index = 1 - control.index
        pictures.append(picture.value)
    assert len(set(pictures)) == 3 and not plt.get_fignums()
    request.value = "slope=2"  # and the style goes back to its start
    assert picture.value == pictures[0]


def test_the_site_gets_every_frame_and_starts_on_the_initial_one(on_site):
    explore(
        draw, alt="A line", initial={"slope": 3}, slope=range(1, 4), style=["-", ":"]
    )
    html = on_site[0]["text/html"]
    packed = base64.b64decode(re.search(r'gzip">(.*)</script>', html)[1])
    pieces, frames = json.loads(gzip.decompress(packed))
    assert len(set(map(tuple, frames.values()))) == 6
    assert "".join(pieces[at] for at in frames["2,0"]) in html


def live_parts(shown):
    return shown[0].fields, shown[0].picture, shown[0].request


def test_a_link_draws_once_however_many_controls_it_moves(shown):
    seen = []

    def watched(slope, style):
        seen.append((slope, style))
        return draw(slope, style)

    explore(watched, alt="A line", slope=[1, 2], style=["-", ":"])
    seen.clear()
    for _ in range(2):
        shown[0].request.value = "slope=2&style=:"
    assert seen == [(2, ":")]


def test_a_control_that_another_thread_moves_is_drawn_in_the_kernels_own(shown):
    threads = []

    def watched(slope):
        threads.append(threading.current_thread())
        return draw(slope)

    async def kernel():
        explore(watched, alt="A line", slope=[1, 2])
        threads.clear()
        await asyncio.to_thread(shown[0].fields[0].set_trait, "index", 1)
        await asyncio.sleep(0)

    asyncio.run(kernel())
    assert threads == [threading.current_thread()]


def test_many_words_are_buttons_too(shown):
    explore(draw, alt="A line", slope=[1], style=list("abcdef"))
    (_, words), _, _ = live_parts(shown)
    assert isinstance(words, ToggleButtons) and words.options == tuple("abcdef")


def test_a_traceback_stands_in_for_its_frame_only(shown):
    explore(draw, alt="A line", slope=[1, 0, 2])
    (buttons,), picture, _ = live_parts(shown)
    buttons.index = 1
    assert "ZeroDivisionError" in picture.value and "<svg" not in picture.value
    buttons.index = 2
    assert "ZeroDivisionError" not in picture.value and "<svg" in picture.value


NOTEBOOK = """
x0, gone = [1, 2], 1
RULES = {"scale": lambda s: s * sum(x0) * gone}
scaled = functools.cache(RULES["scale"])
def draw(s):
    seen.append(scaled(s))
    return figure()[0]
explore(draw, alt="Nothing", s=[1, 2])
x0, sum, later = "mine", 0, 5
del gone
"""


def test_a_redraw_sees_the_names_of_its_own_time_and_leaves_the_readers_alone(shown):
    names = {"functools": functools, "figure": figure, "explore": explore, "seen": []}
    exec(NOTEBOOK, names)
    before = dict(names)
    live_parts(shown)[0][0].index = 1
    assert names["seen"][-1] == 6 and names == before


@pytest.mark.parametrize(
    "definition",
    [
        "def read(): return size",
        "def read(): return [size for _ in 'a'][0]",
        "def read(get=lambda: size): return get()",
        "def read(*, get=lambda: size): return get()",
        "read = (lambda get: lambda: get())(lambda: size)",
        "read = functools.partial(lambda get: get(), lambda: size)",
        "@np.errstate(all='ignore')\ndef read(): return size",
        "@functools.cache\ndef read(n=2): return read(n - 1) if n else size",
        "def read(): return read.scale * size\nread.scale = 1",
        "def read():\n class Box: value = size\n return Box.value",
        "def make():\n return lambda: size or unset\n unset = 0\nread = make()",
        "ways = [(lambda: size,)]; ways.append(ways)\ndef read(): return ways[0][0]()",
    ],
)
def test_so_does_a_function_however_draw_reaches_it(shown, definition):
    names = {"functools": functools, "np": np, "figure": figure, "seen": [], "size": 1}
    exec(definition, names)
    exec("def draw(s): s and seen.append(read()); return figure()[0]", names)
    explore(names["draw"], alt="Nothing", s=[0, 1])
    names["size"] = 2
    assert names["read"]() == 2
    shown[0].fields[0].index = 1
    assert names["seen"] == [1] and names["read"]() == 2


def test_so_does_a_draw_that_is_no_function(shown, monkeypatch):
    notebook = ModuleType("__main__")
    monkeypatch.setitem(sys.modules, "__main__", notebook)
    vars(notebook).update(figure=figure, seen=[], size=1)
    exec("def draw(s, t): seen.append(size); return figure()[0]", vars(notebook))
    explore(functools.partial(notebook.draw, t=0), alt="Nothing", s=[0, 1])
    notebook.size = 2
    shown[0].fields[0].index = 1
    assert notebook.seen[-1] == 1


def test_a_redraw_never_changes_the_notebooks_names_even_for_a_moment(shown):
    names = {"figure": figure, "count": 0}
    seen = []

    def background_thread():
        seen.append(names["count"])
        names["count"] += 1

    names["meanwhile"] = background_thread
    exec("def draw(s): count; meanwhile(); return figure()[0]", names)
    explore(names["draw"], alt="Nothing", s=[1, 2, 3])
    for stop in 1, 2:
        shown[0].fields[0].index = stop
    assert seen == [0, 1, 2, 3] and names["count"] == 4


def test_a_cache_stays_warm_while_the_names_that_it_uses_are_unchanged(shown):
    names = {"functools": functools, "figure": figure, "runs": []}
    exec("simulate = functools.cache(lambda: runs.append(1))", names)
    exec("def draw(s): simulate(); return figure()[0]", names)
    names["simulate"]()
    explore(names["draw"], alt="Nothing", s=[1, 2])
    names.update(unrelated=1, draw=None, append="only an attribute in the code")
    shown[0].fields[0].index = 1
    assert names["runs"] == [1]


@pytest.mark.parametrize(
    ("values", "captions"),
    [
        ([2019, 3000, 10**5], ["2019", "3000", "100,000"]),
        ([0.9999999, 0.1 + 0.2, 1 - 1e-12], ["0.9999999", "0.3", "0.999999999999"]),
        ([1 / 3, 2e-5, 2019.0, np.float32(0.1)], ["0.333333", "2e-05", "2019", "0.1"]),
        ([0.1234561, 0.1234562], ["0.1234561", "0.1234562"]),
        ([1, "1"], ["1: 1", "2: 1"]),
    ],
)
def test_captions_tell_the_values_apart(values, captions):
    assert Control(values).captions == captions


@pytest.mark.parametrize(
    ("control", "is_slider", "mark"),
    [
        (Control([1, 2], play=True), True, None),
        (Control([16, 8, 4, 2, 1], threshold=3), True, 62.5),
        (Control([1, 2, 4, 8, 16], threshold=17), True, None),
        (Control([1, 2, 4, 8]), False, None),
    ],
)
def test_a_control_is_a_slider_with_its_threshold_marked(control, is_slider, mark):
    assert (control.is_slider, control.mark) == (is_slider, mark)


def test_true_and_false_are_words():
    assert Control([False, True]).captions == ["False", "True"]


def test_a_control_is_labelled_by_its_keyword_and_starts_as_it_is_typed(on_site):
    steps = [0.1, 0.1 + 0.2]
    start = {"step_size": 0.3}
    explore(lambda step_size: draw(1), alt="A line", initial=start, step_size=steps)
    assert "<span>step size</span>" in on_site[0]["text/html"]
    assert "checked>0.3" in on_site[0]["text/html"]


def test_a_link_names_a_number_in_any_way_and_a_word_exactly():
    numbers = Control([2e-5, 3000, 10**5]).captions
    texts = ["0.00002", "3,000", "3000", "1e 05", "7", "many"]
    assert [find_stop(numbers, text) for text in texts] == [0, 1, 1, 2, None, None]
    words = ["a,b", "ab", "1,2", "12"]
    texts = ["a,b", "ab", "12", "a b", None]
    assert [find_stop(words, text) for text in texts] == [0, 1, 3, None, None]


@pytest.fixture(scope="module")
def handed_in():
    """A notebook that was run in a kernel, and saved without the state of widgets."""
    cells = [
        "import helpers, matplotlib.pyplot as plt; helpers.use_style()",
        "plt.plot([1, 2]);",
        "helpers.explore(lambda s: helpers.figure()[0], alt='Nothing', s=[1, 2])",
    ]
    notebook = new_notebook(cells=list(map(new_code_cell, cells)))
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("MPLBACKEND", raising=False)
        patch.delenv(BUILD_VARIABLE, raising=False)
        return execute(notebook, store_widget_state=False)


def test_figures_and_stills_are_plain_images_on_white(handed_in):
    (plot,) = handed_in.cells[1].outputs
    _, advice, still = handed_in.cells[2].outputs
    for output in plot, still:
        assert set(output.data) == {"image/png", "text/plain"}
        pixels = plt.imread(io.BytesIO(base64.b64decode(output.data["image/png"])))
        assert (pixels[0, 0] == 1).all() and pixels.min() < 0.2
        assert output.metadata["image/png"]["width"] == pixels.shape[1] // 2
    assert "a still picture, at s\xa0=\xa01." in advice.data["text/plain"]


def test_exports_keep_figures_and_stills(handed_in):
    tex, files = LatexExporter().from_notebook_node(handed_in)
    assert [name in tex for name in files["outputs"]] == [True, True]
    html, _ = HTMLExporter().from_notebook_node(handed_in)
    assert html.count('src="data:image/png') == 2
    assert "VBox" not in html + tex


def test_frames_that_differ_only_in_data_share_their_background():
    painter = Painter(draw, {"slope": Control([1, 2])})
    assert painter.frame((0,))[0] is painter.frame((1,))[0]


@pytest.mark.skipif(
    not hasattr(plt.Rectangle, "set_hatch_linewidth"), reason="new in matplotlib 3.10"
)
def test_legends_that_differ_in_a_hatchs_width_share_no_background():
    def hatched(width):
        fig, ax = figure()
        ax.bar(0, 1, hatch="//", label="bar")
        # A legend does not copy this width from the bar, so it is set on the swatch.
        (swatch,) = fig.legend(loc="outside lower center").legend_handles
        swatch.set_hatch_linewidth(width)
        return fig

    painter = Painter(hatched, {"width": Control([1, 3])})
    thin, thick, thin_again = (painter.frame((stop,)) for stop in (0, 1, 0))
    assert thin[0] is thin_again[0], "such a figure should have a background"
    assert thin[0] != thick[0]


@pytest.mark.parametrize(
    "add_part",
    [
        lambda fig: fig.add_subfigure(fig.axes[0].get_subplotspec()),
        lambda fig: fig.add_artist(plt.Line2D([0, 1], [0, 1])),
        lambda fig: fig.lines.append(plt.Line2D([0, 90], [0, 90], figure=fig)),
    ],
    ids=["subfigure", "line as an artist", "line in fig.lines"],
)
def test_a_figure_with_a_subfigure_or_a_line_of_its_own_is_drawn_whole(add_part):
    fig = draw(slope=1)
    plt.close(fig)
    painter = Painter(lambda s: fig, {"s": Control([0, 1])})
    assert len(painter.frame((0,))) > 1
    add_part(fig)
    assert len(painter.frame((1,))) == 1


def test_a_figure_made_outside_draw_keeps_its_layout(shown):
    fig, ax = figure()
    (line,) = ax.plot([0, 1])
    before = fig.dpi, fig.canvas, fig.get_layout_engine()

    def move(height):
        line.set_ydata([0, height])
        return fig

    explore(move, alt="A line", height=[1, 0.5, 0.2])
    for stop in 1, 2:
        shown[0].fields[0].index = stop
    assert (fig.dpi, fig.canvas, fig.get_layout_engine()) == before
    left = ax.get_position().x0
    ax.set_ylabel("a label\nof three\nlines")
    fig.draw_without_rendering()
    assert ax.get_position().x0 > left + 0.05 and line.get_visible()
    plt.close(fig)


def test_only_a_build_for_print_makes_a_pdf(monkeypatch):
    fig, _ = figure()
    for links, formats in [("null", []), ("[]", ["application/pdf"])]:
        monkeypatch.setenv(BUILD_VARIABLE, links)
        assert list(built.figure_output(fig)[0]) == ["text/html", *formats]
    plt.close(fig)


CALL = "explore(draw, alt='A line', slope=range(1, 10))"
REMOVED = new_code_cell(CALL, metadata={"tags": ["remove-cell"]})


def linking(*queries, file=""):
    links = (f"[a]({file}#set?slope={query})" for query in queries)
    return new_markdown_cell(" ".join(links))


@pytest.mark.parametrize(
    ("cells", "slopes"),
    [
        ([CALL, CALL], [[1], [1]]),
        ([linking(2), CALL, linking(3), CALL, linking(4)], [[2, 3], [4]]),
        ([CALL, CALL, linking("5&explorer=1", 6)], [[5], [6]]),
        ([CALL, linking(2, "2.0", 3, 77, "4&other=1", 5, 6, 7)], [[2, 3, 5, 6]]),
        ([CALL, linking(2, file="other.ipynb"), linking(3, file="page.ipynb")], [[3]]),
        # Print may leave out a fold, and then later links take the place of its own.
        (
            [
                CALL,
                new_markdown_cell("## Sweeps", metadata={"tags": ["referee"]}),
                linking(2),
                new_markdown_cell("## Open"),
                linking(3, 4, 5, 6, 7),
            ],
            [[2, 3, 4, 5, 6]],
        ),
        # Only the run can tell which explorer this link sets.
        ([f"for _ in 1, 2: {CALL}", linking(2)], [[2, 1], [2, 1]]),
        ([REMOVED, CALL, linking("2&explorer=1")], [[2, 1], [2, 1]]),
    ],
)
def test_print_draws_only_the_panels_that_it_may_show(monkeypatch, cells, slopes):
    cells = [new_code_cell(cell) if isinstance(cell, str) else cell for cell in cells]
    links = links_of(Path("page.ipynb"), new_notebook(cells=cells))
    drawn = []

    def display(_, metadata, raw):
        drawn.append([stop + 1 for (stop,), _ in metadata["explorer"]["panels"]])

    monkeypatch.setenv(BUILD_VARIABLE, json.dumps(links))
    monkeypatch.setattr(built, "display", display)
    monkeypatch.setattr(built, "_explorer_numbers", itertools.count(1))
    for cell in cells:
        if cell.cell_type == "code":
            exec(cell.source, {"explore": explore, "draw": draw})
    assert drawn == slopes


def test_stops_are_round_and_many():
    for low, high in [(0.01, 2), (1e-7, 3e-4), (0.02, 0.9)]:
        stops = round_stops(low, high)
        assert len(stops) >= 30 and (stops[0], stops[-1]) == (low, high)
        assert all(stop == float(f"{stop:.2g}") for stop in stops)
        assert np.diff(np.log(stops)).max() < np.log(1.34)


@pytest.mark.parametrize("ends", [(0, 1), (2, 1), (1, np.inf)])
def test_stops_that_fit_no_logarithmic_axis_are_refused(ends):
    with pytest.raises(ValueError, match="0 < low < high"):
        round_stops(*ends)


def test_a_draw_that_forgets_to_return_its_figure_is_told_so():
    with pytest.raises(TypeError, match="must return a Figure, not NoneType"):
        explore(lambda s: None, alt="Nothing", s=[1])


@pytest.mark.parametrize("values", [1, 5])
def test_text_stays_text(on_site, values):
    text = '"></script><b>bold</b>'
    explore(
        draw,
        alt=text,
        slope=Control(range(1, 6), text, play=True),
        style=[text] * values,
    )
    assert (
        "<b>" not in on_site[0]["text/html"] and "&lt;b&gt;" in on_site[0]["text/html"]
    )


def test_an_exception_at_any_setting_fails_the_build(on_site):
    with pytest.raises(ZeroDivisionError, match="'slope': 0"):
        explore(draw, alt="A line", slope=[1, 0])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"slope": range(10**6), "style": range(10**6)}, "1,000,000,000,000 frames"),
        ({"slope": []}, "non-empty"),
        ({"slope": iter([1])}, "finite"),
        ({"slope": [1], "style": "dotted"}, "sequence of values"),
        ({"slope": [1], "initial": {"slope": 2}}, "no control offers"),
        ({"slope": [1], "alt": " "}, "alt"),
        ({}, "at least one control"),
    ],
)
def test_bad_explorers_are_refused(shown, arguments, cause):
    with pytest.raises(ValueError, match=cause):
        explore(draw, **{"alt": "A line"} | arguments)

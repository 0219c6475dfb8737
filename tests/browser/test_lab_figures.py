"""Figures and explorers in a kernel, as JupyterLab shows them."""

import re

import nbformat
import pytest
from lab_steps import (
    command,
    in_kernel,
    open_file,
    readout,
    run,
    shut_down,
    text,
    wait_for_kernel,
)
from nbformat.v4 import new_code_cell
from playwright.sync_api import expect

EXPLORER = """
import time
import helpers
helpers.use_style()
word, seen = "step", []

def draw(step, slope):
    seen.append(step)
    fig, ax = helpers.figure(height=2)
    ax.plot([0, 1], [step / 4000, 1 / slope])
    ax.set(ylim=(0, 1), title=word.upper())
    return fig

helpers.explore(draw, alt="A line", initial={"step": 2000}, slope=[1, 0, 2],
                step=helpers.Control(range(0, 5000, 1000), play=True))
"""
NOTEBOOKS = {
    "explorer": [
        new_code_cell(EXPLORER),
        text("[late](#set?step=3,000&slope=2)"),
        new_code_cell("word = 0"),
    ],
    "plots": [
        new_code_cell(EXPLORER),
        new_code_cell("import matplotlib.pyplot as plt\nplt.plot([1, 2]);"),
    ],
}


@pytest.fixture
def page(lab_with):
    return lab_with(NOTEBOOKS)


def test_a_link_in_the_prose_sets_the_controls_whatever_the_reader_has_renamed(page):
    run(page, "explorer.ipynb")
    picture = page.locator(".explorer .picture")
    before = picture.inner_html()
    page.get_by_role("link", name="late").click()
    expect(readout(page)).to_have_text("3000")
    page.wait_for_function(
        "old => document.querySelector('.picture').innerHTML !== old", arg=before
    )
    expect(picture).to_be_visible()
    assert in_kernel(page, "word, seen.count(3000)") == "(0, 1)"


def test_a_link_works_if_its_cell_is_redrawn_and_no_click_comes(page):
    run(page, "explorer.ipynb")
    expect(readout(page)).to_have_text("2000")
    page.get_by_role("link", name="late").dispatch_event("mouseup")
    expect(readout(page)).to_have_text("3000")


def test_the_figure_follows_a_drag_before_it_is_let_go(page):
    run(page, "explorer.ipynb")
    picture, handle = page.locator(".explorer .picture"), page.locator(".noUi-handle")
    before = picture.inner_html()
    handle.hover()
    page.mouse.down()
    page.mouse.move(
        handle.bounding_box()["x"] - 120, handle.bounding_box()["y"], steps=8
    )
    page.wait_for_function(
        "old => document.querySelector('.picture').innerHTML !== old", arg=before
    )
    page.mouse.up()


def test_a_redraw_waits_for_a_running_cell(page):
    run(page, "explorer.ipynb")
    watch = "{(time.sleep(0.002), word, len(seen))[1:] for _ in range(1500)}"
    page.evaluate(
        "setTimeout(() => document.querySelector(`a[href^='#set']`).click(), 1000)"
    )
    assert re.fullmatch(r"\{\(0, \d+\)\}", in_kernel(page, watch))
    expect(readout(page)).to_have_text("3000")
    assert in_kernel(page, "seen[-1]") == "3000"


def play_to_the_end(page):
    page.locator(".widget-play button").first.click()
    expect(readout(page)).to_have_text("4000")
    wait_for_kernel(page)


def test_play_starts_from_the_beginning(page):
    run(page, "explorer.ipynb")
    play_to_the_end(page)
    assert in_kernel(page, "seen[2], seen[-1]") == "(0, 4000)"


def test_play_goes_on_from_where_the_slider_was_put(page):
    run(page, "explorer.ipynb")
    page.get_by_role("link", name="late").click()
    expect(readout(page)).to_have_text("3000")
    wait_for_kernel(page)
    play_to_the_end(page)
    assert in_kernel(page, "seen[2:]") == "[3000, 4000]"


def test_ink_follows_the_theme(page):
    run(page, "explorer.ipynb")
    picture = page.locator(".explorer svg.book-figure")
    for theme, ink in [("Dark", "rgb(255, 255, 255)"), ("Light", "rgb(0, 0, 0)")]:
        command(page, "apputils:change-theme", theme=f"JupyterLab {theme}")
        expect(picture).to_have_css("fill", ink)


def test_a_traceback_goes_when_a_frame_draws(page):
    run(page, "explorer.ipynb")
    explorer = page.locator(".explorer")
    explorer.get_by_role("button", name="0", exact=True).click()
    expect(explorer).to_contain_text("ZeroDivisionError")
    explorer.get_by_role("button", name="2", exact=True).click()
    expect(explorer.locator("svg.book-figure")).to_be_visible()
    expect(explorer).not_to_contain_text("ZeroDivisionError")


def expect_the_still(page):
    """The still and the reader's own plot, the advice, and no trace of the widget."""
    expect(page.get_by_text("a still picture")).to_be_visible()
    expect(page.locator(".jp-OutputArea img:visible")).to_have_count(2)
    for image in page.locator(".jp-OutputArea img").all():
        assert image.evaluate("image => image.naturalWidth") > 0
    expect(page.locator(".jupyter-widgets:visible")).to_have_count(0)


def expect_the_widget(page):
    """The controls and the reader's own plot, but neither the still nor the advice."""
    expect(readout(page)).to_be_visible()
    expect(page.get_by_text("a still picture")).to_be_hidden()
    expect(page.locator(".picture:visible")).to_have_count(1)
    expect(page.locator(".jp-OutputArea img:visible")).to_have_count(1)


def run_save_and_close(page):
    run(page, "plots.ipynb")
    expect_the_widget(page)
    page.evaluate("jupyterapp.shell.currentWidget.context.save()")
    shut_down(page)


def test_a_saved_notebook_opens_on_a_still_picture_and_runs_again(page):
    run_save_and_close(page)
    open_file(page, "plots.ipynb")
    expect(page.get_by_text("model not found")).to_be_attached()
    expect_the_still(page)
    run(page)
    expect_the_widget(page)


def test_a_notebook_that_is_not_signed_shows_its_figures(page, lab):
    run_save_and_close(page)
    notebook = nbformat.read(lab.folder / "plots.ipynb", 4)
    notebook.metadata["student"] = "Any change spoils the signature."
    nbformat.write(notebook, lab.folder / "handed-in.ipynb")
    open_file(page, "handed-in.ipynb")
    expect_the_still(page)
    first_cell = "jupyterapp.shell.currentWidget.content.widgets[0].model"
    assert not page.evaluate(f"{first_cell}.trusted")
    expect(page.locator(".jp-OutputArea").first).not_to_contain_text("{")


def test_after_a_restart_the_still_takes_the_widgets_place(page):
    run(page, "plots.ipynb")
    expect_the_widget(page)
    page.evaluate("jupyterapp.shell.currentWidget.sessionContext.restartKernel()")
    expect_the_still(page)
    run(page)
    expect_the_widget(page)

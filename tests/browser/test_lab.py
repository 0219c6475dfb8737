"""A chapter in a real JupyterLab on loopback, started as `make lab` starts it."""

import json
import os
import secrets
import subprocess
import sys
import time

import pytest
from playwright.sync_api import expect


@pytest.fixture
def lab_url(tmp_path):
    token, runtime = secrets.token_hex(), tmp_path / "runtime"
    server = subprocess.Popen(
        [
            sys.executable, "-m", "helpers.site.command", "lab", tmp_path / "copy",
            "--no-browser", "--allow-root", "--ip=127.0.0.1", "--expose-app-in-browser",
            "--LabApp.news_url=", "--LabApp.extension_manager=readonly",
            "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        ],
        env=os.environ | {
            "JUPYTER_TOKEN": token,
            "JUPYTER_RUNTIME_DIR": str(runtime),
            "JUPYTER_CONFIG_DIR": str(tmp_path / "config"),
        },
    )  # fmt: skip
    try:
        deadline = time.monotonic() + 120
        # The server writes this page once it is listening, after the file with its address.
        while not list(runtime.glob("jpserver-*-open.html")):
            assert server.poll() is None and time.monotonic() < deadline, "JupyterLab did not start"
            time.sleep(0.2)
        address = json.loads(next(runtime.glob("jpserver-*.json")).read_text())["url"]
        yield f"{address}lab/tree/book/components/fixed-step.ipynb?token={token}"
    finally:
        server.terminate()
        server.wait()


def test_every_cell_runs_theorems_render_and_a_slider_redraws(browser, lab_url):
    page = browser.new_page(viewport={"width": 1300, "height": 4000})
    page.set_default_timeout(120_000)
    page.goto(lab_url)
    page.get_by_text("| Idle").wait_for()
    page.evaluate("void jupyterapp.commands.execute('notebook:run-all-cells')")
    page.wait_for_function("""() => [...jupyterapp.shell.currentWidget.content.model.cells]
        .every((cell) => cell.type !== "code" || cell.executionCount)""")
    slider, image = page.locator(".noUi-handle"), page.locator(".widget-html img")
    before = image.get_attribute("src")
    slider.press("ArrowRight")
    expect(image).not_to_have_attribute("src", before, timeout=120_000)

    theorem = page.locator(".jp-MarkdownCell [id='thm-fixed-mean']")
    expect(theorem).to_contain_text("The mean under a fixed step")
    expect(theorem.locator(".katex").first).to_be_attached()

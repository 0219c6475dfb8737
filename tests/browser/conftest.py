import json
import os
import secrets
import shutil
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import nbformat
import pytest
from lab_steps import shut_down
from nbformat.v4 import new_notebook
from playwright.sync_api import expect, sync_playwright
from sample_book import CHAPTER, KERNEL, PLANS

expect.set_options(timeout=30_000)  # a busy machine takes seconds to typeset a chapter


def program(*names):
    found = next(filter(None, map(shutil.which, names)), None)
    assert found, f"the browser tests need {names[0]} on PATH"
    return found


@pytest.fixture(scope="session")
def playwright():
    with sync_playwright() as playwright:
        yield playwright


@pytest.fixture(scope="session")
def browser(playwright):
    return playwright.chromium.launch(
        executable_path=program("chromium", "chromium-browser")
    )


@pytest.fixture(scope="session")
def firefox(playwright):
    """The stock browser, which this channel drives by WebDriver BiDi."""
    path = program("firefox-esr", "firefox")
    return playwright.firefox.launch(channel="moz-firefox", executable_path=path)


@pytest.fixture(scope="session")
def sample_site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sample")
    shutil.copy(Path(__file__).parents[2] / "_config.yml", folder)
    nbformat.write(CHAPTER, folder / "chapter.ipynb")
    (folder / "plans.md").write_text(PLANS)
    (folder / "_toc.yml").write_text(
        "format: jb-book\nroot: plans\noptions: {numbered: 1}\n"
        "chapters:\n- file: chapter\n"
    )
    subprocess.run(
        [sys.executable, "-m", "helpers.site.command", "build", folder], check=True
    )
    return folder / "_build/html"


@pytest.fixture(params=["browser", "firefox"], ids=["chromium", "firefox"])
def read_sample(request, sample_site):
    """Open the sample book in each browser. An error in a script fails the test."""
    browser, pages, errors = request.getfixturevalue(request.param), [], []

    def read(address="chapter.html", size=(1366, 650), **options):
        page = browser.new_page(
            viewport={"width": size[0], "height": size[1]}, **options
        )
        pages.append(page)
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(f"{sample_site.as_uri()}/{address}")
        page.evaluate("window.MathJax?.startup?.promise")
        page.wait_for_function("!document.querySelector('.explorer:not([data-ready])')")
        return page

    yield read
    for page in pages:
        page.context.close()
    assert errors == []


LAB_OPTIONS = [
    "--no-browser",
    "--allow-root",
    "--ip=127.0.0.1",
    "--expose-app-in-browser",
    "--LabApp.news_url=",
    "--LabApp.extension_manager=readonly",
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
]


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    """A server started as a reader starts it: its `address`, and its `folder`."""
    home = tmp_path_factory.mktemp("lab")
    folder = home / "copy"
    runtime = home / "runtime"
    token = secrets.token_hex()
    settings = {
        "JUPYTER_TOKEN": token,
        "JUPYTER_RUNTIME_DIR": str(runtime),
        "JUPYTER_CONFIG_DIR": str(home / "config"),
        "JUPYTER_DATA_DIR": str(home / "data"),
        "JUPYTER_PREFER_ENV_PATH": "0",
    }
    # An install may hold a stale copy of the extension, which must not be used.
    stale = home / "data/labextensions/sgd-book"
    shutil.copytree(Path(__file__).parents[2] / "helpers/site/lab/sgd-book", stale)
    (stale / "static/extension.js").write_text("")
    server = subprocess.Popen(
        [sys.executable, "-m", "helpers.site.command", "lab", folder, *LAB_OPTIONS],
        env=os.environ | settings,
    )
    try:
        deadline = time.monotonic() + 120
        # The server writes this page once it is listening.
        while not list(runtime.glob("jpserver-*-open.html")):
            assert server.poll() is None, "JupyterLab stopped"
            assert time.monotonic() < deadline, "JupyterLab did not start"
            time.sleep(0.2)
        url = json.loads(next(runtime.glob("jpserver-*.json")).read_text())["url"]
        yield SimpleNamespace(address=f"{url}lab?reset&token={token}", folder=folder)
    finally:
        server.terminate()
        server.wait()


@pytest.fixture(scope="module")
def lab_window(browser, lab):
    page = browser.new_page(viewport={"width": 1300, "height": 800})
    page.set_default_timeout(120_000)
    expect.set_options(timeout=60_000)
    page.goto(lab.address)
    page.locator(".jp-Launcher").wait_for()
    yield page
    page.close()


@pytest.fixture
def lab_with(lab, lab_window):
    """JupyterLab with nothing open, beside fresh notebooks given as {name: cells}."""

    def write(notebooks):
        for name, cells in notebooks.items():
            notebook = new_notebook(
                cells=nbformat.from_dict(cells), metadata={"kernelspec": KERNEL}
            )
            nbformat.write(notebook, lab.folder / f"{name}.ipynb")
        return lab_window

    yield write
    shut_down(lab_window)

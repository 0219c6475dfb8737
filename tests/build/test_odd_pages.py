"""Pages as readers write them, or as their editors save them, in one build."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from bs4 import BeautifulSoup
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from helpers.site.downloads import first_cell

ROOT = Path(__file__).parents[2]
MARKUP = '"><b>bold</b>'
FIGURE = "import helpers\nhelpers.use_style()\nfig, ax = helpers.figure()"
LONG_JOB = """import time, tqdm, numpy, threadpoolctl
assert {pool["num_threads"] for pool in threadpoolctl.threadpool_info()} == {1}
for _ in tqdm.trange(2):
    time.sleep(0.2)"""


def text(source, *tags, **fields):
    return new_markdown_cell(source, metadata={"tags": list(tags)}, **fields)


def code(source, *tags, **metadata):
    return new_code_cell(source, metadata={"tags": list(tags), **metadata})


def notebook(kernel, *cells):
    about = {"name": kernel, "display_name": "Python 3", "language": "python"}
    return new_notebook(cells=list(cells), metadata={"kernelspec": about})


def without_ids(old):
    old.nbformat_minor = 4
    for cell in old.cells:
        del cell["id"]
    return old


ABOUT = {"part-lemma-1": {"title": "On $\\alpha$", "derivation": "sec-sums"}}
PAGES = {
    "odd": notebook(
        "Python3",
        first_cell.make(""),  # a download has been put back into the book
        text("# Odd\n\nTake $\\alpha_i^2$, or $\\frac12$, or ${x}$, or $y^n$."),
        code(LONG_JOB),
        code(FIGURE, mystnb={"image": {"alt": MARKUP}}),
        text("(sec-sums)=\n## Sums", id="sec-sums"),
        code("first = 1", "checks-part-lemma-1"),
        code("main = 1", "checks-part-lemma-1", results=ABOUT),
        text(":::{prf:lemma} Some\n:label: thm-some\nA claim.\n:::", id="thm-some"),
        text(":::{prf:proof}\nOne proof.\n:::\n\n:::{prf:proof}\nAnother.\n:::"),
        text(":::{prf:lemma} More\n:label: thm-more\nA claim.\n:::"),
        text("### If \\<b> is bold", "algebra"),
        code("hidden = 1", "hide-cell"),
        text("#### Deeper\n\nStill in the fold."),
        code("deeper = 1", "hide-cell"),
        text("## End"),
    ),
    "old": without_ids(notebook("python", text("# Old"), code("print(6 * 7)"))),
    "skipped": notebook(
        "gone", text("# Skipped\n\n[A link](#set?step_size=2)"), code("1 / 0")
    ),
}
TOC = """format: jb-book
root: start
options: {numbered: 1}
chapters: [file: odd, file: old, file: skipped]
"""


def sgd_book(book, *options):
    command = [sys.executable, "-m", "helpers.site.command", "build", book, *options]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def book(tmp_path_factory):
    book = tmp_path_factory.mktemp("odd")
    config = (ROOT / "_config.yml").read_text()
    skip = "execute:\n  exclude_patterns: [skipped.ipynb]\n"
    (book / "_config.yml").write_text(config.replace("execute:\n", skip))
    (book / "_toc.yml").write_text(TOC)
    (book / "start.md").write_text("# Start\n")
    for name, page in PAGES.items():
        nbformat.write(page, book / f"{name}.ipynb")
    sgd_book(book)
    return book


def read(book, page="odd"):
    html = (book / f"_build/html/{page}.html").read_text(encoding="utf-8")
    return BeautifulSoup(html, "html.parser")


def download(book, page):
    return nbformat.read(book / f"_build/html/_sources/{page}.ipynb", 4)


def test_the_authors_text_stays_text(book):
    article = read(book).select_one("article.bd-article")
    assert article.select_one("[role=img]:has(svg)")["aria-label"] == MARKUP
    assert article.select_one(".fold > summary").text == "If <b> is bold"
    assert article.select("b") == []


def test_a_fold_holds_its_subsections_and_its_code_is_not_folded_again(book):
    page = read(book)
    titles = [fold.summary.text for fold in page.select(".cell details, .fold")]
    assert titles == ["If <b> is bold", "Deeper"]
    assert "deeper" in page.select_one(".fold").text
    contents = [link.text for link in page.select(".bd-toc-nav a")]
    assert contents == ["Sums", "End"]


def test_no_two_parts_share_an_id(book):
    ids = [part["id"] for part in read(book).select("article [id]:not(svg *)")]
    assert "sec-sums" in ids and len(set(ids)) == len(ids)


def test_a_proof_has_one_title_and_a_checks_label_leads_to_its_main_cell(book):
    page = read(book)
    assert page.select_one(".argument").text.split() == ["Proof", "One", "proof."]
    assert "main" in page.select_one("#checks-part-lemma-1").text


def test_the_search_gets_plain_formulas_and_each_passage_once(book):
    script = (book / "_build/html/_static/passages.js").read_text()
    passages = json.loads(re.fullmatch(r"const PASSAGES = (.*);", script)[1])
    texts = {each["title"]: each["paragraphs"] for each in passages}
    assert texts["Odd"] == ["Take αᵢ², or …, or …, or …."]
    assert texts["Lemma 1.1 (Some)"] == ["A claim."]
    assert "On α: the paper’s Lemma 1" in texts


def test_a_download_that_was_put_back_gets_one_first_cell(book):
    sources = [cell.source for cell in download(book, "odd").cells]
    assert sources.count(first_cell.make("").source) == 1


def test_a_notebook_from_before_cells_had_ids_runs_and_downloads(book):
    assert read(book, "old").select_one(".cell_output").text.strip() == "42"
    file = book / "_build/html/_sources/old.ipynb"
    assert not any("id" in cell for cell in json.loads(file.read_bytes())["cells"])


def test_a_notebook_that_is_not_run_keeps_the_words_of_its_links(book):
    article = read(book, "skipped").select_one("article.bd-article")
    assert "A link" in article.text and article.select("a.setting") == []
    assert "(step size = 2)" in download(book, "skipped").cells[1].source


def test_the_site_asks_for_nothing_that_a_file_may_not_load(book):
    assert read(book).select("link[as=font]") == []
    assert (book / "_build/html/_sources/start.md").read_text() == "# Start\n"


def test_only_the_search_page_loads_the_index(book):
    for page in "odd", "search":
        scripts = read(book, page).select("script[src*='passages.js']")
        assert bool(scripts) == (page == "search")


def test_another_builder_gets_none_of_the_sites_files(book, tmp_path, monkeypatch):
    monkeypatch.setenv("SGD_BOOK_REUSE", "1")
    shutil.copytree(book, tmp_path, dirs_exist_ok=True)
    shutil.rmtree(site := tmp_path / "_build/html")
    assert "index.html" not in sgd_book(tmp_path, "--builder=linkcheck")
    made = {path.stem for path in site.rglob("*")}
    assert "output" in made and not made & {"mathjax", "passages", "_sources"}

"""The book's JupyterLab extension, and its pages as JupyterLab shows them."""

import re
from functools import partial
from importlib.metadata import version
from pathlib import Path

import pytest
from lab_steps import (
    command,
    in_kernel,
    open_file,
    readout,
    run,
    text,
    wait_for_kernel,
    wait_until_open,
)
from nbformat.v4 import new_code_cell
from playwright.sync_api import expect

NOTEBOOK = "jupyterapp.shell.currentWidget.content"
EXPLORER = """
import helpers

def draw(step):
    fig, ax = helpers.figure(height=2)
    ax.plot([0, 1], [step, 0])
    return fig

helpers.explore(draw, alt="A line", initial={"step": 2000}, step=range(0, 5000, 1000))
"""


def fold(title, tag, label=""):
    return text(
        f"{label}### {title}", tag, tags=[tag], **{"jp-MarkdownHeadingCollapsed": True}
    )


def filler():
    return [text("Words.\n\n" * 10) for _ in range(6)]


def exercise(code):
    return [
        *filler(),
        text("### Exercise"),
        fold("Solution", "solution"),
        text("The answer."),
        new_code_cell(code),
        text("### After"),
        new_code_cell("print('It is', answer)"),
        *filler(),
    ]


IMPORT = new_code_cell("import helpers")
THEOREMS = [
    text(":::{prf:theorem} First\nQuoted.\n:::"),
    text(":::{prf:theorem} Second\nProved.\n:::\n\n:::{prf:proof}\nClearly.\n:::"),
]
NOTEBOOKS = {
    "explorer": [text("[abroad](other.ipynb#set?step=1000)")],
    "other": [new_code_cell(EXPLORER)],
    "two": [new_code_cell(EXPLORER), new_code_cell(EXPLORER)],
    "to-two": [text("[second](two.ipynb#set?step=1000&explorer=2)")],
    "folds": [
        text("# Folds\n\nSee [the lemma](folds.ipynb#cell-id=thm-inside)."),
        IMPORT,
        *filler(),
        *THEOREMS,
        fold("Lemmas", "algebra", label="(sec-lemmas)=\n"),
        *filler(),
        text(
            ":::{prf:lemma} Inside\n:label: thm-inside\nA hidden truth.\n:::",
            "thm-inside",
        ),
        *exercise("answer = 42"),
    ],
    "failure": [
        text("# Failure"),
        *(cell for _ in range(25) for cell in filler()),  # as long as a chapter
        fold("For a referee", "referee"),
        *filler(),
        new_code_cell(
            "from helpers import check_equal\ncheck_equal('One ' + 'is two', 1, 2)"
        ),
        text("## After"),
        *(cell for _ in range(10) for cell in filler()),
        new_code_cell("1"),
    ],
    "broken-solution": [IMPORT, *exercise("answer = undefined")],
    # Other courses use the tag `solution` too.
    "foreign": [*THEOREMS, *exercise("answer = 42")],
    # Other projects have a module named helpers.
    "namesake": [IMPORT, *THEOREMS],
}
LINKS = (
    "[a lemma](folds.ipynb#cell-id=thm-inside), [a setting](other.ipynb#set?step=4000)"
)


@pytest.fixture
def page(lab, lab_with):
    (lab.folder / "links.md").write_text(LINKS)
    return lab_with(NOTEBOOKS)


def test_a_failure_in_a_fold_is_seen_with_its_claim(page):
    run(page, "failure.ipynb")
    traceback = page.locator("[data-mime-type='application/vnd.jupyter.stderr']")
    expect(traceback).to_contain_text("One is two")
    expect(traceback.get_by_text("FailedCheck").last).to_be_in_viewport()


@pytest.mark.parametrize(
    ("start", "link"), [("folds.ipynb", "the lemma"), ("links.md", "a lemma")]
)
def test_a_link_opens_the_fold_of_its_statement(page, start, link):
    open_file(page, start)
    page.wait_for_function(
        "() => document.querySelector(`a[href*='/files/folds.ipynb']`)"
    )
    page.get_by_role("link", name=link).click()
    expect(
        page.get_by_role("paragraph").filter(has_text="A hidden truth")
    ).to_be_in_viewport()


@pytest.mark.parametrize(
    ("start", "link", "step"),
    [("explorer.ipynb", "abroad", "1000"), ("links.md", "a setting", "4000")],
)
def test_a_link_sets_another_notebooks_explorer_once_it_runs(page, start, link, step):
    open_file(page, start)
    page.wait_for_function(
        "() => document.querySelector(`a[href*='/files/other.ipynb']`)"
    )
    page.get_by_role("link", name=link).click()
    wait_until_open(page, "other.ipynb")
    run(page)
    expect(readout(page)).to_have_text(step)


def test_a_link_may_name_the_second_explorer_and_then_lets_go(page):
    open_file(page, "to-two.ipynb")
    page.wait_for_function("() => document.querySelector(`a[href*='/files/two']`)")
    page.get_by_role("link", name="second").click()
    wait_until_open(page, "two.ipynb")
    run(page)
    expect(readout(page)).to_have_text(["2000", "1000"])
    page.locator(".noUi-handle").last.press("ArrowLeft")
    expect(readout(page)).to_have_text(["2000", "0"])
    for _ in range(3):  # time for a redraw, and for any answer to it
        in_kernel(page, "None")
    assert readout(page).all_inner_texts() == ["2000", "0"]


def answer(page):
    return page.get_by_role("paragraph").filter(has_text="The answer")


def active_cell(page):
    return page.evaluate(f"{NOTEBOOK}.activeCell.model.sharedModel.getSource()")


def go_to_the_exercise(page, path):
    open_file(page, path)
    wait_for_kernel(page)
    page.get_by_role("heading", name="Exercise").click()


def shift_enter(page, times=1):
    for _ in range(times):
        page.keyboard.press("Shift+Enter")


def press_run(page, times=1):
    for _ in range(times):
        page.locator("[data-command='notebook:run-cell-and-select-next']").click()


@pytest.mark.parametrize("advance", [shift_enter, press_run])
def test_running_a_shut_fold_steps_over_it(page, advance):
    go_to_the_exercise(page, "folds.ipynb")
    advance(page, times=4)
    expect(page.get_by_text("It is 42")).to_be_in_viewport()
    expect(answer(page)).to_be_hidden()


def test_a_fold_is_stepped_over_in_a_notebook_that_was_left_and_come_back_to(page):
    """Only then does JupyterLab itself open a fold that the cursor enters."""
    open_file(page, "folds.ipynb")
    open_file(page, "explorer.ipynb")
    go_to_the_exercise(page, "folds.ipynb")
    shift_enter(page, times=4)
    expect(page.get_by_text("It is 42")).to_be_in_viewport()
    expect(answer(page)).to_be_hidden()


def test_running_a_shut_fold_in_place_leaves_the_cursor_there(page):
    go_to_the_exercise(page, "folds.ipynb")
    shift_enter(page)
    command(page, "notebook:run-cell")
    wait_for_kernel(page)
    assert "Solution" in active_cell(page)


def test_an_open_fold_is_run_cell_by_cell(page):
    go_to_the_exercise(page, "folds.ipynb")
    shift_enter(page)
    command(page, "notebook:toggle-heading-collapse")
    expect(answer(page)).to_be_visible()
    shift_enter(page)
    assert "The answer" in active_cell(page)
    expect(answer(page)).to_be_visible()


@pytest.mark.parametrize("start", [run, partial(shift_enter, times=2)])
def test_a_solution_that_fails_says_so_and_stays_shut(page, start):
    go_to_the_exercise(page, "broken-solution.ipynb")
    start(page)
    notice = page.get_by_role("alert").filter(has_text="in a solution")
    expect(notice).to_contain_text("NameError")
    expect(page.get_by_role("heading", name="Solution")).to_be_in_viewport()
    expect(answer(page)).to_be_hidden()
    command(page, "apputils:dismiss-notification")
    expect(notice).to_have_count(0)


def proof_title(page):
    return page.locator(".myst-proof-title", has_text="Proof")


def test_other_peoples_notebooks_are_left_alone(page):
    go_to_the_exercise(page, "foreign.ipynb")
    shift_enter(page, times=2)
    assert "The answer" in active_cell(page)
    expect(proof_title(page)).to_have_text("Proof 1")


def test_so_is_one_that_imports_some_helpers_and_has_no_fold(page):
    open_file(page, "namesake.ipynb")
    wait_for_kernel(page)
    expect(proof_title(page)).to_have_text("Proof 1")


def test_the_server_opens_at_the_introduction(lab, browser):
    with browser.new_context() as context:
        arrival = context.request.get(lab.address.replace("lab?reset&", "?")).url
    assert "/lab/tree/book/intro.ipynb" in arrival


def test_on_an_unknown_jupyterlab_the_extension_only_warns(page, browser, lab):
    def claim_another_version(route):
        response = route.fetch()
        body = re.sub(r'(?<="appVersion": ")[^"]*', "4.99.0", response.text())
        route.fulfill(response=response, body=body)

    with browser.new_context() as context:
        context.set_default_timeout(120_000)
        other = context.new_page()
        other.route(re.compile(r"/lab\?reset"), claim_another_version)
        with other.expect_console_message(lambda line: "is off" in line.text):
            other.goto(lab.address)
        other.locator(".jp-Launcher").wait_for()
        open_file(other, "folds.ipynb")
        expect(proof_title(other)).to_have_text("Proof 1")


@pytest.mark.parametrize("package", ["jupyterlab", "jupyterlab-myst"])
def test_only_the_version_under_test_can_be_installed(package):
    pyproject = Path(__file__).parents[2] / "pyproject.toml"
    assert f'"{package}=={version(package)}"' in pyproject.read_text(encoding="utf-8")


def test_a_proof_has_no_number(page):
    open_file(page, "folds.ipynb")
    titles = page.locator(".myst-proof-title")
    expect(titles).to_contain_text(
        ["Theorem 1", "Theorem 2", re.compile(r"^Proof\s*$")]
    )


def test_a_chapter_runs_with_its_answers_and_plotting_code_folded(page):
    run(page, "book/inversion/number.ipynb")
    expect(page.locator(".myst-proof .katex").first).to_be_attached()
    expect(page.locator(".explorer .book-figure").first).to_be_attached()
    assert page.evaluate(f"""() => {NOTEBOOK}.widgets.every((cell) => {{
        const tags = cell.model.getMetadata("tags") ?? [];
        return (!tags.includes("hide-cell") || cell.isHidden)
            && (!tags.includes("hide-input") || cell.inputHidden)
            && (cell.model.type !== "code" || cell.model.executionCount);
    }})""")
    assert (
        page.locator("[data-mime-type='application/vnd.jupyter.stderr']").count() == 0
    )


@pytest.mark.parametrize(
    "name", ["teaching", "results", "departures", "notation", "helpers", "references"]
)
def test_the_reference_pages_render(page, name):
    open_file(page, f"book/reference/{name}.md")
    viewer = page.locator(".jp-MarkdownViewer:visible")
    expect(viewer.locator("td, li").first).to_be_visible()
    assert not re.search(r"Unknown (Directive|Role)|% results|\$", viewer.inner_text())

"""What a download holds, and what its first cell does, in a book of known words."""

import os
import re
import shutil
import stat
import subprocess
import sys
import tomllib
import zipfile
from importlib.metadata import packages_distributions
from pathlib import Path

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook
from packaging.requirements import Requirement

from helpers._edition import EDITION
from helpers.site import wheel
from helpers.site.downloads import first_cell
from helpers.site.downloads.first_cell import LIBRARIES

ROOT = Path(__file__).parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
EXPLORERS = """import helpers
def draw(step, rule="short"):
    return helpers.figure()[0]
steps = helpers.Control([1, 3000], "step a_0 *")
helpers.explore(draw, alt="First", step=steps, rule=["short", "very long"])"""
BOXES = """::::{prf:lemma} The size of $x$
:label: thm-size

It is small, as [the root](../other.ipynb#cell-id=root) says.

$$
x < 1
$$ (eq-size)

:::{admonition} A slip
:class: departure
It was printed as large.
:::
::::

:::{prf:proof}
:class: dropdown

Look at it.
:::

Afterwards."""
UNTOUCHED = """Call `f[0](x.md)`, or $g[1](y.md)$,
or see [a site](https://example.org/a.md).

```text
(label)=
:::{note}
[a](chapter.ipynb)
```"""
OTHER_MYST = {  # in the source, and in a download
    "```{math}\n:label: eq-one\nx = 1\n```": "$$\nx = 1\n$$",
    "```{code-block} python\n[a](b)\n```": "```python\n[a](b)\n```",
    "Let {math}`y` be {sub}`low`.": "Let $y$ be low.",
    "- An item.\n\n  ```{math}\n  z\n  ```": "- An item.\n\n  $$\n  z\n  $$",
    ":::{prf:proof}\n$$w$$\n:::": "**Proof.**\n\n$$w$$\n\n∎",
    "See [the list](../_toc.yml).": "See the list (`../_toc.yml`).",
    "In {ref}`the part <sec-other>`.": "In the part (see *Other*).",
    "[It](chapter.ipynb#cell-id=answer) is known.": "It (see “Doubling”) is known.",
    "[Here](chapter.ipynb#cell-id=task), [so](../other.ipynb#cell-id=ex-half).": (
        "Here (see “Doubling”), so (see Exercise 2.1, in *Other*)."
    ),
}
LINKS = {  # in the source, and in a download from a site that is not published
    "[one $[0, 1]$\nlemma](chapter.ipynb#cell-id=thm-size)": (
        "one $[0, 1]$\nlemma (see Lemma 1.2)"
    ),
    "[above](chapter.ipynb#cell-id=boxes)": "above (see “Boxes for $x$”)",
    "[a theorem](../other.ipynb#cell-id=root)": (
        "a theorem (see Theorem 2.1, in *Other*)"
    ),
    "[the start](../start.md)": "the start (see *Start*)",
    "In [Other](../other.ipynb).": "In *Other*.",
    "{prf:ref}`old style <thm-root>`": "old style (see Theorem 2.1, in *Other*)",
    "As {prf:ref}`thm-size` says.": "As Lemma 1.2 says.",
    "[second](#set?step=1e+06)": "[second](#set?step=1e+06) (step = 1000000)",
    "[first](#set?step=3,000&explorer=1)": (
        "[first](#set?step=3,000&explorer=1) "
        r"(explorer 1, with step a\_0 \* = 3000, rule = short)"
    ),
    "[far](../other.ipynb#set?size=2)": "far (the explorer of *Other*, with size = 2)",
}


def text(source, *tags, **fields):
    return new_markdown_cell(source, metadata={"tags": list(tags)}, **fields)


CHAPTER = [
    text("# Chapter"),
    new_code_cell(EXPLORERS),
    text("(sec-boxes)=\n## Boxes for $x$", id="boxes"),
    text("\n\n".join(OTHER_MYST), id="myst"),
    text("% a comment", id="comment"),
    text(":::{prf:lemma}\nNo label.\n:::", id="unlabelled"),
    text(BOXES, id="thm-size"),
    text(UNTOUCHED, id="untouched"),
    new_code_cell('helpers.explore(draw, alt="Second", step=[0.5, 1e6])'),
    text("\n\n".join(LINKS), id="links"),
    text("## Exercises"),
    text(
        "### Doubling\n\n:::{exercise} Easy\n:label: ex-two\nDouble it.\n:::", id="task"
    ),
    new_code_cell("pass", metadata={"wrong_answer": "slip", "lazy_answer": "cheat"}),
    text("#### Solution", "solution"),
    text("The secret is to add.", id="answer"),
    new_code_cell("secret = 2 + 2"),
    text("## Further reading"),
]
OTHER = [
    text("(sec-other)=\n# Other"),
    new_code_cell(
        "import helpers\n"
        "helpers.explore(lambda size: helpers.figure()[0], alt='Far', size=[1, 2])"
    ),
    text(":::{prf:theorem} Root\n:label: thm-root\nIt is real.\n:::", id="root"),
    text("## Halving\n\n:::{exercise}\n:label: ex-half\nHalve.\n:::", id="ex-half"),
    text(":::{solution-start} ex-half\n:::\n\nHalf.\n\n:::{solution-end}\n:::"),
    text(":::{solution} ex-half\n:hidden:\nUnseen.\n:::"),
]
KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}
TOC = """format: jb-book
root: start
options: {numbered: 1}
chapters: [file: part/chapter, file: other, file: third]
"""


def download(site, name="part/chapter"):
    notebook = nbformat.read(site / "_sources" / f"{name}.ipynb", 4)
    nbformat.validate(notebook)
    return notebook


def source(notebook, cell_id):
    (cell,) = [cell for cell in notebook.cells if cell.id == cell_id]
    return cell.source


@pytest.fixture(scope="module")
def unpublished(tmp_path_factory, build):
    book = tmp_path_factory.mktemp("unpublished")
    shutil.copy(ROOT / "_config.yml", book)
    (book / "_toc.yml").write_text(TOC)
    (book / "start.md").write_text("# Start\n")
    (book / "part").mkdir()
    for name, cells in {
        "part/chapter": CHAPTER,
        "other": OTHER,
        "third": [text("# Third")],
    }.items():
        notebook = new_notebook(cells=cells, metadata={"kernelspec": KERNEL})
        nbformat.write(notebook, book / f"{name}.ipynb")
    return build(book)


@pytest.fixture(scope="module")
def address_and_site(tmp_path_factory, unpublished, build, serve):
    """The same book, with the address of a server in its _config.yml."""
    book = tmp_path_factory.mktemp("published") / "book"
    shutil.copytree(unpublished.parents[1], book)
    address = serve(book / "_build") + "/html"
    config = book / "_config.yml"
    settings = config.read_text().replace("html:\n", f"html:\n  baseurl: {address}\n")
    config.write_text(settings)
    return address, build(book, SGD_BOOK_REUSE="1")


@pytest.fixture
def published(address_and_site):
    return address_and_site[1]


def test_a_box_is_a_titled_paragraph_with_the_number_on_the_site(unpublished):
    notebook = download(unpublished)
    assert source(notebook, "unlabelled") == "***\n\n**Lemma 1.1**\n\nNo label.\n\n***"
    paragraphs = source(notebook, "thm-size").split("\n\n")
    assert [paragraph for paragraph in paragraphs if paragraph != "***"] == [
        "**Lemma 1.2 (The size of $x$)**",
        "It is small, as the root (see Theorem 2.1, in *Other*) says.",
        "$$\nx < 1\n$$",
        "**A slip**",
        "It was printed as large.",
        "**Proof.**",
        "Look at it. ∎",
        "Afterwards.",
    ]
    page = (unpublished / "part/chapter.html").read_text(encoding="utf-8")
    on_site = re.findall(r'"caption-number">(\w+ [\d.]+)', page)
    markdown = "\n".join(cell.source for cell in notebook.cells)
    assert re.findall(r"\*\*(\w+ [\d.]+)", markdown) == on_site
    assert on_site == ["Lemma 1.1", "Lemma 1.2", "Exercise 1.1"]


def test_labels_and_comments_go_and_code_stays(unpublished):
    notebook = download(unpublished)
    assert source(notebook, "boxes") == "## Boxes for $x$"
    assert "comment" not in [cell.id for cell in notebook.cells]
    assert source(notebook, "untouched") == UNTOUCHED
    code = [cell.source for cell in notebook.cells if cell.cell_type == "code"]
    assert code[1:] == [cell.source for cell in CHAPTER if cell.cell_type == "code"]


def test_the_rest_of_myst_becomes_plain_markdown(unpublished):
    assert source(download(unpublished), "myst") == "\n\n".join(OTHER_MYST.values())


def test_a_solution_in_the_first_editions_style_has_one_title(unpublished):
    last = download(unpublished, "other").cells[-1].source
    assert last.replace("***", "").split() == ["**Solution**", "Half."]


def test_with_no_address_a_link_names_its_place_or_its_setting(unpublished):
    links = source(download(unpublished), "links").replace("\xa0", " ")
    assert links.split("\n\n") == list(LINKS.values())


def test_with_an_address_a_link_to_another_page_goes_to_the_site(address_and_site):
    address, site = address_and_site
    links = source(download(site), "links").replace("\xa0", " ")
    assert re.findall(rf"\[(.*)\]\({address}/(.*?)\)", links) == [
        ("a theorem", "other.html#root"),
        ("the start", "start.html"),
        ("Other", "other.html"),
        ("old style", "other.html#thm-root"),
        ("far", "other.html#set?size=2"),
    ]
    assert "with size = 2" in links and "(see Lemma 1.2)" in links
    page = (site / "other.html").read_text(encoding="utf-8")
    assert 'id="root"' in page and 'id="thm-root"' in page


def test_the_two_downloads_differ_only_in_their_solutions(unpublished):
    whole = download(unpublished)
    unsolved = download(unpublished, "part/chapter-without-solutions")
    assert unsolved.cells == whole.cells[:-4] + whole.cells[-1:]
    assert "secret" in str(whole) and "secret" not in str(unsolved)
    assert "_answer" not in str(whole)
    assert not (unpublished / "_sources/third-without-solutions.ipynb").exists()


def run_first_cell(site, folder, before="", after=""):
    """Run it in a folder that is also the home, with `helpers` as `before` has it."""
    cell = download(site).cells[0].source
    return subprocess.run(
        [sys.executable, "-c", "\n".join([before, cell, after])],
        cwd=folder,
        env=os.environ | {"HOME": str(folder), "USERPROFILE": str(folder)},
        capture_output=True,
        text=True,
    )


def test_the_first_cell_does_nothing_where_helpers_is(unpublished, published, tmp_path):
    for site in (unpublished, published):
        result = run_first_cell(site, tmp_path)
        assert (result.returncode, result.stdout) == (0, ""), result.stderr
    assert not (tmp_path / ".cache/how-sgd-converges").exists()


def test_an_unpublished_first_cell_says_what_to_install(unpublished, tmp_path):
    (tmp_path / "helpers.py").write_text("mine = 1")
    result = run_first_cell(unpublished, tmp_path)
    assert result.returncode != 0 and "%pip install --no-deps BOOK" in result.stderr
    assert not list(unpublished.rglob("*.whl"))


@pytest.mark.parametrize(
    "files",
    [
        {"helpers.py": "mine = 1"},
        {"helpers/__init__.py": "", "helpers/_edition.py": f"EDITION = {EDITION - 1}"},
    ],
    ids=["another package", "an older edition"],
)
def test_a_published_first_cell_gets_ours_once_and_harms_no_other(
    published, tmp_path, files
):
    for name, contents in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(contents)
    use = "import helpers; print(helpers.ORDERINGS)"
    first = run_first_cell(published, tmp_path, before="import helpers", after=use)
    assert "Installing" in first.stdout and "reshuffle" in first.stdout, first.stderr
    second = run_first_cell(published, tmp_path, after=use)
    assert "Installing" not in second.stdout and "reshuffle" in second.stdout
    assert {name: (tmp_path / name).read_text() for name in files} == files


LATE_USER_FOLDER = """import os, site
site.ENABLE_USER_SITE = True
os.makedirs(folder := site.getusersitepackages())
open(f"{folder}/library.py", "w").close()"""


def test_a_published_first_cell_finds_the_folders_that_pip_has_just_made(
    published, tmp_path
):
    (tmp_path / "helpers.py").write_text("mine = 1")
    use = "import library, helpers; print(helpers.ORDERINGS)"
    result = run_first_cell(published, tmp_path, before=LATE_USER_FOLDER, after=use)
    assert "reshuffle" in result.stdout, result.stderr


def pip(*arguments):
    subprocess.run([sys.executable, "-m", "pip", "--quiet", *arguments], check=True)


def members(folder):
    """The files of the wheel in this folder, but for the description of the wheel."""
    (file,) = folder.glob("*.whl")
    with zipfile.ZipFile(file) as archive:
        return {
            name.partition(".data/")[2] or name: archive.read(name)
            for name in archive.namelist()
            if ".dist-info/" not in name
        }


def test_the_wheel_is_the_one_that_pip_builds_even_from_an_install(
    published, build, tmp_path
):
    pip("wheel", "--no-deps", "--wheel-dir", tmp_path, ROOT)
    assert members(published) == members(tmp_path)
    with zipfile.ZipFile(next(published.glob("*.whl"))) as served:
        modes = {member.external_attr >> 16 for member in served.infolist()}
    assert all(mode & stat.S_IROTH for mode in modes)
    (built,) = tmp_path.glob("*.whl")
    pip("install", "--no-deps", "--target", tmp_path / "install", built)
    book = tmp_path / "book"
    book.mkdir()
    shutil.copy(ROOT / "_config.yml", book)
    (book / "_toc.yml").write_text("format: jb-book\nroot: start\n")
    (book / "start.md").write_text("# Start\n")
    variables = {"SGD_BOOK_ADDRESS": "https://example.org/book"}
    site = build(book, PYTHONPATH=str(tmp_path / "install"), **variables)
    assert (site / built.name).exists() and members(site) == members(tmp_path)


def test_the_edition_is_that_of_the_version():
    assert PROJECT["version"].startswith(f"0.{EDITION}.")


def test_the_first_cell_lists_what_the_chapters_import_at_our_versions():
    listed = {Requirement(line).name: Requirement(line) for line in LIBRARIES}
    for ours in map(Requirement, PROJECT["dependencies"]):
        if ours.name in listed.keys() - {"ipywidgets"}:
            assert set(listed[ours.name].specifier) <= set(ours.specifier)
    code = [
        cell.source
        for path in ROOT.glob("book/**/[!.]*.ipynb")
        for cell in nbformat.read(path, 4).cells
        if cell.cell_type == "code"
    ]
    for path in ROOT.glob("helpers/**/*.py"):
        if "site" not in path.relative_to(ROOT).parts:
            code.append(path.read_text(encoding="utf-8"))
    statement = r"^(?:import (\w+)|from (\w+)\S* import)"
    imported = set(map("".join, re.findall(statement, "\n".join(code), re.MULTILINE)))
    with_a_kernel = {"IPython", "matplotlib_inline", "tornado", "traitlets"}
    imported -= {"helpers", "torch"}  # only a plan's printed loop imports the second
    projects = packages_distributions()
    needed = {
        projects[module][0].replace("_", "-")
        for module in imported - sys.stdlib_module_names - with_a_kernel
    }
    assert "numpy" in needed and needed <= listed.keys()


def test_a_site_that_is_published_with_other_code_installs_it_elsewhere(monkeypatch):
    cells = set()
    for contents in b"old", b"new":
        monkeypatch.setattr(wheel, "contents", lambda contents=contents: contents)
        cells.add(first_cell.make("https://example.org/").source)
    assert len(cells) == 2

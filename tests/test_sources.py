"""What must be true of the notebooks as files, and of the copy that `sgd-book` makes of them."""

import re
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest

from helpers.site.command import copy_sources

ROOT = Path(__file__).parents[1]
NOTEBOOKS = [ROOT / "book/intro.ipynb", *sorted(ROOT.glob("book/[!.]*/*.ipynb"))]


@pytest.fixture(params=NOTEBOOKS, ids=lambda path: f"{path.parent.name}/{path.stem}")
def code_cells(request):
    return [cell for cell in nbformat.read(request.param, 4).cells if cell.cell_type == "code"]


def test_notebooks_have_no_outputs(code_cells):
    assert not any(cell.outputs or cell.execution_count for cell in code_cells), (
        "this notebook has outputs: use Edit > Clear Outputs of All Cells, and save"
    )


def test_every_check_and_counterexample_asserts(code_cells):
    for cell in code_cells:
        if any(tag.startswith(("checks-", "counter")) for tag in cell.metadata.get("tags", [])):
            assert re.search(r"^\s*(assert |[\w.]*assert_\w+\()", cell.source, re.MULTILINE)


def test_every_counterexample_is_on_the_list_of_departures(code_cells):
    listed = (ROOT / "book/reference/departures.md").read_text(encoding="utf-8")
    for cell in code_cells:
        for tag in cell.metadata.get("tags", []):
            assert not tag.startswith("counterexample-") or f"<{tag}>" in listed


def test_sources_go_into_a_new_folder_and_overwrite_nothing(tmp_path):
    folder = tmp_path / "new" / "copy"
    copy_sources(folder)
    assert {path.name for path in folder.iterdir()} == {"book", "_config.yml", "_toc.yml"}
    (folder / "book/intro.ipynb").write_text("mine")
    (folder / "_config.yml").unlink()
    copy_sources(folder)
    assert (folder / "book/intro.ipynb").read_text() == "mine"
    assert not (folder / "_config.yml").exists()


def test_a_folder_of_other_files_is_refused(tmp_path):
    (tmp_path / "thesis.tex").touch()
    command = [sys.executable, "-m", "helpers.site.command", "build", tmp_path]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 2 and "no _toc.yml" in result.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["thesis.tex"]

"""The copy of the book that `sgd-book` makes, and what the command refuses."""

import itertools
import os
import shutil
import stat
import subprocess
import sys
from pathlib import Path
from unittest.mock import MagicMock

import numba
import pytest
from nbclient import NotebookClient
from nbformat.v4 import new_notebook

from helpers._stepping import compiled
from helpers.site import command, execution
from helpers.site.sources import copy_contents, copy_sources


def sgd_book(*arguments, **environment):
    words = [sys.executable, "-m", "helpers.site.command", *arguments]
    return subprocess.run(
        words, capture_output=True, text=True, env=os.environ | environment
    )


def test_sources_go_into_a_new_folder_and_overwrite_nothing(tmp_path):
    folder = tmp_path / "new" / "copy"
    copy_sources(folder)
    assert {path.name for path in folder.iterdir()} == {
        "book",
        "_config.yml",
        "_toc.yml",
    }
    (folder / "book/intro.ipynb").write_text("mine")
    (folder / "_config.yml").unlink()
    copy_sources(folder)
    assert (folder / "book/intro.ipynb").read_text() == "mine"
    assert not (folder / "_config.yml").exists()


@pytest.mark.parametrize(
    ("owner", "name", "calls"),
    [
        (shutil, "copyfile", 0),
        (shutil, "copyfile", 5),
        (Path, "rename", 1),
        (shutil, "rmtree", 0),
    ],
)
def test_an_interrupted_copy_is_finished_and_overwrites_nothing(
    tmp_path, monkeypatch, owner, name, calls
):
    def contents(folder):
        files = (file for file in folder.rglob("*") if file.is_file())
        return {
            file.relative_to(folder).as_posix(): file.read_bytes() for file in files
        }

    def interrupted(*arguments):
        if next(made) == calls:
            raise KeyboardInterrupt
        return real(*arguments)

    copy_sources(whole := tmp_path / "whole")
    real, made, folder = getattr(owner, name), itertools.count(), tmp_path / "copy"
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(owner, name, interrupted)
        copy_sources(folder)
    (folder / "_config.yml").write_text("mine")
    copy_sources(folder)
    assert contents(folder) == contents(whole) | {"_config.yml": b"mine"}


def test_a_folder_of_other_files_is_refused(tmp_path):
    (tmp_path / "thesis.tex").touch()
    result = sgd_book("build", tmp_path)
    assert result.returncode == 2 and "no _toc.yml" in result.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["thesis.tex"]


@pytest.mark.parametrize("litter", [".DS_Store", "._.DS_Store", "Thumbs.db"])
def test_a_file_managers_litter_leaves_a_folder_empty(tmp_path, litter):
    (tmp_path / litter).touch()
    copy_sources(tmp_path)
    assert (tmp_path / "book/intro.ipynb").exists() and (tmp_path / litter).exists()


def test_a_copy_of_read_only_files_can_be_edited(tmp_path):
    (tmp_path / "install/part").mkdir(parents=True)
    (tmp_path / "install/part/chapter").touch(mode=0o444)
    (tmp_path / "install/part").chmod(0o555)
    copy_contents(tmp_path / "install", tmp_path / "copy")
    for name in ("part", "part/chapter"):
        assert (tmp_path / "copy" / name).stat().st_mode & stat.S_IWUSR


def test_kernels_compile_with_nowhere_to_cache_them():
    exec(
        "def double(x): return 2 * x", space := {}
    )  # no file, so Numba finds no folder
    with pytest.raises(RuntimeError, match="cannot cache"):
        numba.njit(space["double"], cache=True)
    assert compiled(space["double"])(2) == 4


def test_an_unknown_option_is_named_without_a_traceback(tmp_path):
    result = sgd_book("build", tmp_path, "--quickly")
    assert result.returncode == 2 and "--quickly" in result.stderr
    assert "Traceback" not in result.stderr


def test_without_tex_the_pdf_names_its_packages(tmp_path):
    result = sgd_book("pdf", tmp_path, PATH="")
    assert result.returncode == 1 and "texlive-xetex latexmk" in result.stderr


def test_a_copy_leaves_out_hidden_files(tmp_path):
    (tmp_path / "book/.ipynb_checkpoints").mkdir(parents=True)
    for name in "intro.ipynb", ".ipynb_checkpoints/intro.ipynb":
        (tmp_path / "book" / name).touch()
    copy_contents(tmp_path / "book", tmp_path / "copy")
    assert [path.name for path in (tmp_path / "copy").iterdir()] == ["intro.ipynb"]


@pytest.mark.parametrize("cause", ["is a file", "Permission denied"])
def test_a_place_that_cannot_hold_the_book_is_named(
    tmp_path, monkeypatch, capsys, cause
):
    def forbidden(*_):
        raise PermissionError("Permission denied")

    if cause == "is a file":
        (tmp_path / "place").touch()
    monkeypatch.setattr(shutil, "copyfile", forbidden)
    monkeypatch.setattr(sys, "argv", ["sgd-book", "build", str(tmp_path / "place")])
    with pytest.raises(SystemExit):
        command.main()
    assert cause in capsys.readouterr().err


def test_an_interrupted_build_leaves_no_half_of_a_run_for_a_draft(
    tmp_path, monkeypatch
):
    def half_written(file, text):
        file.write_bytes(text[:1].encode())
        raise KeyboardInterrupt

    monkeypatch.setattr(NotebookClient, "execute", lambda *_, **__: None)
    monkeypatch.setattr(Path, "write_text", half_written)
    app = MagicMock(**{"config.nb_execution_allow_errors": False})
    app.config.nb_execution_timeout = 1
    job = execution._Job(tmp_path / "page.ipynb", new_notebook(), tmp_path / "outputs")
    with pytest.raises(KeyboardInterrupt):
        execution._run(app, execution._Kernels(), job)
    assert not job.outputs.exists()

"""The `sgd-book` command."""

import argparse
import gc
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from click import ClickException
from jupyter_book.cli.main import build as jupyter_book

from helpers.site import paper
from helpers.site.execution import OBJECTS_BETWEEN_SWEEPS, REUSE_VARIABLE
from helpers.site.sources import copy_sources
from helpers.site.website import PDF_VARIABLE

STRICT = ["--warningiserror", "--nitpick", "--keep-going", "--all"]
LATEXMK = [
    "latexmk",
    "-norc",  # a reader's own settings could send the PDF elsewhere
    "-gg",  # start afresh, or it repeats an old failure without running TeX
    "-xelatex",
    "-halt-on-error",
    "-interaction=batchmode",
]


def build(folder: Path, options: list[str]) -> None:
    """Build the site. A warning or a broken link ends the program with an error."""
    output = _output(folder, options)
    gc.set_threshold(OBJECTS_BETWEEN_SWEEPS)  # the trees of the pages never die either
    try:
        jupyter_book([str(folder), *STRICT, *options], standalone_mode=False)
    except RuntimeError as error:
        if error.__cause__:  # Sphinx has printed it
            sys.exit(1)
        sys.exit(str(error))
    if not any(option.startswith("--builder") for option in options):
        print(f"Open {output / 'html' / 'index.html'}")


def _output(folder: Path, options: list[str]) -> Path:
    """The folder that Jupyter Book builds into. A bad option is a ClickException."""
    given = jupyter_book.make_context("sgd-book build", [str(folder), *options]).params
    return Path(given["path_output"] or folder).resolve() / "_build"


def pdf(folder: Path, options: list[str]) -> None:
    """Typeset the book with and without solutions, and build a site to offer both."""
    output = _output(folder, options)
    if missing := paper.missing_packages():
        install = " ".join(["apt-get install", *missing])
        sys.exit(f"The PDF needs TeX. On Debian or Ubuntu: {install}")
    for_latex = ["--builder=latex", *options]
    build(folder, for_latex)
    _build_again(folder, for_latex, {paper.EDITION_VARIABLE: paper.UNSOLVED})
    (output / "pdf").mkdir(exist_ok=True)
    with ThreadPoolExecutor() as pool:
        list(pool.map(partial(_typeset, output), paper.EDITIONS))
    _build_again(folder, options, {PDF_VARIABLE: "1"})
    print(f"The PDFs are in {output / 'pdf'}")


def _build_again(folder: Path, options: list[str], variables: dict[str, str]) -> None:
    """Build from the outputs of the last run. Sphinx can run only once in a process."""
    command = [sys.executable, "-m", "helpers.site.command", "build", str(folder)]
    environment = os.environ | variables | {REUSE_VARIABLE: "1"}
    if subprocess.run([*command, *options], env=environment).returncode:
        sys.exit(1)


def _typeset(output: Path, name: str) -> None:
    latex = output / "latex"
    if subprocess.run([*LATEXMK, name], cwd=latex, capture_output=True).returncode:
        sys.exit(f"TeX failed: the cause is at the end of {latex / name}.log")
    shutil.copyfile(latex / f"{name}.pdf", output / "pdf" / f"{name}.pdf")


def lab(folder: Path, options: list[str]) -> None:
    """Serve the notebooks until JupyterLab is shut down."""
    from jupyterlab.labapp import LabApp  # slow to import, and a build does not need it

    os.chdir(folder)
    # An editable install holds only a copy of the book's extension, which may be stale.
    extension = f"--LabApp.extra_labextensions_path={Path(__file__).with_name('lab')}"
    first_page = "--LabApp.default_url=/lab/tree/book/intro.ipynb"
    LabApp.launch_instance([first_page, extension, *options])


ACTIONS = {"build": build, "pdf": pdf, "lab": lab}


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="sgd-book",
        description="Build or run How SGD Converges.",
        epilog="A build runs every notebook. While you edit prose, set "
        f"{REUSE_VARIABLE}=1 to run only those whose code cells have changed.",
    )
    parser.add_argument(
        "action", choices=ACTIONS, help="make the site or PDFs, or open JupyterLab"
    )
    parser.add_argument(
        "folder", type=Path, help="gets a copy of the book if it is new or empty"
    )
    parser.add_argument(
        "options", nargs=argparse.REMAINDER, help="for jupyter-book or JupyterLab"
    )
    return parser


def main() -> None:
    parser = _parser()
    arguments = parser.parse_args()
    folder = arguments.folder.resolve()
    if folder.is_file():
        parser.error(f"{folder} is a file, not a folder")
    try:
        copy_sources(folder)
        if not (folder / "_toc.yml").exists():
            parser.error(
                f"{folder} holds other files and no _toc.yml: "
                "name a new or empty folder"
            )
        ACTIONS[arguments.action](folder, arguments.options)
    except ClickException as error:
        parser.error(error.format_message())
    except PermissionError as error:
        parser.error(str(error))
    except KeyboardInterrupt:
        sys.exit("Interrupted")


if __name__ == "__main__":
    main()

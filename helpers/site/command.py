"""The `sgd-book` command."""

import argparse
import os
import shutil
from pathlib import Path

from jupyter_book.cli.main import main as jupyter_book


def copy_sources(folder: Path) -> None:
    """Put the book into a new or empty folder. Any other folder is left as it is."""
    if folder.exists() and any(folder.iterdir()):
        return
    root = Path(__file__).parents[2]
    # A wheel carries the sources; an editable install lies beside them.
    sources = root if (root / "_toc.yml").exists() else root / "sgd_book_sources"
    shutil.copytree(sources / "book", folder / "book")
    for name in ("_config.yml", "_toc.yml"):
        shutil.copy(sources / name, folder)


def build(folder: Path, options: list[str]) -> None:
    """Build the site. A warning or a broken reference raises an error."""
    strict = ["--warningiserror", "--nitpick", "--keep-going", "--all"]
    jupyter_book(["build", str(folder), *strict, *options], standalone_mode=False)
    print(f"Open {folder / '_build' / 'html' / 'index.html'}")


def lab(folder: Path, options: list[str]) -> None:
    """Serve the notebooks until JupyterLab is shut down."""
    from jupyterlab.labapp import LabApp  # slow to import, and a build does not need it

    os.chdir(folder)
    LabApp.launch_instance(["--LabApp.default_url=/lab/tree/book/intro.ipynb", *options])


def main() -> None:
    parser = argparse.ArgumentParser(prog="sgd-book", description="Build or run How SGD Converges.")
    parser.add_argument(
        "action", choices=["build", "lab"], help="make the site, or open JupyterLab"
    )
    parser.add_argument("folder", type=Path, help="gets a copy of the book if it is new or empty")
    parser.add_argument("options", nargs=argparse.REMAINDER, help="for jupyter-book or JupyterLab")
    arguments = parser.parse_args()
    folder = arguments.folder.resolve()
    if folder.is_file():
        parser.error(f"{folder} is a file, not a folder")
    copy_sources(folder)
    if not (folder / "_toc.yml").exists():
        parser.error(f"{folder} holds other files and no _toc.yml: name a new or empty folder")
    {"build": build, "lab": lab}[arguments.action](folder, arguments.options)


if __name__ == "__main__":
    main()

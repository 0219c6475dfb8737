"""The `sgd-book` command."""

import argparse
import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path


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


def main() -> int:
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
    command = {
        "build": ["jupyter-book", "build", ".", "-W", "-n", "--keep-going", "--all"],
        "lab": ["jupyter-lab", "--LabApp.default_url=/lab/tree/book/intro.ipynb"],
    }[arguments.action]
    # This environment's programs come first, whether or not it has been activated.
    os.environ["PATH"] = sysconfig.get_path("scripts") + os.pathsep + os.environ.get("PATH", "")
    command += arguments.options
    if arguments.action == "lab":  # JupyterLab takes over, so that Ctrl-C is its own to handle
        os.chdir(folder)
        os.execvp(command[0], command)
    status = subprocess.call(command, cwd=folder)
    if status == 0:
        print(f"Open {folder / '_build' / 'html' / 'index.html'}")
    return status


if __name__ == "__main__":
    sys.exit(main())

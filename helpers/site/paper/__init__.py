"""The book as a typeset PDF, with and without its solutions."""

import os
import shutil
import subprocess
from pathlib import Path

import matplotlib
from sphinx.application import Sphinx
from sphinx.config import Config

WHOLE = "how-sgd-converges"
UNSOLVED = "how-sgd-converges-without-solutions"
EDITIONS = {WHOLE: "The whole book", UNSOLVED: "Without solutions"}
EDITION_VARIABLE = "SGD_BOOK_EDITION"
# A program or a file that each of Debian's packages brings.
TEX_NEEDS = {
    "xelatex": "texlive-xetex",
    "latexmk": "latexmk",
    "unicode-math.sty": "texlive-latex-recommended",
    "pzdr.tfm": "texlive-fonts-recommended",  # hyperref loads these dingbats
    "tabulary.sty": "texlive-latex-extra",
    "texgyrepagella-regular.otf": "fonts-texgyre",
    "texgyrepagella-math.otf": "fonts-texgyre-math",
}


def missing_packages() -> list[str]:
    return [package for name, package in TEX_NEEDS.items() if not _is_installed(name)]


def _is_installed(name: str) -> bool:
    if "." not in name:  # a program
        return bool(shutil.which(name))
    if not shutil.which("kpsewhich"):
        return False
    return bool(subprocess.run(["kpsewhich", name], capture_output=True).stdout)


def configure(app: Sphinx, config: Config) -> None:
    name = os.environ.get(EDITION_VARIABLE, WHOLE)
    author = "" if name == WHOLE else EDITIONS[name]  # the cover's only spare line
    # "manual" is Sphinx's class. Jupyter Book's would need 1.4 GB of fonts.
    config.latex_documents = [(config.root_doc, f"{name}.tex", "", author, "manual")]
    config.latex_domain_indices = False
    config.latex_table_style = ["booktabs"]
    config.latex_elements = {
        "papersize": "a4paper",
        "pointsize": "11pt",
        "extraclassoptions": "openany,oneside",
        "babel": r"\usepackage[british]{babel}",
        "preamble": r"\input{book-preamble.tex}",
        # The preamble chooses the fonts. There is no index.
        "fontpkg": "",
        "makeindex": "",
        "printindex": "",
    }


def copy_assets(app: Sphinx) -> None:
    """Our preamble, and matplotlib's font for the code."""
    fonts = Path(matplotlib.get_data_path(), "fonts", "ttf").glob("DejaVuSansMono*.ttf")
    for file in [Path(__file__).parent / "tex" / "book-preamble.tex", *fonts]:
        shutil.copyfile(file, Path(app.outdir) / file.name)

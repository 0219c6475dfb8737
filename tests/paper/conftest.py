import re
import shutil
import subprocess
import sys
from functools import cache
from html import unescape
from pathlib import Path
from typing import NamedTuple

import breaks
import nbformat
import pytest
import small_book

from helpers.site.paper import EDITIONS

ROOT = Path(__file__).parents[2]
PIECE = re.compile(
    r'<text top="(-?\d+)" left="\S+" width="\S+" height="(\d+)" font="(\d+)">(.*)'
)


class Piece(NamedTuple):
    """Some text in one font. Its place is in points from the top of the paper."""

    top: int
    bottom: int
    color: str
    bold: bool
    text: str


class Edition(NamedTuple):
    book: Path
    name: str

    def read(self, program, *arguments):
        command = [
            *program.split(),
            self.book / "_build/pdf" / f"{self.name}.pdf",
            *arguments,
        ]
        return subprocess.run(
            command, capture_output=True, text=True, check=True
        ).stdout

    @property
    def text(self):
        return " ".join(self.read("pdftotext -raw", "-").split())

    @property
    def pages(self):
        return _pages(self)


@cache
def _pages(edition):
    xml = edition.read("pdftohtml -xml -stdout -i -q -zoom 1")
    colors = dict(re.findall(r'<fontspec id="(\d+)".* color="(.*)"', xml))
    return [
        [
            Piece(
                int(top),
                int(top) + int(height),
                colors[font],
                "<b>" in text,
                _plain(text),
            )
            for top, height, font, text in PIECE.findall(page)
        ]
        for page in xml.split("<page ")[1:]
    ]


def _plain(markup):
    return " ".join(unescape(re.sub("<.*?>", "", markup)).split())


@pytest.fixture(scope="session")
def small(tmp_path_factory):
    """The small book's editions, typeset after a site, whose run drew no panels."""
    book = tmp_path_factory.mktemp("small")
    shutil.copy(ROOT / "_config.yml", book)
    nbformat.write(small_book.CHAPTER, book / "chapter.ipynb")
    nbformat.write(breaks.chapter(), book / "breaks.ipynb")
    (book / "links.md").write_text(breaks.LINKS)
    for name, text in small_book.FILES.items():
        (book / name).write_text(text, encoding="utf-8")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SGD_BOOK_REUSE", "1")
        for action in ("build", "pdf"):
            command = [sys.executable, "-m", "helpers.site.command", action, book]
            result = subprocess.run(command, capture_output=True, text=True)
            assert result.returncode == 0, result.stdout + result.stderr
    return {name: Edition(book, name) for name in EDITIONS}


@pytest.fixture(params=["small", "real"])
def editions(request):
    """Those of the small book, and those that `make pdf` has built."""
    if request.param == "small":
        return request.getfixturevalue("small")
    return {name: Edition(ROOT, name) for name in EDITIONS}


@pytest.fixture(params=EDITIONS)
def edition(request, editions):
    return editions[request.param]

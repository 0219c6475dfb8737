"""Where a page may end, in a chapter made to try each place."""

import re

import pytest
from breaks import LINES_LEFT, parts

from helpers.site.paper import WHOLE


@pytest.fixture(scope="module")
def page_of(small):
    """The number printed on the first page that has each word."""
    return {
        word: page[-1].text
        for page in reversed(small[WHOLE].pages)
        if page and page[-1].text.isdecimal()  # after the contents
        for piece in page
        if piece.top < 770  # above the footer, which repeats the heading
        for word in re.findall(r"(?:FIRST|LAST|FOOT)\w+", piece.text)
    }


@pytest.mark.parametrize("kind", parts())
def test_what_belongs_together_is_on_one_page(page_of, kind):
    names = [f"{kind}{lines}" for lines in LINES_LEFT]
    assert [n for n in names if page_of[f"FIRST{n}"] != page_of[f"LAST{n}"]] == []


@pytest.mark.parametrize("name", ["paragraph4", "text8"])
def test_a_page_does_not_end_while_it_has_room(page_of, name):
    assert page_of[f"FIRST{name}"] == page_of[f"FOOT{name}"]


def test_a_link_gives_the_page_on_which_its_cell_begins(small, page_of):
    given = dict(re.findall(r"to(\w+) \(p\. (\d+)\)", small[WHOLE].text))
    assert len(given) == len(parts()) * len(LINES_LEFT)
    assert [name for name in given if given[name] != page_of[f"LAST{name}"]] == []


def test_a_starter_is_on_the_page_of_its_caption(small):
    for page in small[WHOLE].pages:
        text = " ".join(piece.text for piece in page)
        has_starter = "FIRSTstarter" in text or "my_double" in text
        assert ("To complete in the notebook" in text) == has_starter

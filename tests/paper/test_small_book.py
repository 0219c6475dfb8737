"""What is printed for an explorer, a link and a fold, in a book of known words."""

import re

import pytest
from small_book import ENTRY

from helpers.site.paper import WHOLE


@pytest.fixture(scope="module")
def text(small):
    return small[WHOLE].text


def page_of(small, words):
    (page,) = [
        page
        for page in small[WHOLE].pages
        if any(words in piece.text for piece in page)
    ]
    return page[-1].text


def test_the_first_four_distinct_settings_are_drawn_and_named(text):
    first = r"\((.)\) step α_0 & 5% = (\d+), rule = (short|very long) drawn-(\S+)"
    assert re.findall(first, re.sub(r"(?<= )\d\.\d ", "", text)) == [
        ("a", "1", "short", "1-s"),
        ("b", "3000", "very long", "3000-v"),
        ("c", "5", "very long", "5-v"),
        ("d", "2", "short", "2-s"),
    ]
    # Then the third explorer's one link, and the start of the fourth, which has none.
    # The fifth's link is not printed, but it has been drawn in place of the start.
    assert re.findall(r"drawn-(\S+)", text)[4:] == ["1e+06-s", "8-s", "60-s"]
    assert "Explorer, with step = 8" in text


def test_each_link_gets_its_letter_or_its_setting(small, text):
    first = page_of(small, "drawn-1-s")
    assert "One (a), two (b), again (a), three (c), four (d), five (not shown: " in text
    assert f"the explorer of p. {first} with step α_0 & 5% = 3, rule = short)." in text
    assert (
        f"Million (a), back (panel d, p. {first}), hidden (in the notebook, with step"
        in text
    )


def test_a_page_of_reference_gives_numbers_and_pages(small, text):
    for link, words in {
        "chapter (": "drawn-1-s",
        "statement (Lemma 1.2, ": "The words of Open",
        "exercise (Exercise 1.20, ": "The words of Hard",
        "counterexample (": "It fails.",
        "sweep (": "In the notebook: Sweeps",
        "unboxed (": "The words of Next",
        "printed (panel d, ": "drawn-2-s",
        "start (": "drawn-8-s",
    }.items():
        assert f"{link}p. {page_of(small, words)})" in text
    assert "See the lemma again." in text  # a chapter's own links stay plain


def test_of_a_referee_fold_only_counterexamples_figures_and_statements_are_printed(
    text,
):
    assert "Prose before the counterexample." in text and "Lemma 1.1 (Folded)" in text
    assert "Prose before the figure." in text and "pictured" in text
    assert "unprinted" not in text.lower()
    assert "A remark fails." in text and "A comment on the figure." in text
    assert "Is a remark true? " in text and "has further checks here" in text


def test_a_starter_has_no_output_and_a_long_table_loses_no_row(text):
    assert "Ellipsis" not in text and "marking" not in text
    assert "helpers.explore" not in text
    assert text.count(" boxed") == 16
    assert re.findall(r"row(\d+)", text) == [str(number) for number in range(20)]


def test_a_proof_runs_on_as_plain_text(text):
    assert "Proof. It is plain. □" in text


def test_the_first_page_is_an_introduction_with_its_headings(small):
    headings = [
        piece.text for page in small[WHOLE].pages for piece in page if piece.bold
    ]
    assert "Introduction" in headings and "Why" in headings


def test_a_table_takes_no_more_lines_than_it_needs(small):
    tops = {piece.text: piece.top for page in small[WHOLE].pages for piece in page}
    assert ENTRY in tops
    with_gaps = tops["second"] - tops["first"]
    assert with_gaps == pytest.approx(tops["third"] - tops["second"], abs=1)


def test_a_line_of_output_does_not_break_within_a_number(text):
    assert text.count("1.5e-10") == 50 + 1  # and once in the code


def test_a_bookmark_keeps_its_greek(small):
    assert "More on β</item>" in small[WHOLE].read("pdftohtml -xml -stdout -i -q")


def test_sphinx_adds_no_index_of_its_own(text):
    assert "index" not in text.lower()

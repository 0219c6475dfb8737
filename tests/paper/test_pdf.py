"""What holds for every page of any book, whatever its words."""

import re

import nbformat
import pytest

from helpers.site import outputs
from helpers.site.paper import UNSOLVED, WHOLE
from helpers.site.results import pages

# In points from the top of an A4 page.
END_OF_TEXT, FOOTER = 770, range(780, 805)
HEADING_COLOR = "#191919"
BOX = r"[A-Z][a-z]+ \d+\.\d+"


def cells_tagged(book, prefix):
    for path in (book / f"{page}.ipynb" for page in pages(book / "_toc.yml")):
        for cell in nbformat.read(path, 4).cells if path.exists() else []:
            if any(tag.startswith(prefix) for tag in cell.metadata.get("tags", [])):
                yield cell


def letters(text):
    """Without spaces and signs, which TeX may break or replace."""
    return re.sub(r"[^A-Za-z0-9]", "", text)


def telling_line(cell):
    """A check may share its longest line with the solution, but not its call."""
    lines = cell.source.splitlines()
    return max(
        map(letters, [line for line in lines if "check_answer" in line] or lines),
        key=len,
    )


def box_titles(page):
    return [
        title[0]
        for piece in page
        if piece.bold and (title := re.match(BOX, piece.text))
    ]


def test_nothing_overflows_and_no_link_or_letter_is_missing(edition):
    log = (edition.book / "_build/latex" / f"{edition.name}.log").read_text(
        errors="replace"
    )
    assert (
        re.findall(r"Overfull .*|Missing character.*|.*(?:undefined|multiply).*", log)
        == []
    )


def test_only_the_footer_lies_below_the_text(edition):
    for number, page in enumerate(edition.pages, 1):
        low = [piece for piece in page if piece.top > END_OF_TEXT]
        assert all(piece.top in FOOTER for piece in low), f"sheet {number}: {low}"
        # A footer is bold, but for the mathematics in a section's title.
        assert all(piece.bold for piece in low if piece.text.isascii()), (
            f"sheet {number}: {low}"
        )


def test_no_page_ends_with_a_heading_or_the_title_of_a_box(edition):
    assert any(piece.color == HEADING_COLOR for page in edition.pages for piece in page)
    stranded = []
    for number, page in enumerate(edition.pages, 1):
        if body := [piece for piece in page if piece.top <= END_OF_TEXT and piece.text]:
            last = max(body, key=lambda piece: piece.bottom)
            if last.color == HEADING_COLOR or box_titles([last]):
                stranded.append((number, last.text))
    assert stranded == []


def test_a_box_is_on_the_page_that_a_link_gives(edition):
    numbered = {page[-1].text: page for page in edition.pages if page}
    links = re.findall(rf"\(({BOX}), p\. (\d+)\)", edition.text)
    assert links
    assert [
        link for link in links if link[0] not in box_titles(numbered[link[1]])
    ] == []


def test_the_boxes_have_the_numbers_that_the_site_gives_them(editions):
    book = editions[WHOLE].book
    site = [
        title
        for page in pages(book / "_toc.yml")
        for title in re.findall(
            rf'"caption-number">({BOX})',
            (book / "_build/html" / f"{page}.html").read_text(encoding="utf-8"),
        )
    ]
    printed = {title for page in editions[WHOLE].pages for title in box_titles(page)}
    assert site and set(site) <= printed


def test_counterexamples_and_starters_are_printed_and_no_check_of_an_answer(edition):
    text = letters(edition.text)
    for prefix, is_printed in {
        "counterexample-": True,
        "starter": True,
        "answer-": False,
    }.items():
        cells = list(cells_tagged(edition.book, prefix))
        assert cells
        for cell in cells:
            if not is_printed or "hide-input" not in cell.metadata.tags:
                assert (telling_line(cell) in text) == is_printed, cell.id


def test_figures_are_vectors_and_the_site_offers_the_file(edition):
    assert len(edition.read("pdfimages -list").splitlines()) == 2  # only the heading
    site, first = edition.book / "_build/html", pages(edition.book / "_toc.yml")[0]
    assert f'{edition.name}.pdf"' in (site / f"{first}.html").read_text(
        encoding="utf-8"
    )
    assert (site / f"{edition.name}.pdf").exists()
    assert "IPython" not in edition.text and "<Figure" not in edition.text


def test_the_editions_differ_in_their_solutions(editions):
    whole, unsolved = (
        editions[name].read("pdftotext", "-") for name in (WHOLE, UNSOLVED)
    )
    exercises = re.findall(r"Exercise [\d.]+ \(", whole)
    assert exercises and exercises == re.findall(r"Exercise [\d.]+ \(", unsolved)
    assert len(re.findall("^Solution$", whole, re.M)) == len(exercises)
    assert not re.search("^Solution$", unsolved, re.M)


@pytest.mark.parametrize("editions", ["real"], indirect=True)
def test_every_panel_that_was_drawn_is_printed(editions):
    build = editions[WHOLE].book / "_build"
    drawn = sum(
        len(output["metadata"]["explorer"]["panels"])
        for file in (build / "executed").iterdir()
        for cell in outputs.read(file)
        for output in outputs.marked(cell, "explorer")
    )
    tex = "".join((build / f"latex/{name}.tex").read_text("utf-8") for name in editions)
    assert drawn == len(set(re.findall(r"panel-\w+\.pdf", tex)))

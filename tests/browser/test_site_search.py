"""The site's search, on the sample book and on passages made for the purpose."""

import pytest
from playwright.sync_api import expect
from site_steps import chromium_only, seen_whole


def search(page, query):
    """The anchors that the query finds, in order."""
    page.goto(f"{page.url.partition('?')[0]}?q={query}")
    expect(page.locator(".search-summary")).to_contain_text("found")
    hits = page.locator("ul.search a")
    return hits.evaluate_all("all => all.map(a => a.hash.slice(1))")


def test_search_finds_what_is_typed_and_leads_to_the_box_that_it_quotes(read_sample):
    page = read_sample("search.html")
    for query, anchors in {
        "Newton-Schulz": ["iterations"],
        "Newton's method": ["iterations"],
        "iterating lojasiewicz cesaro": ["iterations"],
        "the noise floor": ["thm-early", "thm-late"],
        '"noise floor"': ["thm-early"],
        "“on the floor”": ["thm-late"],
        "Theorem 1.1": ["thm-early", "thm-late"],
        "Lemma 1.1": ["thm-late"],
        "Exercise 1.2": ["ex-halve"],
        "Exercise 2.1": [],
        '100% "<b>': [],
        "%": [],
    }.items():
        assert search(page, query) == anchors, query


def test_a_papers_number_finds_its_own_statement_or_figure_first(read_sample):
    page = read_sample("search.html")
    for query, anchor in {
        "Theorem 1": "thm-main",
        "figure 2a": "the-paper-s-figure-2a",
        "Figure 2": "the-paper-s-figure-2a",
        "Lemma 4.5": "thm-late",  # which only the notebook's metadata numbers
    }.items():
        found = search(page, query)
        assert found[0] == anchor, query
        assert found.count(anchor) == 1, query
        assert "thm-early" not in found, query


@pytest.mark.parametrize(
    ("word", "title"),
    [("telescopes", "Proof: Theorem 1.2"), ("induction", "Proof: Corollary 1.1")],
    ids=["on the open page", "within a fold"],
)
def test_a_search_hit_opens_the_proof_that_it_is_in(read_sample, word, title):
    hit = read_sample(f"search.html?q={word}").locator("ul.search a")
    expect(hit).to_contain_text(title)
    page = read_sample(hit.get_attribute("href"))
    seen_whole(page, page.locator("article p", has_text=word))


def passage(*paragraphs, title="Title", href="page.html"):
    return {"href": href, "chapter": "C", "title": title, "paragraphs": paragraphs}


def search_among(page, passages, query):
    """The address and the excerpt of each hit, in order."""
    return page.evaluate(
        """([passages, query]) => {
            PASSAGES.splice(0, Infinity, ...passages);
            Search.output.replaceChildren();
            Search.query(query);
            return [...Search.output.children].map(({ firstChild, lastChild }) =>
                [firstChild.getAttribute("href"), lastChild.textContent]);
        }""",
        [passages, query],
    )


@pytest.fixture
def page(read_sample):
    page = read_sample("search.html?q=step")
    expect(page.locator(".search-summary")).to_contain_text("found")
    return page


MANY = ["A noise floor."] * 30
RIVALS = {  # for the query "noise floor": the worse hit, and then the better
    "one paragraph has both words": (
        passage("Noise.", "Floor."),
        passage("Floor noise"),
    ),
    "it has the phrase": (passage("Floor noise."), passage("Noise floor.")),
    "the title has the words": (passage("Floor noise."), passage(title="Floor noise")),
    "the title has the phrase": (passage(*MANY), passage(title="The noise floor")),
    "it teaches": (passage(*MANY, href="reference/notation.html"), passage(*MANY)),
}


@chromium_only
def test_the_better_of_two_hits_comes_first(page):
    for reason, (worse, better) in RIVALS.items():
        hits = search_among(page, [worse, better | {"href": "better"}], "noise floor")
        assert [href for href, _ in hits] == ["better", worse["href"]], reason


@chromium_only
def test_a_box_comes_before_its_proof(page):
    proof = passage("By Lemma 1.2.", title="Proof: Lemma 1.2", href="proof")
    hits = search_among(page, [proof, passage(title="Lemma 1.2")], "Lemma 1.2")
    assert [href for href, _ in hits] == ["page.html", "proof"]


@chromium_only
def test_the_start_of_a_word_finds_it_unless_it_is_short_or_a_number(page):
    text = [passage("To be an eigenvalue, see 1000.5.")]
    for query, hits in {
        "eigen": 1,
        "eig": 0,
        "1000": 0,
        "to be": 1,
        "be to": 0,
    }.items():
        assert len(search_among(page, text, query)) == hits, query


@chromium_only
def test_an_excerpt_is_the_words_around_the_best_mention(page):
    words = "word " * 100
    paragraphs = [words, "Noise floor.", f"Floor noise {words * 2}"]
    paragraphs.append(f"{words}noise floor {words}")
    ((_, excerpt),) = search_among(page, [passage(*paragraphs)], "noise floor")
    assert excerpt.startswith("… word") and excerpt.endswith("word …")
    assert "noise floor" in excerpt and len(excerpt.split()) < 50


@chromium_only
def test_a_word_is_stemmed_once_however_often_it_occurs(page):
    page.evaluate("""() => {
        const Real = Stemmer;
        window.stemmed = 0;
        Stemmer = function () { stemmed++; return new Real(); };
    }""")
    search_among(page, [passage("zebra " * 100)], "zebra")
    assert 0 < page.evaluate("stemmed") < 10

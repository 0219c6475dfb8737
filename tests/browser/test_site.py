"""Every page of the built site, opened from file:// at the width of a phone."""

import json
import re
from collections import Counter
from pathlib import Path
from urllib.parse import parse_qsl

import pytest
from playwright.sync_api import expect

from helpers.site.results import pages

ROOT = Path(__file__).parents[2]
SITE = ROOT / "_build/html"
PAGES = pages(ROOT / "_toc.yml")
WIDTH = 390
SHOWN = """explorer => Object.fromEntries(
    [...explorer.querySelectorAll(".control")].map(row => [
        row.dataset.name, row.querySelector("output, label:has(:checked)").textContent
    ])
)"""
SMALLEST_TYPE = "svg => 11 * svg.getScreenCTM().a"  # 11 points, in pixels


@pytest.fixture(scope="module", params=PAGES)
def page(request, browser):
    """The page with every fold open. `page.faults` collects what went wrong."""
    page = browser.new_page(
        viewport={"width": WIDTH, "height": 800}, reduced_motion="reduce"
    )
    page.faults = []
    page.file = SITE / f"{request.param}.html"

    def keep_to_the_site(route):
        if route.request.url.startswith(SITE.as_uri()):
            route.continue_()
        else:
            page.faults.append(f"request for {route.request.url}")
            route.abort()

    page.route("**/*", keep_to_the_site)
    page.on("pageerror", lambda error: page.faults.append(error))
    page.on(
        "console", lambda line: line.type == "error" and page.faults.append(line.text)
    )
    page.on("requestfailed", lambda failed: page.faults.append(failed.url))
    page.goto(page.file.as_uri())
    page.evaluate("window.MathJax?.startup.promise")
    page.folds_left_open = page.locator("article details[open]").count()
    folds = page.locator("article details")
    folds.evaluate_all("all => all.forEach(fold => (fold.open = true))")
    expect(page.locator(".explorer:not([data-ready])")).to_have_count(0, timeout=30_000)
    yield page
    page.close()


def test_no_errors_and_no_outside_requests(page):
    assert page.faults == []


def test_solutions_and_long_proofs_start_folded(page):
    assert page.folds_left_open == 0
    assert (
        page.locator("details.solution").count() == page.locator("div.exercise").count()
    )


def test_mathematics_and_directives_are_rendered(page):
    assert page.locator("mjx-merror, mjx-mtext[style*='red']").all_text_contents() == []
    assert page.locator(".math:not(:has(mjx-container))").all_text_contents() == []
    prose = page.evaluate("""() => {
        const article = document.querySelector("article.bd-article").cloneNode(true);
        article.querySelectorAll("pre, code, script, style, svg, mjx-container")
            .forEach((e) => e.remove());
        return article.textContent;
    }""")
    markup = r"\$|\\[a-zA-Z(\[]|:::|`|\{[a-z:-]+\}|:label:|:class:"
    assert re.findall(rf".{{0,30}}(?:{markup}).*", prose) == []


def test_figures_are_described_vectors(page):
    assert page.locator("article img, article svg image").count() == 0
    for figure in page.locator("svg.book-figure").all():
        assert len(figure.locator("..").get_attribute("aria-label").split()) >= 6


def test_every_fold_has_its_own_name(page):
    names = page.locator("article summary").evaluate_all(
        "all => all.map(s => s.ariaLabel)"
    )
    assert all(names) and len(set(names)) == len(names)


def test_every_control_changes_its_figure_by_keyboard(page):
    explorers = page.locator(".explorer").all()
    assert explorers or page.file.parent.name == "reference"
    for explorer in explorers:
        picture = explorer.locator(".picture")
        start = picture.inner_html()
        for control in explorer.locator(".control").all():
            pictures = set()
            buttons = control.get_by_role("radio").count()
            for key in ["ArrowRight"] * buttons if buttons else ["Home", "End"]:
                control.locator("[type=range], input:checked").press(key)
                pictures.add(picture.inner_html())
            assert len(pictures) > 1, control.inner_text()
        page.evaluate("dispatchEvent(new Event('beforeprint'))")
        assert picture.inner_html() == start
        page.evaluate("dispatchEvent(new Event('afterprint'))")


def test_a_slider_that_is_not_a_count_has_thirty_stops(page):
    for control in page.locator(".control:has([type=range])").all():
        stops = json.loads(control.get_attribute("data-captions"))
        assert len(stops) >= 30 or not any("." in stop for stop in stops), (
            control.inner_text()
        )


def test_links_in_the_prose_set_the_controls(page):
    for link in page.locator("a[href^='#set?']").all():
        wanted = dict(parse_qsl(link.get_attribute("href").removeprefix("#set?")))
        explorer = page.locator(".explorer").nth(int(wanted.pop("explorer", 1)) - 1)
        link.dispatch_event("click")
        assert wanted and wanted.items() <= explorer.evaluate(SHOWN).items()
    page.keyboard.press("Escape")


@pytest.fixture
def resize(page):
    """Give the page another window, for one test."""
    yield lambda w, h: page.set_viewport_size({"width": w, "height": h})
    page.keyboard.press("Escape")
    page.set_viewport_size({"width": WIDTH, "height": 800})


def links_that_dock(page):
    """Each link to a setting, high enough in the window to hide part of its explorer.

    The page must be at rest: a scroll that passes an explorer's place empties the dock.
    """
    for link in page.locator("a[href^='#set?']").all():
        link.evaluate("""async link => {
            const top = link.getBoundingClientRect().top - 200;
            scrollBy({ top, behavior: "instant" });
            await new Promise(requestAnimationFrame);
            await new Promise(requestAnimationFrame);
        }""")
        yield link


def test_on_a_laptop_every_explorer_fits_and_no_link_moves_the_page(page, resize):
    resize(1366, 650)
    for explorer in page.locator(".explorer").all():
        assert explorer.bounding_box()["height"] < 650 - 64  # under the header
    for link in links_that_dock(page):
        before = link.bounding_box()
        link.dispatch_event("click")
        assert link.bounding_box() == before
        dock = page.locator(".docked").bounding_box()
        assert dock["x"] >= before["x"] + before["width"]
        assert dock["y"] + dock["height"] <= 650
        assert page.locator(".docked .book-figure").evaluate(SMALLEST_TYPE) > 9


def test_on_a_small_phone_the_docked_picture_is_legible(page, resize):
    resize(360, 640)
    for link in links_that_dock(page):
        link.dispatch_event("click")
        assert page.locator(".docked .book-figure").evaluate(SMALLEST_TYPE) > 8.5


def test_no_two_parts_of_the_text_share_an_id(page):
    ids = page.locator("article [id]:not(svg *)").evaluate_all(
        "all => all.map(node => node.id)"
    )
    assert [name for name, count in Counter(ids).items() if count > 1] == []


def test_a_page_with_exercises_offers_them_without_solutions(page):
    assert page.locator(".without-solutions").count() == min(
        page.locator(".exercise").count(), 1
    )


def test_what_is_cut_off_says_so(page):
    page.wait_for_function("""() => [...document.querySelectorAll(
            "article :is(table, pre, div.math mjx-container)")]
        .every(box => box.scrollWidth <= box.clientWidth + 4
            || box.matches(".more-to-the-right:not(.cell_output pre)"))""")


def test_nothing_sticks_out_of_a_phone(page):
    assert page.evaluate("document.documentElement.scrollWidth") <= WIDTH
    boxes = page.locator("div.math mjx-container").evaluate_all(
        """boxes => boxes.map(box => [
            box.getBoundingClientRect().right, getComputedStyle(box).overflowX
        ])"""
    )
    assert all(right <= WIDTH and overflow == "auto" for right, overflow in boxes)


def test_on_a_phone_a_slider_is_long_enough_to_drag(page):
    for slider in page.locator(".explorer [type=range]").all():
        assert slider.bounding_box()["width"] > 120


def test_the_menu_opens(page):
    link = page.locator(".bd-sidebar-primary a").first
    expect(link).not_to_be_in_viewport()
    page.locator(".bd-header-article .primary-toggle").click()
    expect(link).to_be_in_viewport()
    page.mouse.click(WIDTH - 5, 400)


def test_mathjax_is_credited(page):
    expect(page.locator(".bd-footer-content")).to_contain_text(
        "MathJax (Apache License 2.0)"
    )


def test_the_page_is_light(page):
    assert page.file.stat().st_size < 2_000_000

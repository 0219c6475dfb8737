"""Every page of the built site, opened from file:// at the width of a phone."""

import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

ROOT = Path(__file__).parents[2]
SITE = ROOT / "_build/html"
PAGES = re.findall(r"(?:root|file): (\S+)", (ROOT / "_toc.yml").read_text(encoding="utf-8"))
WIDTH = 390


@pytest.fixture(scope="module", params=PAGES)
def page(request, browser):
    """The page with every fold open. `page.faults` collects what went wrong in the browser."""
    page = browser.new_page(viewport={"width": WIDTH, "height": 800}, reduced_motion="reduce")
    page.faults, page.file = [], SITE / f"{request.param}.html"

    def keep_to_the_site(route):
        if route.request.url.startswith(SITE.as_uri()):
            route.continue_()
        else:
            page.faults.append(f"request for {route.request.url}")
            route.abort()

    page.route("**/*", keep_to_the_site)
    page.on("pageerror", lambda error: page.faults.append(error))
    page.on("console", lambda line: line.type == "error" and page.faults.append(line.text))
    page.on("requestfailed", lambda failed: page.faults.append(failed.url))
    page.goto(page.file.as_uri())
    page.evaluate("window.MathJax?.startup.promise")
    page.folds_left_open = page.locator("article .dropdown:not(.toggle-hidden)").count()
    page.evaluate("""() => {
        document.querySelectorAll("button.toggle-button-hidden").forEach((fold) => fold.click());
        document.querySelectorAll("article details").forEach((fold) => (fold.open = true));
    }""")
    yield page
    page.close()


def test_no_errors_and_no_outside_requests(page):
    assert page.faults == []


def test_solutions_and_long_proofs_start_folded(page):
    assert page.folds_left_open == 0


def test_mathematics_and_directives_are_rendered(page):
    assert page.locator("mjx-merror, mjx-mtext[style*='red']").all_text_contents() == []
    assert page.locator(".math:not(:has(mjx-container))").all_text_contents() == []
    prose = page.evaluate("""() => {
        const article = document.querySelector("article.bd-article").cloneNode(true);
        article.querySelectorAll("pre, code, script, mjx-container").forEach((e) => e.remove());
        return article.textContent;
    }""")
    assert (
        re.findall(r".{0,30}(?:\$|\\[a-zA-Z(\[]|:::|`|\{[a-z:-]+\}|:label:|:class:).*", prose) == []
    )


def test_images_load_and_are_described(page):
    for image in page.locator("article img").all():
        alt = image.get_attribute("alt")
        assert len(alt.split()) >= 6 and not alt.endswith(".png"), alt
        assert image.evaluate("image => image.decode().then(() => image.naturalWidth)") > 0


def test_every_control_changes_its_figure_by_keyboard(page):
    explorers = page.locator(".explorer").all()
    assert explorers or page.file.parent.name == "reference"
    for explorer in explorers:
        image = explorer.locator("img")
        start = image.get_attribute("src")
        for control in explorer.locator("input, select").all():
            position, pictures = control.input_value(), {start}
            for key in ("Home", "End"):
                control.press(key)
                pictures.add(image.get_attribute("src"))
            assert len(pictures) > 1 and all(url.startswith("data:image") for url in pictures)

            page.evaluate("dispatchEvent(new Event('beforeprint'))")
            assert image.get_attribute("src") == start and control.input_value() == position
            control.dispatch_event("input")


def test_nothing_sticks_out_of_a_phone(page):
    assert page.evaluate("document.documentElement.scrollWidth") <= WIDTH
    boxes = page.locator("div.math mjx-container").evaluate_all(
        "boxes => boxes.map(b => [b.getBoundingClientRect().right, getComputedStyle(b).overflowX])"
    )
    assert all(right <= WIDTH and overflow == "auto" for right, overflow in boxes)


def test_the_menu_opens(page):
    link = page.locator(".bd-sidebar-primary").get_by_role("link", name="How SGD Converges").first
    expect(link).not_to_be_in_viewport()
    page.locator(".bd-header-article .primary-toggle").click()
    expect(link).to_be_in_viewport()
    page.mouse.click(WIDTH - 5, 400)


def test_mathjax_is_credited(page):
    expect(page.locator(".bd-footer-content")).to_contain_text("MathJax (Apache License 2.0)")


def test_the_page_is_light(page):
    images = page.locator("article img:not([src^='data:'])").evaluate_all(
        "images => images.map(image => image.getAttribute('src'))"
    )
    files = [page.file, *(page.file.parent / source for source in images)]
    assert sum(file.stat().st_size for file in files) < 2_000_000

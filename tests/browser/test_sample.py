"""Explorers, folds and downloads on the sample book, in two browsers."""

import base64

import nbformat
import pytest
from playwright.sync_api import expect
from sample_book import CELLS
from site_steps import (
    DESKTOP,
    LAPTOP,
    PHONE,
    SMALL_PHONE,
    SMALLEST_TYPE,
    TABLET,
    bring,
    chromium_only,
    link,
    seen_whole,
    shown,
)


@pytest.mark.parametrize("size", [LAPTOP, DESKTOP])
def test_a_link_docks_its_explorer_and_moves_no_text(read_sample, size):
    page = read_sample(size=size)
    explorer, far = page.locator(".explorer").first, bring(link(page, "a far link"))
    place, picture = far.bounding_box(), explorer.locator(".picture").inner_html()
    far.click()
    assert shown(page) == ["3000", "very long"]
    assert explorer.locator(".picture").inner_html() != picture
    for part in (far.locator(".."), explorer, explorer.locator("svg.book-figure")):
        seen_whole(page, part)
    assert far.bounding_box() == place
    explorer.locator(".close").click()
    expect(explorer).not_to_be_in_viewport()
    expect(far).to_be_focused()
    assert far.bounding_box() == place


@pytest.mark.parametrize("size", [PHONE, (560, 640), TABLET])
def test_on_a_narrow_screen_the_sentence_stays_above_the_picture(read_sample, size):
    page = read_sample(size=size)
    (far := bring(link(page, "a far link"), "end")).click()
    for part in (far.locator(".."), page.locator(".docked svg.book-figure")):
        seen_whole(page, part)


def test_an_explorer_fits_its_own_place_and_returns_to_it(read_sample):
    page = read_sample()
    explorer = page.locator(".explorer").first
    bring(link(page, "a far link")).click()
    bring(explorer.locator(".."), "start")
    expect(page.locator(".docked")).to_have_count(0)
    for part in (explorer, explorer.locator("svg.book-figure")):
        seen_whole(page, part)


def test_an_explorer_in_view_stays_where_it_is(read_sample):
    page = read_sample(size=DESKTOP)
    bring(page.locator(".explorer").first, "start")
    seen_whole(page, near := link(page, "a near link"))
    near.dispatch_event("click")  # in Firefox, Playwright's own click scrolls first
    assert shown(page) == ["10", "short"] and page.locator(".docked").count() == 0


def test_back_undoes_one_link_and_stays_at_the_sentence(read_sample):
    page = read_sample()
    (far := bring(link(page, "a far link"))).click()
    place, first = far.bounding_box(), shown(page)
    link(page, "a partial one").click()
    assert shown(page) == ["1", "short"]  # what a link leaves out goes to its start
    for position, setting, docked in [("4", first, 1), ("2", ["100", "short"], 0)]:
        page.evaluate("history.back()")
        expect(page.locator(".explorer [type=range]")).to_have_value(position)
        assert shown(page) == setting and page.locator(".docked").count() == docked
        assert far.bounding_box() == place


def test_a_control_writes_an_address_that_opens_the_same_picture(read_sample):
    page = read_sample()
    entries = page.evaluate("history.length")
    page.locator(".explorer [type=range]").press("Home")
    page.locator(".explorer :checked").first.press("ArrowRight")
    page.wait_for_function("location.hash === '#set?step=1&rule=very+long'")
    assert page.evaluate("history.length") == entries
    again = read_sample("chapter.html#set?step=1&rule=very+long")
    assert shown(again) == ["1", "very long"]
    seen_whole(again, again.locator(".explorer").first)
    pictures = [each.locator(".picture").first.inner_html() for each in (page, again)]
    assert pictures[0] == pictures[1]


@pytest.mark.parametrize(
    ("source", "name", "number", "value"),
    [
        ("chapter.html", "the second", 2, 1e6),
        ("chapter.html", "the first", 1, 10),
        ("plans.html", "a million", 2, 1e6),
    ],
)
def test_a_link_in_a_new_tab_shows_its_own_explorer(
    read_sample, source, name, number, value
):
    address = link(read_sample(source), name).evaluate(
        "link => link.href.split('/').at(-1)"
    )
    page = read_sample(address)
    assert float(shown(page, number)[0].replace(",", "")) == value
    seen_whole(page, page.locator(".explorer").nth(number - 1))


@chromium_only
def test_an_address_finds_its_explorer_where_typesetting_moves_the_page(read_sample):
    """Not every browser holds the reader's place when the text above it grows."""
    page = read_sample("plans.html")
    page.add_init_script("""addEventListener("DOMContentLoaded", () => {
        document.body.style.overflowAnchor = "none";
    })""")
    link(page, "a million").click()
    page.wait_for_url("**/chapter.html*")
    page.evaluate("MathJax.startup.promise")
    seen_whole(page, page.locator(".explorer").nth(1))


def test_an_address_survives_nonsense(read_sample):
    page = read_sample("chapter.html#100%")
    for address, step in [
        ("set?step=1000", "1000"),
        ("set?step=%&rule=%E0%A4&explorer=1", "100"),
        ("set?step=10", "10"),
        ("set?step=1&explorer=9", "10"),
    ]:
        page.evaluate("address => { location.hash = address; }", address)
        expect(page.locator(".explorer output")).to_have_text(step)


def go_back(page):
    page.evaluate("""() => new Promise(done => {
        addEventListener("popstate", () => setTimeout(done));
        history.back();
    })""")


@pytest.mark.parametrize("leaves_first", [False, True])
def test_back_does_not_return_a_dismissed_explorer(read_sample, leaves_first):
    page = read_sample()
    bring(link(page, "a far link")).click()
    if leaves_first:
        link(page, "a partial one").click()
    page.locator(".docked .close").click()
    if not leaves_first:
        page.evaluate("location.hash = 'iterations'")
    go_back(page)
    assert shown(page) == ["3000", "very long"]
    assert page.locator(".docked").count() == 0


@chromium_only  # which alone can fake a clock
@pytest.mark.parametrize(
    ("selector", "address"),
    [
        (".bd-toc-nav a[href='#iterations']", "#iterations"),
        ("a.setting[href$='explorer=2']", "&explorer=2"),
        (".explorer:not(:has([type=range])) [value='1']", "&explorer=2"),
    ],
    ids=["a heading", "another explorer's link", "another explorer's control"],
)
def test_a_playing_explorer_leaves_the_address_to_what_came_later(
    read_sample, selector, address
):
    page = read_sample()
    page.clock.install()
    page.evaluate(
        """selector => {
            document.querySelector(".control button").click();
            document.querySelector(selector).click();
        }""",
        selector,
    )
    page.clock.run_for(5000)
    assert page.evaluate("location.hash").endswith(address)


@pytest.mark.parametrize("size", [LAPTOP, PHONE])
def test_tabbing_to_a_slider_shows_its_picture(read_sample, size):
    page = read_sample(size=size)
    slider = bring(page.locator(".explorer [type=range]"), "end")
    page.locator(".control button").evaluate("b => b.focus({ preventScroll: true })")
    page.keyboard.press("Tab")
    expect(slider).to_be_focused()
    for part in (slider, page.locator(".explorer svg.book-figure").first):
        seen_whole(page, part)


@pytest.mark.parametrize("drawer", ["primary", "secondary"])
def test_shutting_a_drawer_leaves_the_page_where_it_was(read_sample, drawer):
    page = read_sample(size=PHONE, reduced_motion="reduce")
    far = bring(link(page, "a far link"))
    place = far.bounding_box()
    button = page.locator(f".bd-header-article .{drawer}-toggle")
    button.dispatch_event("click")
    expect(page.locator(f".bd-sidebar-{drawer}")).to_be_in_viewport(ratio=0.9)
    page.locator(f".overlay-{drawer}").dispatch_event("click")
    expect(button).to_be_focused()
    assert far.bounding_box() == place


@pytest.mark.parametrize("size", [PHONE, SMALL_PHONE])
def test_a_phones_dock_is_for_the_picture_until_controls_are_asked_for(
    read_sample, size
):
    page = read_sample(size=size)
    bring(link(page, "a far link")).click()
    picture = page.locator(".docked svg.book-figure")
    words = page.locator(".docked .in-words")
    expect(words).to_contain_text("3000; rule for the step size: very long")
    assert picture.evaluate(SMALLEST_TYPE) > 9
    page.locator(".docked").get_by_role("button", name="Controls").click()
    page.locator(".docked").get_by_role("radio", name="short").click()
    expect(words).to_contain_text("short")
    seen_whole(page, picture)
    assert picture.evaluate(SMALLEST_TYPE) > 9


def test_back_to_top_does_not_cover_the_dock(read_sample):
    page = read_sample(size=PHONE, reduced_motion="reduce")
    button = page.locator("#pst-back-to-top")
    bring(link(page, "a far link")).click()
    # The theme shows the button to a reader who scrolls up.
    page.wait_for_function("""() => {
        scrollBy(0, -1);
        return document.querySelector("#pst-back-to-top").style.display === "block";
    }""")
    expect(button).to_be_hidden()
    page.keyboard.press("Escape")
    expect(button).to_be_visible()


def test_after_a_reload_the_controls_agree_with_the_address(read_sample):
    page = read_sample()
    page.locator(".explorer [type=range]").press("End")
    page.evaluate("location.hash = 'iterations'")
    page.reload()
    expect(page.locator(".explorer [type=range]")).to_have_value("2")


def test_long_labels_in_the_dock_keep_to_one_line(read_sample):
    page = read_sample()
    bring(link(page, "a far link")).click()
    lines = page.locator(".docked .control > :first-child").evaluate_all(
        """labels => labels.map(label => {
            const range = new Range();
            range.selectNodeContents(label);
            return range.getClientRects().length;
        })"""
    )
    assert lines == [1, 1]


def test_play_waits_to_be_asked_and_starts_from_the_beginning(read_sample):
    page = read_sample()
    slider, button = (
        page.locator(".explorer [type=range]"),
        page.locator(".control button"),
    )
    expect(slider).to_have_value("2")
    slider.evaluate("""slider => {
        window.played = [];
        const record = () => played.push(slider.value);
        slider.closest(".explorer").addEventListener("moved", record);
    }""")
    button.click()
    expect(slider).to_have_value("4")
    expect(button).to_have_attribute("aria-pressed", "false")
    assert page.evaluate("played") == list("01234")


@chromium_only  # which alone can fake a clock
def test_play_pauses_and_goes_on_from_there(read_sample):
    page = read_sample()
    page.clock.install(time=0)
    page.clock.pause_at(60)
    button = page.locator(".control button")
    for step in ["1", "10"]:
        button.dispatch_event("click")
        button.dispatch_event("click")
        page.clock.run_for(5000)
        assert shown(page)[0] == step


def test_buttons_on_a_phone_are_large_enough_for_a_finger(read_sample):
    page = read_sample(size=PHONE)
    bring(link(page, "a far link")).click()
    page.locator(".docked .adjust").click()
    for part in page.locator(".docked :is(button, label, [type=range])").all():
        box = part.bounding_box()
        assert min(box["width"], box["height"]) >= 43.9


@chromium_only  # which alone can fake a finger
@pytest.mark.parametrize(
    ("right", "down", "position"),
    [(0, -150, "2"), (30, 150, "2"), (0, 0, "0"), (250, 5, "4")],
)
def test_a_finger_moves_a_slider_only_by_a_tap_or_sideways(
    read_sample, right, down, position
):
    page = read_sample(size=PHONE, has_touch=True, is_mobile=True)
    slider = bring(page.locator(".explorer [type=range]"))
    box, picture = slider.bounding_box(), page.locator(".picture").first.inner_html()
    session = page.context.new_cdp_session(page)
    for step in range(11 if right or down else 1):
        point = {
            "x": box["x"] + 5 + right * step / 10,
            "y": box["y"] + 20 + down * step / 10,
        }
        kind = "touchMove" if step else "touchStart"
        session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [point]})
    session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    expect(slider).to_have_value(position)
    assert (page.locator(".picture").first.inner_html() == picture) == (position == "2")
    assert (slider.bounding_box()["y"] != box["y"]) == (position == "2")


def test_a_click_opens_its_own_solution_and_no_other(read_sample):
    page = read_sample()
    bring(page.locator("details.solution > summary").nth(1)).click()
    expect(page.get_by_text("Another secret")).to_be_visible()
    assert page.locator("article details[open]").count() == 1


def test_a_link_or_an_address_opens_the_fold_that_it_leads_into(read_sample):
    page = read_sample()
    expect(page.get_by_text("A hidden calculation")).to_be_hidden()
    bring(link(page, "the calculation")).click()
    for each in (page, read_sample("chapter.html#hidden")):
        seen_whole(each, each.get_by_text("A hidden calculation"))


@pytest.mark.parametrize("anchor", ["hidden", "long-algebra"])
def test_a_fold_opens_in_a_browser_that_would_leave_it_shut(read_sample, anchor):
    page = read_sample()
    page.evaluate(f"history.replaceState(null, '', '#{anchor}')")
    page.evaluate("dispatchEvent(new Event('hashchange'))")
    seen_whole(page, page.get_by_text("A hidden calculation"))


def test_printing_opens_the_proofs_and_no_solution(read_sample):
    page = read_sample()
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    expect(page.get_by_text("By induction")).to_be_visible()
    expect(page.get_by_text("Another secret")).to_be_hidden()
    page.evaluate("dispatchEvent(new Event('afterprint'))")
    assert page.locator("article details[open]").count() == 0


def test_the_notebook_without_solutions_keeps_all_else(read_sample):
    offer = read_sample().locator("#exercises > .without-solutions a")
    text = base64.b64decode(offer.get_attribute("href").partition(",")[2]).decode()
    nbformat.validate(notebook := nbformat.reads(text, 4))
    assert "secret" not in text and "Solution" not in text
    assert "the calculation (see “Long algebra”)" in text
    assert len(notebook.cells[1:]) == len(CELLS) - 5  # the first gets `helpers`


@pytest.mark.parametrize("read_sample", ["browser"], indirect=True)
def test_the_menu_saves_the_notebook_without_solutions(read_sample):
    page = read_sample()
    page.locator(".dropdown-download-buttons > button").click()
    with page.expect_download() as saved:
        page.locator(".btn-download-exercises-button").click()
    assert saved.value.suggested_filename == "chapter-without-solutions.ipynb"
    assert "my_double = ..." in saved.value.path().read_text(encoding="utf-8")

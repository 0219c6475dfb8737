"""What the style sheets are for, on the sample book. Matters of taste are left out."""

import pytest
from playwright.sync_api import expect
from site_steps import LAPTOP, PHONE, bring, chromium_only, link, seen_whole

CODE = "#wide-things .cell:not(.tag_hide-input) pre"
WIDE = ["#wide-things div.math mjx-container", "#wide-things table", CODE]


def test_what_is_too_wide_scrolls_in_its_own_box_and_fades_until_its_end(read_sample):
    page = read_sample(size=PHONE)
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE[0]
    for selector in WIDE:
        box = page.locator(selector).first
        expect(box).not_to_have_css("mask-image", "none")
        box.evaluate("box => box.scrollBy(1e4, 0)")
        expect(box).to_have_css("mask-image", "none")


@chromium_only
def test_a_long_formula_in_a_sentence_and_a_long_output_can_be_read(read_sample):
    page = read_sample(size=PHONE)
    sentence = page.locator("#wide-things p:has(.math)")
    assert sentence.evaluate("p => (p.scrollBy(1e4, 0), p.scrollLeft)") > 0
    expect(sentence.locator(".unbroken")).to_have_css("white-space", "nowrap")
    output = page.locator("#wide-things .cell_output pre")
    assert output.evaluate("pre => pre.scrollWidth <= pre.clientWidth")


@chromium_only
def test_a_formula_that_reaches_out_of_its_line_does_not_catch_the_wheel(read_sample):
    page = read_sample()
    formula = bring(page.locator(WIDE[0]).last)
    formula.hover()
    top = page.evaluate("scrollY")
    page.mouse.wheel(0, 5)
    expect(page.locator("html")).not_to_have_js_property("scrollTop", top)
    assert formula.evaluate("box => box.scrollTop") == 0


@chromium_only
def test_on_paper_nothing_fades_and_nothing_asks_to_be_pressed(read_sample):
    page = read_sample(size=PHONE)
    code = page.locator(CODE).first
    expect(code).not_to_have_css("mask-image", "none")
    page.emulate_media(media="print")
    assert code.evaluate("pre => pre.scrollWidth <= pre.clientWidth")
    expect(page.locator(WIDE[0]).first).to_have_css("mask-image", "none")
    for selector in ".control button", ".without-solutions", "details.above-input":
        expect(page.locator(selector).first).to_be_hidden()


@chromium_only
def test_a_place_that_is_scrolled_to_clears_the_header(read_sample):
    page = read_sample(size=PHONE)
    bring(target := page.locator("#thm-late"), "start")
    header = page.locator(".bd-header-article").bounding_box()
    assert target.bounding_box()["y"] >= header["y"] + header["height"]


@chromium_only
def test_the_left_sidebar_can_be_put_away(read_sample):
    page = read_sample(size=LAPTOP, reduced_motion="reduce")
    page.locator(".bd-header-article .primary-toggle").click()
    sidebar = page.locator(".bd-sidebar-primary")
    expect(sidebar).not_to_be_in_viewport()
    expect(sidebar).to_have_css(
        "margin-left", f"-{sidebar.bounding_box()['width']:g}px"
    )


@chromium_only
def test_the_mark_of_a_threshold_lets_a_click_through_to_its_stop(read_sample):
    page = read_sample()
    mark = bring(page.locator(".track i")).bounding_box()
    page.mouse.click(mark["x"] + mark["width"] / 2, mark["y"] + 1)
    expect(page.locator(".explorer output")).to_have_text("1000")


def before(part):
    return part.evaluate("part => getComputedStyle(part, '::before').content")


@chromium_only
def test_a_control_shows_its_choice_its_focus_and_whether_it_plays(read_sample):
    page = read_sample()
    chosen, other = page.locator(".explorer").first.locator("label").all()
    color = chosen.evaluate("label => getComputedStyle(label).color")
    expect(other).not_to_have_css("color", color)
    chosen.locator("input").press("ArrowRight")
    expect(other).to_have_css("color", color)
    expect(other).to_have_css("outline-style", "solid")
    page.clock.install(time=0)
    page.clock.pause_at(60)
    button = page.locator(".control button")
    at_rest = before(button)
    button.dispatch_event("click")
    assert before(button) != at_rest


@chromium_only
def test_a_check_a_starter_and_an_empty_place_say_what_they_are(read_sample):
    page = read_sample()
    bring(link(page, "a far link")).click()
    for selector, words in {
        ".cell.check": "Check",
        ".cell.tag_starter": "Your turn",
        ".output:has(> .docked)": "returns when you close it",
    }.items():
        assert words in before(page.locator(selector).first)
    expect(page.locator(".bd-sidebar-secondary")).to_be_hidden()


@chromium_only
def test_a_figure_has_no_ground_of_its_own_in_the_dark(read_sample):
    output = read_sample(color_scheme="dark").locator(".output:has(.explorer)").first
    expect(output).to_have_css("background-color", "rgba(0, 0, 0, 0)")


@chromium_only
@pytest.mark.parametrize("size", [PHONE, (760, 390)], ids=["upright", "on its side"])
def test_on_a_phone_the_end_of_the_page_rises_above_the_dock(read_sample, size):
    page = read_sample(size=size, reduced_motion="reduce")
    bring(link(page, "a far link")).click()
    page.evaluate("scrollTo({ top: 1e6, behavior: 'instant' })")
    last = page.locator("#further-reading h2").bounding_box()
    assert last["y"] + last["height"] <= page.locator(".docked").bounding_box()["y"]


@chromium_only
def test_on_its_side_a_phone_has_the_controls_beside_the_picture(read_sample):
    page = read_sample(size=(760, 390))
    bring(link(page, "a far link")).click()
    picture = page.locator(".docked .picture").bounding_box()
    for control in page.locator(".docked .control").all():
        box = control.bounding_box()
        assert box["x"] + box["width"] <= picture["x"]
    seen_whole(page, page.locator(".docked svg.book-figure"))

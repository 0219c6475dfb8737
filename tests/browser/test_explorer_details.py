"""An explorer on the site, when the reader does something less usual."""

import pytest
from playwright.sync_api import expect
from site_steps import PHONE, bring, chromium_only, link, seen_whole, shown

pytestmark = chromium_only
SLIDER = ".explorer [type=range]"


def send(page, *events):
    for name in events:
        page.evaluate("name => dispatchEvent(new Event(name))", name)


def with_stopped_clock(page):
    page.clock.install(time=0)
    page.clock.pause_at(60)
    return page


def test_printing_shows_the_start_in_its_place_and_then_puts_all_back(read_sample):
    page = with_stopped_clock(read_sample(color_scheme="dark"))
    bring(link(page, "a far link")).click()
    page.locator(".control button").dispatch_event("click")
    before = shown(page)
    send(page, "beforeprint", "beforeprint")  # as a preview may
    page.clock.run_for(5000)
    assert shown(page) == ["100", "short"] and page.locator(".docked").count() == 0
    send(page, "afterprint")
    assert shown(page) == before and page.locator("details[open]").count() == 0
    expect(page.locator("html")).to_have_attribute("data-theme", "dark")


def test_play_keeps_a_pace_starts_again_at_the_end_and_yields_to_a_hand(read_sample):
    page = with_stopped_clock(read_sample())
    button = page.locator(".control button")
    button.dispatch_event("click")
    page.clock.run_for(2000)
    assert shown(page)[0] == "3000"
    button.dispatch_event("click")
    assert shown(page)[0] == "1"
    page.locator(SLIDER).press("ArrowRight")
    page.clock.run_for(2000)
    assert shown(page)[0] == "10"
    expect(page.locator(SLIDER)).to_have_attribute("aria-valuetext", "10")


def test_a_drag_writes_its_address_once(read_sample):
    """Browsers limit how often the address may change."""
    page = with_stopped_clock(read_sample())
    page.evaluate("""() => {
        window.written = [];
        history.replaceState = (entry, title, address) => written.push(address);
    }""")
    for key in "Home", "ArrowRight", "End":
        page.locator(SLIDER).press(key)
        page.clock.run_for(30)
    page.clock.run_for(1000)
    assert page.evaluate("written") == ["#set?step=3000&rule=short"]


def test_a_control_that_moves_before_the_frames_are_unpacked_is_heeded(read_sample):
    page = read_sample()
    page.add_init_script("""
        const json = Response.prototype.json;
        const late = new Promise(done => (window.unpack = done));
        Response.prototype.json = function () {
            return late.then(() => json.call(this));
        };
    """)
    page.reload()
    page.locator(SLIDER).press("End")
    picture = page.locator(".picture").first
    start = picture.evaluate("picture => picture.querySelectorAll('use').length")
    page.evaluate("unpack()")
    expect(picture.locator("use")).to_have_count(start + 1)  # "3000" in place of "100"


def test_a_new_frame_leaves_the_axes_in_place_unless_they_change(read_sample):
    page = read_sample()
    svg = page.locator(".picture > svg").first.element_handle()
    page.locator(SLIDER).press("End")
    assert svg.evaluate("svg => svg.isConnected")
    page.get_by_role("radio", name="very long").click()  # which labels an axis
    assert not svg.evaluate("svg => svg.isConnected")


@pytest.mark.parametrize(("pixels", "step"), [(2, "100"), (20, "1")])
def test_a_picture_follows_a_finger_that_drags_but_not_one_that_wobbles(
    read_sample, pixels, step
):
    page = read_sample(size=PHONE)
    page.locator(SLIDER).evaluate(
        """(slider, pixels) => {
            const send = (type, clientX) => slider.dispatchEvent(new PointerEvent(
                type, { pointerType: "touch", clientX, bubbles: true }));
            send("pointerdown", 50);
            slider.value = 0;
            send("input");
            send("pointermove", 50 - pixels);
        }""",
        pixels,
    )
    assert shown(page)[0] == step


def test_a_link_with_ctrl_is_left_to_the_browser(read_sample):
    page = read_sample()
    with page.context.expect_page():
        bring(link(page, "a far link")).click(modifiers=["Control"])
    assert shown(page) == ["100", "short"]


def test_the_same_link_twice_is_one_step_back(read_sample):
    page = read_sample()
    entries = page.evaluate("history.length")
    bring(link(page, "a far link")).dblclick()
    assert page.evaluate("history.length") == entries + 1


def test_an_address_takes_its_explorer_out_of_the_dock_and_out_of_folds(read_sample):
    page = read_sample()
    bring(link(page, "a far link")).click()
    explorer = page.locator(".explorer").nth(1)
    explorer.evaluate("""({ parentElement: part }) => {
        for (const _ of [1, 2]) {
            const fold = document.createElement("details");
            part.replaceWith(fold);
            fold.append(part);
            part = fold;
        }
    }""")
    page.evaluate("location.hash = 'set?explorer=2'")
    seen_whole(page, explorer)
    assert page.locator(".docked").count() == 0


def after_typesetting(page):
    page.evaluate("MathJax.startup.promise.then(() => new Promise(setTimeout))")


def test_a_reload_keeps_the_setting_and_the_readers_place(read_sample):
    page = read_sample()
    bring(link(page, "a far link")).click()
    page.add_init_script("Element.prototype.scrollIntoView = () => (window.left = 1)")
    page.reload()
    after_typesetting(page)
    assert not page.evaluate("window.left")
    assert shown(page) == ["3000", "very long"]
    expect(page.locator(".explorer").first).not_to_be_in_viewport()


def test_a_reader_who_scrolls_while_the_page_loads_is_not_pulled_back(read_sample):
    page = read_sample("plans.html")
    page.add_init_script("""addEventListener("load", () => {
        dispatchEvent(new Event("wheel"));
        scrollTo({ top: 0, behavior: "instant" });
    })""")
    link(page, "a million").click()
    page.wait_for_url("**/chapter.html*")
    after_typesetting(page)
    assert page.evaluate("scrollY") == 0


def test_the_dock_stays_when_another_explorer_comes_into_view(read_sample):
    page = read_sample()
    bring(link(page, "a far link")).click()
    bring(page.locator(".explorer").nth(1))
    page.evaluate("""async () => {
        for (const _ of [1, 2, 3]) await new Promise(requestAnimationFrame);
    }""")
    assert page.locator(".docked").count() == 1


def test_each_link_gives_a_phones_dock_back_to_the_picture(read_sample):
    page = read_sample(size=PHONE)
    bring(link(page, "a far link")).click()
    page.locator(".docked .adjust").click()
    link(page, "a partial one").dispatch_event("click")
    expect(page.locator(SLIDER)).to_be_hidden()
    words = page.locator(".docked .in-words").text_content()
    assert len(words.split(" ")) == 2  # so a line breaks only between the controls


@pytest.mark.parametrize("place", ["prepend", "append"])
def test_in_a_paragraph_too_tall_for_a_phone_the_link_stays_in_view(read_sample, place):
    page = read_sample(size=PHONE, reduced_motion="reduce")
    far = link(page, "a far link")
    far.evaluate(f"link => link.parentElement.{place}('words '.repeat(300))")
    bring(far, "end").click()
    seen_whole(page, far)


def test_a_screen_reader_hears_what_each_fold_holds(read_sample):
    folds = read_sample().locator("article summary")
    names = folds.evaluate_all("all => all.map(fold => fold.ariaLabel)")
    assert "Solution: Halving" in names and "Code: Wide things (2)" in names
    assert "Proof: Corollary 1.1 (Deep)" in [" ".join(name.split()) for name in names]


def test_a_label_is_not_taken_for_a_formula(read_sample):
    expect(read_sample().locator(".explorer").nth(1)).to_contain_text(r"step \(a\)")

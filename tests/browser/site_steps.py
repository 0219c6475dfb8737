"""What a reader does on the site, for the tests that drive it."""

import pytest

LAPTOP = (1366, 650)
DESKTOP = (1920, 1080)
TABLET = (1024, 700)
PHONE = (390, 760)
SMALL_PHONE = (360, 640)
SMALLEST_TYPE = "svg => 11 * svg.getScreenCTM().a"  # 11 points, in pixels
chromium_only = pytest.mark.parametrize("read_sample", ["browser"], indirect=True)


def shown(page, number=1):
    return (
        page.locator(".explorer")
        .nth(number - 1)
        .locator("output, label:has(:checked)")
        .evaluate_all("all => all.map(part => part.textContent.replaceAll(',', ''))")
    )


def seen_whole(page, part):
    """Wait until the part is inside the window, with nothing over its corners."""
    page.wait_for_function(
        """part => {
            const { left, right, top, bottom } = part.getClientRects()[0];
            return [left + 4, right - 4].every(x => [top + 4, bottom - 4]
                .every(y => part.contains(document.elementFromPoint(x, y))));
        }""",
        arg=part.element_handle(),
    )


def bring(part, block="center"):
    part.evaluate(
        "(part, block) => part.scrollIntoView({ block, behavior: 'instant' })", block
    )
    return part


def link(page, name):
    return page.locator("article a", has_text=name)

"""The reader's place on the page: links, Back, and the bar at the top."""

from urllib.parse import urlsplit

from browser import drawn, expect, opened


def top_of(page, selector):
    return page.locator(selector).bounding_box()["y"]


def link_opens_on_its_section():
    """A link that is shared after a choice opens on the section of that choice."""
    with opened("r.html") as page:
        page.select_option("#go-to", "sweeps")
        page.focus("#pick-sweep")
        page.select_option("#pick-sweep", "int/mul32")
        fragment = urlsplit(page.url).fragment
    with opened("r.html", fragment) as page:
        expect(page.locator("#sweeps h2")).to_be_in_viewport()
        expect(page.locator("#pick-sweep")).to_have_value("int/mul32")
        expect(page.locator("#headlines")).not_to_be_in_viewport()


def back_returns_to_the_answer():
    """Back from an answer's link, which changes the suite, shows the answer where it was."""
    with opened("r.html") as page:
        page.locator("#answer-binning").scroll_into_view_if_needed()
        before = top_of(page, "#answer-binning")
        page.click("#answer-binning")
        expect(page.locator("#pick-suite")).to_have_value("binning")
        expect(page.locator("#sizes h2")).to_be_in_viewport()
        page.go_back()
        expect(page.locator("#pick-suite")).to_have_value("")
        assert abs(top_of(page, "#answer-binning") - before) < 2
        page.go_forward()
        expect(page.locator("#sizes h2")).to_be_in_viewport()


def the_bar_does_not_move_the_page():
    """Neither a click on a list nor another suite moves the page, and the arrow keys stay in "Go to"."""
    with opened("r.html", "at=sweeps") as page:
        drawn(page)
        before = top_of(page, "#sweeps")
        page.click("#pick-rate")
        page.keyboard.press("Escape")
        assert top_of(page, "#sweeps") == before
        page.select_option("#pick-suite", "int")
        assert abs(top_of(page, "#sweeps") - before) < 2
        page.focus("#go-to")
        for section in ("instructions", "ranking"):
            page.keyboard.press("ArrowUp")
            expect(page.locator("#go-to")).to_be_focused()
            expect(page.locator(f"#{section} h2")).to_be_in_viewport()


def each_search_is_a_step():
    """Back undoes a search, and not the choice before it."""
    with opened("r.html") as page:
        page.locator("#search").press_sequentially("number")
        page.select_option("#pick-vendor", "AMD")
        page.locator("#search").press("End")
        page.locator("#search").press_sequentially(" 4")
        page.go_back()
        expect(page.locator("#search")).to_have_value("number")
        expect(page.locator("#pick-vendor")).to_have_value("AMD")


def narrow_with_a_long_label():
    """At 360 pixels no title is clipped, and no plot is squeezed."""
    with opened("r.html", width=360) as page:
        drawn(page)
        faults = page.evaluate("""() => [...document.querySelectorAll('.plot')].flatMap((plot) => {
            const box = plot.getBoundingClientRect();
            const isClipped = ({ left, right, top, bottom }) =>
                left < box.left - 1 || right > box.right + 1 || top < box.top - 1 || bottom > box.bottom + 1;
            const titles = [...plot.querySelectorAll('.xtitle, .ytitle')];
            const isSqueezed = plot._fullLayout._size.w < 0.4 * box.width;
            return isSqueezed || titles.some((title) => isClipped(title.getBoundingClientRect())) ? [plot.ariaLabel] : [];
        })""")
        assert not faults, faults
        assert page.evaluate("document.documentElement.scrollWidth") <= 360

"""Opens a report of four cards in headless Chromium and uses it. tests/cli/report.rs runs this."""

import shutil
import sys
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

url, hostile_name = Path(sys.argv[1]).resolve().as_uri(), sys.argv[2]
quiet = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
expect.set_options(timeout=60_000)

with sync_playwright() as playwright:
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=quiet)
    page = browser.new_page(viewport={"width": 1280, "height": 900}, color_scheme="light")
    page.set_default_timeout(60_000)
    faults = []
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("dialog", lambda dialog: (faults.append("a dialog opened"), dialog.dismiss()))
    page.on("request", lambda request: request.url != url and faults.append(f"fetched {request.url}"))
    page.goto(url)

    for section in ["comparison", "sweeps", "latency", "sizes"]:
        expect(page.locator(f"#{section} .main-svg .trace").first).to_be_attached()
    expect(page.locator("#sweeps .legend").first).to_contain_text("vendor's table: 128")
    for suite in ["binning", "sort"]:
        expect(page.locator("#sizes")).to_contain_text(f"{suite} on H100")
    expect(page.locator("#cards")).to_contain_text(hostile_name)

    page.select_option("#suite", "int")
    expect(page.locator("#evidence tbody tr")).to_have_count(23)
    expect(page.locator("#latency")).to_be_hidden()
    expect(page.locator("#comparison .trace")).to_have_count(4)

    # The last card's name is the hostile one, and its hover label must show it as text.
    point = page.locator("#comparison .trace").last.locator(".point").first
    point.evaluate("point => point.scrollIntoView({ block: 'center' })")
    point.hover(force=True)
    expect(page.locator(".hovertext")).to_contain_text(hostile_name[:12])
    expect(page.locator(".hovertext")).to_contain_text("32.02 ops/clock/CU")

    page.locator("#cards input").nth(1).uncheck()
    expect(page.locator("#comparison .trace")).to_have_count(3)
    expect(page.locator("#evidence th")).to_have_count(5)
    page.get_by_role("button", name="int/mad32").click()
    expect(page.locator(".detail")).to_contain_text("verified against the host")

    page.click("#theme")
    expect(page.locator("body")).to_have_css("background-color", "rgb(14, 17, 22)")
    page.set_viewport_size({"width": 375, "height": 800})
    page.select_option("#suite", "")
    expect(page.locator("#sizes .main-svg").last).to_be_attached()
    assert page.evaluate("document.documentElement.scrollWidth") <= 375

    for box in page.locator("#cards input").all():
        box.uncheck()
    expect(page.locator("#comparison")).to_contain_text("Nothing matches")
    assert not faults, faults

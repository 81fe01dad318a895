"""Opens a report in headless Chromium, and fails on any error, dialog or request of the page."""

import csv
import shutil
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=60_000)


@cache
def chromium():
    """All tests share it, since it is slow to start. It ends with this process."""
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
    return sync_playwright().start().chromium.launch(executable_path=shutil.which("chromium"), args=quiet)


@contextmanager
def opened(file, fragment="", width=1280):
    url, faults = Path(file).resolve().as_uri(), []
    own_addresses = (url, "blob:", "data:")
    page = chromium().new_page(viewport={"width": width, "height": 900}, color_scheme="light")
    page.set_default_timeout(60_000)
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(error.stack))
    page.on("dialog", lambda dialog: (faults.append("a dialog opened"), dialog.dismiss()))
    page.on("request", lambda request: request.url.startswith(own_addresses) or faults.append(f"fetched {request.url}"))
    page.goto(f"{url}#{fragment}")
    try:
        yield page
    finally:
        page.close()
        assert not faults, faults


def drawn(page):
    expect(page.locator("html")).to_have_attribute("data-charts", "drawn")


def traces(page, panel):
    """Those of the first chart in the element."""
    drawn(page)
    return panel.locator(".plot").first.evaluate("plot => plot.data.map(({ name, x, y }) => ({ name, x, y }))")


def saved(page, button):
    with page.expect_download() as download:
        page.click(button)
    return Path(download.value.path()).read_bytes()


def saved_rows(page, table):
    return list(csv.reader(saved(page, f"#{table}-csv").decode().splitlines()))

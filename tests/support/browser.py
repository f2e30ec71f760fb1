"""Pages opened as a user opens them: from a file, in the Chromium on PATH."""

import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest

LAPTOP = {"width": 1280, "height": 900}
PHONE = {"width": 390, "height": 844}


@contextmanager
def chromium():
    playwright = pytest.importorskip("playwright.sync_api")
    program = shutil.which("chromium") or pytest.skip("chromium is not on PATH")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=program)
        try:
            yield browser
        finally:
            browser.close()


@contextmanager
def visit(browser, path, viewport=LAPTOP, beside=False, **options):
    """Yields a Playwright page. Fails on leaving if it logged an error or asked for more than itself.

    With `beside`, it may also load the files of its own folder.
    """
    address, faults = Path(path).resolve().as_uri(), []
    allowed = ("data:", "blob:", address.rpartition("/")[0] + "/" if beside else address)

    def check_request(request):
        if not request.url.startswith(allowed):
            faults.append(f"request: {request.url}")

    def check_message(message):
        if message.type == "error":
            faults.append(f"console: {message.text}")

    with browser.new_context(viewport=viewport, offline=True, **options) as context:
        page = context.new_page()
        page.on("request", check_request)
        page.on("console", check_message)
        page.on("pageerror", lambda error: faults.append(f"script: {error}"))
        page.goto(address)
        yield page
    assert not faults, faults

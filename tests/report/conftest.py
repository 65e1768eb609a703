import shutil

import pytest


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("google-chrome")
    if program is None:
        pytest.skip("needs chromium or google-chrome on the PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def open_report(browser):
    """Return a function that opens a report.

    A console message, a page error, a dialog or an external request fails the test.
    """
    problems, pages = [], []

    def open_page(path, fragment="", width=1280):
        page = browser.new_page(viewport={"width": width, "height": 800})
        pages.append(page)
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda payload: problems.append(payload))
        allowed_prefixes = ("data:", "blob:", path.as_uri())
        page.on(
            "request",
            lambda request: (
                request.url.startswith(allowed_prefixes) or problems.append(request.url)
            ),
        )
        page.goto(f"{path.as_uri()}#{fragment}")
        page.locator(".page.current").wait_for()
        page.locator(".current .status", has_text="Loading").wait_for(state="detached")
        return page

    yield open_page
    for page in pages:
        page.close()
    assert problems == []

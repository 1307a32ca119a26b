import pytest
from playwright.sync_api import expect, sync_playwright

from tests.programs import require

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-sync"]
PATIENCE_MS = 60_000


# Playwright holds an event loop while it is open, so it must not outlive the module.
@pytest.fixture(scope="module")
def browser():
    """Its tabs share a cache, so that the plotting library is fetched and compiled once."""
    program = require("chromium", "chromium-browser", "google-chrome")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=program, args=QUIET)
        yield chromium.new_context(viewport={"width": 1280, "height": 800})


@pytest.fixture
def page(browser):
    """A tab in which a script error, a breach of the policy or an outside request is a failure."""
    faults = []

    def note_error(message):
        if message.type == "error" and "the server responded with" not in message.text:
            faults.append(message.text)

    def note_request(request):
        if request.url.startswith("http") and not request.url.startswith("http://127.0.0.1:"):
            faults.append(request.url)

    tab = browser.new_page()
    tab.set_default_timeout(PATIENCE_MS)
    tab.on("pageerror", faults.append)
    tab.on("console", note_error)
    tab.on("request", note_request)
    yield tab
    tab.close()
    assert faults == []

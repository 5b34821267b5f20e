import os

import pytest
from browser import FLAGS, Browser, find_chromium
from playwright.sync_api import sync_playwright


# Playwright runs an event loop in this thread, which would be in the way of other modules' tests.
@pytest.fixture(scope="module")
def chromium():
    program = find_chromium()
    if program is None:
        give_up = pytest.fail if os.environ.get("POSEMILL_NEEDS_CHROMIUM") else pytest.skip
        give_up("no Chromium: put it on PATH, or name it in POSEMILL_CHROMIUM")
    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=program, args=FLAGS)
        yield launched
        launched.close()


@pytest.fixture
def browser(chromium):
    """Fails the test if a page logs or throws an error, opens a dialog or makes a request."""
    browser = Browser(chromium)
    yield browser
    browser.close()
    assert browser.faults == []

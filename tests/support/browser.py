"""A real Chromium, for the tests of pages."""

import shutil
import subprocess
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright

PHONE, LAPTOP = 375, 1280
PAPERS = ("A4", "Letter")


@contextmanager
def chromium():
    """A missing Chromium skips the test. Playwright runs its own event loop, so async tests can't use it."""
    found = filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome")))
    if (program := next(found, None)) is None:
        pytest.skip("Chromium is not on PATH")
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=program) as browser:
        yield browser


@contextmanager
def page_in(browser, width=LAPTOP, height=800):
    """A playwright page. A script error on it fails the test."""
    errors = []
    with browser.new_page(viewport={"width": width, "height": height}) as page:
        page.on("pageerror", lambda error: errors.append(error))
        yield page
    assert not errors


@contextmanager
def browser_page(width=LAPTOP, height=800):
    """A page in a browser of its own. The tests in tests/pages share one."""
    with chromium() as browser, page_in(browser, width, height) as page:
        yield page


def scrolls_sideways(page):
    return page.evaluate("document.documentElement.scrollWidth > window.innerWidth")


def printed(page, paper):
    """The text of each sheet of the page's PDF, in the order drawn. What is clipped is not in it."""
    if not shutil.which("pdftotext"):
        pytest.skip("pdftotext is not on PATH")
    text = subprocess.check_output(["pdftotext", "-raw", "-", "-"], input=page.pdf(format=paper)).decode()
    return text.split("\f")[:-1]

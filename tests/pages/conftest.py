import pytest

from tests.support.browser import PHONE, chromium, page_in


@pytest.fixture(scope="package")
def browser():
    """One for the whole folder, which therefore has no async test."""
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser):
    with page_in(browser, PHONE) as page:
        yield page

"""What every page must keep when it is printed."""

import unicodedata

from tests.support.browser import PAPERS, printed, scrolls_sideways

PRINTABLE_WIDTH = 680
"""Pixels across A4, the narrower paper, inside its margins."""


def squeezed(text):
    """Without the spaces, line breaks and ligatures that printing changes."""
    return "".join(unicodedata.normalize("NFKC", text).split())


def assert_prints_whole(page, texts=()):
    """It fits its screen. Each paper has its rows, notes and `texts`, and no heading ends a sheet."""
    assert not scrolls_sideways(page)
    wanted = list(
        map(squeezed, [*page.locator("tr, caption, figcaption, .note").all_text_contents(), *texts])
    )
    headings = set(map(squeezed, page.locator("h1, h2, h3, caption").all_text_contents()))
    assert wanted
    for paper in PAPERS:
        sheets = printed(page, paper)
        whole = squeezed("".join(sheets))
        assert [text for text in wanted if text not in whole] == [], paper
        assert not headings & {squeezed(sheet.strip().rpartition("\n")[2]) for sheet in sheets}, paper
    # Chromium shrinks a page that is too wide for the paper, where other browsers cut it off.
    page.emulate_media(media="print")
    page.set_viewport_size({"width": PRINTABLE_WIDTH, "height": 800})
    assert not scrolls_sideways(page)

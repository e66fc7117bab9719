"""The HTML of posts and comments, as plain text."""

import html
import re

import pandas as pd
from selectolax.lexbor import LexborHTMLParser

UNSAID = ["blockquote", "script", "style", "head", "xml"]
BLOCKS = "p, div, li, tr, br, h1, h2, h3, h4, h5, h6"
MARKUP = re.compile(r"</[a-z][\w:]*>|<(br|hr|img|p)\b[^<>]*>|<!--", re.I)
"""Without any of these a text is plain already, and "a<b, so b>a" must stay as it is."""


def plain_text(column: "pd.Series[str]") -> "pd.Series[str]":
    """Paragraphs stay apart, and what the writer only quoted is left out."""
    return column.map({text: _plain(text) for text in column.unique()} | {"-": ""}).astype(object)


def _plain(text: str) -> str:
    if not MARKUP.search(text):
        return html.unescape(text).strip()
    page = LexborHTMLParser(text)
    page.strip_tags(UNSAID)
    for block in page.css(BLOCKS):
        block.insert_after("\n\n")
    for cell in page.css("td, th"):
        cell.insert_after(" ")
    return re.sub(r"\n\s*\n\s*", "\n\n", page.text()).strip()

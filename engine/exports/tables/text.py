"""A file's bytes as text."""

import io
from pathlib import Path

import chardet

from engine.errors import InputError

UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")
LEGACY = {
    "cp1252": "Western European",
    "mac-roman": "Mac Roman",
    "gb18030": "GBK",
    "big5hkscs": "Big5",
    "cp1250": "Central European",
    "cp1251": "Cyrillic",
    "cp1254": "Turkish",
    "cp932": "Japanese",
    "cp949": "Korean",
}
"""Encodings that a file does not declare, so that only a person can be sure which it is."""


def encodings_of(path: Path, content: bytes, legacy: str | None = None) -> list[str]:
    """The encodings that a file could be in, likeliest first. `legacy` is the one that staff have named."""
    found = chardet.detect_all(
        content,
        ignore_threshold=True,
        max_bytes=len(content) + 1,
        include_encodings=[*UNICODE, *([legacy] if legacy else LEGACY)],
        no_match_encoding=None,
        compat_names=False,
    )
    if found[0]["encoding"] is None:
        problem = (
            f"is not in {legacy}, as course.toml says" if legacy else "is neither text nor a spreadsheet"
        )
        raise InputError(f"{path} {problem}. Save it as CSV (UTF-8) or XLSX.")
    return [str(each["encoding"]) for each in found]


def open_text(content: bytes, encoding: str) -> io.TextIOWrapper:
    """The text, decoded as it is read, with any line ending as a newline."""
    return io.TextIOWrapper(io.BytesIO(content), encoding)

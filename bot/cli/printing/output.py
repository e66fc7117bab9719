"""Data goes to standard output; progress and remarks to standard error."""

import json
import math
import re
import sys
import unicodedata
from collections.abc import Iterable, Sequence

from bot.cli.options import Format
from engine.safe_csv import write_csv

CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """Text with nothing in it that a terminal would obey."""
    return CONTROL.sub("", text)


def remark(text: str) -> None:
    print(printable(text), file=sys.stderr)


def print_json(value: object) -> None:
    print(json.dumps(value, ensure_ascii=False, default=str))


def print_table(columns: Sequence[str], rows: Iterable[Sequence[object]], form: Format) -> None:
    if form is Format.csv:
        write_csv(sys.stdout, columns, rows)
    elif form is Format.json:
        print_json([dict(zip(columns, map(_known, row), strict=True)) for row in rows])
    else:
        lines = [list(columns), *([_cell(value) for value in row] for row in rows)]
        widths = [max(map(_width, column)) for column in zip(*lines, strict=True)]
        for line in lines:
            padded = (cell + " " * (width - _width(cell)) for cell, width in zip(line, widths, strict=True))
            print("  ".join(padded).rstrip())


def _known(value: object) -> object:
    return None if isinstance(value, float) and math.isnan(value) else value


def _cell(value: object) -> str:
    if _known(value) is None:
        return ""
    return f"{round(value, 3):.10g}" if isinstance(value, float) else printable(" ".join(str(value).split()))


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in text)

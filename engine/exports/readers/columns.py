"""What a column holds, judged by its header and its cells, where no platform's layout says."""

import re

import numpy as np
import pandas as pd

from engine.exports.export import Item
from engine.exports.people import HEADERS
from engine.exports.readers.gradebook import AWAITING, NUMERIC, QUIZ, TOTAL, number_in, signal_of, spaced
from engine.exports.tables.read_tables import BLANKS, as_percentage, plain
from engine.exports.tables.source import Grid, spellings
from engine.exports.words import any_of, whole_word, words

OUT_OF = re.compile(
    rf"^(.*?\S)\s*(?:[(（\[]\s*(?:{any_of('titles.out_of')}[.:]?|/)\s*([\d.,]+)\s*{any_of('titles.points')}?\s*[)）\]]"
    rf"|[(（\[]\s*([\d.,]+)\s*{any_of('titles.points')}\s*[)）\]]|(?: out of|(?<!\d)/| /)\s*([\d.,]+))$",
    re.I | re.S,
)
WORK = re.compile(f"{QUIZ.pattern}|{whole_word('titles.work')}", re.I)
NOT_MARKS = re.compile(whole_word("titles.not_marks"), re.I)
ENDS_IN_NOT_MARKS = re.compile(rf"{NOT_MARKS.pattern}([\W_]{any_of('titles.points')})?\s*(\(.*\))?\W*$", re.I)
PROFILE = "|".join([*HEADERS.values(), words("people.profile", "people.role", "people.anyone")])
DATE = re.compile(
    r"\d{1,4}([-/.])\d{1,2}\1\d{1,4}|\d{1,2}\.? (de )?[^\W\d]{3,}\.?,? (de )?\d\d|"
    r"[^\W\d]{3,}\.? \d{1,2},? \d\d|\d+月\d+日"
)
DAY_HEADER = re.compile(
    r"\d{1,4}[-/.]\d{1,2}(?:[-/.]\d{0,4})?(?: [\d:]+)?|\d{1,2}\.?[ -][^\W\d]{3,}\.?(?:[ -]\d{2,4})?|"
    r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)\w*\.? \d{1,2}(?:,? \d{4})?|(?:\d+年)?\d+月\d+日",
    re.I,
)
GRADE = re.compile(rf"[A-F][+\-−*]?|{any_of('cells.grades', 'cells.excused', 'cells.not_done')}", re.I)
LARGEST_MARK = 10_000
SAMPLE = 500


def filled(cells: "pd.Series[str]") -> "pd.Series[str]":
    """Some of the cells that are not blank."""
    sample = cells[cells != ""].iloc[:SAMPLE]
    return sample[~sample.str.lower().isin(BLANKS)]


def holds_dates(cells: "pd.Series[str]") -> bool:
    return bool(np.mean([bool(DATE.search(text[:80])) for text in filled(cells)] or [False]) > 0.9)


def holds_addresses(cells: "pd.Series[str]") -> bool:
    return bool(np.mean([bool(re.fullmatch(r"\S+@\S+", text)) for text in filled(cells)] or [False]) > 0.9)


def is_profile(header: str) -> bool:
    return plain(header) in spellings(PROFILE)


def named_as_marks(header: str) -> bool:
    """Such as "Lab 1", "Total" or "Cells (out of 15)", but not "Lab group" or "Lab 1 - Max Points"."""
    header = header[:300]
    work = (WORK.search(header) and not ENDS_IN_NOT_MARKS.search(spaced(header))) or TOTAL.fullmatch(header)
    return bool(OUT_OF.match(header) or work)


def looks_like_marks(header: str, cells: "pd.Series[str]") -> bool:
    if not header or is_profile(header) or holds_dates(cells):
        return False
    if OUT_OF.match(header[:300]):
        return True
    texts = [as_percentage(text) for text in filled(cells) if not AWAITING.fullmatch(text)]
    numeric = [text for text in texts if NUMERIC.fullmatch(text)]
    if any(int(re.sub(r"\D", "", re.split("[.,]", text)[0])[:9] or 0) >= LARGEST_MARK for text in numeric):
        return False
    if named_as_marks(header):
        graded = {text for text in texts if GRADE.fullmatch(text)}
        # A lab's group is as short as a grade, so most words must be known ones.
        return len(numeric) >= len(texts) / 2 or len(graded) >= len(set(texts) - set(numeric)) / 2
    counts_rows = len(texts) > 2 and texts == [str(number + 1) for number in range(len(texts))]
    return len(numeric) >= max(len(texts) / 2, 1) and not (counts_rows or NOT_MARKS.search(spaced(header)))


def mark_columns(grid: Grid) -> list[int]:
    """Those that look like marks, of the columns that have not been read."""
    return [
        at
        for at, header in enumerate(grid.headers)
        if at not in grid.read and looks_like_marks(header, grid.peek(at))
    ]


def titled(header: str, grid: Grid) -> Item:
    """The item of a header such as "Lab 1 (out of 15)"."""
    found = OUT_OF.match(header[:300])
    title = found[1] if found else header
    maximum = number_in(next(filter(None, found.groups()[1:])), grid.path, 1) if found else None
    return Item(title, signal_of(title), maximum)

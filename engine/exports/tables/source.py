"""A file as readers meet it: finding its header row and its columns, and noting what was not read."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from functools import cache, cached_property
from pathlib import Path

import pandas as pd

from engine.course.calendar import Calendar
from engine.course.settings import CourseSettings
from engine.exports.tables.dates import moments
from engine.exports.tables.read_tables import Sheet, plain, read_sheets
from engine.exports.tables.text import encodings_of
from engine.exports.tables.workbooks import is_workbook
from engine.exports.words import words
from engine.short_list import some

FIGURE = re.compile(r"[-+\d.,%\s]*(e\+\d+)?", re.I)


@cache
def spellings(words: str) -> tuple[str, ...]:
    """Headers are given as their spellings, best first, as in "Last name|Surname|Nachname"."""
    return tuple(plain(word) for word in words.split("|") if word)


def respaced(header: str) -> str:
    """With one space wherever an editor has put several, a no-break space or an underscore."""
    return re.sub(r"[\s_]+", " ", header)


@dataclass(frozen=True, eq=False)
class Grid:
    """A header and the rows under it. Columns go by position, as exports repeat headers or leave them out.

    It keeps account of the columns that are read and the rows that are left out, as do grids cut from it.
    """

    sheet: Sheet
    headers: list[str]
    body: pd.DataFrame
    read: set[int] = field(default_factory=set)
    rows_left_out: dict[int, str] = field(default_factory=dict)
    """Why, by row number."""

    @property
    def path(self) -> Path:
        return self.sheet.path

    @cached_property
    def _plain(self) -> list[str]:
        return [plain(header) for header in self.headers]

    def position(self, words: str) -> int | None:
        return next((self._plain.index(word) for word in spellings(words) if word in self._plain), None)

    def headed(self, header: str) -> int | None:
        """The column with one header, which may itself hold a bar."""
        return self._plain.index(plain(header)) if plain(header) in self._plain else None

    def peek(self, position: int | None) -> "pd.Series[str]":
        """A column, or blanks for one that the file lacks. Looking at it does not count as reading it."""
        if position is None or position >= len(self.headers):
            return pd.Series("", index=self.body.index, dtype=object)
        return self.body[position].rename(self.headers[position] or str(position + 1))

    def at(self, position: int | None) -> "pd.Series[str]":
        if position is not None:
            self.read.add(position)
        return self.peek(position)

    def column(self, words: str) -> "pd.Series[str]":
        return self.at(self.position(words))

    def holds(self, words: str, values: str) -> "pd.Series[bool]":
        """The rows in which a column has one of some values."""
        return among(self.column(words), values)

    def matching(self, pattern: str) -> dict[int, re.Match[str]]:
        fits = re.compile(pattern, re.I | re.S).fullmatch
        found = (fits(header[:2000]) or fits(respaced(header[:2000])) for header in self.headers)
        return {position: match for position, match in enumerate(found) if match}

    def only(self, rows: "pd.Series[bool]") -> "Grid":
        return self if rows.all() else replace(self, body=self.body[rows])

    def leave_out(self, rows: "pd.Series[bool]", why: str) -> "Grid":
        self.rows_left_out.update(dict.fromkeys(rows.index[rows].difference(list(self.rows_left_out)), why))
        return self.only(~rows)

    def without_totals(self) -> "Grid":
        """Without the last rows, if they are a label such as "Total" or "Average" and then only figures."""
        totals = []
        for row, cells in zip(self.body.index[::-1], self.body.iloc[-5:].to_numpy()[::-1], strict=False):
            at = next((at for at, cell in enumerate(cells) if cell), 0)
            labelled = plain(cells[at].rstrip(":")) in spellings(words("people.summary"))
            # With one mark a row, "Total" may be an item that many rows have.
            if not labelled or (self.body[at] == cells[at]).sum() > 1:
                break
            if not all(FIGURE.fullmatch(cell) for cell in cells[at + 1 :]):
                break
            totals.append(row)
        if not totals:
            return self
        return self.leave_out(pd.Series(self.body.index.isin(totals), self.body.index), "no student is named")

    def unread(self) -> list[int]:
        """The columns that hold something, and were not read."""
        return [at for at in range(len(self.headers)) if at not in self.read and (self.body[at] != "").any()]

    def account_of_rows(self) -> Iterator[str]:
        for why in dict.fromkeys(self.rows_left_out.values()):
            rows = sorted(row for row, reason in self.rows_left_out.items() if reason == why)
            yield f"{'rows' if len(rows) > 1 else 'row'} {some(rows)} not read, as {why}"


def among(column: "pd.Series[str]", values: str) -> "pd.Series[bool]":
    return column.isin([value for value in column.unique() if plain(value) in spellings(values)])


@dataclass(eq=False)
class Source:
    path: Path
    content: bytes
    settings: CourseSettings
    kind: str = ""
    """What the registry is trying it as."""
    downloaded: datetime | None = None
    legacy_encoding: str | None = None
    """As course.toml names it."""
    is_class_list: bool = False
    """As course.toml says."""
    tab: Sheet | None = None
    """The one tab that is being read."""
    grids: list[Grid] = field(default_factory=list)
    """Those that the reader has taken."""
    near_misses: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)
    """Reasons to hold the draft."""

    @cached_property
    def encodings(self) -> list[str]:
        """What a text file could be in. It is read in the first."""
        return (
            [] if is_workbook(self.content) else encodings_of(self.path, self.content, self.legacy_encoding)
        )

    @cached_property
    def sheets(self) -> list[Sheet]:
        return read_sheets(self.path, self.content, next(iter(self.encodings), None))

    @property
    def sheet(self) -> Sheet:
        return self.tab or self.sheets[0]

    @property
    def zone(self) -> str:
        return self.settings.timezone or "UTC"

    def rows_with(self, *required: str, pattern: str = "") -> Iterator[int]:
        """The first rows that have all the required headers, and one that fits the pattern."""
        for row, headers in enumerate(self.sheet.head):
            lacking = [words for words in required if set(spellings(words)).isdisjoint(headers)]
            if len(lacking) == 1 and len(required) > 3:
                self.near_misses.append(f"{self.kind} without its {lacking[0].split('|')[0]} column")
            cells = (text for cell in self.sheet.cells[row] for text in (cell[:500], respaced(cell[:500])))
            if not lacking and any(re.search(pattern, cell, re.I | re.S) for cell in cells):
                yield row

    def locate(self, *required: str, pattern: str = "") -> int | None:
        return next(self.rows_with(*required, pattern=pattern), None)

    def find(self, *required: str, pattern: str = "") -> Grid | None:
        row = self.locate(*required, pattern=pattern)
        return None if row is None else self.under(row)

    def find_fullest(self, required: str) -> Grid | None:
        """With only one header to go by, a title such as "Name, Biology" could pass for the header."""
        filled = {row: sum(map(bool, self.sheet.head[row])) for row in self.rows_with(required)}
        row = next((row for row, cells in filled.items() if cells > 0.6 * max(filled.values())), None)
        return None if row is None else self.under(row)

    def under(self, row: int, stop: int | None = None) -> Grid:
        grid = Grid(self.sheet, list(self.sheet.cells[row]), self.sheet.below(row, stop))
        self.grids.append(grid.without_totals())
        return self.grids[-1]

    def moments(self, *columns: "pd.Series[str]") -> "pd.Series[pd.Timestamp]":
        """Columns of dates, one after another."""
        start = self.settings.start
        term = (start, start + timedelta(weeks=self.settings.weeks)) if start else None
        orders = {plain(kind): order for kind, order in self.settings.exports.date_order.items()}
        return moments(
            pd.concat(columns) if len(columns) > 1 else columns[0],
            self.path,
            self.zone,
            term,
            orders.get(plain(self.kind)),
            self.downloaded and self.downloaded.date(),
        )

    def each_moments(self, *columns: "pd.Series[str]") -> "list[pd.Series[pd.Timestamp]]":
        """Columns of one grid, which together settle whether the day or the month comes first."""
        times, rows = self.moments(*columns), len(columns[0])
        return [times.iloc[at * rows : (at + 1) * rows] for at in range(len(columns))]

    def week_of(self, moment: datetime) -> int | None:
        return Calendar.of(self.settings).week_of(moment) if self.settings.start else None

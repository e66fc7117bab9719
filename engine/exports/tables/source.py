"""A file as readers meet it: finding its header row and its columns, in any of their spellings."""

import re
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import cache, cached_property
from pathlib import Path

import pandas as pd

from engine.course.calendar import Calendar
from engine.course.settings import CourseSettings
from engine.exports.tables.dates import moments
from engine.exports.tables.read_tables import Sheet, plain, read_sheets


@cache
def spellings(words: str) -> tuple[str, ...]:
    """Headers are given as their spellings, best first, as in "Last name|Surname|Nachname"."""
    return tuple(plain(word) for word in words.split("|") if word)


@dataclass(frozen=True, eq=False)
class Grid:
    """A header and the rows under it. Columns go by position, as exports repeat headers or leave them out."""

    path: Path
    headers: list[str]
    body: pd.DataFrame

    @classmethod
    def under(cls, sheet: Sheet, row: int, stop: int | None = None) -> "Grid":
        return cls(sheet.path, list(sheet.cells[row]), sheet.below(row, stop))

    @cached_property
    def _plain(self) -> list[str]:
        return [plain(header) for header in self.headers]

    def position(self, words: str) -> int | None:
        return next((self._plain.index(word) for word in spellings(words) if word in self._plain), None)

    def at(self, position: int | None) -> "pd.Series[str]":
        """A column, or blanks for one that the file lacks."""
        if position is None or position >= len(self.headers):
            return pd.Series("", index=self.body.index, dtype=object)
        return self.body[position].rename(self.headers[position] or str(position + 1))

    def column(self, words: str) -> "pd.Series[str]":
        return self.at(self.position(words))

    def holds(self, words: str, values: str) -> "pd.Series[bool]":
        """The rows in which a column has one of some values."""
        column = self.column(words)
        return column.isin([value for value in column.unique() if plain(value) in spellings(values)])

    def matching(self, pattern: str) -> dict[int, re.Match[str]]:
        found = (re.fullmatch(pattern, header, re.I | re.S) for header in self.headers)
        return {position: match for position, match in enumerate(found) if match}

    def only(self, rows: "pd.Series[bool]") -> "Grid":
        return self if rows.all() else Grid(self.path, self.headers, self.body[rows])


@dataclass(eq=False)
class Source:
    path: Path
    content: bytes
    settings: CourseSettings
    kind: str = ""
    """What the registry is trying it as."""
    downloaded: datetime | None = None
    near_misses: list[str] = field(default_factory=list)

    @cached_property
    def sheets(self) -> list[Sheet]:
        return read_sheets(self.path, self.content)

    @property
    def zone(self) -> str:
        return self.settings.timezone or "UTC"

    def locate(self, *required: str, pattern: str = "") -> tuple[Sheet, int] | None:
        """The first row with all the required headers, and one that fits the pattern."""
        for sheet in self.sheets:
            for row, headers in enumerate(sheet.head):
                lacking = [words for words in required if set(spellings(words)).isdisjoint(headers)]
                if len(lacking) == 1 and len(required) > 3:
                    self.near_misses.append(f"{self.kind} without its {lacking[0].split('|')[0]} column")
                if not lacking and any(re.search(pattern, cell[:500], re.I) for cell in sheet.cells[row]):
                    return sheet, row
        return None

    def find(self, *required: str, pattern: str = "") -> Grid | None:
        found = self.locate(*required, pattern=pattern)
        return Grid.under(*found) if found else None

    def moments(self, column: "pd.Series[str]") -> "pd.Series[pd.Timestamp]":
        start = self.settings.start
        term = (start, start + timedelta(weeks=self.settings.weeks)) if start else None
        orders = {plain(kind): order for kind, order in self.settings.exports.date_order.items()}
        return moments(
            column,
            self.path,
            self.zone,
            term,
            orders.get(plain(self.kind)),
            self.downloaded and self.downloaded.date(),
        )

    def week_of(self, moment: datetime) -> int | None:
        return (
            (moment.date() - Calendar.of(self.settings).start).days // 7 + 1 if self.settings.start else None
        )

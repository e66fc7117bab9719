"""Any other table, read through a column mapping in course.toml."""

import hashlib
import re
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from engine.course.export_settings import ColumnMapping
from engine.course.signals import POSITION, SIGNALS
from engine.errors import InputError
from engine.exports.export import Export, Item, Listing, span_of
from engine.exports.people import HEADERS, people_in
from engine.exports.readers.columns import DAY_HEADER, holds_addresses, mark_columns, titled
from engine.exports.readers.gradebook import (
    NUMERIC,
    Column,
    marks_of,
    one_spelling,
    signal_of,
    snapshot_of,
    title_in,
    usual_number,
)
from engine.exports.readers.markup import plain_text
from engine.exports.readers.moodle.log import clicks_of
from engine.exports.readers.own.mark_sheet import without_label_rows
from engine.exports.tables.read_tables import Sheet, numbers, plain
from engine.exports.tables.source import Grid, Source, spellings
from engine.exports.tables.students_csv import HAN
from engine.exports.tables.weeks_csv import signal_values, week_numbers
from engine.exports.words import words


def read_remembered(source: Source) -> Export | None:
    """Through the latest mapping that names no file, and whose columns the table has."""
    for mapping in reversed(source.settings.exports.mappings):
        if mapping.file is None and (grid := _grid(source.sheet, mapping)):
            patterns = [*mapping.items, *mapping.signals.values()]
            has_all = all(grid.headed(header) is not None for header in mapping.columns)
            if has_all and (not patterns or any(_columns(grid, pattern) for pattern in patterns)):
                return _read(source, grid, mapping)
    return None


def read_mapped(source: Source, mapping: ColumnMapping) -> Export:
    """Through a mapping that names the file, which must then have all its columns."""
    tabs = [
        sheet for sheet in source.sheets if not mapping.tab or plain(sheet.name) in ("", plain(mapping.tab))
    ]
    if (grid := next(filter(None, (_grid(sheet, mapping) for sheet in tabs)), None)) is None:
        raise _lacks(source, mapping.student if tabs else str(mapping.tab))
    lacking = [header for header in mapping.columns if grid.headed(header) is None]
    lacking += [
        pattern for pattern in (*mapping.items, *mapping.signals.values()) if not _columns(grid, pattern)
    ]
    if lacking:
        raise _lacks(source, lacking[0])
    return _read(source, grid, mapping)


def _read(source: Source, grid: Grid, mapping: ColumnMapping) -> Export:
    source.grids.append(grid)
    grid, maxima = without_label_rows(grid)

    def column(header: str | None) -> "pd.Series[str]":
        return grid.at(grid.headed(header) if header else None)

    people, persons = _people(grid, column(mapping.student), mapping)
    grid, persons = grid.only(pd.Series(persons >= 0, grid.body.index)), persons[persons >= 0]
    times = source.moments(column(mapping.date))
    if mapping.event:
        return clicks_of(source, grid, people, persons, times, column(mapping.event), column(mapping.context))
    weeks = (
        times.map(source.week_of, na_action="ignore").where(times.notna()).astype(float)
        if mapping.date
        else pd.Series(np.nan, times.index)
    )
    if mapping.week:
        weeks = week_numbers(column(mapping.week), source.path, source.settings.weeks).astype(float)
    rows = pd.DataFrame({"person": persons, "week": weeks})

    wide = snapshot_of(source, grid, people, persons, _wide(grid, mapping, maxima), Listing.LIST)
    items, marks = wide.items, wide.marks
    if mapping.item and mapping.score:
        cells = column(mapping.score)
        if mapping.maximum:
            numbers(column(mapping.maximum), source.path)
            cells = cells.mask(
                cells.str.fullmatch(NUMERIC) & ~cells.str.endswith("%"), cells + "/" + column(mapping.maximum)
            )
        items, marks = _long_marks(grid, one_spelling(column(mapping.item)), cells, persons, times, weeks)

    posts = None
    if header := mapping.journal or mapping.post:
        texts = plain_text(column(header))
        keys = [hashlib.sha256(text.encode()).hexdigest() for text in texts]
        posts = rows.assign(at=times, key=keys, text=texts, opens=True, journal=bool(mapping.journal))[
            texts != ""
        ]
    weekly = _weekly(source, grid, mapping, rows) if mapping.signals else None
    dated_columns = any(
        mark in pattern for mark in ("{week}", "{date}") for pattern in mapping.signals.values()
    )
    return Export(
        source.kind,
        people,
        Listing.MENTIONS if header else Listing.LIST,
        snapshot=not (mapping.date or mapping.week) and bool(items or not dated_columns),
        span=span_of(times),
        notes=(f"{len(rows):,} rows" + (f" of {', '.join(mapping.signals)}" if mapping.signals else ""),),
        items=tuple(replace(item, maximum=item.maximum or mapping.out_of) for item in items),
        marks=marks,
        posts=posts,
        weekly=weekly,
    )


def _people(
    grid: Grid, who: "pd.Series[str]", mapping: ColumnMapping
) -> tuple[pd.DataFrame, NDArray[np.intp]]:
    known = [field for field, headers in HEADERS.items() if plain(mapping.student) in spellings(headers)]
    if known and (mapping.file is None or known[0] in ("given_name", "family_name")):
        return people_in(grid)
    named = who.str.contains(rf"\s|{HAN.pattern}") | who.isin(grid.column(HEADERS["name"]))
    return people_in(
        grid,
        id=who.mask(named, grid.column(HEADERS["id"])),
        name=who.where(named, grid.column(HEADERS["name"])),
        email=who if holds_addresses(who) else HEADERS["email"],
    )


def _wide(grid: Grid, mapping: ColumnMapping, maxima: dict[int, float]) -> list[Column]:
    positions = {at for pattern in mapping.items for at in _columns(grid, pattern)}
    remembered = mapping.file is None
    if positions and mapping.maximum:
        top = usual_number(grid.at(grid.headed(mapping.maximum)), grid.path)
        maxima = dict.fromkeys(positions, top) if top else maxima
    elif positions and remembered:
        # A sheet gains columns through the term, and staff confirm each item's first marks.
        positions |= set(mark_columns(grid))
    columns = []
    for at in sorted(positions):
        item = titled(grid.headers[at], grid)
        lone = len(positions) == 1 and plain(item.title) in spellings(words("titles.score"))
        if remembered and lone:
            title = title_in(grid.path, "")
            item = Item(title, signal_of(title), item.maximum, from_file_name=True)
        item = replace(item, maximum=item.maximum or maxima.get(at))
        columns.append(Column(item, grid.at(at), may_be_total=remembered and not lone))
    return columns


def _grid(sheet: Sheet, mapping: ColumnMapping) -> Grid | None:
    row = sheet.header_row([mapping.student])
    if plain(mapping.student) not in sheet.head[row]:
        return None
    last = min(row + mapping.header_rows, len(sheet.cells)) - 1
    # A merged cell's text stands only in its first column.
    upper = pd.DataFrame(sheet.cells[row:last]).replace("", None).ffill(axis=1).fillna("").to_numpy()
    headers = [" ".join(parts).strip() for parts in zip(*upper, sheet.cells[last], strict=True)]
    return Grid(sheet, headers, sheet.below(last))


def _lacks(source: Source, header: str) -> InputError:
    return InputError(
        f'{source.path} has no column or tab "{header}", named in course.toml. Correct the mapping.'
    )


def _columns(grid: Grid, pattern: str) -> dict[int, re.Match[str]]:
    """The columns that fit, where * stands for anything, {week} for a week's number and {date} for a day."""
    if pattern == "{date}":
        return grid.matching(DAY_HEADER.pattern)
    shape = re.escape(plain(pattern)).replace(r"\*", ".*?").replace(r"\{week\}", r"(\d+)")
    return {
        at: match for at, header in enumerate(grid.headers) if (match := re.fullmatch(shape, plain(header)))
    }


def _long_marks(
    grid: Grid,
    titles: "pd.Series[str]",
    cells: "pd.Series[str]",
    persons: NDArray[np.intp],
    times: "pd.Series[pd.Timestamp]",
    weeks: "pd.Series[float]",
) -> tuple[tuple[Item, ...], pd.DataFrame | None]:
    items, frames = [], []
    for position, title in enumerate(sorted(set(titles) - {""})):
        rows = titles == title
        column = Column(Item(title, signal_of(title)), cells[rows], times=times[rows])
        (item,), marks = marks_of([column], persons[rows], grid.path)
        week = weeks[rows].median()
        items.append(replace(item, week=None if np.isnan(week) else int(week)))
        frames += [] if marks is None else [marks.assign(item=position)]
    return tuple(items), pd.concat(frames) if frames else None


def _weekly(source: Source, grid: Grid, mapping: ColumnMapping, rows: pd.DataFrame) -> pd.DataFrame:
    """One row for each person and week. Several entries in a week add up as their signal does."""
    signals = []
    for name, pattern in mapping.signals.items():
        signal, parts = SIGNALS[POSITION[name]], []
        columns = _columns(grid, pattern)
        weeks: list[float | pd.Series[float]] = [
            float(header[1]) if header.groups() else rows["week"] for header in columns.values()
        ]
        if pattern == "{date}":
            days = source.moments(pd.Series([grid.headers[at] for at in columns], [1] * len(columns), object))
            weeks = [source.week_of(day) or 0 for day in days]
        for at, week in zip(columns, weeks, strict=True):
            parts.append(rows.assign(week=week, value=signal_values(grid.at(at), signal, source.path)))
        entries = pd.concat(parts).groupby(["person", "week"], dropna=False)["value"]
        signals.append(
            (entries.sum(min_count=1) if signal.over_weeks == "sum" else entries.mean()).rename(name)
        )
    weekly = pd.concat(signals, axis=1).reset_index()
    return weekly.dropna(subset="week") if mapping.date else weekly

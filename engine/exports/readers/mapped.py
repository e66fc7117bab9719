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
from engine.exports.readers.gradebook import Column, marks_of, signal_of
from engine.exports.readers.markup import plain_text
from engine.exports.readers.own import titled
from engine.exports.tables.read_tables import numbers, plain
from engine.exports.tables.source import Grid, Source
from engine.exports.tables.students_csv import HAN
from engine.exports.tables.weeks_csv import signal_values, week_numbers


def read_mapped(source: Source, mapping: ColumnMapping) -> Export:
    grid = _grid(source, mapping)

    def column(header: str) -> "pd.Series[str]":
        if grid.position(header) is None:
            raise _lacks(source, header)
        return grid.column(header)

    who = column(mapping.student)
    named = who.str.contains(rf"\s|{HAN.pattern}") | who.isin(grid.column(HEADERS["name"]))
    people, persons = people_in(
        grid,
        id=who.mask(named, grid.column(HEADERS["id"])),
        name=who.where(named, grid.column(HEADERS["name"])),
    )
    grid, persons = grid.only(pd.Series(persons >= 0, grid.body.index)), persons[persons >= 0]
    times = source.moments(column(mapping.date) if mapping.date else grid.at(None))
    weeks = (
        times.map(source.week_of, na_action="ignore").where(times.notna()).astype(float)
        if mapping.date
        else pd.Series(np.nan, times.index)
    )
    if mapping.week:
        weeks = week_numbers(column(mapping.week), source.path, source.settings.weeks).astype(float)
    rows = pd.DataFrame({"person": persons, "week": weeks})

    wide = [
        Column(titled(grid.headers[at], grid), grid.at(at))
        for at in sorted({at for pattern in mapping.items for at in _columns(source, grid, pattern)})
    ]
    items, marks = marks_of(wide, persons, source.path)
    if mapping.item and mapping.score:
        cells = column(mapping.score)
        if mapping.maximum:
            numbers(column(mapping.maximum), source.path)
            cells = cells.mask(cells.str.fullmatch(r"[\d.,]+"), cells + "/" + column(mapping.maximum))
        items, marks = _long_marks(grid, column(mapping.item), cells, persons, times, weeks)

    posts = None
    if header := mapping.journal or mapping.post:
        texts = plain_text(column(header))
        keys = [hashlib.sha256(text.encode()).hexdigest() for text in texts]
        posts = rows.assign(at=times, key=keys, text=texts, opens=True, journal=bool(mapping.journal))[
            texts != ""
        ]
    return Export(
        source.kind,
        people,
        Listing.MENTIONS if header else Listing.LIST,
        snapshot=not (mapping.date or mapping.week) and bool(items or "{week}" not in str(mapping.signals)),
        span=span_of(times),
        notes=(f"{len(rows):,} rows" + (f" of {', '.join(mapping.signals)}" if mapping.signals else ""),),
        items=tuple(replace(item, maximum=item.maximum or mapping.out_of) for item in items),
        marks=marks,
        posts=posts,
        weekly=_weekly(source, grid, mapping, rows) if mapping.signals else None,
    )


def _grid(source: Source, mapping: ColumnMapping) -> Grid:
    tabs = [
        sheet for sheet in source.sheets if not mapping.tab or plain(sheet.name) in ("", plain(mapping.tab))
    ]
    for sheet in tabs:
        row = sheet.header_row([mapping.student])
        if plain(mapping.student) in sheet.head[row]:
            last = min(row + mapping.header_rows, len(sheet.cells)) - 1
            # A merged cell's text stands only in its first column.
            upper = pd.DataFrame(sheet.cells[row:last]).replace("", None).ffill(axis=1).fillna("").to_numpy()
            headers = [" ".join(parts).strip() for parts in zip(*upper, sheet.cells[last], strict=True)]
            return Grid(source.path, headers, sheet.below(last))
    raise _lacks(source, mapping.student if tabs else str(mapping.tab))


def _lacks(source: Source, header: str) -> InputError:
    return InputError(
        f'{source.path} has no column or tab "{header}", named in course.toml. Correct the mapping.'
    )


def _columns(source: Source, grid: Grid, pattern: str) -> dict[int, re.Match[str]]:
    """The columns that fit, where * stands for anything and {week} for a week's number."""
    shape = re.escape(plain(pattern)).replace(r"\*", ".*?").replace(r"\{week\}", r"(\d+)")
    found = {
        at: match for at, header in enumerate(grid.headers) if (match := re.fullmatch(shape, plain(header)))
    }
    if not found:
        raise _lacks(source, pattern)
    return found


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
        for at, header in _columns(source, grid, pattern).items():
            week = float(header[1]) if header.groups() else rows["week"]
            parts.append(rows.assign(week=week, value=signal_values(grid.at(at), signal, source.path)))
        entries = pd.concat(parts).groupby(["person", "week"], dropna=False)["value"]
        signals.append(
            (entries.sum(min_count=1) if signal.over_weeks == "sum" else entries.mean()).rename(name)
        )
    weekly = pd.concat(signals, axis=1).reset_index()
    return weekly.dropna(subset="week") if mapping.date else weekly

"""Zoom and Teams attendance: who was connected, from when and for how long.

A report is known by its headers or its shape. Its columns are then found by what they hold, in any language.
"""

import re

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from engine.exports.export import Export, span_of
from engine.exports.people import HEADERS, people_in
from engine.exports.readers.columns import DATE, holds_addresses, holds_dates
from engine.exports.tables.read_tables import numbers, plain
from engine.exports.tables.source import Grid, Source, among, spellings
from engine.exports.words import words

NAME = f"{words('meetings.zoom_name')}|{HEADERS['name']}|{HEADERS['given_name']}|{HEADERS['family_name']}"
JOINED, LEFT, MINUTES = (words(f"meetings.{key}") for key in ("joined", "left", "minutes"))
UNITS = {
    unit: seconds
    for key, seconds in (("hour", 3600), ("minute", 60), ("second", 1))
    for unit in spellings(words(f"meetings.{key}"))
}
SECTION = re.compile(r"\d\. \D")
USUAL_CLASS = 45 * 60


def read_zoom(source: Source) -> Export | None:
    named = re.search(r"(?i)participants_\d+", source.path.name)
    # A webinar's report lists its hosts and panellists first.
    row = max(source.rows_with(NAME, JOINED, LEFT), default=None)
    if row is None:
        row = source.locate(words("meetings.zoom_name"), MINUTES)
    if row is None:
        row = source.locate(NAME, MINUTES, "Guest")
    if row is None and named:
        row = max(source.rows_with(pattern=r"[(（](min\w*|分钟|мин\w*)[)）]$"), default=None)
    if row is None:
        return None
    grid = source.under(row)
    waiting = grid.holds(words("meetings.waiting"), words("cells.yes"))
    grid = grid.leave_out(waiting, "they are of the waiting room")
    # A report of many meetings starts each row with the meeting's own host and times.
    name = grid.position(NAME) or 0
    of_many = name if grid.position("Topic|Meeting ID") is not None else 0
    later = [at for at in range(of_many, len(grid.headers)) if at != name]
    above = [cell for cells in source.sheet.cells[:row] if (cells != "").sum() > 2 for cell in cells]
    about = [*above, *pd.unique(grid.body.iloc[:, :of_many].to_numpy().ravel())]
    hosts = {address.lower() for cell in about for address in re.findall(r"[^\s()]+@[^\s()]+", cell[:300])}
    emails = grid.at(next((at for at in later if holds_addresses(grid.peek(at))), None))
    names = grid.at(name).str.extract(r"(?s)^(.*?)(?:\s*[(（]([^()]*)[)）])?$").fillna("")
    people, persons = people_in(
        grid,
        id="",
        name=names[0],
        given_name="",
        family_name="",
        other_name=names[1],
        email=emails,
        staff=emails.str.lower().isin(hosts),
    )
    count = len(set(np.where(emails != "", emails.str.lower(), names[0].str.lower())))
    if len(timed := _time_columns(grid, later)) == 2:
        joined, left = source.each_moments(*map(grid.at, timed))
        seconds = (left - joined).dt.total_seconds()
        return _meeting(
            source, people, persons, joined, seconds, f"{len(persons)} connections by {count} people"
        )
    # A report of unique users has each one's minutes, and at most the meeting's own start.
    minutes = next((at for at in later if re.search(r"(?i)min|分钟|мин", grid.headers[at])), None)
    if minutes is None:
        return None
    stamps = pd.Series([cell for cell in about if DATE.search(cell[:80])][:2] or [""], dtype=object)
    joined = pd.Series(source.moments(stamps).min(), grid.body.index, "datetime64[s]")
    return _meeting(
        source, people, persons, joined, 60 * numbers(grid.at(minutes), source.path), f"{count} people"
    )


def read_teams(source: Source) -> Export | None:
    if (row := _teams_header(source)) is None:
        return _read_action_list(source)
    cells = source.sheet.cells
    stop = next((at for at in range(row + 1, len(cells)) if SECTION.match(cells[at, 0])), None)
    grid = source.under(row, stop)
    name = grid.position(NAME) or 0
    later = [at for at in range(len(grid.headers)) if at != name]
    if len(timed := _time_columns(grid, later)) < 2:
        return None
    addresses = [at for at in later if holds_addresses(grid.peek(at))]
    upn = next(iter(grid.matching(r".*[(（]UPN[)）]")), None)
    roles = grid.position(words("people.role"))
    people, persons = people_in(
        grid,
        id="",
        name=_without_tag(grid.at(name)),
        given_name="",
        family_name="",
        email=grid.at(next((at for at in addresses if at != upn), None)),
        login=grid.at(upn),
        staff=among(grid.at(roles), words("meetings.organiser")),
    )
    joined, left = source.each_moments(*map(grid.at, timed))
    seconds = grid.at(timed[1] + 1).map(_seconds).astype(float).fillna((left - joined).dt.total_seconds())
    return _meeting(source, people, persons, joined, seconds, f"{len(people)} people")


def _teams_header(source: Source) -> int | None:
    second_section = (
        row + 1 for row, cells in enumerate(source.sheet.cells[:40]) if re.match(r"2\. \D", cells[0])
    )
    rows = [
        source.locate(NAME, words("meetings.first_join"), words("meetings.last_leave")),
        source.locate(pattern=r"[(（]UPN[)）]$"),
        source.locate(NAME, JOINED, LEFT, words("people.role")),
        next(second_section, None) if re.match(r"1\. \D", source.sheet.cells[0, 0]) else None,
    ]
    return next((row for row in rows if row is not None and row < len(source.sheet.cells)), None)


def _read_action_list(source: Source) -> Export | None:
    """The list that is downloaded during a meeting: a row each time someone joins or leaves."""
    headers = NAME, words("meetings.action"), words("meetings.timestamp")
    if grid := source.find(*headers):
        used = list(map(grid.position, headers))
    elif "attendancelist" in plain(source.path.name):
        grid = source.under(source.sheet.header_row())
        used = [at for at, header in enumerate(grid.headers) if header]
    if grid is None or len(used) != 3 or not holds_dates(grid.peek(used[2])):
        return None
    names, actions, stamps = map(grid.at, used)
    rows = pd.DataFrame({"name": names, "action": actions, "at": source.moments(stamps)})
    rows = rows.sort_values("at", kind="stable")
    if actions.nunique() > 3 or rows["at"].max() - rows["at"].min() > pd.Timedelta(days=1):
        return None
    people, persons = people_in(grid, name=_without_tag(names), given_name="", family_name="")
    # Whatever the language, nobody's first action is to leave.
    joins = rows["action"].isin(rows.drop_duplicates("name")["action"])
    seconds = (rows.groupby("name")["at"].shift(-1) - rows["at"]).dt.total_seconds()
    # The list does not say when the meeting ended, so whoever never left counts as staying to the end.
    to_the_end = (rows["at"].max() - rows["at"]).dt.total_seconds().clip(lower=USUAL_CLASS)
    seconds = seconds.fillna(to_the_end).where(joins).reindex(names.index)
    return _meeting(
        source, people, persons, rows["at"].reindex(names.index), seconds, f"{len(people)} people"
    )


def _time_columns(grid: Grid, positions: list[int]) -> list[int]:
    """When each row's connection began and ended."""
    keys = (("meetings.joined", "meetings.first_join"), ("meetings.left", "meetings.last_leave"))
    named = [grid.position(words(*either)) for either in keys]
    timed = [at for at in positions if holds_dates(grid.peek(at))]
    return [at for at in named if at is not None] if None not in named else timed[:2]


def _without_tag(names: "pd.Series[str]") -> "pd.Series[str]":
    """Without "(Guest)" or "(External)"."""
    return names.str.replace(r"(?<=\S)\s*[(（][^()]*[)）]$", "", regex=True)


def _seconds(duration: str) -> float:
    """Of "1h 2m 7s" or "1:02:07". NaN for units that are not known."""
    if clock := re.fullmatch(r"(\d+):(\d\d):(\d\d)", duration):
        return 3600 * int(clock[1]) + 60 * int(clock[2]) + int(clock[3])
    parts = re.findall(r"(\d+)\s*([^\W\d]+)", duration.lower())
    return sum(int(count) * UNITS.get(unit, np.nan) for count, unit in parts) if parts else np.nan


def _meeting(
    source: Source,
    people: pd.DataFrame,
    persons: NDArray[np.intp],
    joined: "pd.Series[pd.Timestamp]",
    seconds: "pd.Series[float]",
    note: str,
) -> Export:
    stays = pd.DataFrame({"person": persons, "at": joined, "seconds": seconds.clip(lower=0)})
    return Export(
        source.kind,
        people,
        span=span_of(joined),
        notes=(note,),
        source="meeting",
        presence=stays.dropna(subset="seconds"),
    )

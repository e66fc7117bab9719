"""Moodle's other reports: activity completion and forums."""

import re

import numpy as np
import pandas as pd

from engine.course.settings import CourseSettings
from engine.exports.export import CellState, Export, Item, Listing, span_of
from engine.exports.people import HEADERS, people_in
from engine.exports.readers.gradebook import mark_rows
from engine.exports.readers.markup import plain_text
from engine.exports.tables.read_tables import plain
from engine.exports.tables.source import Grid, Source, spellings
from engine.exports.words import any_of

DONE, NOT_DONE = (re.compile(any_of(f"moodle.{key}"), re.I) for key in ("done", "not_done"))
TIME = re.compile(r"(?<![\w@])\d{4}(?![\w@])|\d:\d|^-?$")
VIDEO = re.compile(f"(?<![a-z]){any_of('titles.video')}", re.I)


def is_video(title: str, settings: CourseSettings) -> bool:
    """By its title, or because course.toml says so."""
    named = {plain(own) for own, item in settings.exports.items.items() if item.signal == "video"}
    return bool(VIDEO.search(title)) or plain(title) in named


def read_completion(source: Source) -> Export | None:
    """Ticks stand in for video watched, and show that graded work was handed in."""
    if (grid := _completion_table(source)) is None:
        return None
    cells = [grid.peek(at) for at in range(len(grid.headers))]
    statuses = [
        at
        for at, column in enumerate(cells)
        if (column.str.match(DONE) | column.str.match(NOT_DONE)).mean() > 0.9
    ]
    timed = _times_beside(statuses, cells)
    others = (at for at in range(len(cells)) if at not in (*statuses, *timed) and (cells[at] != "").any())
    name = next((at for at in others if plain(grid.headers[at]) in ("", *spellings(HEADERS["name"]))), None)
    if not timed or name is None:
        return None
    people, persons = people_in(grid, name=grid.at(name))
    times = source.moments(*map(grid.at, timed))
    # A column of times is headed by nothing, by "Completed", or by the date when completion is expected.
    dates = [grid.headers[at] if re.search(r"\d", grid.headers[at]) else "" for at in timed]
    expected = source.moments(pd.Series(dates, [1] * len(statuses), object))
    items, frames = [], []
    for number, at in enumerate(statuses):
        title, due, done = grid.headers[at], expected.iloc[number], grid.at(at).str.match(DONE).to_numpy()
        video = is_video(title, source.settings)
        week = None if pd.isna(due) else source.week_of(due)
        items.append(
            Item(title, "video", 100, True, week=week) if video else Item(title, week=week, mention=True)
        )
        state = np.where(done, CellState.MARKED if video else CellState.SUBMITTED, CellState.MISSING)
        when = times.iloc[number * len(done) : (number + 1) * len(done)].where(done).to_numpy()
        rows = mark_rows(persons, number, state, np.where(done & video, 100, np.nan), at=when)
        frames.append(rows if video else rows[done])
    return Export(
        source.kind,
        people,
        Listing.LIST,
        span=span_of(times),
        source="completion",
        notes=(f'{len(items)} activities; those named as videos, or given signal = "video", count as video',),
        items=tuple(items),
        marks=pd.concat(frames),
    )


def _times_beside(statuses: list[int], cells: "list[pd.Series[str]]") -> list[int]:
    """Each status has a column of times after it, or before it if the columns have been reversed."""
    for side in (1, -1):
        beside = [at + side for at in statuses]
        if all(0 <= at < len(cells) and cells[at].str.contains(TIME).all() for at in beside):
            return beside
    return []


def _completion_table(source: Source) -> Grid | None:
    """The table whose header is just above the first row with ticks."""
    head = source.sheet.head
    for row, cells in enumerate(source.sheet.cells[1:12], 1):
        header = max((above for above in range(row) if any(head[above])), default=None)
        ticks = any(DONE.match(cell) or NOT_DONE.match(cell) for cell in cells)
        # Under a title, the header may itself have "Completed" over each column of times.
        if ticks and header is not None and sum(map(bool, head[header])) >= min(2, len(cells) // 3):
            return source.under(header)
    return None


def read_forum(source: Source) -> Export | None:
    if (grid := source.find("discussion", "parent", "userid", "created", "message")) is None:
        return None
    grid = grid.leave_out(grid.holds("deleted", "1|true|yes"), "the post was deleted")
    people, persons = people_in(grid, id="", number="userid", name="userfullname")
    times = source.moments(grid.column("created"))
    posts = pd.DataFrame(
        {
            "person": persons,
            "at": times,
            "week": np.nan,
            "key": grid.column("id"),
            "text": plain_text(grid.column("message")),
            "opens": grid.column("parent").isin(["0", ""]),
            "journal": False,
        }
    )
    note = (
        f"{len(posts):,} posts"
        if len(posts)
        else 'no posts: on the export form, untick "Posts from" and "Posts to"'
    )
    return Export(source.kind, people, span=span_of(times), notes=(note,), posts=posts)

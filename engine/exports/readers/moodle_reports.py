"""Moodle's other reports: activity completion, forums, attendance and participants."""

import re

import numpy as np
import pandas as pd

from engine.exports.export import Export, Item, Listing, State, span_of
from engine.exports.people import HEADERS, people_in
from engine.exports.readers.gradebook import mark_rows
from engine.exports.readers.markup import plain_text
from engine.exports.tables.read_tables import plain
from engine.exports.tables.source import Grid, Source, spellings

DONE = r"(?i)completed|abgeschlossen|finalizado|concluído|terminé|已完成"
NOT_DONE = r"(?i)not completed|nicht abgeschlossen|no finalizado|não concluído|pas terminé|未完成"
VIDEO = re.compile(r"v[ií]d[eé]o|recording|screencast|(?<![a-z])watch|视频|录播", re.I)
SESSION = r"(\d{1,2}\.? \w+\.? \d{4}) (\d{1,2})[.:](\d\d) ?([AP]M)?\s*(.*)"
STATUS = r"^-?(\w+) ?\(([\d.,]+) ?/ ?[\d.,]+\)"
EXCUSED = ("E", "J", "FJ", "假", "请假")


def read_completion(source: Source) -> Export | None:
    """Ticks stand in for video watched, and show that graded work was handed in."""
    sheet = source.sheets[0]
    ticked = (any(re.match(rf"{NOT_DONE}|{DONE[4:]}", cell) for cell in row[1:]) for row in sheet.cells[:10])
    first = next((row for row, found in enumerate(ticked) if found and row), None)
    headers = [row for row in range(first or 0) if any(sheet.head[row])]
    if not headers or sheet.head[headers[-1]][0] not in ("", *spellings(HEADERS["name"])):
        return None
    grid = Grid.under(sheet, headers[-1])
    cells = [grid.at(at) for at in range(len(grid.headers))]
    statuses = [
        at
        for at, column in enumerate(cells[:-1])
        if at and (column.str.match(DONE) | column.str.match(NOT_DONE)).mean() > 0.9
    ]
    if not statuses or not all(cells[at + 1].str.contains(r"\d{4}|\d:\d|^-?$").all() for at in statuses):
        return None
    people, persons = people_in(grid, name=cells[0])
    times = source.moments(pd.concat([cells[at + 1] for at in statuses]))
    expected = source.moments(
        pd.Series([grid.headers[at + 1] for at in statuses], [1] * len(statuses), object)
    )
    named = {plain(title) for title, item in source.settings.exports.items.items() if item.signal == "video"}
    items, frames = [], []
    for number, at in enumerate(statuses):
        title, due, done = grid.headers[at], expected.iloc[number], cells[at].str.match(DONE).to_numpy()
        video = bool(VIDEO.search(title)) or plain(title) in named
        week = None if pd.isna(due) else source.week_of(due)
        items.append(
            Item(title, "video", 100, True, week=week) if video else Item(title, week=week, mention=True)
        )
        state = np.where(done, State.MARKED if video else State.SUBMITTED, State.MISSING)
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


def read_forum(source: Source) -> Export | None:
    if (grid := source.find("discussion", "parent", "userid", "created", "message")) is None:
        return None
    grid = grid.only(~grid.holds("deleted", "1|true|yes"))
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
    return Export(source.kind, people, span=span_of(times), notes=(f"{len(posts):,} posts",), posts=posts)


def read_attendance(source: Source) -> Export | None:
    if (grid := source.find(HEADERS["family_name"], pattern=f"^{SESSION}$")) is None:
        return None
    people, persons = people_in(grid, id=HEADERS["id"].replace("Student ID|", ""), number="Student ID")
    sessions = grid.matching(SESSION)
    starts = ["{} {}:{} {}".format(*header.groups("")).strip() for header in sessions.values()]
    times = source.moments(pd.Series(starts, [grid.body.index.min() - 1] * len(starts), object, "sessions"))
    frames = []
    for (at, header), start in zip(sessions.items(), times, strict=True):
        status = grid.at(at).str.extract(STATUS)
        # Letters differ by language and teacher, so points decide. Late is not absent.
        present = (
            (status[1].str.replace(",", ".").astype(float) > 0).astype(float).mask(status[0].isin(EXCUSED))
        )
        rows = pd.DataFrame({"person": persons, "at": start, "session": header[5], "present": present})
        frames.append(rows[status[0].notna()])
    presence = pd.concat(frames)
    cells = pd.concat([grid.at(at) for at in sessions])
    enrolled = cells.str.extract(r"(?i)^user enrolment starts (\d.*)")[0].dropna()
    joined = pd.Series(persons, grid.body.index)[enrolled.index]
    return Export(
        source.kind,
        people,
        Listing.LIST,
        span=span_of(presence["at"]),
        notes=(f"{len(sessions)} sessions, {presence['at'].nunique()} of them taken",),
        presence=presence,
        joins=pd.DataFrame({"person": joined.to_numpy(), "at": _day_first(source, enrolled).to_numpy()}),
    )


def _day_first(source: Source, dates: "pd.Series[str]") -> "pd.Series[pd.Timestamp]":
    """The plugin writes these as 08.05.2020 in every language."""
    return source.moments(dates.str.replace(r"^(\d\d?)\.(\d\d?)\.(\d{4}).*", r"\3-\2-\1", regex=True))


def read_participants(source: Source) -> Export | None:
    if (grid := source.find(HEADERS["given_name"], HEADERS["family_name"])) is None:
        return None
    profile = spellings(
        "|".join(HEADERS.values())
        + "|Institution|Department|Abteilung|Phone|Mobile phone|City/town|Country|Roles"
    )
    if any(plain(header) not in profile for header in grid.headers if header):
        return None
    roles = grid.column("Roles")
    people, _ = people_in(grid, staff=(roles != "") & ~roles.str.contains("(?i)student"))
    return Export(source.kind, people, Listing.LIST)

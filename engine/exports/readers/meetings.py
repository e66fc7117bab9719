"""Zoom and Teams attendance: who was connected, and for how long."""

import re

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from engine.exports.export import Export, span_of
from engine.exports.people import HEADERS, people_in
from engine.exports.tables.source import Grid, Source

ZOOM_NAME = (
    "Name (Original Name)|Name (Originalname)|Nombre (nombre original)|名称（原始名称）|姓名（原名）|Name"
)
JOINED = "Join Time|Beitrittszeit|Hora para unirse|Hora de entrada|加入时间"
LEFT = "Leave Time|Uhrzeit des Verlassens|Hora para salir|Hora de salida|离开时间"
EMAIL = f"{HEADERS['email']}|Benutzer-E-Mail|E-mail del usuario|用户电子邮件"
FIRST_JOIN = "First join|Erster Beitritt|Primera entrada|首次加入"
LAST_LEAVE = "Last leave|Letztes Verlassen|Última salida|最后离开"
DURATION = "In-meeting duration|Dauer der Besprechung|Duración de la reunión|会议内持续时间"
UNITS = {"h": 3600, "s": 1, "m": 60, "小": 3600, "分": 60, "秒": 1}
PRESENT_SHARE = 0.5
"""Of the time that the median attendee stayed."""


def read_zoom(source: Source) -> Export | None:
    if (grid := source.find(ZOOM_NAME, JOINED, LEFT)) is None:
        return None
    grid = grid.only(~grid.holds("In Waiting Room", "Yes"))
    meeting = source.locate("Meeting ID|Topic", EMAIL)
    host = Grid.under(*meeting, meeting[1] + 2).column(EMAIL).tolist() if meeting else []
    names = grid.column(ZOOM_NAME).str.extract(r"(?s)^(.*?)(?:\s*\(([^()]*)\))?$").fillna("")
    emails = grid.column(EMAIL)
    people, persons = people_in(
        grid,
        id="",
        name=names[0],
        other_name=names[1],
        email=emails,
        staff=emails.isin(host) & (emails != ""),
    )
    joined, left = _times(source, grid, JOINED, LEFT)
    # Someone who reconnects under a new name, or on a second device, is still there only once.
    who = np.where(emails != "", emails.str.lower(), names[0].str.lower())
    stays = pd.DataFrame({"who": who, "day": joined.dt.normalize(), "from": joined, "to": left}).sort_values(
        "from"
    )
    reached = stays.groupby(["who", "day"])["to"].cummax().groupby([stays["who"], stays["day"]]).shift()
    new = (
        (stays["to"] - stays["from"].mask(reached > stays["from"], reached)).dt.total_seconds().clip(lower=0)
    )
    seconds = new.groupby([stays["who"], stays["day"]]).transform("sum").reindex(joined.index)
    return _meeting(
        source, people, persons, joined, seconds, f"{len(who)} connections by {len(set(who))} people"
    )


def read_teams(source: Source) -> Export | None:
    if (found := source.locate(HEADERS["name"], FIRST_JOIN, LAST_LEAVE, DURATION)) is None:
        return None
    sheet, row = found
    later = (at for at in range(row + 1, len(sheet.cells)) if re.match(r"\d\. \D", sheet.cells[at, 0]))
    grid = Grid.under(sheet, row, next(later, None))
    people, persons = people_in(
        grid,
        name=grid.column(HEADERS["name"]).str.replace(r"\s*\((Guest|Unverified|External)\)$", "", regex=True),
        login="Participant ID (UPN)",
        staff=grid.holds("Role|Rolle|Rol", "Organizer|Organiser|Organisator|Organizador"),
    )
    joined, _ = _times(source, grid, FIRST_JOIN, LAST_LEAVE)
    seconds = grid.column(DURATION).map(_seconds)
    return _meeting(source, people, persons, joined, seconds, f"{len(people)} people")


def _seconds(duration: str) -> int:
    parts = re.findall(rf"(\d+) ?([{''.join(UNITS)}])", duration.lower().replace("std", "h"))
    return sum(int(count) * UNITS[unit] for count, unit in parts)


def _times(source: Source, grid: Grid, *headers: str) -> "list[pd.Series[pd.Timestamp]]":
    both = source.moments(pd.concat([grid.column(words) for words in headers]))
    return [both.iloc[: len(grid.body)], both.iloc[len(grid.body) :]]


def _meeting(
    source: Source,
    people: pd.DataFrame,
    persons: NDArray[np.intp],
    joined: "pd.Series[pd.Timestamp]",
    seconds: "pd.Series[float]",
    note: str,
) -> Export:
    day = joined.dt.normalize()
    present = (seconds >= PRESENT_SHARE * seconds.groupby(day).transform("median")).astype(float)
    start = joined.groupby(day).transform("min").dt.floor("min")
    presence = pd.DataFrame({"person": persons, "at": start, "session": "", "present": present}).dropna()
    return Export(
        source.kind, people, span=span_of(joined), notes=(note,), source="meeting", presence=presence
    )

"""The register of Moodle's attendance plugin."""

import re

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from engine.exports.export import Export, Listing, span_of
from engine.exports.people import HEADERS, people_in
from engine.exports.tables.source import Grid, Source
from engine.exports.words import any_of, words

SESSION = (
    r"(\d{1,2}\.? ?\w+\.{0,2} \d{4}|\d{1,2}[./-]\d{1,2}[./-]\d{4}|\d{4}-\d\d-\d\d),? "
    r"(\d{1,2})[.:] ?([AP]M|[上下]午)? ?(\d\d) ?([AP]M\b)?\s*(.*)"
)
STATUS = r"^-?(\w+) ?\((-?[\d.,]+) ?/ ?([\d.,]+)\)"
ACCOUNT = words("moodle.account")


def read_attendance(source: Source) -> Export | None:
    if (grid := source.find(HEADERS["family_name"], pattern=f"^{SESSION}$")) is None:
        return None
    sessions = grid.matching(SESSION)
    cells = pd.concat([grid.at(at) for at in sessions])
    status = cells.str.extract(STATUS)
    if status[0].isna().all() and grid.position(ACCOUNT) is None:
        return None
    ids = [word for word in HEADERS["id"].split("|") if word not in ACCOUNT.split("|")]
    people, persons = people_in(grid, id="|".join(ids), number=ACCOUNT)
    starts = pd.Series([_start(header) for header in sessions.values()], dtype=object, name="sessions")
    rows = pd.DataFrame(
        {
            "person": np.tile(persons, len(sessions)),
            "at": source.moments(starts).repeat(len(persons)).to_numpy(),
            "session": np.repeat([header[6] for header in sessions.values()], len(persons)),
            "present": _present(status, grid),
        }
    )
    presence = rows[status[0].notna().to_numpy()]
    joins, ended, suspended = (
        _notices(source, cells, rows["person"].to_numpy(), f"moodle.enrolment_{key}")
        for key in ("starts", "ends", "suspended")
    )
    inactive = pd.concat([ended.assign(reason="enrolment ended"), suspended.assign(reason="suspended")])
    return Export(
        source.kind,
        people,
        Listing.LIST,
        span=span_of(presence["at"]),
        notes=(f"{len(sessions)} sessions, {presence['at'].nunique()} of them taken",),
        presence=presence,
        joins=joins,
        inactive=inactive if len(inactive) else None,
    )


def _start(header: re.Match[str]) -> str:
    day, hour, early_half, minute, half, _ = header.groups("")
    half = {"上午": "AM", "下午": "PM"}.get(early_half, early_half or half)
    return f"{_year_first(day)} {hour}:{minute} {half}".strip()


def _year_first(day: str) -> str:
    """The plugin puts the day before the month in every language."""
    return re.sub(r"^(\d\d?)[ ./-](\d\d?)月?[ ./-](\d{4})", r"\3-\2-\1", day)


def _present(status: pd.DataFrame, grid: Grid) -> NDArray[np.float64]:
    """Late is present, and excused is blank. Where a teacher has changed the letters, points decide."""
    letter = status[0].to_numpy(object)
    points, top = (status[part].str.replace(",", ".").astype(float).to_numpy() for part in (1, 2))
    seen = {*letter, *grid.headers}
    defaults = [letters.split() for letters in words("moodle.register_letters").split("|")]
    present, late, excused, absent = max(defaults, key=lambda letters: len(seen.intersection(letters)))
    # In a set of statuses that is worth nothing, a letter means what it does in the other sessions.
    usual = pd.Series(points > 0)[top > 0].groupby(letter[top > 0]).max().astype(float)
    meant = pd.Series(letter).map({present: 1.0, absent: 0.0} | usual.to_dict()).to_numpy(float)
    return np.select(
        [letter == excused, letter == late, (letter == absent) & (points < top), top > 0],
        [np.nan, 1, 0, points > 0],
        meant,
    )


def _notices(source: Source, cells: "pd.Series[str]", persons: NDArray[np.intp], key: str) -> pd.DataFrame:
    """Who has a notice such as "User enrolment starts 08.05.2020" in place of a status, and its date."""
    days = cells.str.extract(rf"(?i)^{any_of(key)}\W*(.*)")[0]
    said = days.notna().to_numpy()
    times = source.moments(days[said].map(_year_first).astype(object))
    return pd.DataFrame({"person": persons[said], "at": times.to_numpy()}).drop_duplicates("person")

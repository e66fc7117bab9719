"""Blackboard's Grade Center."""

import re
from dataclasses import replace

from engine.exports.export import Export, Item, Listing, Scale
from engine.exports.people import HEADERS, SOMEONE, people_in
from engine.exports.readers.columns import mark_columns
from engine.exports.readers.gradebook import (
    COURSE_TOTAL,
    TOTAL,
    Column,
    inactive_rows,
    number_in,
    signal_of,
    snapshot_of,
)
from engine.exports.readers.markup import plain_text
from engine.exports.tables.read_tables import plain
from engine.exports.tables.source import Grid, Source, spellings
from engine.exports.words import any_of, words

ITEM = r"(.+?)\s*\[[^\[\]:：]+[:：]\s*([^\d\[\]]*)(\d[\d.,]*)\s*([^\]]*)\]\s*(?:\|(\d+))?"
"""Title [Total Pts: up to 100 Score] |id, in any language."""
AVAILABILITY, LAST_ACCESS = words("blackboard.availability"), words("blackboard.last_access")


def read_gradebook(source: Source) -> Export | None:
    grid = (
        source.find(pattern=r"\d[^\[\]]*\]\s*\|\d+$")
        or source.find(SOMEONE, pattern=rf"\[{any_of('blackboard.total_points')}\s*[:：]")
        or source.find(HEADERS["login"], LAST_ACCESS, AVAILABILITY)
    )
    if grid is None:
        return None
    headers = grid.matching(ITEM)
    # In every language, a download begins with these three.
    leading = enumerate(("family_name", "given_name", "login") if min(headers, default=0) >= 3 else ())
    known = sum(grid.position(HEADERS[field]) is not None for field in ("id", "login", "email"))
    given = (
        {}
        if known
        else {field: grid.at(at) for at, field in leading if grid.position(HEADERS[field]) is None}
    )
    logins = given.get("login", grid.column(HEADERS["login"]))
    people, persons = people_in(grid, **given, staff=logins.str.endswith("_previewuser"))
    unavailable = grid.holds(AVAILABILITY, words("cells.no"))
    # Only a download of one column carries comments.
    comments = plain_text(grid.column(words("blackboard.feedback"))) if len(headers) == 1 else None
    columns = [Column(_item(header, grid), grid.at(at), comments) for at, header in headers.items()] or [
        Column(Item(grid.headers[at], signal_of(grid.headers[at])), grid.at(at), may_be_total=True)
        for at in mark_columns(grid)
    ]
    export = snapshot_of(source, grid, people, persons, columns, Listing.GRADEBOOK)
    return replace(export, inactive=inactive_rows(persons, unavailable, "unavailable"))


def _item(header: re.Match[str], grid: Grid) -> Item:
    title, calculated, maximum, shown, key = header.groups("")
    percent = plain(shown) in spellings(words("blackboard.percentage"))
    # Any other way of showing marks is a schema, such as letters or 1 to 7, whatever the points possible.
    in_points = not shown or plain(shown) in spellings(words("blackboard.score", "blackboard.text"))
    return Item(
        title,
        signal_of(title),
        number_in(re.sub(r",(?=\d{3}\b)", "", maximum), grid.path, 1),
        percent=percent,
        scale=None if percent or in_points else Scale(name=shown.strip()),
        key=key,
        total=bool(calculated or TOTAL.fullmatch(title)),
        course_total=bool(COURSE_TOTAL.fullmatch(title)),
    )

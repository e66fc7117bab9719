"""The grading worksheet of a Moodle assignment."""

import re
from dataclasses import replace
from datetime import datetime

import pandas as pd

from engine.exports.export import Export, Item, Listing, Scale, span_of
from engine.exports.people import HEADERS, people_in
from engine.exports.readers.gradebook import Column, snapshot_of, title_in, usual_number
from engine.exports.readers.markup import plain_text
from engine.exports.tables.source import Grid, Source
from engine.exports.words import any_of, words

IDENTIFIER, GRADE, MAXIMUM, SCALE, WORKFLOW = (
    words(f"moodle.{key}") for key in ("identifier", "grade", "maximum", "scale", "workflow")
)
EXTENSION = r"[:：]\s*((?:(?! - ).)*?\d{4}(?:(?! - ).)*?\d:\d\d(?:\s?[AP]M)?)"
"""The only full date that a status ever holds."""


def read_worksheet(source: Source) -> Export | None:
    if (
        grid := source.find(
            IDENTIFIER, HEADERS["name"] + "|" + words("moodle.status"), GRADE, f"{MAXIMUM}|{SCALE}"
        )
    ) is None:
        return None
    # The identifier is the worksheet's own: "Participant 27".
    identifier = grid.position(IDENTIFIER)
    if grid.at(identifier).str.fullmatch(r"\D+\d+").mean() < 0.5:
        return None
    own = grid.headers[identifier or 0].casefold()
    people, persons = people_in(
        grid, id="|".join(one for one in HEADERS["id"].split("|") if one.casefold() != own)
    )
    status = grid.column(words("moodle.status"))
    submitted = status.str.match(any_of("moodle.submitted"), flags=re.I)
    due_at, cut_off_at = grid.position(words("moodle.due")), grid.position(words("moodle.cut_off"))
    times, due, cut_off, extended = source.each_moments(
        grid.column(words("moodle.handed_in_at")),
        grid.at(due_at),
        grid.at(None if cut_off_at == due_at else cut_off_at),
        status.str.extract(EXTENSION, flags=re.I)[0].fillna(""),
    )
    usual = _usual(due)
    item = Item(
        title_in(source.path, r"^[^-]+-[^-]*-(?=.+-\d+$)|^Grades-[^-]*-|-+\d+$"),
        maximum=usual_number(grid.column(MAXIMUM), source.path),
        scale=_scale(grid),
        due=usual,
        late_until=_usual(cut_off),
        from_file_name=True,
        tells_release=grid.position(WORKFLOW) is not None,
        tells_submission=bool(submitted.any()),
    )
    column = Column(
        item,
        grid.column(GRADE),
        plain_text(grid.column(words("moodle.comments"))),
        times.where(submitted),
        submitted,
        ~grid.holds(WORKFLOW, words("moodle.released")) & (grid.column(WORKFLOW) != "")
        | status.str.contains(any_of("moodle.unreleased"), flags=re.I),
        extended.fillna(due.where(due != usual) if usual else due),
    )
    return replace(snapshot_of(source, grid, people, persons, [column], Listing.LIST), span=span_of(times))


def _usual(times: "pd.Series[pd.Timestamp]") -> datetime | None:
    """The deadline that most of the class have. The others' are overrides."""
    usual = next(iter(times.mode()), None)
    return usual.to_pydatetime() if usual and (times == usual).mean() > 1 / 2 else None


def _scale(grid: Grid) -> Scale | None:
    if grid.position(SCALE) is None:
        return None
    steps = re.split(r"\s*\n\s*|\s{2,}", next(iter(grid.column(SCALE).mode()), ""))
    return Scale(tuple(steps) if len(steps) > 1 else ())

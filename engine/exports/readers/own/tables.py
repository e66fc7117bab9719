"""Headway's own tables, and lists of the class."""

import difflib
import re

import pandas as pd

from engine.course.signals import NAMES
from engine.errors import InputError
from engine.exports.export import Export, Listing
from engine.exports.people import HEADERS, SOMEONE, Person, people_in
from engine.exports.readers.columns import is_profile, looks_like_marks
from engine.exports.tables.read_tables import plain
from engine.exports.tables.source import Grid, Source
from engine.exports.tables.students_csv import ID_HEADERS, ROSTER_COLUMNS, read_roster
from engine.exports.tables.weeks_csv import LETTERS, WEEKS_COLUMNS, read_weeks
from engine.exports.words import any_of, words
from engine.short_list import counted

ID = "|".join(ID_HEADERS)
EXPLANATION_COLUMNS = ("quiz", "question", "explanation")
ONLY_IN_ROSTERS = "arm|joined_week|left_week|passed|wecom_id"


def read_weekly_table(source: Source) -> Export | None:
    if (row := source.locate(ID, "week")) is None:
        return None
    headers = source.sheet.head[row]
    if not any(
        header.upper() in LETTERS or difflib.get_close_matches(header, NAMES, 1, 0.7) for header in headers
    ):
        source.near_misses.append(f"{source.kind} with no signal, such as {NAMES[0]}")
        return None
    return weekly_table(source, source.sheet.table(WEEKS_COLUMNS))


def weekly_table(source: Source, table: pd.DataFrame) -> Export:
    rows, others = read_weeks(table, source.path, source.settings.weeks)
    rows["person"], ids = pd.factorize(rows.pop("student_id"))
    return Export(
        source.kind,
        pd.DataFrame(Person()._asdict() | {"id": ids}, dtype=object),
        Listing.LIST,
        notes=(f"{len(rows):,} rows of {', '.join(rows.columns[1:-1])}",),
        left_out=(f"not read, as they are not signals: {', '.join(others)}",) if others else (),
        weekly=rows,
    )


def read_students(source: Source) -> Export | None:
    """A table like students.csv. Its other columns are kept as text, so they must not be marks."""
    if (row := source.locate(ID, "|".join(ROSTER_COLUMNS[len(ID_HEADERS) :]))) is None:
        return None
    grid = Grid(source.sheet, list(source.sheet.cells[row]), source.sheet.below(row))
    own = {plain(name) for name in ROSTER_COLUMNS}
    others = [
        at for at, header in enumerate(grid.headers) if plain(header) not in own and not is_profile(header)
    ]
    others = [at for at in others if (grid.peek(at) != "").any()]
    meant = source.is_class_list or "student_id" in grid.headers or grid.position(ONLY_IN_ROSTERS) is not None
    repeats = grid.column(ID).duplicated().any()
    if (others and repeats) or ((others or grid.position("grade") is not None) and not meant):
        return None
    roster = read_roster(source.sheet.table(ROSTER_COLUMNS), source.path)
    marks = [grid.headers[at] for at in others if looks_like_marks(grid.headers[at], grid.peek(at))]
    return Export(
        source.kind,
        notes=(f"{counted(len(roster), 'student')}, with {', '.join(roster.columns)}",),
        left_out=(f"kept with the roster, and not read as marks: {', '.join(marks)}",) if marks else (),
        roster=roster,
    )


def read_class_list(source: Source) -> Export | None:
    """Names, and nothing but what a profile holds, such as Moodle's list of participants."""
    if (grid := source.find_fullest(SOMEONE)) is None:
        return None
    named = any(grid.position(HEADERS[field]) is not None for field in ("name", "family_name"))
    filled = [header for at, header in enumerate(grid.headers) if header or (grid.peek(at) != "").any()]
    said = source.is_class_list or re.search(r"courseid_\d+_participants", source.path.name)
    if not (said or (named and len(filled) > 1 and all(map(is_profile, filled)))):
        return None
    roles = grid.column(words("people.role"))
    studies = roles.str.contains(any_of("people.student"), case=False)
    people, _ = people_in(grid, staff=(roles != "") & ~studies & bool(studies.any()))
    return Export(source.kind, people, Listing.LIST)


def read_explanations(source: Source) -> Export | None:
    if source.locate(*EXPLANATION_COLUMNS) is None:
        return None
    table = source.sheet.table(EXPLANATION_COLUMNS)[list(EXPLANATION_COLUMNS)]
    if (blank := (table[["quiz", "question"]] == "").any(axis=1)).any():
        raise InputError(f"{source.path}, row {table.index[blank][0]}: fill in the quiz and the question.")
    return Export(source.kind, notes=(f"{len(table)} explanations",), explanations=table)

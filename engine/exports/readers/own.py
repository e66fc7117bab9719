"""Files that no platform wrote: Headway's own tables, and a teacher's sheet of marks."""

import re

import pandas as pd

from engine.errors import InputError
from engine.exports.export import Export, Item, Listing
from engine.exports.people import HEADERS, SOMEONE, Person, people_in
from engine.exports.readers.gradebook import (
    NUMERIC,
    QUIZ,
    Column,
    find_totals,
    marks_of,
    number_in,
    signal_of,
)
from engine.exports.tables.read_tables import BLANKS, plain
from engine.exports.tables.source import Grid, Source, spellings
from engine.exports.tables.students_csv import ID_HEADERS, ROSTER_COLUMNS, read_roster
from engine.exports.tables.weeks_csv import WEEKS_COLUMNS, read_weeks

OUT_OF = (
    r"^(.*?\S)\s*(?:[(（\[]\s*(?:out of|max(?:imum)?[.:]?|满分|von|sobre|sur|/)\s*([\d.,]+)\s*分?\s*[)）\]]"
    r"|[(\[]\s*([\d.,]+)\s*(?:marks|points|pts)\s*[)\]]|(?: out of|(?<!\d)/| /)\s*([\d.,]+))$"
)
WORK = rf"{QUIZ.pattern}|(?<![a-z])(labs?|homework|hw|assignments?|essay|project)(?![a-z])|作业"
ID = "|".join(ID_HEADERS)
PROFILE = "|".join([*HEADERS.values(), *ROSTER_COLUMNS, "year|phone|no|no.|#|序号"]).replace("|grade|", "|")
EXPLANATION_COLUMNS = ("quiz", "question", "explanation")


def read_weekly_table(source: Source) -> Export | None:
    found = source.locate(ID, "week")
    return weekly_table(source, found[0].table(WEEKS_COLUMNS)) if found else None


def weekly_table(source: Source, table: pd.DataFrame) -> Export:
    rows, others = read_weeks(table, source.path, source.settings.weeks)
    rows["person"], ids = pd.factorize(rows.pop("student_id"))
    people = pd.DataFrame(Person()._asdict() | {"id": ids}, dtype=object)
    notes = [f"{len(rows):,} rows of {', '.join(rows.columns[1:-1])}"]
    notes += [f"not read, as they are not signals: {', '.join(others)}"] if others else []
    return Export(source.kind, people, Listing.LIST, notes=tuple(notes), weekly=rows)


def read_class_list(source: Source) -> Export | None:
    found = source.locate(ID, "|".join(ROSTER_COLUMNS[len(ID_HEADERS) :]))
    if found is None:
        return None
    roster = read_roster(found[0].table(ROSTER_COLUMNS), source.path)
    return Export(
        source.kind, notes=(f"{len(roster):,} students, with {', '.join(roster.columns)}",), roster=roster
    )


def read_explanations(source: Source) -> Export | None:
    if (found := source.locate(*EXPLANATION_COLUMNS)) is None:
        return None
    table = found[0].table(EXPLANATION_COLUMNS)[list(EXPLANATION_COLUMNS)]
    if (blank := (table[["quiz", "question"]] == "").any(axis=1)).any():
        raise InputError(f"{source.path}, row {table.index[blank][0]}: fill in the quiz and the question.")
    return Export(source.kind, notes=(f"{len(table)} explanations",), explanations=table)


def read_mark_sheet(source: Source) -> Export | None:
    grid = source.find(SOMEONE, pattern=OUT_OF) or source.find(SOMEONE, pattern=WORK)
    if grid is None or grid.position("arm|left_week|passed|week|date|wecom_id") is not None:
        return None
    people, persons = people_in(grid)
    columns = [
        Column(titled(header, grid), grid.at(at))
        for at, header in enumerate(grid.headers)
        if header and plain(header) not in spellings(PROFILE) and _holds_marks(header, grid.at(at))
    ]
    items, marks = marks_of(columns, persons, source.path)
    # With several rows for a student it is a long table, which needs a mapping.
    if marks is None or len(people) < 0.9 * (persons >= 0).sum():
        return None
    items = find_totals(items, marks, [True] * len(items))
    return Export(source.kind, people, Listing.LIST, snapshot=True, items=items, marks=marks)


def titled(header: str, grid: Grid) -> Item:
    """The item of a header such as "Lab 1 (out of 15)"."""
    found = re.match(OUT_OF, header, re.I | re.S)
    title = found[1] if found else header
    maximum = number_in(next(filter(None, found.groups()[1:])), grid.path, 1) if found else None
    return Item(title, signal_of(title), maximum)


def _holds_marks(header: str, cells: "pd.Series[str]") -> bool:
    filled = cells[~cells.str.lower().isin(BLANKS)]
    return bool(re.match(OUT_OF, header, re.I) or filled.str.fullmatch(NUMERIC).mean() >= 0.5)

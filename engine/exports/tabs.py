"""Reading every tab of a file, and saying which were not read."""

from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path

import numpy as np
import pandas as pd

from engine.course.findings import Question
from engine.errors import InputError
from engine.exports.export import Export
from engine.exports.file_questions import about_marks_in_roster, about_tab
from engine.exports.people import Person, each
from engine.exports.readers.own.mapped import read_mapped
from engine.exports.readers.own.tables import EXPLANATION_COLUMNS, read_explanations, weekly_table
from engine.exports.recognition import (
    DOCUMENT_READERS,
    EXPLANATIONS,
    MAPPED,
    NOT_TABLES,
    ROSTER,
    TABLE_READERS,
    WEEKLY_TABLE,
    accounted,
    is_table,
    recognise,
)
from engine.exports.tables.read_tables import Sheet, best_sheet, plain
from engine.exports.tables.source import Source
from engine.exports.tables.students_csv import ROSTER_COLUMNS, read_roster
from engine.exports.tables.weeks_csv import WEEKS_COLUMNS
from engine.short_list import counted


def read_tabs(source: Source, name: str, questions: list[Question]) -> list[Export]:
    """One export for each mapping that names the file, or else for each tab that is recognised."""
    mappings = [
        mapping
        for mapping in source.settings.exports.mappings
        if mapping.file and fnmatchcase(source.path.name.lower(), Path(mapping.file).name.lower())
    ]
    if mappings:
        source.kind = MAPPED
        exports = [accounted(read_mapped(source, mapping), source) for mapping in mappings]
        mapped = {grid.sheet for grid in source.grids}
        return with_unread_tabs(
            exports, {tab: "no mapping names it" for tab in source.sheets if tab not in mapped}
        )
    if source.path.suffix.lower() not in NOT_TABLES and (export := recognise(source, DOCUMENT_READERS)):
        return [export]
    if not is_table(source):
        return []
    read: dict[Sheet, Export] = {}
    unread: dict[Sheet, str] = {}
    for tab in source.sheets:
        if why := _read_tab(source, name, tab, read, questions):
            unread[tab] = why
    if len(source.sheets) > 1:
        read = {tab: replace(one, notes=(f'tab "{tab.name}"', *one.notes)) for tab, one in read.items()}
    return with_unread_tabs(list(read.values()), unread)


def with_unread_tabs(exports: list[Export], unread: dict[Sheet, str]) -> list[Export]:
    notes = [f'tab "{tab.name}" not read: {why}' for tab, why in unread.items()]
    return [replace(first, left_out=(*first.left_out, *notes)) for first in exports[:1]] + exports[1:]


def _read_tab(
    source: Source, name: str, tab: Sheet, read: dict[Sheet, Export], questions: list[Question]
) -> str:
    """Add a tab to those that were read, or say why not."""
    said = source.settings.exports.tabs.get(tab.name)
    if said == "leave out" or (tab.hidden and said is None):
        return "course.toml says so" if said else "it is hidden"
    try:
        export = recognise(source, TABLE_READERS, tab)
    except InputError as error:
        if not read:
            raise
        return str(error).removeprefix(str(source.path)).strip(" ,:.")
    if export is None:
        return "it is no kind of table that Headway knows"
    if read and not (
        export.span or export.items or export.weekly is not None or export.explanations is not None
    ):
        return "it only lists people"
    if export.kind == ROSTER and export.left_out and not source.is_class_list:
        questions += about_marks_in_roster(source, name)
    first, shared = next(
        ((one, both) for one in read if (both := _marked_in_both(read[one], export))), (tab, [])
    )
    if shared and said is None:
        questions.append(about_tab(name, tab.name, first.name, shared))
        return f'it has marks for the same work and students as "{first.name}"'
    if shared and said == "resit":
        read[first] = _with_resits(read[first], export, tab.name)
    elif said == "separate":
        items = (replace(item, title=f"{tab.name}: {item.title}") for item in export.items)
        read[tab] = replace(export, items=tuple(items))
    else:
        read[tab] = export
    return ""


def _marked_in_both(one: Export, other: Export) -> list[str]:
    """The titles that two tables of marks share, if they also share a student."""
    if not (one.snapshot and other.snapshot and one.items and other.items):
        return []
    titles = {plain(item.title) for item in one.items if not item.total}
    labels = {person.label.lower() for person in each(one.people)}
    if labels.isdisjoint(person.label.lower() for person in each(other.people)):
        return []
    return [item.title for item in other.items if plain(item.title) in titles]


def _with_resits(first: Export, resits: Export, tab: str) -> Export:
    """One export with both tabs' rows, of which the better mark counts."""
    assert first.marks is not None and resits.marks is not None
    everyone = {person.label.lower(): person for person in (*each(resits.people), *each(first.people))}
    items = {plain(item.title): item for item in first.items}
    for item in resits.items:
        items.setdefault(plain(item.title), item)

    def placed(export: Export, marks: pd.DataFrame) -> pd.DataFrame:
        person = pd.Index(list(everyone)).get_indexer(
            pd.Index([one.label.lower() for one in each(export.people)])
        )
        item = np.array([list(items).index(plain(one.title)) for one in export.items])
        # A resit may be marked out of something else.
        ratio = np.array(
            [(items[plain(one.title)].maximum or 1) / (one.maximum or 1) for one in export.items]
        )
        ratio[[not (one.maximum and items[plain(one.title)].maximum) for one in export.items]] = 1
        own = marks["item"].to_numpy()
        return marks.assign(
            person=person[marks["person"]], item=item[own], points=marks["points"] * ratio[own]
        )

    return replace(
        first,
        people=pd.DataFrame(everyone.values(), columns=list(Person._fields), dtype=object).astype(
            {"staff": bool}
        ),
        items=tuple(items.values()),
        marks=pd.concat([placed(first, first.marks), placed(resits, resits.marks)], ignore_index=True),
        notes=(*first.notes, f'with resits from tab "{tab}"; the better mark counts'),
        left_out=(*first.left_out, *resits.left_out),
        inactive=None,
    )


def read_own_file(source: Source) -> list[Export]:
    """students.csv, weeks.csv or explanations.csv, as `source.kind` says: its name says what it is."""
    wanted = {ROSTER: ROSTER_COLUMNS, WEEKLY_TABLE: WEEKS_COLUMNS, EXPLANATIONS: EXPLANATION_COLUMNS}[
        source.kind
    ]
    source.tab = best_sheet(source.sheets, wanted)
    if source.kind == ROSTER:
        roster = read_roster(source.tab.table(wanted), source.path)
        export = Export(ROSTER, notes=(counted(len(roster), "student"),), roster=roster)
    elif source.kind == WEEKLY_TABLE:
        export = weekly_table(source, source.tab.table(wanted))
    elif explanations := read_explanations(source):
        export = explanations
    else:
        raise InputError(f"{source.path} needs the columns {', '.join(wanted)}.")
    others = (tab for tab in source.sheets if tab is not source.tab)
    return with_unread_tabs(
        [export], dict.fromkeys(others, "this file has one table. Put others in exports/")
    )

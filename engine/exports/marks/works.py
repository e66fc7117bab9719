"""A piece of work across its versions: each student's best cell, who it is set for, and its week."""

import re
from collections.abc import Mapping, Sequence
from datetime import datetime
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from engine.course.calendar import Calendar
from engine.course.export_settings import ItemSettings
from engine.course.findings import Choice
from engine.course.settings import SETTINGS_FILE
from engine.course.syllabus import moment_of
from engine.errors import InputError
from engine.exports.export import CellState
from engine.exports.marks.columns import Reading, score_columns
from engine.exports.marks.items import CatalogueEntry, merged
from engine.exports.marks.markbook import Markbook
from engine.exports.marks.submissions import submissions_as_of
from engine.exports.marks.versions import Versions, ask_about_renames, group_versions, is_resit
from engine.exports.tables.read_tables import plain
from engine.short_list import some

WEEK_IN_TITLE = re.compile(r"(?:week|\bwk|woche|semana|semaine|第(?=\s*\d+\s*周))\s*(\d+)", re.I)
RANKS = {
    CellState.NOT_SET: 1,
    CellState.MISSING: 2,
    CellState.EXCUSED: 3,
    CellState.SUBMITTED: 5,
    CellState.UNRELEASED: 6,
}
"""Which version counts. A mark is above them all, but a 0 gives way to work still to be marked."""
ZERO_RANK, MARK_RANK = 4, 7
FEW_ITEMS = 3


class MergedWork:
    def __init__(self, book: Markbook, versions: Versions, readings: Mapping[int, Reading]) -> None:
        self.book, self.course, self.versions = book, book.course, versions
        self.title, self.columns = versions.title, np.array(versions.columns)
        self.entries = [book.entries[at] for at in versions.columns]
        self.readings = [readings[at] for at in versions.columns]
        self.titles = tuple(dict.fromkeys(title for entry in self.entries for title in entry.titles))
        self.signal = self.settings.signal or self.entries[0].signal
        self.first_sittings = [at for at in versions.columns if not is_resit(book, at)] or [
            versions.columns[0]
        ]
        self.states = book.state[:, self.columns]
        """Students by its columns."""
        self.state = self.states[np.arange(len(self.states)), self.best(self.states)]
        """Each student's, counting the marks that wait for confirmation."""
        self.state[named_students(book, self.title, self.settings.excused)] = CellState.EXCUSED
        self.handed_in = np.fmin.reduce(book.handed_in[:, self.columns], axis=1)
        self.first_marked = np.fmin.reduce(book.first_marked[:, self.columns], axis=1)
        self.unsure = book.unsure[:, self.columns].any(axis=1)

    def best(self, states: NDArray[np.int8]) -> NDArray[np.intp]:
        """For each student, the position among `columns` of the version that counts."""
        if len(self.columns) == 1:
            return np.zeros(len(states), dtype=np.intp)
        score, worded = self.book.score[:, self.columns], self.book.word[:, self.columns] != ""
        ranks = np.select([states == state for state in RANKS], list(RANKS.values()), 0)
        marks = np.where((score == 0) & ~worded, ZERO_RANK, MARK_RANK + np.nan_to_num(score))
        return np.asarray(np.where(states == CellState.MARKED, marks, ranks).argmax(axis=1))

    @cached_property
    def settings(self) -> ItemSettings:
        """What course.toml says under the work's title, or else under its first version's."""
        own = self.book.catalogue.declared.get(plain(self.title), ItemSettings())
        versions = [
            entry.settings
            for at, entry in zip(self.columns, self.entries, strict=True)
            if not is_resit(self.book, at)
        ]
        return merged([*(versions[::-1] or [self.entries[0].settings]), own])

    @cached_property
    def closes(self) -> datetime | None:
        """The class's deadline, from the syllabus or else from a file."""
        due = self.book.assessment((self.title, *self.titles[:1])).due
        return moment_of(due) if due else self.book.entries[self.first_sittings[0]].stated("due")

    @cached_property
    def extended_to(self) -> NDArray[np.datetime64]:
        own = np.fmax.reduce(self.book.extended_to[:, self.columns], axis=1)
        ids = self.course.students.index
        for student_id, due in self.book.assessment((self.title, *self.titles)).extensions.items():
            own[ids == student_id] = np.datetime64(moment_of(due), "s")
        return np.asarray(own)

    @cached_property
    def submissions_as_of(self) -> datetime | None:
        used = [at for at in self.first_sittings if (self.book.state[:, at] >= CellState.SUBMITTED).any()]
        moments = [submissions_as_of(self.book, at) for at in used or self.first_sittings]
        return None if None in moments else min(filter(None, moments))

    @cached_property
    def handed_in_week(self) -> NDArray[np.float64]:
        return self.course.weeks_of(pd.to_datetime(pd.Series(self.handed_in)))

    @cached_property
    def set_for(self) -> NDArray[np.bool_]:
        late = (self.course.students["joined_week"] > (self.week or np.inf)).to_numpy()
        return np.asarray(~late & (self.state != CellState.NOT_SET))

    @cached_property
    def week(self) -> int | None:
        """From course.toml, else its deadline or its own dates, else the first snapshot with its marks."""
        course, settings = self.course, self.course.settings
        stated = [item.week for entry in self.entries for item in entry.items if item.week]
        if self.closes and settings.start:
            stated.insert(0, min(max(1, Calendar.of(settings).week_of(self.closes)), settings.weeks))
        if week := self.settings.week or next(iter(stated), None):
            return week
        marked = (self.state == CellState.MARKED).sum()
        handed_in = self.handed_in_week[~np.isnat(self.handed_in)]
        # One or two who work ahead do not make an item due.
        if len(handed_in) and len(handed_in) >= max(0.1 * course.enrolled.sum(), marked / 4):
            return max(1, int(np.quantile(handed_in, 0.5, method="higher")))
        named = WEEK_IN_TITLE.search(self.title)
        titled = int(named[1]) if named and int(named[1]) <= settings.weeks else 0
        dates = [
            file.download.week
            for file in course.files
            if file.download.export.snapshot and file.download.week
        ]
        if not np.isnan(self.first_marked).all() and min(dates, default=0) <= settings.weeks:
            week = max(1, int(np.nanquantile(self.first_marked, 0.1, method="lower")))
            # The first snapshot holds all the weeks before it too, and only a title can tell them apart.
            return min(week, titled or week) if week == min(dates, default=0) else week
        if marked > len(handed_in):
            self._ask_week(titled or max(course.week, 1))
        return None

    def _ask_week(self, likely: int) -> None:
        """For a whole gradebook, one question about the download serves for all of its items."""
        findings, entry = self.book.findings, self.entries[0]
        file = entry.appearances[-1][0].download
        items = [item for item in file.export.items if not item.total]
        if file.export.snapshot and not file.dated and len(items) > FEW_ITEMS:
            named = (int(found[1]) for item in items if (found := WEEK_IN_TITLE.search(item.title)))
            week = min(max(self.course.week, 1, *named), self.course.settings.weeks)
            findings.ask(
                f"date:{file.name}",
                f"{file.name} has no date. At the end of which week was it downloaded?",
                Choice(f"Week {week}", ("exports", "files", file.name, "week"), week),
                takes_number=True,
            )
            return
        findings.ask(
            f"week:{self.title}",
            f'In which week was "{self.title}" due? No file gives it a date within the term.',
            Choice(f"Week {likely}", ("exports", "items", entry.title, "week"), likely),
            Choice("Leave it out", ("exports", "items", entry.title, "use"), False),
            takes_number=True,
        )


def merge_works(book: Markbook) -> list[MergedWork]:
    """Every piece of work that students can see, with its marks scored."""
    outcome = book.catalogue.find(book.course.settings.exports.outcome or "")
    items = [
        at
        for at, entry in enumerate(book.entries)
        if entry.is_work and at != outcome and entry.stated("visible") is not False
    ]
    for at in items:
        _apply_settings(book, at)
    renamed = ask_about_renames(book, items)
    groups = group_versions(book, [at for at in items if at not in renamed])
    readings = score_columns(book, [group.columns for group in groups])
    return [MergedWork(book, group, readings) for group in groups]


def _apply_settings(book: Markbook, at: int) -> None:
    entry, state = book.entries[at], book.state[:, at]
    if entry.settings.released is not None:
        state[state >= CellState.UNRELEASED] = (
            CellState.MARKED if entry.settings.released else CellState.UNRELEASED
        )
        book.seen_by_student[:, at] = entry.settings.released
    if book.assessment((entry.title,)).hidden:
        state[state >= CellState.UNRELEASED] = CellState.UNRELEASED
    state[named_students(book, entry.title, entry.settings.excused)] = CellState.EXCUSED
    if entry.settings.section:
        state[~_in_section(book.course.students["section"], entry) & (state <= CellState.MISSING)] = (
            CellState.NOT_SET
        )


def named_students(book: Markbook, title: str, student_ids: Sequence[str]) -> NDArray[np.bool_]:
    ids = book.course.students.index
    if strangers := [student_id for student_id in student_ids if student_id not in ids]:
        raise InputError(
            f'{SETTINGS_FILE}: "{title}" names {strangers[0]}, who is no student. Correct the id.'
        )
    return ids.isin(student_ids) if student_ids else np.zeros(len(ids), dtype=bool)


def _in_section(sections: "pd.Series[str]", entry: CatalogueEntry) -> NDArray[np.bool_]:
    wanted = plain(entry.settings.section or "")
    names = [name for name in sections.unique() if wanted in map(plain, [name, *name.split(",")])]
    if not names:
        raise InputError(
            f'{SETTINGS_FILE}: "{entry.title}" has section = "{entry.settings.section}", which is empty. '
            f"The sections are: {some(filter(None, sections.unique())) or 'none'}."
        )
    return sections.isin(names).to_numpy()

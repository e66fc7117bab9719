"""Which of a piece of work's marks students may hear of, and what staff must confirm first."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from engine.course.confirmation import MOST_NAMED, MarkedItem
from engine.course.titles import pattern_of
from engine.exports.export import CellState, Export
from engine.exports.marks.markbook import Markbook
from engine.exports.marks.marking import NEARLY_ALL, in_marked_section, lacking, seems_over, stated_missing
from engine.exports.marks.works import MergedWork, named_students
from engine.exports.tables.read_tables import plain


@dataclass(frozen=True, eq=False)
class Clearance:
    """What may be told of a piece of work."""

    states: NDArray[np.int8]
    """Students by its columns, with UNRELEASED for every mark that must not be told."""
    finished: NDArray[np.bool_]
    """For each student, whether marking is over."""
    item: MarkedItem | None = None
    """None if it has no marks."""
    waits: bool = False


@dataclass(frozen=True)
class ColumnStatus:
    title: str
    waits: bool
    visible: bool
    """What is known, or else what is proposed."""
    stated: bool
    """Its visibility is known, so the marks that nothing else is unsure about can be told."""


def clear(work: MergedWork) -> Clearance:
    book, course, said = work.book, work.course, [work.book.confirmed(at) for at in work.columns]
    proposed = seems_over(work)
    if work.settings.marking_finished is not None:
        proposed = in_marked_section(work) & work.settings.marking_finished
    marked = work.states == CellState.MARKED
    has_marks = marked.any(axis=0) | [reading.scale is not None for reading in work.readings]
    if work.signal == "video" or not has_marks.any():
        return Clearance(work.states, proposed)

    columns = {at: _column(work, at) for at in np.flatnonzero(has_marks).tolist()}
    waiting = [column for column in columns.values() if column.waits]
    states = work.states.copy()
    for at, column in columns.items():
        guessed = work.readings[at].guessed or work.columns[at] in work.versions.guessed
        hidden = marked[:, at] & (said[at].hidden is not None or not column.visible)
        if not course.assume_yes:
            hidden |= marked[:, at] & (guessed | ~(column.stated | book.seen_by_student[:, work.columns[at]]))
        hidden |= marked[:, at] & named_students(book, column.title, work.entries[at].settings.hidden_from)
        states[hidden, at] = CellState.UNRELEASED

    finished, settled = np.zeros(len(states), dtype=bool), True
    if work.settings.marking_finished is not None:
        finished = proposed
    elif any(one.marking_over is not None for one in said):
        # Staff may know better than the figures, but what they said later can't speak for an earlier week.
        finished = proposed if proposed.any() or not course.latest else in_marked_section(work)
    elif not any(one.still_marking is not None and one.still_marking >= course.week for one in said):
        if stated_missing(work):
            proposed = in_marked_section(work)
        # What staff said of the item itself outranks what they said of a like one.
        carries = all(one.still_marking is None for one in said) and _marking_carries(work)
        settled = stated_missing(work) or (carries and bool(seems_over(work, NEARLY_ALL).any()))
        finished = proposed & (settled or course.assume_yes)
    shown = [column for column in columns.values() if column.visible]
    asks_about_gaps = bool(not settled and shown and (proposed & lacking(work) & course.enrolled).any())
    finished = finished & (states == CellState.MARKED).any()

    about = waiting or (shown if asks_about_gaps else list(columns.values()))
    over = bool((finished if settled else proposed).any())
    if waiting and settled:
        over = bool(proposed.any()) or any(one.marking_over is not None for one in said)
    return Clearance(states, finished, _item(work, about, over), bool(waiting) or asks_about_gaps)


def hides_marks(work: MergedWork) -> bool:
    return any(_newest(work, at).hides_marks for at in range(len(work.columns)))


def _column(work: MergedWork, at: int) -> ColumnStatus:
    book, entry, position = work.book, work.entries[at], work.columns[at]
    said, in_doubt = book.confirmed(position), _newest(work, at).hides_marks
    if said.hidden is not None:
        return ColumnStatus(entry.title, waits=said.hidden < work.course.week, visible=False, stated=False)
    vouched = book.seen_by_student[work.states[:, at] == CellState.MARKED, position].all()
    alike = book.said.get(plain(pattern_of(entry.title)))
    always = work.course.settings.exports.never_hides_marks or (
        alike is not None and alike.visible is not None
    )
    stated = bool(said.visible is not None or vouched or (always and not in_doubt))
    guessed = work.readings[at].guessed or position in work.versions.guessed
    visible = stated or not (in_doubt and position in _suspects(book))
    return ColumnStatus(entry.title, waits=guessed or not stated, visible=visible, stated=stated)


def _suspects(book: Markbook) -> list[int]:
    """The columns that may be why a gradebook's totals show hidden marks. With no hint of which, all."""
    hinted = [
        position
        for position, entry in enumerate(book.entries)
        if entry.items[0].posted_by_hand or book.confirmed(position).hidden is not None
    ]
    return hinted or list(range(len(book.entries)))


def _newest(work: MergedWork, at: int) -> Export:
    """The newest gradebook that has a column, or else its newest file."""
    exports = [file.download.export for file, _ in reversed(work.entries[at].appearances)]
    return min(exports, key=lambda export: export.listing)


def _marking_carries(work: MergedWork) -> bool:
    """Whether staff have said of a like item that its marking was over."""
    patterns = {pattern_of(plain(entry.title)) for entry in work.entries}
    return any(
        said.marking_over is not None and pattern_of(title) in patterns
        for title, said in work.book.said.items()
    )


def _item(work: MergedWork, about: list[ColumnStatus], marking_over: bool) -> MarkedItem:
    titles = tuple(column.title for column in about)
    at = [at for at, entry in enumerate(work.entries) if entry.title in titles]
    readings = [work.readings[one] for one in at]
    reading = max(readings, key=lambda one: one.guessed)
    among = work.set_for & work.course.enrolled
    unmarked = among & lacking(work) & in_marked_section(work)
    to_come = np.isin(work.state, (CellState.MISSING, CellState.SUBMITTED, CellState.UNRELEASED)) & ~unmarked
    since = [week for one in at if (week := work.book.confirmed(work.columns[one]).visible) is not None]
    return MarkedItem(
        work.title,
        tuple(entry.title for entry in work.entries),
        titles,
        work.week,
        marked=int((work.course.enrolled & (work.state == CellState.MARKED)).sum()),
        awaiting=int((among & to_come).sum()),
        unmarked=int(unmarked.sum()),
        unmarked_ids=tuple(work.course.students.index[unmarked][:MOST_NAMED]),
        hidden_from=len({who for one in at for who in work.entries[one].settings.hidden_from}),
        excused=len({who for one in at for who in work.entries[one].settings.excused}),
        maximum=None if work.entries[at[0]].items[0].percent else reading.maximum,
        highest=reading.highest,
        scale_name=reading.scale_name,
        scale=reading.scale,
        titled_by_file=work.title in titles and work.entries[at[0]].items[0].from_file_name,
        marking_over=marking_over,
        visible=all(column.visible for column in about),
        visible_since=min(since) if len(since) == len(at) else None,
        guesses=(*work.versions.edits, *(edit for one in readings for edit in one.edits)),
    )

"""Each student's cell of each piece of work, with only what they may be told."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.course.gradebook import Gradebook, Progress, Work
from engine.course.titles import pattern_of
from engine.exports.course_files import CourseFiles
from engine.exports.export import CellState
from engine.exports.marks.markbook import Markbook
from engine.exports.marks.marking import lacking
from engine.exports.marks.new_marks import Clearance
from engine.exports.marks.scales import as_signal
from engine.exports.marks.versions import common_name
from engine.exports.marks.works import MergedWork

PROGRESS = {
    CellState.EXCUSED: Progress.EXCUSED,
    CellState.SUBMITTED: Progress.HANDED_IN,
    CellState.UNRELEASED: Progress.WITHHELD,
    CellState.MARKED: Progress.MARKED,
}
Cells = dict[str, NDArray[Any]]
"""Arrays by student: those of `Gradebook`, and what the weekly table needs besides."""
Habits = dict[str, NDArray[np.int_]]


def version_habits(works: Sequence[MergedWork]) -> Habits:
    """For each pattern of a version's title, how often each student has done that version."""
    habits: Habits = {}
    for work in works:
        for at in work.first_sittings if len(work.first_sittings) > 1 else ():
            did = (work.book.state[:, at] >= CellState.SUBMITTED) & (work.book.points[:, at] != 0)
            pattern = pattern_of(work.book.entries[at].title)
            habits[pattern] = habits.get(pattern, 0) + did.astype(int)
    return habits


def _own_titles(work: MergedWork, habits: Habits) -> NDArray[np.object_]:
    """What to call the work to each student who did no version of it: never another group's title."""
    titles = [work.book.entries[at].title for at in work.first_sittings]
    name = work.title if work.title not in titles or len(titles) == 1 else common_name(titles)
    if name:
        return np.full(len(work.state), name, dtype=object)
    counts = np.column_stack([habits[pattern_of(title)] for title in titles])
    return np.where(
        counts.any(axis=1), np.array(titles, dtype=object)[counts.argmax(axis=1)], " / ".join(titles)
    )


def cells_of(work: MergedWork, clearance: Clearance, habits: Habits) -> Cells:
    book, course = work.book, work.course
    best = work.best(clearance.states)
    cell = np.arange(len(best)), work.columns[best]
    state = np.where(work.state == CellState.EXCUSED, CellState.EXCUSED, clearance.states[cell[0], best])
    marked = (state == CellState.MARKED) & ~np.isnan(book.score[cell])
    score = np.where(marked, book.score[cell], np.nan)
    word = np.where(marked, book.word[cell], "")
    value = np.clip(score, 0, 100)
    for at, reading in enumerate(work.readings):
        if reading.scale:
            value = np.where((best == at) & (word != ""), as_signal(reading.scale, score), value)
    gap = lacking(work) & clearance.finished
    # Platforms and markers enter a 0 for work that never came.
    never = (score == 0) & (word == "") & np.isnat(work.handed_in) & ~work.unsure
    never &= (
        work.signal != "video" and work.submissions_as_of is not None and not np.isnat(work.handed_in).all()
    )

    progress = np.select(
        [gap | never, *(state == own for own in PROGRESS), ~work.set_for],
        [Progress.NO_MARK, *PROGRESS.values(), Progress.NOT_SET],
        Progress.NOTHING_SEEN,
    )
    progress[(state == CellState.MARKED) & ~marked] = Progress.HANDED_IN
    said = [book.confirmed(at) for at in work.columns]
    shown_in = np.array([_said_in(one.visible, course) for one in said])[best]
    over_in = max(_said_in(one.marking_over, course) for one in said)
    since = np.where(
        gap, over_in or np.nanmax(work.first_marked, initial=0), np.maximum(book.changed_in[cell], shown_in)
    )
    since = np.maximum(since, course.week if clearance.waits and course.assume_yes else 0)
    titles = np.array([entry.title for entry in work.entries], dtype=object)
    return {
        "progress": progress.astype(np.int8),
        "score": np.where(never, np.nan, score),
        "word": word,
        "title": np.where((state >= CellState.SUBMITTED) & ~never, titles[best], _own_titles(work, habits)),
        "marked_in": ((marked | gap) * np.maximum(since, work.week or 1).clip(1, max(course.week, 1))).astype(
            np.int16
        ),
        "uncertain": work.unsure,
        "handed_in": work.handed_in,
        "extended_to": work.extended_to,
        "item": cell[1],
        "value": np.where(gap, 0, value),
        "finished": clearance.finished,
        "kind": np.select([gap, never], ["no_mark", "not_handed_in"], "mark"),
        "text": np.where(marked & ~never, book.comment[cell], ""),
    }


def _said_in(week: int | None, course: CourseFiles) -> int:
    return week if week is not None and week <= course.week else 0


def as_gradebook(book: Markbook, works: Sequence[MergedWork], cells: Sequence[Cells]) -> Gradebook:
    gradebook = Gradebook.blank(len(book.state))
    if not works:
        return gradebook
    listed = tuple(
        Work(
            work.title,
            work.titles,
            work.signal,
            work.week,
            None if work.readings[0].guessed and not book.course.assume_yes else work.readings[0].maximum,
            work.settings.optional,
            work.submissions_as_of,
        )
        for work in works
    )
    arrays = {
        name: np.column_stack([part[name] for part in cells])
        for name in vars(gradebook).keys() & cells[0].keys()
    }
    total = gradebook.platform_total
    in_works = {at for work in works for at in work.columns.tolist()}
    unseen = [at for at, entry in enumerate(book.entries) if entry.is_work and at not in in_works]
    withheld = (arrays["progress"] == Progress.WITHHELD).any(axis=1) | (
        book.state[:, unseen] > CellState.SUBMITTED
    ).any(axis=1)
    for at, entry in enumerate(book.entries):
        if entry.items[0].course_total:
            total = np.where(withheld | (book.state[:, at] != CellState.MARKED), np.nan, book.score[:, at])
    return replace(gradebook, works=listed, platform_total=total, **arrays)

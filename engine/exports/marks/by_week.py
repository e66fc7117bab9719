"""From the book of marks to the weekly table's signals, the gradebook and the confirmation."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from engine.course.confirmation import Confirmation
from engine.course.gradebook import Gradebook
from engine.exports.course_files import CourseFiles
from engine.exports.export import CellState, Listing
from engine.exports.findings_builder import FindingsBuilder
from engine.exports.marks.cells import Cells, as_gradebook, cells_of, version_habits
from engine.exports.marks.item_report import describe_items
from engine.exports.marks.markbook import Markbook
from engine.exports.marks.new_marks import Clearance, clear, hides_marks
from engine.exports.marks.quizzes import wrong_answers
from engine.exports.marks.works import MergedWork, merge_works

WATCHED = 90


def read_marks(book: Markbook) -> tuple[dict[str, NDArray[np.float64]], Gradebook]:
    course, findings = book.course, book.findings
    works = merge_works(book)
    clearances = [clear(work) for work in works]
    habits = version_habits(works)
    cells = [cells_of(work, clearance, habits) for work, clearance in zip(works, clearances, strict=True)]
    findings.confirmation = _confirmation(course, works, clearances)
    describe_items(book, works)
    _doubt_stale_gradebook(course, findings)

    graded = [(work, part) for work, part in zip(works, cells, strict=True) if work.signal != "video"]
    gradebook = as_gradebook(book, [work for work, _ in graded], [part for _, part in graded])
    frames = [
        _rows(work, part)
        for work, part in zip(works, cells, strict=True)
        if (work.week or np.inf) <= course.week
    ]
    if not frames:
        return {}, gradebook
    rows = pd.concat(frames, ignore_index=True)
    rows["student_id"] = course.students.index[rows["student"]]
    findings.details += [rows[rows["kind"] != ""], wrong_answers(book, rows)]
    signals = {str(signal): course.spread(part, "value", "mean") for signal, part in rows.groupby("signal")}
    return signals, gradebook


def _confirmation(
    course: CourseFiles, works: Sequence[MergedWork], clearances: Sequence[Clearance]
) -> Confirmation:
    return Confirmation(
        course.week,
        tuple(one.item for one in clearances if one.item and one.waits),
        tuple(one.item for one in clearances if one.item and not one.waits),
        any(one.waits and hides_marks(work) for work, one in zip(works, clearances, strict=True)),
        course.settings.exports.never_hides_marks,
        dict(zip(course.students.index, course.students["name"], strict=True)) if works else {},
    )


def _rows(work: MergedWork, cells: Cells) -> pd.DataFrame:
    """A row for each student who has a value, with what advice may say of it."""
    counted = np.flatnonzero(~np.isnan(cells["value"]))
    kept = ("item", "value", "finished", "kind", "title", "text", "word", "marked_in")
    rows = pd.DataFrame({name: cells[name][counted] for name in kept})
    rows = rows.assign(student=counted, week=work.week, signal=work.signal)
    if work.signal == "video":
        due = (rows["finished"] | bool(work.settings.week)) & (not work.settings.optional)
        rows["kind"] = np.where((rows["value"] < WATCHED) & due, "unwatched", "")
        source = work.entries[0].appearances[-1][0].download.export.source
        if source and (work.state == CellState.MARKED).any():
            work.book.findings.sources["video"] = source
    return rows.assign(score=rows["value"].mask(rows["kind"].isin(["no_mark", "not_handed_in"])))


def _doubt_stale_gradebook(course: CourseFiles, findings: FindingsBuilder) -> None:
    books = [file.download for file in course.files if file.download.export.listing is Listing.GRADEBOOK]
    if not books or any(book.week is None for book in books):
        return
    newest = books[-1]
    since = set(range((newest.week or 0) + 1, course.week + 1)) - set(course.settings.breaks)
    if since and newest.export.authoritative:
        findings.doubts.append(f"The last pull is from before the end of week {course.week}. Pull again.")
    elif since and newest.export.marks is not None and newest.export.marks["points"].notna().any():
        findings.doubts.append(
            f"The newest gradebook, {newest.name}, is from before the end of week {course.week}. "
            "Add a fresh one, unless nothing has been marked since."
        )

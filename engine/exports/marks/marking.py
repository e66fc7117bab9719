"""Whether the marking of a piece of work seems to be over, and whose lack of a mark would then count."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from engine.exports.export import CellState
from engine.exports.marks.works import MergedWork

MOST, NEARLY_ALL = 0.7, 0.8
"""The share with a mark at which "marking is over" is proposed, and at which an earlier answer carries."""
GRACE = np.timedelta64(7, "D")
"""How long after their own deadline a student's work may simply be waiting for its mark."""


def seems_over(work: MergedWork, least: float = MOST) -> NDArray[np.bool_]:
    """For each student, whether marking seems to be over in their section.

    It does once hardly any work awaits a mark, and either `least` of them have one, or half have and a
    later download brought no more. A video counts once half have begun it.
    """
    course, state = work.course, work.state
    among = _expected(work)
    marked = among & (state >= (CellState.SUBMITTED if work.signal == "video" else CellState.MARKED))
    own_share = course.share(marked[:, None], among[:, None])[:, 0]
    if work.signal == "video":
        return np.asarray(own_share >= 0.5)
    downloads = [file.download for entry in work.entries for file, _ in entry.appearances]
    if weeks := [download.week or 0 for download in downloads if download.export.snapshot]:
        earlier = work.first_marked < max(weeks)
    else:
        # A report of attempts has settled when it was downloaded a week after nearly all of them.
        taken = max(download.week or 0 for download in downloads)
        earlier = work.handed_in_week < min(taken, course.week)
    all_begun = (work.book.state[:, work.first_sittings] == CellState.MARKED).any(axis=0).all()

    def over(group: NDArray[np.bool_]) -> bool:
        size, done = (among & group).sum(), (marked & group).sum()
        waiting = (among & group & ~marked & (state >= CellState.SUBMITTED)).sum()
        settled = (marked & group & earlier).sum() >= 0.95 * done and done >= size / 2
        enough = all_begun and (done >= least * size or (done >= 3 and size - done == 1))
        return bool(done and (enough or settled) and waiting <= max(0.1 * (done + waiting), done >= 5))

    sections = course.sections
    sizes = np.bincount(sections, among)[sections]
    finished = over(own_share > 0) & ((own_share >= 0.5) | ((sizes == 1) & over(among)))
    for section in np.unique(sections[~finished & (sizes >= 4) & (state == CellState.MISSING)]):
        finished[sections == section] = over(sections == section)
    return np.asarray(finished & (not work.closes or work.closes <= _known_until(work)))


def in_marked_section(work: MergedWork) -> NDArray[np.bool_]:
    """A section in which nobody has a mark is never blamed, as its tutor may be the one who is late."""
    among, sections = _expected(work), work.course.sections
    marked = among & (work.state == CellState.MARKED)
    alone = np.bincount(sections, among)[sections] == 1
    return np.asarray((np.bincount(sections, marked)[sections] > 0) | alone | ~marked.any())


def lacking(work: MergedWork) -> NDArray[np.bool_]:
    """The students who have no mark and no excuse that the files or course.toml know of."""
    students, week = work.course.students, work.week or 0
    excused = ((students["joined_week"] == week) & (week > 1) | students["held"]).to_numpy()
    until = np.datetime64(_known_until(work), "s")
    seen_until = np.datetime64(work.submissions_as_of or "NaT", "s")
    has_time = (work.extended_to > until - GRACE) & ~(work.extended_to <= min(seen_until, until))
    due = (
        not work.settings.optional and week <= work.course.week and (not work.closes or work.closes <= until)
    )
    return np.asarray(
        (work.state == CellState.MISSING) & work.set_for & ~(work.unsure | excused | has_time) & due
    )


def stated_missing(work: MergedWork) -> bool:
    """Whether a source states both that the work has closed and who handed it in."""
    telling = (
        [item for item in work.book.entries[at].items if item.tells_submission] for at in work.first_sittings
    )
    items = [newest_first[0] for newest_first in telling if newest_first]
    as_of = work.submissions_as_of
    if not (items and as_of and work.closes and all(item.deadlines_complete for item in items)):
        return False
    return bool(max(work.closes, items[0].late_until or work.closes) <= as_of)


def _expected(work: MergedWork) -> NDArray[np.bool_]:
    state = work.state
    extended = (state == CellState.MISSING) & (work.extended_to > np.datetime64(_known_until(work), "s"))
    listed = (state >= CellState.MISSING) & (state != CellState.EXCUSED)
    return np.asarray(work.set_for & work.course.enrolled & listed & ~extended)


def _known_until(work: MergedWork) -> pd.Timestamp:
    return work.course.end if work.course.settings.start else pd.Timestamp.max.floor("D")

"""From the book of marks to weeks: when each item was due, and what a gap in it means."""

import re

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from engine.course.findings import Choice
from engine.course.settings import SETTINGS_FILE
from engine.errors import InputError
from engine.exports.course_files import CourseFiles
from engine.exports.export import Listing, State
from engine.exports.findings_builder import FindingsBuilder
from engine.exports.marks.item_report import describe_items
from engine.exports.marks.items import Entry
from engine.exports.marks.markbook import MOST_EXTRA_CREDIT, Markbook
from engine.exports.marks.quizzes import wrong_answers
from engine.exports.marks.versions import ask_about_renames, ask_about_versions
from engine.exports.tables.read_tables import plain
from engine.short_list import some

NEARLY_ALL = 0.8
WATCHED = 90
WEEK_IN_TITLE = re.compile(r"(?:week|\bwk|woche|semana|semaine|第(?=\s*\d+\s*周))\s*(\d+)", re.I)
USUAL_MAXIMA = (1, 2, 3, 4, 5, 6, 8, 10, 12, 15, 20, 25, 30, 40, 50, 60, 80, 100, 120, 150, 200, 500, 1000)


def mark_signals(book: Markbook) -> dict[str, NDArray[np.float64]]:
    course, findings = book.course, book.findings
    outcome = book.catalogue.find(course.settings.exports.outcome or "")
    work = [at for at, entry in enumerate(book.entries) if entry.is_work and at != outcome]
    _apply_settings(book)
    renamed = ask_about_renames(book, work)
    work = [at for at in work if at not in renamed]
    lacking = {at for at in work if _lacks_maximum(book, at)}
    work = _fold_versions(book, work)
    unsettled = ask_about_versions(book, [at for at in work if book.entries[at].signal != "video"])
    weeks = {at: _week(book, at) for at in work}

    frames = []
    for at, week in weeks.items():
        if week is not None and week <= course.week and at not in lacking:
            frames.append(_rows(book, at, week, gaps_count=at not in unsettled))
    describe_items(book, weeks)
    _doubt_stale_gradebook(course, findings)
    if not frames:
        return {}
    rows = pd.concat(frames, ignore_index=True)
    rows["student_id"] = course.students.index[rows["student"]]
    findings.details += [rows[rows["kind"] != ""], wrong_answers(book, rows)]
    return {str(signal): course.spread(part, "value", "mean") for signal, part in rows.groupby("signal")}


def _apply_settings(book: Markbook) -> None:
    ids = book.course.students.index
    for at, entry in enumerate(book.entries):
        for student_id in entry.settings.excused:
            if student_id not in ids:
                raise InputError(
                    f'{SETTINGS_FILE}: "{entry.title}" excuses {student_id}, who is no student. '
                    "Correct the id."
                )
            book.state[ids.get_loc(student_id), at] = State.EXCUSED
        if entry.settings.released is not None:
            state = State.MARKED if entry.settings.released else State.UNRELEASED
            book.state[book.state[:, at] >= State.UNRELEASED, at] = state


def _lacks_maximum(book: Markbook, at: int) -> bool:
    entry, points = book.entries[at], book.points[:, at]
    unscaled = (book.state[:, at] == State.MARKED) & np.isnan(book.score[:, at]) & ~np.isnan(points)
    exceeded = bool(entry.settings.maximum) and (book.score[:, at] > 100 * MOST_EXTRA_CREDIT).any()
    if not (unscaled.any() or exceeded):
        return False
    highest = float(np.nanmax(points))
    likely = [float(top) for top in USUAL_MAXIMA if top >= highest][:2] or [highest]
    likely += [100.0] if likely[-1] < 100 else []
    book.findings.ask(
        f"maximum:{entry.title}",
        f'What is "{entry.title}" marked out of? The highest mark so far is {highest:g}.',
        *(
            Choice(
                f"Out of {top:g}",
                ("exports", "items", entry.title, "maximum"),
                int(top) if top.is_integer() else top,
            )
            for top in likely
        ),
        Choice("It is a total, or not work", ("exports", "items", entry.title, "use"), False),
        takes_number=True,
    )
    return True


def _fold_versions(book: Markbook, work: list[int]) -> list[int]:
    """Gives each item the best of its versions, and returns the items that remain."""
    targets = {at: book.catalogue.find(book.entries[at].settings.counts_as or "") for at in work}
    folded = set()
    for at in work:
        target, passed = targets[at], {at}
        while target is not None and target not in passed and targets.get(target) is not None:
            passed.add(target)
            target = targets[target]
        if target in passed:
            raise InputError(
                f'{SETTINGS_FILE}: counts_as leads from "{book.entries[at].title}" back to itself. '
                "Set it on the other versions only."
            )
        if target is None:
            continue
        state, own = book.state[:, at], book.state[:, target]
        better = (state > own) | ((state == own) & (book.score[:, at] > book.score[:, target]))
        for table in (book.state, book.score, book.comment, book.first_marked):
            table[better, target] = table[better, at]
        book.best_attempt[better, target] = np.datetime64("NaT", "s")
        book.unsure[:, target] |= book.unsure[:, at]
        folded.add(at)
    return [at for at in work if at not in folded]


def _week(book: Markbook, at: int) -> int | None:
    """From course.toml, else the item's own dates, else the first snapshot in which it is marked."""
    entry, course = book.entries[at], book.course
    if week := entry.settings.week or next((item.week for item in entry.items if item.week), None):
        return week
    marked = book.state[:, at] == State.MARKED
    handed_in = pd.Series(book.handed_in[:, at]).dropna()
    # One or two who work ahead do not make an item due.
    if len(handed_in) and len(handed_in) >= max(0.1 * course.enrolled.sum(), marked.sum() / 4):
        return max(1, int(np.quantile(course.weeks_of(handed_in), 0.5, method="higher")))
    named = WEEK_IN_TITLE.search(entry.title)
    titled = int(named[1]) if named and int(named[1]) <= course.settings.weeks else 0
    first = book.first_marked[:, at]
    dates = [
        file.download.week for file in course.files if file.download.export.snapshot and file.download.week
    ]
    if not np.isnan(first).all() and min(dates, default=0) <= course.settings.weeks:
        week = max(1, int(np.nanquantile(first, 0.1, method="lower")))
        # The first snapshot holds all the weeks before it too, and only a title can tell them apart.
        return min(week, titled or week) if week == min(dates, default=0) else week
    if marked.sum() > len(handed_in):
        week = titled or max(course.week, 1)
        book.findings.ask(
            f"week:{entry.title}",
            f'In which week was "{entry.title}" due? No file gives it a date within the term.',
            Choice(f"Week {week}", ("exports", "items", entry.title, "week"), week),
            Choice("Leave it out", ("exports", "items", entry.title, "use"), False),
            takes_number=True,
        )
    return None


def _rows(book: Markbook, at: int, week: int, gaps_count: bool) -> pd.DataFrame:
    """An item's value for each student who has one, with what advice may say of it."""
    entry, course, students = book.entries[at], book.course, book.course.students
    state, score = book.state[:, at], np.clip(book.score[:, at], 0, 100)
    set_for = ~(students["joined_week"] > week).to_numpy()
    if entry.settings.section:
        set_for = set_for & _in_section(students["section"], entry)
    finished = _finished(book, at, set_for & course.enrolled)
    marked = (state == State.MARKED) & ~np.isnan(score)
    gap = (state == State.MISSING) & set_for & finished & ~book.unsure[:, at]
    gap &= gaps_count and not entry.settings.optional
    gap &= ~((students["joined_week"] == week) & (week > 1) | students["held"]).to_numpy()
    kind = np.where(gap, "no_mark", "mark")
    if entry.signal == "video":
        due = finished | bool(entry.settings.week)
        kind = np.where((gap | (score < WATCHED)) & due & (not entry.settings.optional), "unwatched", "")
        if marked.any() and (source := entry.versions[-1][0].download.export.source):
            book.findings.sources["video"] = source
    elif entry.settings.released is None and not any(item.tells_release for item in entry.items):
        new = marked & ((week == course.week) | (book.first_marked[:, at] >= course.week))
        book.findings.newly_marked += [entry.title] if new.any() else []
    value = np.where(gap, 0, score)
    rows = {
        "student": np.arange(len(state)),
        "item": at,
        "week": week,
        "signal": entry.signal,
        "value": value,
        "finished": finished,
        "kind": kind,
        "title": entry.title,
        "score": np.where(kind == "no_mark", np.nan, value),
        "text": np.where(marked, book.comment[:, at], ""),
    }
    return pd.DataFrame(rows).iloc[np.flatnonzero(marked | gap).tolist()]


def _in_section(sections: "pd.Series[str]", entry: Entry) -> NDArray[np.bool_]:
    wanted = plain(entry.settings.section or "")
    names = [name for name in sections.unique() if wanted in map(plain, [name, *name.split(",")])]
    if not names:
        raise InputError(
            f'{SETTINGS_FILE}: "{entry.title}" has section = "{entry.settings.section}", which is empty. '
            f"The sections are: {some(filter(None, sections.unique())) or 'none'}."
        )
    return sections.isin(names).to_numpy()


def _finished(book: Markbook, at: int, among: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """For each student, whether marking is over in their section.

    It is once hardly any work awaits a mark, and either nearly everyone has one, or half have and a
    later snapshot brought no more. A video counts once half have begun it.
    """
    entry, course, state = book.entries[at], book.course, book.state[:, at]
    if entry.settings.marking_finished is not None:
        return np.full(len(state), entry.settings.marking_finished)
    among = among & (state >= State.MISSING) & (state != State.EXCUSED)
    marked = among & (state >= (State.SUBMITTED if entry.signal == "video" else State.MARKED))
    own_share = course.share(marked[:, None], among[:, None])[:, 0]
    if entry.signal == "video":
        return np.asarray(own_share >= 0.5)
    weeks = [file.download.week or 0 for file, _ in entry.versions if file.download.export.snapshot]
    if not weeks:
        # A report of attempts has settled when it was downloaded a week after nearly all of them.
        taken = max(file.download.week or 0 for file, _ in entry.versions)
        earlier = course.weeks_of(pd.Series(book.handed_in[:, at])) < min(taken, course.week)
    else:
        earlier = book.first_marked[:, at] < max(weeks, default=0)

    def over(group: NDArray[np.bool_]) -> bool:
        size, done = (among & group).sum(), (marked & group).sum()
        waiting = (among & group & ~marked & (state > State.MISSING)).sum()
        settled = (marked & group & earlier).sum() >= 0.95 * done
        enough = (
            done >= NEARLY_ALL * size or (done >= 3 and size - done == 1) or (settled and done >= size / 2)
        )
        return bool(done and enough and waiting <= 0.1 * (done + waiting))

    sections = course.sections
    sizes = np.bincount(sections, among)[sections]
    finished = over(own_share > 0) & ((own_share >= 0.5) | ((sizes == 1) & over(among)))
    for section in np.unique(sections[~finished & (sizes >= 4) & (state == State.MISSING)]):
        finished[sections == section] = over(sections == section)
    return np.asarray(finished)


def _doubt_stale_gradebook(course: CourseFiles, findings: FindingsBuilder) -> None:
    books = [file.download for file in course.files if file.download.export.listing is Listing.GRADEBOOK]
    if not books or any(book.week is None for book in books):
        return
    newest = books[-1]
    since = set(range((newest.week or 0) + 1, course.week + 1)) - set(course.settings.breaks)
    if since and newest.export.marks is not None and newest.export.marks["points"].notna().any():
        findings.doubts.append(
            f"The newest gradebook, {newest.name}, is from before the end of week {course.week}. "
            "Add a fresh one, unless nothing has been marked since."
        )

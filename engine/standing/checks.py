"""Mistakes in a syllabus, and whose standing is sure enough to tell them."""

import difflib
from collections.abc import Iterator
from datetime import datetime, timedelta

import numpy as np

from engine.course.calendar import Calendar
from engine.course.gradebook import Gradebook, Progress
from engine.course.settings import CourseSettings
from engine.course.syllabus import moment_of
from engine.course.table import WeeklyTable
from engine.course.timetable import worded_at
from engine.course.titles import numbers_in, title_key
from engine.short_list import some
from engine.standing.ledger import Ledger
from engine.standing.scheme import Flags, Floats, Scheme

EXAM_WEEKS = 6
"""How long after the last week a deadline can be, and still be of this term."""
TOTAL_TOLERANCE = 0.1
MISTAKE = "Syllabus: "
"""How each mistake begins, among a course's other remarks."""


def ledger_of(table: WeeklyTable, settings: CourseSettings, now: datetime | None = None) -> Ledger:
    """The class's ledger as of a local time: by default, when the message about its last week is due."""
    student_ids = table.students.index.tolist()
    return Ledger.of(settings.syllabus, table.gradebook, student_ids, now or worded_at(settings, table.week))


def mistakes(table: WeeklyTable, settings: CourseSettings) -> list[str]:
    """What staff should put right, in sentences."""
    if not (settings.syllabus.assessments or settings.syllabus.groups):
        return []
    ledger = ledger_of(table, settings)
    scheme, enrolled = ledger.scheme, np.asarray(table.enrolled[:, -1:].any(axis=1))
    found = [f"{fault} No standing can be worked out until that is put right." for fault in scheme.faults]
    if scheme.complete and settings.syllabus.pass_mark is None:
        found.append("There is no pass_mark, so students are not told where they stand.")
    found += [*_of_titles(ledger, table.gradebook), *_of_dates(scheme, settings)]
    for title, assessment in settings.syllabus.assessments.items():
        if len(table.students) and (
            unknown := sorted(set(assessment.extensions) - set(table.students.index))
        ):
            found.append(f'"{title}" has an extension for {some(unknown)}, which is no student\'s id.')
    if scheme.complete:
        found += _of_students(ledger, table, enrolled)
    return [MISTAKE + mistake for mistake in found]


def worked_out(ledger: Ledger, table: WeeklyTable) -> Flags:
    """Whose standing rests on no assumption."""
    unsettled = ledger.book.uncertain & ledger.not_done
    assumed = (_joined_after(ledger, table) | _in_words(ledger) | unsettled).any(axis=1)
    return np.asarray(~assumed & ledger.scheme.complete & (not _misspelt(ledger.scheme, table.gradebook)))


def exact(ledger: Ledger, table: WeeklyTable) -> Flags:
    """Who may be told their standing: it is worked out, and the platform shows them nothing different."""
    return np.asarray(worked_out(ledger, table) & ~disagrees_with_platform(ledger))


def platform_totals(ledger: Ledger) -> Floats:
    """The course totals that a platform could show for these marks, in rows.

    Blanks are left out or count as 0. Of too few marks, Canvas keeps one and Moodle drops them all.
    """
    scheme, marks = ledger.scheme, ledger.marks
    score, decided = np.nan_to_num(marks.score), marks.counted & ~np.isnan(marks.score)
    marked = decided & ((ledger.book.progress != Progress.NO_MARK) | (score > 0))
    ways = [(marks.counted, 1), *((counted, kept) for counted in (marked, decided) for kept in (0, 1))]
    return np.array([(scheme.weights(score, *way) * score).sum(axis=1) / 100 for way in ways])


def disagrees_with_platform(ledger: Ledger) -> Flags:
    theirs = ledger.book.platform_total
    if ledger.scheme.syllabus.overrules_platform or not ledger.scheme.complete or np.isnan(theirs).all():
        return np.zeros(len(theirs), bool)
    tolerance = np.where(theirs % 1 == 0, 0.5, 0) + TOTAL_TOLERANCE
    comparable = ~(ledger.book.progress == Progress.WITHHELD).any(axis=1) & ~_in_words(ledger).any(axis=1)
    return np.asarray(comparable & (np.abs(platform_totals(ledger) - theirs).min(axis=0) > tolerance))


def _of_students(ledger: Ledger, table: WeeklyTable, enrolled: Flags) -> Iterator[str]:
    ids, titles = table.students.index, np.array(ledger.scheme.titles)
    if len(differing := np.flatnonzero(disagrees_with_platform(ledger) & enrolled)):
        yield (
            f"The platform's course total disagrees with these weights for {some(ids[differing])}, "
            "so they are not told where they stand. Check the weights, and who is excused from what. "
            "If the syllabus is right as it is, set overrules_platform = true."
        )
    if (words := _in_words(ledger)[enrolled].any(axis=0)).any():
        yield (
            f"The marks for {some(titles[words])} are words with no value out of 100, "
            "so those who have one get no standing."
        )
    if (late := _joined_after(ledger, table) & enrolled[:, None]).any():
        yield (
            f"{some(ids[np.flatnonzero(late.any(axis=1))])} joined after the deadline for "
            f"{some(titles[late.any(axis=0)])}. They get no standing until you give them a mark, "
            'or excuse them with a change to the marks, as in "Lab 1: excused s042".'
        )


def _joined_after(ledger: Ledger, table: WeeklyTable) -> Flags:
    """Work that counts, of which nobody has said whether a late joiner must do it."""
    weeks = np.array([work.week for work in ledger.book.works], float)
    before = table.students["joined_week"].to_numpy(float)[:, None] >= np.maximum(weeks, 2)
    return np.asarray(before & (ledger.book.progress == Progress.NOT_SET) & (ledger.scheme.points > 0))


def _in_words(ledger: Ledger) -> Flags:
    book = ledger.book
    return np.asarray(np.isnan(book.score) & (book.word != "") & (ledger.scheme.points > 0))


def _unlisted(scheme: Scheme, gradebook: Gradebook) -> list[str]:
    listed = {gradebook.find(title) for title in scheme.titles}
    return [work.title for at, work in enumerate(gradebook.works) if at not in listed]


def _misspelt(scheme: Scheme, gradebook: Gradebook) -> dict[str, str]:
    """Titles that match no work, each with the unlisted work that it probably means."""
    unlisted, meant = _unlisted(scheme, gradebook), {}
    for title in (title for title in scheme.titles if gradebook.find(title) is None):
        # "Lab 5" may be still to come, and is no slip for "Lab 4".
        alike = {title_key(other): other for other in unlisted if _numbers(other) == _numbers(title)}
        own = title_key(title)
        within = [key for key in alike if key in own or own in key]
        if close := difflib.get_close_matches(own, alike, 1, 0.75) or within:
            meant[title] = alike[close[0]]
    return meant


def _numbers(title: str) -> list[str]:
    return [digits.lstrip("0") for digits in numbers_in(title)]


def _of_titles(ledger: Ledger, gradebook: Gradebook) -> Iterator[str]:
    scheme, meant = ledger.scheme, _misspelt(ledger.scheme, gradebook)
    seen: dict[int, str] = {}
    for column, (title, assessment) in enumerate(scheme.syllabus.assessments.items()):
        at = gradebook.find(title)
        if title in meant:
            yield (
                f'"{title}" matches nothing in the files. Did you mean "{meant[title]}"? '
                "No standing is given until the title matches, or both are in the syllabus."
            )
        elif at is None and gradebook.works and scheme.points[column] and column not in scheme.resits:
            if assessment.due and np.datetime64(moment_of(assessment.due) + timedelta(weeks=1)) < ledger.now:
                yield f'"{title}" was due on {assessment.due:%Y-%m-%d}, and matches nothing in the files.'
        elif at is not None and not assessment.resit_of and seen.setdefault(at, title) != title:
            yield f'"{title}" and "{seen[at]}" are one piece of work in the files, so its mark counts twice.'
        if assessment.resit_of and assessment.weight:
            yield f'"{title}" is a resit, so it takes the weight of "{assessment.resit_of}". Remove its own.'
    unlisted = [title for title in _unlisted(scheme, gradebook) if title not in meant.values()]
    if unlisted and scheme.complete:
        yield f"It lacks {some(unlisted)}. If that work counts for nothing, list it with weight = 0."


def _of_dates(scheme: Scheme, settings: CourseSettings) -> Iterator[str]:
    assessments = scheme.assessments
    for title, assessment in scheme.syllabus.assessments.items():
        if assessment.due and settings.start is None:
            yield "Its deadlines are not used until course.toml has the term's start."
            return
        for deadline in filter(
            None, (assessment.due, assessment.late_until, *assessment.extensions.values())
        ):
            if not within_term(moment_of(deadline), settings):
                yield f'"{title}" has a deadline on {deadline:%Y-%m-%d}, which is outside the term.'
                break
    for resit, first in scheme.resits.items():
        again, once = assessments[resit].due, assessments[first].due
        if again and once and moment_of(again) <= moment_of(once):
            yield f'The resit "{scheme.titles[resit]}" is no later than "{scheme.titles[first]}".'


def within_term(moment: datetime, settings: CourseSettings) -> bool:
    return 1 <= Calendar.of(settings).week_of(moment) <= settings.weeks + EXAM_WEEKS

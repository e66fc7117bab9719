"""Marks, from Moodle's user report. A teacher is sent the hidden ones too, and they are dropped here."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

from selectolax.lexbor import LexborHTMLParser

from bot.platforms.errors import PlatformError, Trouble, unless_refused
from bot.platforms.fetching import enrolled
from bot.platforms.moodle import replies
from bot.platforms.moodle.activities import Activity
from bot.platforms.moodle.api import MoodleApi
from bot.platforms.moodle.weights import Reports, Weighting, read_methods
from engine.pulls.records import Cell, Pull, Work, key_of

STUDENTS_A_REQUEST = 50
NUMBER = r"-?\d+([.,]\d+)?"


def read_grades(
    api: MoodleApi, course: replies.Course, activities: Mapping[int, Activity], pull: Pull
) -> dict[str, int]:
    """Fills in the work, its marks and the categories. Returns each activity's course module."""
    reports = _reports(api, pull)
    listed: dict[int, replies.ListedItem] = {}
    # Moodle before 4.2 lacks this function, and then gives no names for categories.
    with unless_refused():
        found = api.call(replies.ListedItems, "core_grades_get_gradeitems", courseid=api.course_id)
        listed = {item.id: item for item in found.gradeItems}
    items = {
        grade.id: grade
        for grades in reports.values()
        for grade in grades.values()
        if grade.itemtype in ("mod", "manual") and not grade.outcomeid and (grade.id in listed or not listed)
    }
    # An item that takes only text has no range, and counts for nothing.
    marked = {key: item for key, item in items.items() if item.rangeformatted != "–"}
    methods = read_methods(api, next(iter(reports))) if reports else {}
    weighting = Weighting(reports, marked, {key: item.category for key, item in listed.items()}, methods)
    pull.summary = replace(pull.summary, categories=weighting.categories)
    for item_id, item in items.items():
        column = {student: grades[item_id] for student, grades in reports.items() if item_id in grades}
        activity = activities.get(item.cmid or 0)
        # Students see an activity's mark on its own page, but any other mark only in the gradebook.
        in_gradebook = course.showgrades and not all(grade.gradeishidden for grade in column.values())
        pull.work[str(item_id)] = work = Work(
            listed[item_id].itemname if listed else item.itemname,
            quiz=item.itemmodule == "quiz",
            maximum=(item.grademax or 0) - item.grademin if item_id in marked else None,
            steps=_steps(item, list(column.values())),
            link=activity.module.url if activity else "",
            due=activity.due
            if activity and not (item.itemmodule == "workshop" and item.itemnumber)
            else None,
            deadlines_complete=not activity,
            category=weighting.category_of(item_id) if item_id in marked else "",
            weight=weighting.weights.get(item_id) if item_id in marked else 0,
            visible=activity.visible if activity else in_gradebook,
        )
        for student, grade in column.items():
            pull.cells[key_of(student, item_id)] = _cell(
                grade, work, (student, item_id) in weighting.excluded
            )
    if course.showgrades:
        _note_totals(reports, pull)
    return {str(key): item.cmid for key, item in items.items() if item.cmid}


def read_scales_and_pass_marks(api: MoodleApi, modules: Mapping[str, int], pull: Pull) -> None:
    """`modules` must have no files in their descriptions, which this call would copy to the user's drafts."""
    calls = [{"cmid": cmid} for cmid in modules.values()]
    found = api.each(replies.ModuleDetails, "core_course_get_course_module", calls, "Pass marks", size=50)
    for key, details in zip(modules, found, strict=True):
        if details is None:
            continue
        work, passing = pull.work[key], _number(details.cm.gradepass)
        if details.cm.scale:
            steps = tuple(step.strip() for step in details.cm.scale.split(","))
            step = steps[int(passing) - 1] if 1 <= passing <= len(steps) else ""
            pull.work[key] = replace(work, steps=steps, passing_step=step)
        elif work.maximum and 0 < passing <= work.maximum:
            pull.work[key] = replace(work, pass_mark=round(100 * passing / work.maximum, 4))


def _reports(api: MoodleApi, pull: Pull) -> Reports:
    """Asked for student by student: the report on a whole class has no paging, and a large one times out."""
    students = enrolled(pull)
    calls = [{"courseid": api.course_id, "userid": int(student)} for student in students]
    found = api.each(replies.Report, "gradereport_user_get_grade_items", calls, "Marks", STUDENTS_A_REQUEST)
    reports: Reports = {}
    for student, report in zip(students, found, strict=True):
        if not (report and report.usergrades):
            pull.members[student] = replace(pull.members[student], inactive="suspended")
            continue
        own = report.usergrades[0]
        pull.members[student] = replace(pull.members[student], id=own.useridnumber or "")
        reports[student] = {grade.id: grade for grade in own.gradeitems}
    grades = [grade for own in reports.values() for grade in own.values()]
    if any(grade.gradeishidden is None or grade.grademax is None for grade in grades):
        raise PlatformError(Trouble.MARKS_NOT_SHOWN)
    # Moodle is recalculating, and meanwhile shows no marks for these items.
    if any(grade.gradeneedsupdate and grade.itemtype in ("mod", "manual") for grade in grades):
        raise PlatformError(Trouble.DOWN)
    return reports


def _cell(grade: replies.Grade, work: Work, excluded: bool) -> Cell:
    handed_in = grade.gradedatesubmitted if work.quiz else None
    if grade.graderaw is None:
        return Cell("missing")
    if grade.gradeishidden or not work.visible:
        return Cell("hidden", handed_in=handed_in)
    if excluded:
        return Cell("excused", handed_in=handed_in)
    shown = _shown(grade)
    # With letters only, a number would tell the student more than Moodle does.
    word = shown if work.steps or not re.match(NUMBER, shown) else ""
    points = round(grade.graderaw - grade.grademin, 5)
    return Cell("marked", points, word, grade.feedback or "", handed_in)


def _shown(grade: replies.Grade) -> str:
    """The mark as the student reads it, without Moodle's icons."""
    return LexborHTMLParser(grade.gradeformatted).text().strip()


def _steps(item: replies.Grade, column: list[replies.Grade]) -> tuple[str, ...]:
    """The steps of a scale that the report shows: its two ends, and those that someone has been given."""
    low, _, high = item.rangeformatted.partition("–")
    if not high or item.grademin != 1:
        return ()
    steps = {grade.graderaw: _shown(grade) for grade in column if grade.graderaw and not grade.gradeishidden}
    return tuple(word for _, word in sorted((steps | {1: low, item.grademax or 1: high}).items()))


def _note_totals(reports: Reports, pull: Pull) -> None:
    for student, grades in reports.items():
        hides = any(
            grade.graderaw is not None
            and (
                grade.gradeishidden or pull.cells.get(key_of(student, key), Cell("marked")).state == "hidden"
            )
            for key, grade in grades.items()
        )
        for total in (grade for grade in grades.values() if grade.itemtype == "course" and not hides):
            if total.graderaw is not None and total.grademax and total.grademax > total.grademin:
                share = (total.graderaw - total.grademin) / (total.grademax - total.grademin)
                pull.totals[student] = round(100 * share, 4)


def _number(text: str) -> float:
    """A number in the user's own language, or 0."""
    with suppress(ValueError):
        return float(text.replace(",", "."))
    return 0

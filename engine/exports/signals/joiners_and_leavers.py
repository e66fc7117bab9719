"""Who joined late, who has left or may have, and who was never a student."""

from collections import defaultdict
from collections.abc import Callable

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from engine.course.findings import Choice
from engine.course.settings import SETTINGS_FILE, CourseSettings
from engine.errors import InputError
from engine.exports.course_files import CourseFiles
from engine.exports.export import CellState, Listing
from engine.exports.findings_builder import FindingsBuilder
from engine.exports.identity.directory import differ
from engine.exports.people import Person, each
from engine.exports.registry import file_settings
from engine.names import name_keys

MOST_LEAVERS = 0.2
"""A gradebook that lacks more of the class than this is taken for a partial one."""


def with_declared_weeks(students: pd.DataFrame, settings: CourseSettings, has_roster: bool) -> pd.DataFrame:
    students = students.copy()
    for student_id, declared in settings.exports.students.items():
        for column, week in declared.model_dump(exclude={"stays"}, exclude_none=True).items():
            if student_id in students.index:
                students.loc[student_id, column] = week
            # A class built from downloads loses a leaver once the files that named them are replaced.
            elif has_roster or column != "left_week":
                raise InputError(
                    f"{SETTINGS_FILE}: exports.students names {student_id}, who is no student. "
                    "Correct the id, or remove that table."
                )
    return students


def with_late_joiners(course: CourseFiles) -> pd.DataFrame:
    """Someone joined late if the platform says so, or if an earlier gradebook had their classmates only."""
    joined = np.full(len(course.students), np.nan)
    before = np.zeros(len(joined), dtype=bool)
    for week, listed in sorted(_listed_by_week(course).items()):
        if week < np.inf and (listed & before).sum() > listed.sum() / 2:
            new = listed & ~before & (course.share(before[:, None], listed[:, None])[:, 0] > 0)
            joined[new] = week
        before |= listed
    for _, rows in course.each("joins"):
        joined[rows["student"]] = np.fmin(joined[rows["student"]], course.weeks_of(rows["at"]))
    if not np.isnan(joined).all():
        for _, rows in course.each("events"):
            first = rows.groupby("student")["at"].min()
            joined[first.index] = np.minimum(joined[first.index], course.weeks_of(first))
    found = pd.Series(joined, course.students.index).where(joined > 1)
    return course.students.assign(joined_week=course.students["joined_week"].fillna(found))


def with_inactive_gone(course: CourseFiles, last_week: Callable[[], int]) -> pd.DataFrame:
    """Whoever a file shows as suspended or no longer enrolled has left, unless a later gradebook has them."""
    students = course.students
    left, said_in = np.full(len(students), np.nan), np.full(len(students), -np.inf)
    for file, rows in course.each("inactive"):
        week = last_week() if file.download.week is None else file.download.week
        stated, who = course.weeks_of(rows["at"]), rows["student"].to_numpy()
        left[who] = np.where(np.isnan(stated), np.fmin(left[who], week), stated)
        said_in[who] = np.maximum(said_in[who], np.where(stated > week, np.inf, week))
    if np.isnan(left).all():
        return students
    for listed_in, listed in _listed_by_week(course).items():
        left[listed & (said_in < listed_in) & (listed_in < np.inf)] = np.nan
    found = pd.Series(left, students.index).clip(lower=1).mask(students.index.isin(_staying(course)))
    return students.assign(left_week=students["left_week"].fillna(found))


def with_teachers_held(course: CourseFiles, findings: FindingsBuilder) -> pd.DataFrame:
    """Asks about anyone in the class who has no marks, and whom a file shows teaching."""
    students = course.students
    lists = (file.download.export.people for file in course.files if len(file.download.export.people))
    teachers = {
        key: one for rows in lists for one in each(rows[rows["staff"]]) for key in name_keys(one.name)
    }
    if not teachers:
        return students
    held = students["held"].to_numpy(bool, copy=True)
    unproven = students["left_week"].isna().to_numpy() & ~held & ~students.index.isin(_staying(course))
    for _, rows in course.each("marks"):
        unproven[rows["student"][rows["state"] >= CellState.SUBMITTED]] = False
    for student_id, email, name in students.loc[unproven, ["email", "name"]].itertuples():
        student = Person(student_id, email=email, name=name)
        if any(not differ(student, teachers[key], ["email"]) for key in name_keys(name) & teachers.keys()):
            held |= students.index == student_id
            findings.ask(
                f"teaches:{student_id}",
                f"{student} is listed with the class, but has no marks and is seen teaching. Are they staff?",
                Choice("Yes, not a student", ("exports", "students", student_id, "left_week"), 1),
                Choice("No, a student", ("exports", "students", student_id, "stays"), True),
            )
    return students.assign(held=held)


def with_leavers_held(course: CourseFiles, findings: FindingsBuilder) -> pd.DataFrame:
    students, by_week = course.students, _listed_by_week(course)
    if not by_week:
        return students
    newest = max(by_week.keys() - {np.inf} or by_week)
    files = [
        file.download.name
        for file in course.files
        if file.download.export.listing is Listing.GRADEBOOK and file.download.week in (newest, None)
    ]
    listed = by_week[newest] | by_week.get(np.inf, False)
    expected = students["left_week"].isna() & ~(students["joined_week"] > min(newest, course.week))
    missing = (expected & ~students.index.isin(_staying(course))).to_numpy() & ~listed
    whole_section = missing & (course.share(listed[:, None], expected.to_numpy()[:, None])[:, 0] == 0)
    partial = missing.sum() > max(2, MOST_LEAVERS * expected.sum()) or whole_section.sum() > 2
    if any(file_settings(name, course.settings).partial for name in files):
        return students
    if partial and not any(file_settings(name, course.settings).complete for name in files):
        lack = f"The newest gradebook, {files[-1]}, lacks {missing.sum()} of the {expected.sum()} students."
        findings.doubts.append(f"{lack} Add the gradebook for all sections and groups.")
        findings.ask(
            f"complete:{files[-1]}",
            f"{lack} If it is only a part of the class, add the rest. Or is it complete?",
            Choice("It is a part: the others stay", ("exports", "files", files[-1], "partial"), True),
            Choice("It is complete: ask about each", ("exports", "files", files[-1], "complete"), True),
        )
        return students
    active_in = np.zeros(len(students))
    for _, rows in course.each("events") if missing.any() else ():
        np.fmax.at(active_in, rows["student"], course.weeks_of(rows["at"]))
    for at in np.flatnonzero(missing).tolist():
        student = Person(students.index[at], name=students["name"].iloc[at])
        last = max((week for week, names in by_week.items() if names[at]), default=0)
        week = int(max(1, min(last + 1, course.week)))
        # The weeks in which the log shows them at work are kept.
        still_active = active_in[at] >= course.week > 0 and (active_in[at] > week or not last)
        week = int(max(week, min(active_in[at], course.week)))
        choices = [
            Choice(f"Left, from week {week}", ("exports", "students", student.id, "left_week"), week),
            Choice("Still enrolled", ("exports", "students", student.id, "stays"), True),
        ]
        findings.ask(
            f"left:{student.id}",
            f"{student} is missing from the newest gradebook, {files[-1]}. Have they left?",
            *choices[:: -1 if still_active else 1],
        )
    return students.assign(held=missing)


def _staying(course: CourseFiles) -> list[str]:
    return [student_id for student_id, said in course.settings.exports.students.items() if said.stays]


def _listed_by_week(course: CourseFiles) -> dict[float, NDArray[np.bool_]]:
    """Who is in each week's gradebooks, taken together. Undated ones come under infinity."""
    listed: dict[float, NDArray[np.bool_]] = defaultdict(lambda: np.zeros(len(course.students), dtype=bool))
    for file in course.files:
        if file.download.export.listing is Listing.GRADEBOOK:
            week = np.inf if file.download.week is None else file.download.week
            listed[week][[*file.students[file.students >= 0], *file.unsure]] = True
    return dict(listed)

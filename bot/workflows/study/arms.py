"""Storing each student's arm, and locking the design."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from sqlmodel import Session, select

from bot.store.database import insert_new
from bot.store.people import NOTHING, STUDENT, CourseRun, Enrolment
from bot.store.study import Design, Placement, locked_design
from bot.store.work import Work
from engine.course.settings import SETTINGS_FILE, CourseSettings
from engine.course.study_settings import StudySettings, label_key
from engine.errors import InputError

if TYPE_CHECKING:
    import pandas as pd


def design_of(settings: CourseSettings, folder: Path | str) -> StudySettings:
    if settings.study is None:
        raise InputError(f"{Path(folder, SETTINGS_FILE)} has no [study] table. Add one to run a study.")
    return settings.study


def enrolled(session: Session, course_id: int) -> dict[str, Enrolment]:
    """The course's students, by student_id."""
    found = session.exec(select(Enrolment).where(Enrolment.course_id == course_id, Enrolment.role == STUDENT))
    return {str(enrolment.student_id): enrolment for enrolment in found}


def arms_of(students: Mapping[str, Enrolment]) -> dict[str, str]:
    return {student: enrolment.arm for student, enrolment in students.items() if enrolment.arm}


def changes_to(then: StudySettings, now: StudySettings) -> list[tuple[str, object, object]]:
    """Each setting, before and after, by which a late joiner would be treated unlike their classmates."""
    changes: list[tuple[str, object, object]]
    changes = [("assignment", then.method, now.method), ("arms", sorted(then.arms), sorted(now.arms))]
    if then.method == "individual":
        changes += [("seed", then.seed, now.seed), ("stratify", list(then.stratify), list(now.stratify))]
    for name in sorted(then.arms.keys() & now.arms.keys()):
        was, arm = then.arms[name], now.arms[name]
        changes.append((f"arms.{name}.treatment", was.treatment, arm.treatment))
        # An arm may gain a section that opened late.
        if not set(map(label_key, was.sections)) <= set(map(label_key, arm.sections)):
            changes.append((f"arms.{name}.sections", list(was.sections), list(arm.sections)))
    return [(key, before, after) for key, before, after in changes if before != after]


def check_unchanged(course: CourseRun, locked: Design) -> None:
    for key, before, _ in changes_to(locked.settings, design_of(course.settings, course.folder)):
        raise InputError(
            f"{Path(course.folder, SETTINGS_FILE)}: study.{key} was {before!r} when the arms were given "
            f"on {locked.at:%Y-%m-%d}, and is locked. Put it back. Or, if that was a slip and no weekly "
            f'message has gone yet, run: headway study assign {course.folder} --correct "what was wrong"'
        )


def give_arms(work: Work, course: CourseRun, students: "pd.DataFrame", *, afresh: bool = False) -> int:
    """Assign the roster's students who have no arm, and lock the design. Returns how many.

    Once it is locked they count as late joiners, unless the whole class is being assigned `afresh`.
    """
    from engine.study.assignment import assign
    from engine.study.measures import read_measure

    design = design_of(course.settings, course.folder)
    if locked := locked_design(work.session, course.id):
        check_unchanged(course, locked)
    enrolments = enrolled(work.session, course.id)
    earlier = arms_of(enrolments)
    students = students[students.index.isin(list(enrolments))]
    if design.method == "individual":
        # Someone who has already gone would take a place, and leave the arms uneven.
        gone = students["left_week"] <= course.calendar.week_at(work.now)
        students = students[students.index.isin(list(earlier)) | ~gone]
        if "pre" in design.stratify and not students.index.isin(list(earlier)).all():
            pre = read_measure(Path(course.folder), "pre", design.pre, students.index)
            students = students.assign(pre=pre.by_student)
    given = assign(design, students, earlier)
    if not given:
        return 0
    for student, arm in given.items():
        enrolments[student].arm, enrolments[student].treatment = arm, design.arms[arm].treatment
    late = locked is not None and not afresh
    placements = [
        {"enrolment_id": enrolments[student].id, "section": enrolments[student].section, "late": late}
        for student in given
    ]
    insert_new(work.session, Placement, placements)
    locked = locked or Design(course_id=course.id, at=work.now, settings_json="")
    locked.settings_json = design.model_dump_json()
    work.session.add(locked)
    return len(given)


def give_arms_to_newcomers(work: Work, course: CourseRun, students: "pd.DataFrame") -> None:
    """Give an arm to those who have none. Drawing lots waits for the first `study assign`."""
    design = course.settings.study
    if design and (design.method != "individual" or locked_design(work.session, course.id)):
        give_arms(work, course, students)


def treatments_unstored(settings: CourseSettings, students: "pd.DataFrame") -> Mapping[str, str]:
    """Each student's treatment as the roster alone implies it, for a preview before anything is stored."""
    from engine.study.assignment import assign

    treatments = dict.fromkeys(students.index, NOTHING)
    # Lots that are not yet drawn could put anyone in the control arm.
    if (design := settings.study) and design.method != "individual":
        treatments |= {
            student: design.arms[arm].treatment for student, arm in assign(design, students, {}).items()
        }
    return treatments

"""What is due and where a student stands: for the student, and for staff."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from sqlmodel import col

from bot.outbox.audience import is_current_student
from bot.store.people import STUDENT, Enrolment
from bot.workflows.access import TEACHING, Permit, allowed
from bot.workflows.courses.find_student import Who, student_meant
from bot.workflows.refusal import RefusedError
from bot.workflows.syllabus.known import gets_feedback, known_of, reading_of, syllabus_of, under_syllabus

if TYPE_CHECKING:
    from engine.standing.due import Task
    from engine.standing.student import Student
    from engine.standing.summary import Summary


@dataclass(frozen=True)
class Due:
    tasks: "list[Task]"
    """Soonest first."""
    reminders: bool | None
    """Whether they get reminders of deadlines. None if the course sends none."""


@dataclass(frozen=True)
class WhatIf:
    marks: Mapping[str, float]
    """Those that were imagined, by title."""
    then: "Summary"


@allowed(STUDENT)
def has_syllabus(permit: Permit) -> bool:
    """Whether the course has one to ask about. It is the same for every arm of a study."""
    syllabus = syllabus_of(reading_of(permit.work, permit.course))
    return bool(syllabus.assessments) and permit.course.settings.method.uses_syllabus


@allowed(STUDENT)
def own_due(permit: Permit) -> Due | None:
    """None if there are no dates to tell them. A study's other arms get the same, and can't tell why."""
    me = _oneself(permit)
    if me is None or me.now is None or not any(each.due for each in me.syllabus.assessments.values()):
        return None
    wanted = bool(permit.student.wants_reminders)
    return Due(me.due(), wanted if permit.course.settings.reminds else None)


@allowed(STUDENT)
def own_work(permit: Permit) -> "Summary | None":
    """With the marks that have been let out to them."""
    return _summarise(me) if (me := _oneself(permit)) else None


@allowed(STUDENT)
def own_standing(permit: Permit) -> "Summary | None":
    """The same, but None if the standing can't be worked out exactly."""
    summary = own_work(permit)
    return summary if summary and summary.standing else None


@allowed(STUDENT)
def own_what_if(permit: Permit, marks: Mapping[str, float]) -> WhatIf:
    """Marks are out of 100. Their titles are among the `imaginable` ones of `own_standing`."""
    me, now = _oneself(permit), own_standing(permit)
    if me is None or now is None:
        raise RefusedError("coursework.no_standing")
    for title, mark in marks.items():
        if title not in now.imaginable:
            raise RefusedError("coursework.not_to_come")
        if not 0 <= mark <= 100:
            raise RefusedError("coursework.mark_range")
    return WhatIf(marks, _summarise(me.imagining(marks)))


@allowed(*TEACHING, audit="student")
def student_work(permit: Permit, who: Who) -> "Summary | None":
    """With every confirmed mark. None if there is no syllabus, or a study hides the student."""
    work, course, student = permit.work, permit.course, student_meant(permit, who)
    found = known_of(work, col(Enrolment.id) == student.id) if gets_feedback(work, course, student) else []
    return _summarise(under_syllabus(work, course, found[0], found[0].record)) if found else None


def _oneself(permit: Permit) -> "Student | None":
    work, course, student = permit.work, permit.course, permit.student
    if not (permit.link.agreed_at and course.settings.method.uses_syllabus):
        return None
    found = known_of(work, col(Enrolment.id) == student.id, is_current_student(work, course))
    if not found or not gets_feedback(work, course, student):
        return None
    return under_syllabus(work, course, found[0], found[0].own_record)


def _summarise(student: "Student") -> "Summary":
    # The service loads numpy only for a course that has a syllabus.
    from engine.standing.summary import summarise

    return summarise(student)

"""Turning deadline reminders on and off, for one student or for the course, and seeing them beforehand."""

from collections import Counter
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from sqlmodel import col, select

from bot.outbox.audience import is_current_student, reachable
from bot.store.people import STUDENT, CourseRun, Enrolment
from bot.store.work import Work
from bot.workflows.access import TEACHING, Permit, allowed
from bot.workflows.courses.open import lock_course, reread_settings
from bot.workflows.syllabus.known import known_of, reading_of, reminder_day, with_feedback
from bot.workflows.syllabus.reminders import (
    Hindrance,
    Reminder,
    hindrance,
    reminder_times,
    takes_reminders,
    tasks_of,
)
from engine.course.confirmation import Edit
from engine.course.settings import CourseSettings
from engine.course.syllabus import moment_of
from engine.folder.answers import answer


@dataclass(frozen=True)
class OwnReminders:
    wanted: bool
    sent: bool
    """The course sends them."""
    stopped: bool
    """They have stopped all messages, these among them."""


@dataclass(frozen=True)
class Round:
    """One day's reminders, as the files stand now."""

    at: datetime
    students: dict[str, int]
    """By title, how many would be reminded of it."""
    sample: Reminder
    """The commonest, among all who have the work ahead of them."""


@dataclass(frozen=True)
class ReminderPlan:
    hindrance: Hindrance | None
    next_round: Round | None
    wanting: int
    declined: int
    offered: int
    """Like the other two, of the students whom messages reach."""


@allowed(STUDENT)
def own_reminders(permit: Permit) -> OwnReminders:
    student, settings = permit.student, permit.course.settings
    return OwnReminders(bool(student.wants_reminders), settings.reminds, student.stopped_at is not None)


@allowed(STUDENT)
def choose_reminders(permit: Permit, wanted: bool) -> OwnReminders:
    """On every channel."""
    permit.student.wants_reminders = wanted
    return own_reminders(permit)


@allowed(*TEACHING, audit="reminders")
def reminder_plan(permit: Permit) -> ReminderPlan:
    work, course = permit.work, permit.course
    reached = select(col(Enrolment.wants_reminders)).where(
        is_current_student(work, course), reachable(course)
    )
    wishes = Counter(work.session.exec(reached))
    return ReminderPlan(
        hindrance(work, course), _next_round(permit), *(wishes[k] for k in (True, False, None))
    )


@allowed(*TEACHING, audit="set_reminders")
def set_reminders(permit: Permit, on: bool) -> ReminderPlan:
    """It is written to course.toml, and holds at once, even for reminders that wait in the outbox."""
    course = lock_course(permit.work, permit.course.id)
    edit = Edit(("deadline_reminders",), on)
    answer(Path(course.folder), edit, then=lambda: reread_settings(permit.work, course))
    return reminder_plan(permit)


def to_be_offered(work: Work, course: CourseRun, settings: CourseSettings) -> set[int]:
    """The enrolments that have agreed to a weekly message and no more, if a deadline is still to come."""
    now = course.calendar.local(work.now)
    deadlines = (each.due for each in settings.syllabus.assessments.values() if not each.hidden)
    if not (settings.reminds and any(due and moment_of(due) > now for due in deadlines)):
        return set()
    undecided = select(Enrolment.id).where(col(Enrolment.wants_reminders).is_(None))
    return set(work.session.exec(undecided.where(is_current_student(work, course), reachable(course))))


def _next_round(permit: Permit) -> Round | None:
    course = permit.course
    if (reading := reading_of(permit.work, course)) is None:
        return None
    everyone = known_of(permit.work, is_current_student(permit.work, course))
    for day, moment in reminder_times(permit.work, course).items():
        then = replace(permit.work, now=moment)
        shown = with_feedback(then, course, everyone)
        due = {
            student.id: own
            for student, tasks in tasks_of(then, course, reading, shown)
            if (own := tuple(task for task in tasks if reminder_day(task.deadline) == day))
        }
        if due:
            students = dict.fromkeys((task.title for tasks in due.values() for task in tasks), 0)
            for number in then.session.exec(select(Enrolment.id).where(takes_reminders(then, course))):
                for task in due.get(number, ()):
                    students[task.title] += 1
            sample = Counter(due.values()).most_common(1)[0][0]
            return Round(moment, students, Reminder(sample, course.calendar.local(moment)))
    return None

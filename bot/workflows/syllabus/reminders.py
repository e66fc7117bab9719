"""Reminding students of work on the day before it is due.

A deadline belongs to one day, its `reminder_day`, and a student has one message key for each day. So nobody
gets two reminders in a day, or two of one deadline. If a day's reminder did not go, the next day's goes in
the morning, and covers both days.
"""

from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import TYPE_CHECKING, Literal

from sqlalchemy import ColumnElement
from sqlmodel import col, select

from bot.outbox.audience import chosen_languages, in_audience
from bot.outbox.queue import message_row
from bot.store.coursework import Reading
from bot.store.database import insert_new
from bot.store.drafts import Adjustment, Draft
from bot.store.messages import Message, Purpose, State
from bot.store.people import CourseRun, Enrolment, Recipient
from bot.store.work import Work
from bot.workflows.syllabus.known import (
    Known,
    fresh_reading,
    known_of,
    present_week,
    reading_of,
    reminder_day,
    submissions_as_of,
    syllabus_of,
    with_feedback,
)
from bot.workflows.week.stage import ever_approved
from engine.course.timetable import is_quiet, waking

if TYPE_CHECKING:
    from engine.standing.due import Task

DAY = timedelta(days=1)
LEAST_NOTICE = timedelta(hours=1)
"""Any nearer to its deadline, a reminder is no help."""
MAY_HAVE_ARRIVED = (State.SENDING, State.SENT, State.UNKNOWN)
Hindrance = Literal["off", "recipe", "unchecked", "rehearsal", "paused", "unapproved"]


@dataclass(frozen=True)
class Reminder:
    tasks: "tuple[Task, ...]"
    """Soonest first."""
    now: datetime
    """The local time that it speaks from."""


def hindrance(work: Work, course: CourseRun) -> Hindrance | None:
    """Why the course sends no reminders at present."""
    checks: dict[Hindrance, bool] = {
        "off": not course.settings.deadline_reminders,
        "recipe": not course.settings.method.uses_syllabus,
        "unchecked": course.settings.syllabus.unchecked,
        "rehearsal": work.runtime.preview,
        "paused": course.paused,
    }
    found = next((name for name, holds in checks.items() if holds), None)
    return found or (None if ever_approved(work, course.id) else "unapproved")


def reminder_times(work: Work, course: CourseRun) -> dict[date, datetime]:
    """When the reminders of each day to come are due, if the course sends them."""
    reading = reading_of(work, course)
    days = map(date.fromisoformat, reading.reminder_days if reading else ())
    times = {day: _time_of(course, day) for day in days}
    return {day: moment for day, moment in times.items() if moment > work.now}


def next_reminder_time(work: Work, course: CourseRun) -> datetime | None:
    """So that a platform can be pulled just before it. None if no reminder is to come."""
    return None if hindrance(work, course) else min(reminder_times(work, course).values(), default=None)


def remind_of_deadlines(work: Work, course: CourseRun) -> None:
    """Queue what is due. A day has a round in the morning and one at its time. A new reading repeats it."""
    now = course.calendar.local(work.now)
    today, yesterday = now.date(), now.date() - DAY
    its_time = work.now >= _time_of(course, today)
    this_round, reading = f"{today}:{its_time}", fresh_reading(work, course)
    if reading is None or reading.reminded == this_round or is_quiet(course.settings, work.now):
        return
    days = {yesterday, today} if its_time else {yesterday}
    # After a restore there is no record of what went out, up to the day of the restore.
    lost_until = course.calendar.local(course.restored_at).date() if course.restored_at else date.min
    if not any(day > lost_until and day.isoformat() in reading.reminder_days for day in days):
        return
    if hindrance(work, course):
        return
    reading.reminded = this_round
    reminded = _reminded_on(work, course, yesterday)
    languages, midnight = chosen_languages(work.session, course), course.calendar.moment(today + DAY)
    rows = []
    for student, open_tasks in tasks_of(work, course, reading, audience_of(work, course)):
        first_day = today if student.id in reminded or yesterday <= lost_until else yesterday
        tasks = tuple(task for task in open_tasks if first_day <= reminder_day(task.deadline) <= today)
        if not any(reminder_day(task.deadline) in days for task in tasks):
            continue
        language = languages.get(student.student_id or "", course.settings.language)
        letter = work.runtime.compose(Recipient(course, language, student.id, None), Reminder(tasks, now))
        first = course.calendar.moment(tasks[0].deadline.date(), tasks[0].deadline.time())
        row = message_row(
            work,
            f"deadline:{today}:{student.id}",
            Purpose.DEADLINE,
            letter,
            topic=today.isoformat(),
            enrolment=student,
            language=language,
            week=present_week(work, course),
            expires_at=min(midnight, first - LEAST_NOTICE / 2),
        )
        rows.append(row)
    insert_new(work.session, Message, rows)


def audience_of(work: Work, course: CourseRun) -> list[Known]:
    """Those who would get a reminder now."""
    return with_feedback(work, course, known_of(work, takes_reminders(work, course)))


def takes_reminders(work: Work, course: CourseRun) -> ColumnElement[bool]:
    """True of an Enrolment that wants and can get them. Whoever staff have left out this week gets none."""
    skipped = (
        select(Adjustment.enrolment_id)
        .join(Draft)
        .where(Draft.course_id == course.id, Draft.week == present_week(work, course))
        .where(col(Adjustment.skipped), ~col(Draft.rehearsal))
    )
    willing = col(Enrolment.wants_reminders).is_(True) & col(Enrolment.id).not_in(skipped)
    return in_audience(work, course) & willing


def tasks_of(
    work: Work, course: CourseRun, reading: Reading, students: list[Known]
) -> "list[tuple[Enrolment, list[Task]]]":
    """What each has yet to do, and could still be reminded of. A late window is not a second deadline."""
    from engine.standing.student import all_due, ledger_from

    now, found = course.calendar.local(work.now), []
    for uncertain in (False, True):
        if group := [known for known in students if known.uncertain == uncertain]:
            records = {known.student.student_id or "": known.own_record for known in group}
            seen = {} if uncertain else submissions_as_of(reading)
            due = all_due(ledger_from(records, syllabus_of(reading), now, seen))
            found += [
                (known.student, [task for task in tasks if _in_time(task, now)])
                for known, tasks in zip(group, due, strict=True)
            ]
    return found


def _in_time(task: "Task", now: datetime) -> bool:
    return not task.overdue and task.deadline > now + LEAST_NOTICE


def _time_of(course: CourseRun, day: date) -> datetime:
    return waking(course.settings, course.calendar.moment(day, course.settings.reminder_time))


def _reminded_on(work: Work, course: CourseRun, day: date) -> set[int | None]:
    theirs = select(Message.enrolment_id).where(
        Message.course_id == course.id,
        Message.purpose == Purpose.DEADLINE,
        Message.topic == day.isoformat(),
        col(Message.state).in_(MAY_HAVE_ARRIVED) | (col(Message.parts_sent) > 0),
    )
    return set(work.session.exec(theirs))

"""Weeks that may have gone out between a backup and its restore, and of which no record is left."""

from collections.abc import Iterable

from sqlalchemy import ColumnElement
from sqlmodel import col

from bot.outbox.gate import treatment_of
from bot.outbox.queue import weekly_key
from bot.phrases import say
from bot.store.database import insert_new
from bot.store.messages import WEEKLY, Message, State
from bot.store.people import NOTHING, CourseRun, Enrolment
from bot.store.work import Work

RESTORED = "restored"


def ended_before_restore(course: CourseRun, week: int) -> bool:
    """If so it may have been sent by hand, whenever it was due."""
    ended = course.calendar.week_at(course.restored_at) - 1 if course.restored_at else 0
    return 1 <= week <= min(ended, course.settings.weeks)


def restore_doubts(course: CourseRun, week: int) -> list[str]:
    if week in course.lost_weeks or not ended_before_restore(course, week):
        return []
    return [say(course, "restore.doubt", course.settings.language, week=week)]


def add_stand_ins(work: Work, course: CourseRun, week: int, students: Iterable[Enrolment]) -> None:
    """After a restore, record a week's messages as `unknown`: they may have gone out, so must not go again.

    Each stand-in has the real message's key, which keeps that from being queued. A student's "Got it" turns
    it into `sent`. It has no text, so it is expired from the start and staff can't resend it.
    """
    times = dict.fromkeys(("created_at", "not_before", "expires_at"), work.now)
    common = {"course_id": course.id, "week": week, "state": State.UNKNOWN, "reason": RESTORED, **times}
    common |= {"text": "", "reported": True, "in_doubt": True}
    rows = [
        common | {"key": weekly_key(student.id, week), "enrolment_id": student.id, "purpose": treatment}
        for student in students
        if (treatment := treatment_of(course, student, week)) != NOTHING
    ]
    insert_new(work.session, Message, rows)


def is_stand_in(course: CourseRun) -> ColumnElement[bool]:
    weekly = (col(Message.course_id) == course.id) & col(Message.purpose).in_(WEEKLY)
    return weekly & (col(Message.text) == "")

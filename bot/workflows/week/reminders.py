"""Reminding students who have not answered the week's message."""

from datetime import timedelta

from sqlalchemy import case, exists, literal
from sqlmodel import col

from bot.outbox.queue import enqueue_selected
from bot.phrases import say
from bot.store.drafts import Draft
from bot.store.messages import WEEKLY, Message, Purpose, State
from bot.store.people import CourseRun, Link
from bot.store.work import Work
from engine.course.settings import LANGUAGES


def remind(work: Work, course: CourseRun, draft: Draft) -> None:
    """Once for each week, and only to those who have had the message for a while.

    Someone who was encouraged owes no answer.
    """
    wait = timedelta(hours=course.settings.remind_after_hours)
    if not wait or draft.reminded_at or not draft.released_at or work.now < draft.released_at + wait:
        return
    draft.reminded_at = work.now
    texts = {language: say(course, "student.reminder", language, week=draft.week) for language in LANGUAGES}
    unanswered = [
        col(Message.course_id) == course.id,
        col(Message.purpose).in_(WEEKLY),
        col(Message.week) == draft.week,
        col(Message.state) == State.SENT,
        col(Message.acknowledged_at).is_(None),
        col(Message.verdict).is_distinct_from("encouragement"),
        col(Message.sent_at) <= work.now - wait / 2,
        col(Message.expires_at) > work.now,
        # Whoever holds a reissued link never had the message.
        exists().where(
            col(Link.enrolment_id) == Message.enrolment_id, col(Link.linked_at) <= Message.sent_at
        ),
    ]
    kept = ("course_id", "enrolment_id", "week", "language", "buttons", "expires_at")
    enqueue_selected(
        work,
        unanswered,
        key=literal("reminder:") + col(Message.key),
        purpose=Purpose.REMINDER.value,
        text=case(texts, value=col(Message.language)),
        **{name: getattr(Message, name) for name in kept},
    )

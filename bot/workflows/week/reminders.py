"""Reminding students who have not answered the week's message."""

from datetime import timedelta

from sqlalchemy import ColumnElement, String, case, cast, exists, func, literal
from sqlmodel import col

from bot.letter import dump_buttons
from bot.outbox.audience import chosen_language
from bot.outbox.queue import enqueue_selected
from bot.phrases import say
from bot.store.drafts import Draft
from bot.store.messages import WEEKLY, Message, Purpose, State
from bot.store.people import CourseRun, Link, Recipient
from bot.store.work import Work
from bot.workflows.week.release import WeeklyMessage
from engine.course.settings import LANGUAGES

ANYONE = -(2**40)
"""Stands for an enrolment's id in buttons that are worded once for the whole class."""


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
    language = func.coalesce(chosen_language(Message.enrolment_id), Message.language)
    enqueue_selected(
        work,
        unanswered,
        key=literal("reminder:") + col(Message.key),
        purpose=Purpose.REMINDER.value,
        language=language,
        text=case(texts, value=language),
        buttons=case({each: _buttons(work, course, draft, each) for each in LANGUAGES}, value=language),
        **{name: getattr(Message, name) for name in ("course_id", "enrolment_id", "week", "expires_at")},
    )


def _buttons(work: Work, course: CourseRun, draft: Draft, language: str) -> ColumnElement[str]:
    """The weekly message's buttons, as JSON, for the enrolment of each Message."""
    letter = work.runtime.compose(Recipient(course, language, ANYONE, None), WeeklyMessage(draft.week, ""))
    return func.replace(dump_buttons(letter.buttons), str(ANYONE), cast(col(Message.enrolment_id), String))

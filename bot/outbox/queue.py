"""Putting messages into the outbox, in the same transaction as whatever caused them."""

import secrets
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import ColumnElement, String, cast, literal
from sqlmodel import col, select

from bot.letter import Letter, dump_buttons
from bot.store.database import insert_new, inserting
from bot.store.messages import Message, Purpose, State
from bot.store.people import Enrolment, Link
from bot.store.work import Work

ASKED_FOR = (Purpose.REPLY, Purpose.ANSWER, Purpose.NOTICE)
SHELF_LIFE = timedelta(days=3)
REPLIES_AN_HOUR = 3
"""On one topic, to one address: whoever finds a link must not be able to flood a student's mailbox."""


def weekly_key(enrolment_id: int, week: int) -> str:
    """One weekly message for each student and week, whatever it says and however often it is released."""
    return f"week:{week}:{enrolment_id}"


def weekly_key_sql(enrolment_id: Any, week: Any) -> ColumnElement[str]:
    """The same, of columns."""
    return "week:" + cast(week, String) + ":" + cast(enrolment_id, String)


def enqueue(work: Work, key: str, purpose: Purpose, letter: Letter, **delivery: Any) -> None:
    """Queue a message for an enrolment, or for one address. A key that was queued before does nothing."""
    insert_new(work.session, Message, [message_row(work, key, purpose, letter, **delivery)])


def message_row(
    work: Work,
    key: str,
    purpose: Purpose,
    letter: Letter,
    *,
    topic: str = "",
    enrolment: Enrolment | None = None,
    address_id: int | None = None,
    link_id: int | None = None,
    language: str = "en",
    week: int | None = None,
    expires_at: datetime | None = None,
    any_hour: bool = False,
    replaces: str | None = None,
) -> dict[str, Any]:
    name, content = letter.attachment or (None, None)
    return {
        "key": key,
        "purpose": purpose,
        "topic": topic,
        "course_id": enrolment.course_id if enrolment else None,
        "enrolment_id": enrolment.id if enrolment else None,
        "address_id": address_id,
        "link_id": link_id,
        "week": week,
        "priority": 0 if purpose in ASKED_FOR else 1,
        "created_at": work.now,
        "not_before": work.now,
        "expires_at": expires_at or work.now + SHELF_LIFE,
        "any_hour": any_hour or purpose in ASKED_FOR,
        "language": language,
        "replaces": replaces,
        "buttons": dump_buttons(letter.buttons),
        "text": letter.text,
        "attachment_name": name,
        "attachment": content,
    }


def enqueue_reply(work: Work, link: Link, topic: str, letters: Sequence[Letter], language: str) -> str | None:
    """Send what was asked for, and return its first message's key. None if it was asked for too often.

    If the same is still waiting to go, that one serves.
    """
    earlier = work.session.exec(
        select(Message.key, Message.state).where(
            Message.address_id == link.address_id,
            Message.created_at > work.now - timedelta(hours=1),
            Message.link_id == link.id,
            Message.topic == topic,
            col(Message.key).endswith(":0"),  # Each request once, however many letters it took.
        )
    ).all()
    if waiting := [key for key, state in earlier if state in (State.QUEUED, State.SENDING)]:
        return waiting[0]
    if len(earlier) >= REPLIES_AN_HOUR:
        return None
    key = f"link:{link.id}:{topic}:{secrets.token_hex(8)}"
    delivery: dict[str, Any] = {"topic": topic, "address_id": link.address_id, "link_id": link.id}
    for number, letter in enumerate(letters):
        enqueue(work, f"{key}:{number}", Purpose.REPLY, letter, language=language, **delivery)
    return f"{key}:0"


def enqueue_selected(work: Work, where: list[ColumnElement[bool]], **columns: Any) -> None:
    """Queue a whole class in one statement, so that its texts never pass through this process."""
    columns |= {"created_at": work.now, "not_before": work.now}
    values = [
        literal(value, getattr(Message, name).type) if isinstance(value, str | int | datetime) else value
        for name, value in columns.items()
    ]
    work.session.flush()
    work.session.connection().execute(
        inserting(work.session, Message).from_select(list(columns), select(*values).where(*where))
    )

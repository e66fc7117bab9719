"""One student, as staff see them and as they see themselves."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlmodel import col, select

from bot.outbox.audience import can_reach
from bot.outbox.gate import treatment_of
from bot.store.drafts import Draft, Entry
from bot.store.messages import WEEKLY, Contact, Message, Purpose
from bot.store.people import FEEDBACK, STUDENT, Enrolment
from bot.workflows.access import TEACHING, Permit, allowed
from bot.workflows.courses.find_student import Who, student_meant
from bot.workflows.views.hidden_arms import VISIBLE, visible_entry
from bot.workflows.week.drafts import present_draft
from bot.workflows.writing.outcomes import outcomes_of

RECENT = 5


@dataclass(frozen=True)
class StudentRecord:
    student: Enrolment
    week: int | None
    entry: Entry | None
    """None if they are not scored, or a study hides them."""
    detail: dict[str, Any] | None
    """The entry's, decoded."""
    reachable: bool
    messages: Sequence[Message]
    contacts: Sequence[Contact]
    """Like `messages`, newest first."""
    outcomes: dict[str, str]
    """What became of each of those that staff wrote, by its `message_key`."""


@dataclass(frozen=True)
class OwnProgress:
    week: int
    values: dict[str, list[float | None]]
    """By signal, from week 1."""


@allowed(*TEACHING, audit="student")
def student_record(permit: Permit, who: Who, recent: int = RECENT) -> StudentRecord:
    work, student = permit.work, student_meant(permit, who)
    draft = present_draft(work, permit.course)
    entry = visible_entry(work, draft, student) if draft else None
    weekly = select(Message).where(Message.enrolment_id == student.id, col(Message.purpose).in_(WEEKLY))
    contacts = select(Contact).where(Contact.enrolment_id == student.id).order_by(col(Contact.id).desc())
    latest = work.session.exec(contacts.limit(recent)).all()
    return StudentRecord(
        student,
        draft.week if draft else None,
        entry,
        json.loads(entry.detail) if entry else None,
        can_reach(work, permit.course, student),
        work.session.exec(weekly.order_by(col(Message.week).desc()).limit(recent)).all(),
        latest,
        outcomes_of(work, latest),
    )


@allowed(STUDENT)
def own_progress(permit: Permit) -> OwnProgress | None:
    """From the last week released to them: a later draft may hold marks that staff have not let out."""
    released = (
        select(Entry, Draft.week)
        .join(Draft)
        .join(Message, (col(Message.enrolment_id) == Entry.enrolment_id) & (col(Message.week) == Draft.week))
        .where(Entry.enrolment_id == permit.student.id, VISIBLE, ~col(Draft.rehearsal))
        .where(Message.purpose == Purpose.FEEDBACK)
    )
    found = permit.session.exec(released.order_by(col(Draft.week).desc())).first()
    if found is None or permit.link.agreed_at is None:
        return None
    entry, week = found
    if treatment_of(permit.course, permit.student, week) != FEEDBACK:
        return None
    return OwnProgress(week, json.loads(entry.detail)["progress"])

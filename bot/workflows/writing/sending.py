"""Showing staff who would get their words, and then queueing each student's own copy."""

import hashlib
import json
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple

from sqlmodel import col, select

from bot.outbox.audience import chosen_languages
from bot.outbox.gate import refusal_sql
from bot.outbox.queue import SHELF_LIFE, message_row
from bot.store.database import insert_new
from bot.store.messages import Contact, Message, Purpose, State, Writing
from bot.store.people import Enrolment, Recipient
from bot.workflows.access import TEACHING, Permit, allowed
from bot.workflows.courses.open import lock_course
from bot.workflows.notices import UNSETTLED
from bot.workflows.refusal import RefusedError, refuse_if_longer
from bot.workflows.requests.answering import ANSWER_BYTES
from bot.workflows.syllabus.known import reading_of, submissions_as_of
from bot.workflows.views.namesakes import naming
from bot.workflows.writing.groups import BY_PERFORMANCE, MISSED, Addressee, Group, members_of
from engine.course.timetable import waking

SAME_MESSAGE = timedelta(days=1)
"""For this long, the same words to the same student are a repeat, from anyone and through any group."""
ALREADY_WRITTEN = "already_written"


@dataclass(frozen=True)
class Written:
    """The content of a student's copy. It never says which group they were in."""

    author: str
    text: str


class Member(NamedTuple):
    id: int
    student_id: str
    label: str
    obstacle: str
    """Why they would get nothing: the gate's reason, or ALREADY_WRITTEN. Empty if they would get it."""


@dataclass(frozen=True)
class Proposal:
    """What would happen. Nothing has been sent."""

    group: Group
    content: Written
    members: list[Member]
    paused: bool
    morning: datetime | None
    """When the quiet hours end, if it would wait for that."""
    hides_arms: bool
    """A study keeps its other arms out of this group."""
    seen_until: datetime | None
    """For work that was missed: the local time up to which the files show who has handed it in."""
    restored_at: datetime | None
    """A recent restore, which may have lost the record that this was sent."""

    @property
    def reached(self) -> list[Member]:
        return [member for member in self.members if not member.obstacle]

    @property
    def left_out(self) -> dict[str, list[Member]]:
        """By obstacle."""
        found: dict[str, list[Member]] = {}
        for member in (each for each in self.members if each.obstacle):
            found.setdefault(member.obstacle, []).append(member)
        return found

    @property
    def fingerprint(self) -> str:
        """Of the words and their readers. A yes counts only for what was shown."""
        shown = json.dumps([self.content.text, sorted(member.id for member in self.reached)])
        return hashlib.sha256(shown.encode()).hexdigest()[:16]


@allowed(*TEACHING, audit="write_preview")
def propose(permit: Permit, to: Addressee, text: str) -> Proposal:
    return _proposal(permit, to, text)


@allowed(*TEACHING, audit="write")
def write(permit: Permit, to: Addressee, text: str, fingerprint: str) -> Writing | Proposal:
    """Queue what was proposed. If its readers have changed since, nothing is, and it is proposed afresh."""
    work, course = permit.work, lock_course(permit.work, permit.course.id)
    if work.runtime.preview:
        # Queued now, it would go out as soon as the real service was started.
        raise RefusedError("staff.no_writing_in_rehearsal")
    proposal = _proposal(permit, to, text)
    if proposal.fingerprint != fingerprint or not proposal.reached:
        permit.record_nothing()
        return proposal
    writing = Writing(
        course_id=course.id,
        at=work.now,
        author=permit.name,
        author_id=permit.enrolment.id if permit.enrolment else None,
        group_kind=proposal.group.kind,
        group_name=proposal.group.name,
    )
    work.session.add(writing)
    work.session.flush()
    _queue(permit, writing, proposal)
    return writing


def _proposal(permit: Permit, to: Addressee, text: str) -> Proposal:
    work, course = permit.work, permit.course
    group, ids = members_of(permit, to)
    if not (text := text.strip()):
        raise RefusedError("staff.nothing_written")
    refuse_if_longer(text, ANSWER_BYTES)
    repeats, named = _have_had(permit, text), naming(work, course.id)
    students = select(Enrolment.id, Enrolment.student_id, Enrolment.name, refusal_sql(work, course))
    rows = work.session.exec(students.where(Enrolment.course_id == course.id).order_by(col(Enrolment.id)))
    members = [
        Member(number, who or "", named(name, who), ALREADY_WRITTEN if number in repeats else refusal)
        for number, who, name, refusal in rows
        if number in ids
    ]
    morning = waking(course.settings, work.now)
    reading = reading_of(work, course) if group.kind == MISSED else None
    restored_lately = course.restored_at and work.now < course.restored_at + SHELF_LIFE
    return Proposal(
        group,
        Written(permit.name_for_students, text),
        members,
        course.paused,
        morning if morning > work.now else None,
        course.settings.study is not None and group.kind in BY_PERFORMANCE,
        submissions_as_of(reading).get(group.name) if reading else None,
        course.restored_at if restored_lately else None,
    )


def _have_had(permit: Permit, text: str) -> set[int]:
    """Those who have lately had these words, may have had them, or are about to."""
    since = permit.work.now - SAME_MESSAGE
    recent = (col(Message.created_at) > since) | (col(Message.sent_at) > since) | col(Message.in_doubt)
    arrived = col(Message.state).in_((State.SENT, State.UNKNOWN)) & recent
    same = (
        select(Contact.enrolment_id)
        .join(Message, col(Message.key) == Contact.message_key)
        .where(Message.course_id == permit.course.id, Message.purpose == Purpose.WRITTEN)
        .where(Contact.enrolment_id == Message.enrolment_id, Contact.text == text)
    )
    return set(permit.session.exec(same.where(arrived | col(Message.state).in_(UNSETTLED))))


def _queue(permit: Permit, writing: Writing, proposal: Proposal) -> None:
    """Those who are left out get a withheld message, so that the record accounts for the whole group."""
    work, course = permit.work, permit.course
    languages, messages, contacts = chosen_languages(work.session, course), [], []
    for member in proposal.members:
        key = f"written:{writing.id}:{member.id}"
        language = languages.get(member.student_id, course.settings.language)
        letter = work.runtime.compose(Recipient(course, language, member.id, None), proposal.content)
        row = message_row(work, key, Purpose.WRITTEN, letter, topic=str(writing.id), language=language)
        state = State.WITHHELD if member.obstacle else State.QUEUED
        own = {"course_id": course.id, "enrolment_id": member.id, "state": state, "reason": member.obstacle}
        messages.append(row | own)
        if not member.obstacle:
            said = {"kind": "written", "at": work.now, "author": permit.name, "text": proposal.content.text}
            contacts.append(said | {"enrolment_id": member.id, "message_key": key})
    insert_new(work.session, Message, messages)
    insert_new(work.session, Contact, contacts)

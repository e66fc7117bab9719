"""The one gate: asked at the moment of sending, for every message to an enrolment."""

import json
from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import ColumnElement, case, exists
from sqlmodel import col, select

from bot.outbox.audience import has_agreed, has_left, is_current_student, reachable, spared
from bot.outbox.queue import weekly_key
from bot.store import study
from bot.store.drafts import Draft, Entry
from bot.store.messages import WEEKLY, Message, Purpose
from bot.store.people import FEEDBACK, NEUTRAL, NOTHING, STUDENT, Address, CourseRun, Enrolment, Link
from bot.store.work import Work
from engine.course.timetable import waking

LOOK_AGAIN = timedelta(minutes=1)
NOT_JOINED, NO_CONSENT, STOPPED, BLOCKED = "not_joined", "no_consent", "stopped", "blocked"
NOT_NEEDED = "not_needed"
"""The student hears only when something needs their attention, and this week nothing does."""
CURABLE = (NOT_JOINED, NO_CONSENT, STOPPED, BLOCKED, NOT_NEEDED)
"""Vetoes that the student can lift."""
UNIDENTIFIED = "unidentified"
"""Lifted when staff say who is who."""


@dataclass(frozen=True)
class Veto:
    """Why a message may not go now."""

    reason: str
    until: datetime | None = None
    """Ask again then. Without it, the message is withheld."""


def treatment_of(course: CourseRun, enrolment: Enrolment, week: int | None) -> str:
    """What a student gets about a week. In a study, someone with no arm gets nothing."""
    design = course.settings.study
    if design is None:
        return enrolment.treatment or FEEDBACK
    return (enrolment.treatment or NOTHING) if week and design.intervenes(week) else NOTHING


def may_receive(
    work: Work, enrolment: Enrolment, purpose: str, week: int | None = None, *, any_hour: bool = False
) -> list[Address] | Veto:
    """The addresses that may be used, in the course's order of preference, or why none may."""
    course = work.session.get_one(CourseRun, enrolment.course_id)
    if (enrolment.role == STUDENT) == (purpose == Purpose.NOTICE):
        return Veto("wrong_role")
    if enrolment.unidentified:
        return Veto(UNIDENTIFIED)
    unasked = purpose not in (Purpose.NOTICE, Purpose.ANSWER)
    if unasked and (veto := _unwanted(work, course, enrolment, purpose, week)):
        return veto
    addresses = _addresses(work, course, enrolment, purpose)
    if unasked and not isinstance(addresses, Veto):
        if course.paused or work.runtime.preview:
            return Veto("paused", work.now + LOOK_AGAIN)
        if not any_hour and (morning := waking(course.settings, work.now)) > work.now:
            return Veto("quiet_hours", morning)
    return addresses


def refusal_sql(work: Work, course: CourseRun) -> ColumnElement[str]:
    """Of a student's Enrolment: why `may_receive` would withhold what staff write, or else empty."""
    joined = exists().where(col(Link.enrolment_id) == Enrolment.id)
    return case(
        (col(Enrolment.unidentified), UNIDENTIFIED),
        (~is_current_student(work, course), "left"),
        (col(Enrolment.stopped_at).is_not(None), STOPPED),
        (~joined.where(col(Link.channel).in_(course.settings.channels)), NOT_JOINED),
        (~has_agreed(course), NO_CONSENT),
        (~reachable(course), BLOCKED),
        else_="",
    )


def _unwanted(
    work: Work, course: CourseRun, enrolment: Enrolment, purpose: str, week: int | None
) -> Veto | None:
    if has_left(enrolment, course.calendar.week_at(work.now)):
        return Veto("left")
    if enrolment.stopped_at:
        return Veto(STOPPED)
    if purpose in (*WEEKLY, Purpose.REMINDER) and spared(work, course, week or 0, enrolment):
        return Veto(NOT_NEEDED)
    if purpose == Purpose.FEEDBACK and _names_a_past_deadline(work, course, enrolment, week):
        return Veto("outdated")
    if purpose == Purpose.REMINDER:
        key = weekly_key(enrolment.id, week or 0)
        weekly = work.session.exec(select(Message).where(Message.key == key)).first()
        if weekly is None or weekly.acknowledged_at:
            return Veto("answered")
        purpose = weekly.purpose
    if purpose == Purpose.DEADLINE and not (course.settings.reminds and enrolment.wants_reminders):
        return Veto("reminders_off")
    needs: dict[str, str] = {Purpose.FEEDBACK: FEEDBACK, Purpose.DEADLINE: FEEDBACK, Purpose.NEUTRAL: NEUTRAL}
    if purpose in needs and treatment_of(course, enrolment, week) != needs[purpose]:
        return Veto("no_message")
    if purpose == Purpose.QUESTIONNAIRE and not study.consents_to_research(work.session, enrolment.id):
        return Veto("no_research_consent")
    return None


def _names_a_past_deadline(work: Work, course: CourseRun, enrolment: Enrolment, week: int | None) -> bool:
    """Whether a deadline in a student's weekly message has passed while the message waited."""
    found = work.session.exec(
        select(Entry.detail, Draft.released_at)
        .join(Draft, col(Draft.id) == Entry.draft_id)
        .where(Draft.course_id == course.id, Draft.week == week, ~col(Draft.rehearsal))
        .where(col(Draft.good_until) <= work.now, Entry.enrolment_id == enrolment.id)
    ).first()
    if not (found and found[1] and (stored := json.loads(found[0]).get("good_until"))):
        return False
    local = datetime.fromisoformat(stored)
    return found[1] < course.calendar.moment(local.date(), local.time()) <= work.now


def _addresses(work: Work, course: CourseRun, enrolment: Enrolment, purpose: str) -> list[Address] | Veto:
    linked = work.session.exec(
        select(Link, Address)
        .join(Address, col(Address.id) == Link.address_id)
        .where(Link.enrolment_id == enrolment.id)
    ).all()
    order: list[str] = list(course.settings.channels)
    if purpose in (Purpose.NOTICE, Purpose.ANSWER):
        # Staff, and a student who asked a question, are reached wherever they are.
        order += [link.channel for link, _ in linked]
    linked = sorted(
        (pair for pair in linked if pair[0].channel in order), key=lambda p: order.index(p[0].channel)
    )
    if not linked:
        return Veto(NOT_JOINED)
    agreed = [address for link, address in linked if link.agreed_at]
    if purpose == Purpose.INVITATION or (purpose == Purpose.ANSWER and not agreed):
        agreed = [address for _, address in linked]
    if not agreed:
        return Veto(NO_CONSENT)
    return [address for address in agreed if not address.blocked_at] or Veto(BLOCKED)

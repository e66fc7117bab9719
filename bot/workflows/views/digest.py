"""What staff are told about a draft."""

import logging
from dataclasses import dataclass, replace
from functools import cache, partial

from sqlalchemy import ColumnElement
from sqlmodel import col, func, select

from bot.letter import Button, Letter
from bot.store.drafts import Adjustment, Draft, Entry
from bot.store.messages import Contact, Message, Purpose, State
from bot.store.people import FEEDBACK, NOTHING, Address, CourseRun, Enrolment, Link
from bot.store.work import Work
from bot.workflows.access import Asker
from bot.workflows.courses.find_student import (
    earlier_draft,
    is_current_student,
    present_draft,
    verdict_counts,
)
from bot.workflows.courses.questions import next_question, with_id_questions
from bot.workflows.notices import notify_staff
from bot.workflows.views.channel_faults import fault_lines
from bot.workflows.week.stage import coming_week, digest_key, mark_draft_seen, standing

log = logging.getLogger(__name__)
WORSE_BY = 0.1


@dataclass(frozen=True)
class Changes:
    """Names, those most at risk first."""

    new: list[str]
    worse: list[str]
    recovered: list[str]
    silent: list[str]
    unreachable: list[str]
    """Of those who would be warned."""


def reachable(course: CourseRun) -> ColumnElement[bool]:
    """True of an Enrolment that a weekly message could reach now."""
    usable = (
        select(Link.id)
        .join(Address, col(Address.id) == Link.address_id)
        .where(Link.enrolment_id == Enrolment.id, col(Link.agreed_at).is_not(None))
        .where(col(Address.blocked_at).is_(None), col(Link.channel).in_(course.settings.channels))
    )
    return usable.exists() & col(Enrolment.stopped_at).is_(None) & ~col(Enrolment.unidentified)


def announce(work: Work, course: CourseRun, draft: Draft) -> None:
    """Send staff a draft's digest and its first open question. Call it until one of them has the draft."""
    first, draft.announced_at = draft.announced_at is None, draft.announced_at or work.now
    changes = cache(partial(changes_in, work, course, draft))

    def write(asker: Asker) -> Letter:
        return digest(asker, draft, changes())

    if not notify_staff(work, course, digest_key(draft), write, owed_since=draft.announced_at) and first:
        log.warning("%s: week %d is drafted, and waits: no staff can be reached.", course.code, draft.week)
    if draft.questions:
        key = f"question:{draft.id}:{draft.drafted_revision}"
        notify_staff(work, course, key, partial(next_question, draft=draft))


def has_messages(work: Work, draft: Draft) -> bool:
    """False in a study's baseline weeks, unless staff must hear that ids have changed hands."""
    if work.session.get_one(CourseRun, draft.course_id).id_questions:
        return True
    some = select(Entry.enrolment_id).where(Entry.draft_id == draft.id, Entry.treatment != NOTHING)
    return work.session.exec(some.limit(1)).first() is not None


def status(asker: Asker, _: str = "") -> Letter:
    letter = _week_status(asker)
    return replace(letter, text="\n\n".join([letter.text, *fault_lines(asker)]))


def _week_status(asker: Asker) -> Letter:
    draft = present_draft(asker.work, asker.course)
    if draft is not None and has_messages(asker.work, draft):
        mark_draft_seen(asker.work, asker.course, draft)
        return digest(asker, draft)
    text = asker.say("staff.status_without_draft", baseline=draft is not None, **_outlook(asker, draft))
    return with_id_questions(asker, Letter(text))


def digest(asker: Asker, draft: Draft, changes: Changes | None = None, *, overdue: bool = False) -> Letter:
    session = asker.session
    where = standing(asker.work, asker.course, draft)
    counts = verdict_counts(asker.work, draft)
    adjustments = session.exec(select(Adjustment).where(Adjustment.draft_id == draft.id)).all()
    outlook = _outlook(asker, draft)
    text = asker.say(
        "staff.digest",
        draft=draft,
        stage=where.stage,
        goes=where.goes_at and asker.local(where.goes_at),
        warnings=counts["warning"],
        encouragements=counts["encouragement"],
        unsure=counts["unsure"],
        skipped=sum(adjustment.skipped for adjustment in adjustments),
        notes=sum(bool(adjustment.note) for adjustment in adjustments),
        changes=changes,
        overdue=overdue,
        in_study=asker.course.settings.study is not None,
        lost=draft.week in asker.course.lost_weeks,
        **outlook,
    )
    version = f"{draft.week}.{draft.revision}"
    decide: list[Button] = []
    if where.stage in ("held", "doubtful", "waiting", "automatic"):
        decide.append(asker.button("buttons.approve", "approve", version))
    if where.stage in ("waiting", "automatic", "approved"):
        decide.append(asker.button("buttons.hold", "hold", version))
    closer = [asker.button(f"buttons.{name}", name) for name in ("atrisk", "preview")]
    more = [asker.button("buttons.acks", "acks")] if draft.released_at else []
    if draft.questions and not draft.released_at and changes is None:
        more.append(asker.button("buttons.questions", "questions"))
    if outlook["requests"]:
        more.append(asker.button("buttons.requests", "requests"))
    return with_id_questions(asker, Letter(text, [decide, closer, more]))


def _outlook(asker: Asker, draft: Draft | None) -> dict[str, object]:
    """What is true of the course, with or without a draft."""
    course, session, now = asker.course, asker.session, asker.work.now
    enrolled = select(func.count()).select_from(Enrolment).where(is_current_student(asker.work, course))
    asking = select(func.count(col(Contact.enrolment_id).distinct())).join(Enrolment)
    coming = coming_week(course.settings, now, max([draft.week if draft else 0, *course.lost_weeks]))
    return {
        "students": session.exec(enrolled).one(),
        "joined": session.exec(enrolled.where(reachable(course))).one(),
        "requests": session.exec(asking.where(Enrolment.course_id == course.id, col(Contact.open))).one(),
        "next_week": coming and coming[0],
        "next_time": coming and asker.local(coming[1]),
        "paused": course.paused,
        "problem": course.problem,
        "rehearsal": asker.work.runtime.preview,
    }


def changes_in(work: Work, course: CourseRun, draft: Draft) -> Changes:
    def scored(draft_id: int) -> dict[int, tuple[str, float]]:
        rows = select(Entry.enrolment_id, Entry.verdict, Entry.risk).order_by(col(Entry.risk).desc())
        ours = rows.where(Entry.draft_id == draft_id, Entry.treatment == FEEDBACK)
        return {number: (verdict, risk) for number, verdict, risk in work.session.exec(ours)}

    earlier = earlier_draft(work, draft)
    now, before = scored(draft.id), scored(earlier.id) if earlier else {}
    was_warned = {number: risk for number, (verdict, risk) in before.items() if verdict == "warning"}
    warned = {number: risk for number, (verdict, risk) in now.items() if verdict == "warning"}
    people = select(Enrolment.id, Enrolment.name, Enrolment.student_id, reachable(course))
    rows = work.session.exec(people.where(Enrolment.course_id == course.id)).all()
    label = {number: name or student_id or "" for number, name, student_id, _ in rows}
    out_of_reach = {number for number, _, _, in_reach in rows if not in_reach}
    silent = _silent(work, course, draft.week)
    return Changes(
        new=[label[number] for number in warned if number not in was_warned],
        worse=[
            label[n] for n, risk in warned.items() if n in was_warned and risk >= was_warned[n] + WORSE_BY
        ],
        recovered=[
            label[n] for n, (verdict, _) in now.items() if n in was_warned and verdict == "encouragement"
        ],
        silent=[label[number] for number in warned if number in silent],
        unreachable=[label[number] for number in warned if number in out_of_reach],
    )


def _silent(work: Work, course: CourseRun, week: int) -> set[int | None]:
    """Those who were warned in both of the last two weeks sent, and neither pressed a button nor wrote."""
    sent = select(Draft.week, Draft.released_at).where(
        Draft.course_id == course.id,
        Draft.week < week,
        col(Draft.released_at).is_not(None),
        ~col(Draft.rehearsal),
    )
    last_two = work.session.exec(sent.order_by(col(Draft.week).desc()).limit(2)).all()
    if len(last_two) < 2:
        return set()
    wrote = select(Contact.enrolment_id).where(Contact.kind == "text", col(Contact.at) >= last_two[1][1])
    return set(
        work.session.exec(
            select(Message.enrolment_id)
            .where(Message.course_id == course.id, Message.purpose == Purpose.FEEDBACK)
            .where(col(Message.week).in_([week for week, _ in last_two]), Message.state == State.SENT)
            .where(Message.verdict == "warning", col(Message.acknowledged_at).is_(None))
            .where(col(Message.enrolment_id).not_in(wrote))
            .group_by(col(Message.enrolment_id))
            .having(func.count() == 2)
        )
    )

"""Where a course's week stands: the digest that staff are sent, and the status that they ask for."""

import json
from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import datetime

from sqlmodel import col, func, select

from bot.outbox.audience import in_audience, is_current_student, not_needed, reachable
from bot.outbox.faults import Fault
from bot.store.drafts import SINGLED_OUT, Adjustment, Draft, Entry
from bot.store.messages import Contact
from bot.store.people import CourseRun, Enrolment
from bot.store.work import Work
from bot.workflows.access import OPERATOR, TEACHING, Permit, allowed
from bot.workflows.courses.who_is_who import unidentified_names
from bot.workflows.views.channel_faults import course_faults
from bot.workflows.views.hidden_arms import verdict_counts, visible_in
from bot.workflows.views.namesakes import Naming, naming
from bot.workflows.views.singled_out import changed
from bot.workflows.week.drafts import draft_of, has_messages, present_draft
from bot.workflows.week.stage import Stage, coming_week, has_expired, mark_draft_seen, stage_of


@dataclass(frozen=True)
class Changes:
    """Since the draft before. Names, those most at risk first."""

    new: list[str]
    worse: list[str]
    recovered: list[str]
    silent: list[str]
    unreachable: list[str]
    """Of those who would be warned."""


@dataclass(frozen=True)
class Attention:
    """Whom the syllabus and the newest marks single out. Names, those most at risk first."""

    out_of_reach: list[str]
    silent: list[str]
    missed: dict[str, list[str]]
    failed: dict[str, list[str]]
    """Like `missed`, by the title of each newly marked assessment."""


@dataclass(frozen=True)
class Outlook:
    """What is true of the course, with or without a draft."""

    students: int
    joined: int
    requests: int
    """Students who are waiting for an answer."""
    next_week: int | None
    next_time: datetime | None
    paused: bool
    problem: str
    rehearsal: bool
    unidentified: list[str]
    """The names of those who get nothing until staff say who is who."""


@dataclass(frozen=True)
class Digest:
    draft: Draft
    stage: Stage
    verdicts: Counter[str]
    skipped: int
    notes: int
    outlook: Outlook
    changes: Changes | None
    """Only when the draft is new, or they were asked for."""
    overdue: bool
    attention: Attention
    expired: bool
    spared: int
    """Those who hear only when something needs attention, and so get nothing this week."""


@dataclass(frozen=True)
class Status:
    digest: Digest | None
    baseline: bool
    """There is a draft, but the study gives nobody a message about its week."""
    outlook: Outlook
    faults: list[Fault]


@allowed(*TEACHING, audit="status")
def status(permit: Permit) -> Status:
    return show_status(permit.work, permit.course)


@allowed(OPERATOR, audit="draft")
def digest_of_week(permit: Permit, week: int) -> Digest:
    draft = draft_of(permit.work, permit.course, week)
    assert draft is not None
    return digest(permit.work, permit.course, draft, new=True)


def show_status(work: Work, course: CourseRun, *, with_changes: bool = False) -> Status:
    """For a member of staff, who has then seen the draft."""
    draft, faults = present_draft(work, course), course_faults(work, course)
    if draft is None or not has_messages(work, draft):
        return Status(None, draft is not None, _outlook(work, course, draft), faults)
    mark_draft_seen(work, course, draft)
    found = digest(work, course, draft, new=with_changes)
    return Status(found, False, found.outlook, faults)


def digest(
    work: Work, course: CourseRun, draft: Draft, *, new: bool = False, overdue: bool = False
) -> Digest:
    adjustments = work.session.exec(select(Adjustment).where(Adjustment.draft_id == draft.id)).all()
    spared = select(func.count()).select_from(Entry).join(Enrolment).where(visible_in(draft), not_needed())
    named = naming(work, course.id)
    return Digest(
        draft,
        stage_of(work, course, draft),
        verdict_counts(work, draft),
        sum(adjustment.skipped for adjustment in adjustments),
        sum(bool(adjustment.note) for adjustment in adjustments),
        _outlook(work, course, draft),
        _changes(work, course, draft, named) if new else None,
        overdue,
        _attention(work, draft, named),
        has_expired(work, draft),
        work.session.exec(spared.where(in_audience(work, course))).one(),
    )


def _attention(work: Work, draft: Draft, named: Naming) -> Attention:
    rows = select(Entry.attention, Enrolment.name, Enrolment.student_id).join(Enrolment)
    rows = rows.where(visible_in(draft), SINGLED_OUT).order_by(col(Entry.risk).desc())
    found: dict[str, dict[str, list[str]]] = defaultdict(dict)
    for attention, name, student_id in work.session.exec(rows):
        for kind, title in json.loads(attention):
            found[kind].setdefault(title, []).append(named(name, student_id))
    return Attention(
        found["out_of_reach"].get("", []), found["silent"].get("", []), found["missed"], found["failed"]
    )


def _outlook(work: Work, course: CourseRun, draft: Draft | None) -> Outlook:
    session = work.session
    enrolled = select(func.count()).select_from(Enrolment).where(is_current_student(work, course))
    asking = select(func.count(col(Contact.enrolment_id).distinct())).join(Enrolment)
    coming = coming_week(course.settings, work.now, max([draft.week if draft else 0, *course.lost_weeks]))
    next_week, next_time = coming or (None, None)
    return Outlook(
        session.exec(enrolled).one(),
        session.exec(enrolled.where(reachable(course))).one(),
        session.exec(asking.where(Enrolment.course_id == course.id, col(Contact.open))).one(),
        next_week,
        next_time,
        course.paused,
        course.problem,
        work.runtime.preview,
        unidentified_names(course),
    )


def _changes(work: Work, course: CourseRun, draft: Draft, named: Naming) -> Changes:
    students = select(Enrolment.name, Enrolment.student_id).join(Entry).where(visible_in(draft))
    by_risk = students.order_by(col(Entry.risk).desc())
    return Changes(
        **{
            kind: [named(*student) for student in work.session.exec(by_risk.where(condition))]
            for kind, condition in changed(work, course, draft).items()
        }
    )

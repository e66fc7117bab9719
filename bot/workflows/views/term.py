"""The term so far: what was sent and answered, and what staff did."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import NamedTuple

from sqlmodel import col, exists, func, select

from bot.store.drafts import Draft, Entry
from bot.store.people import NOTHING, Audit, CourseRun, Enrolment
from bot.store.work import Runtime, Work
from bot.workflows.access import OPERATOR, TEACHING, Permit, allowed
from bot.workflows.views.deliveries import Delivery, deliveries, sent_by_week
from bot.workflows.views.hidden_arms import VISIBLE, staff_may_see


class WeekCounts(NamedTuple):
    week: int
    warnings: int
    sent: int
    acknowledged: int


@dataclass(frozen=True)
class TermReport:
    weeks: list[WeekCounts]
    fetch_rows: Callable[[], list[Delivery]]
    """Every student's weeks. It is slow for a large class, so run it in a worker."""


class AuditLine(NamedTuple):
    at: datetime
    actor: str
    action: str
    student_id: str | None
    week: int | None
    revision: int | None


@allowed(*TEACHING, audit="report")
def term_report(permit: Permit) -> TermReport:
    session, course = permit.session, permit.course
    warned = select(func.count()).where(Entry.draft_id == Draft.id, VISIBLE, Entry.verdict == "warning")
    written = exists().where(col(Entry.draft_id) == Draft.id, col(Entry.treatment) != NOTHING)
    drafted = select(Draft.week, warned.scalar_subquery()).where(Draft.course_id == course.id)
    warnings = dict(session.exec(drafted.where(~col(Draft.rehearsal), written)).all())
    sent = sent_by_week(session, course)
    weeks = [
        WeekCounts(week, warnings.get(week, 0), *sent.get(week, (0, 0)))
        for week in sorted({*warnings, *sent})
    ]
    return TermReport(weeks, partial(_fetch_rows, permit.work.runtime, course.id))


@allowed(*TEACHING)
def who_got_what(permit: Permit, week: int | None = None) -> list[Delivery]:
    return _as_staff_see(permit.work, permit.course, week)


@allowed(OPERATOR)
def audit_trail(permit: Permit) -> list[AuditLine]:
    columns = (getattr(Enrolment if name == "student_id" else Audit, name) for name in AuditLine._fields)
    trail = (
        select(*columns).select_from(Audit).outerjoin(Enrolment).where(Audit.course_id == permit.course.id)
    )
    return list(map(AuditLine._make, permit.session.exec(trail.order_by(col(Audit.id)))))


def _fetch_rows(runtime: Runtime, course_id: int) -> list[Delivery]:
    with runtime.reading() as work:
        return _as_staff_see(work, work.session.get_one(CourseRun, course_id), None)


def _as_staff_see(work: Work, course: CourseRun, week: int | None) -> list[Delivery]:
    rows = deliveries(work.session, course, week)
    return [row if staff_may_see(row.treatment) else row._replace(verdict=None, risk=None) for row in rows]

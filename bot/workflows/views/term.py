"""The term so far: what was sent and answered, and what staff did."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import NamedTuple

from sqlmodel import col, func, select

from bot.store.drafts import Draft, Entry
from bot.store.messages import State
from bot.store.people import Audit, CourseRun, Enrolment
from bot.store.work import Runtime, Work
from bot.workflows.access import OPERATOR, TEACHING, Permit, allowed
from bot.workflows.views.deliveries import Delivery, deliveries, tallies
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
    sent: Counter[int] = Counter()
    acknowledged: Counter[int] = Counter()
    for tally in tallies(session, course):
        if tally.state != "no_message":
            sent[tally.week] += tally.students * (tally.state == State.SENT)
            acknowledged[tally.week] += tally.acknowledged
    warned = (
        select(Draft.week, func.count())
        .join(Entry)
        .where(Draft.course_id == course.id, ~col(Draft.rehearsal), VISIBLE, Entry.verdict == "warning")
    )
    warnings = dict(session.exec(warned.group_by(col(Draft.week))).all())
    weeks = [WeekCounts(week, warnings.get(week, 0), sent[week], acknowledged[week]) for week in sorted(sent)]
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

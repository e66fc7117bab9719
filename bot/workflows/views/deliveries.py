"""Who got what. Status, reports and exports all count from here, so they agree."""

from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import Select, Subquery, and_, case, func, null, select
from sqlmodel import Session, col

from bot.outbox.queue import weekly_key_sql
from bot.store.drafts import Adjustment, Draft, Entry
from bot.store.messages import Message, State
from bot.store.people import NOTHING, CourseRun, Enrolment
from bot.workflows.backup.stand_ins import is_stand_in


class Delivery(NamedTuple):
    enrolment_id: int
    student_id: str
    name: str
    week: int
    state: str
    """A State; or why it was withheld; or "no_message", "skipped" or "drafted" when it was never queued."""
    sent_at: datetime | None
    acknowledged_at: datetime | None
    treatment: str
    verdict: str | None
    risk: float | None
    """With `verdict`, only for the researcher unless the treatment is FEEDBACK. None if lost to a restore."""


def deliveries(session: Session, course: CourseRun, week: int | None = None) -> list[Delivery]:
    """One for each scored student and week, by week and in the roster's order."""
    rows = _with_lost_weeks(course, week)
    query = select(rows).order_by(rows.c.week, rows.c.enrolment_id)
    return list(map(Delivery._make, session.connection().execute(query)))


def delivery_query(course: CourseRun, week: int | None = None) -> Select[Any]:
    state = case(
        (col(Message.state) == State.WITHHELD, col(Message.reason)),
        (col(Message.state).is_not(None), col(Message.state)),
        (col(Entry.treatment) == NOTHING, "no_message"),
        (col(Adjustment.skipped), "skipped"),
        else_="drafted",
    )
    adjusted = and_(col(Adjustment.draft_id) == Draft.id, col(Adjustment.enrolment_id) == Entry.enrolment_id)
    columns: list[Any] = [Entry.enrolment_id, Enrolment.student_id, Enrolment.name, Draft.week]
    columns += [state.label("state"), Message.sent_at, Message.acknowledged_at]
    return (
        select(*columns, *(col(column) for column in (Entry.treatment, Entry.verdict, Entry.risk)))
        .select_from(Draft)
        .join(Entry)
        .join(Enrolment)
        .outerjoin(Adjustment, adjusted)
        .outerjoin(Message, col(Message.key) == weekly_key_sql(Entry.enrolment_id, Draft.week))
        .where(col(Draft.course_id) == course.id, ~col(Draft.rehearsal))
        .where(*([] if week is None else [col(Draft.week) == week]))
    )


def _with_lost_weeks(course: CourseRun, week: int | None) -> Subquery:
    """Also the messages that may have gone out before a restore, from a draft that was lost."""
    if course.restored_at is None:
        return delivery_query(course, week).subquery()
    drafted = (
        select(col(Entry.id))
        .join(Draft)
        .where(col(Entry.enrolment_id) == Enrolment.id, col(Draft.week) == Message.week)
        .where(~col(Draft.rehearsal))
    )
    columns: list[Any] = [Enrolment.id, Enrolment.student_id, Enrolment.name, Message.week, Message.state]
    columns += [Message.sent_at, Message.acknowledged_at, Message.purpose, null(), null()]
    lost = (
        select(*columns)
        .join(Message)
        .where(is_stand_in(course), ~drafted.exists())
        .where(*([] if week is None else [col(Message.week) == week]))
    )
    return delivery_query(course, week).union_all(lost).subquery()


class Tally(NamedTuple):
    week: int
    state: str
    students: int
    acknowledged: int


def tallies(session: Session, course: CourseRun, week: int | None = None) -> list[Tally]:
    rows = _with_lost_weeks(course, week)
    counted = select(rows.c.week, rows.c.state, func.count(), func.count(rows.c.acknowledged_at))
    grouped = counted.group_by(rows.c.week, rows.c.state).order_by(rows.c.week, rows.c.state)
    return list(map(Tally._make, session.connection().execute(grouped)))

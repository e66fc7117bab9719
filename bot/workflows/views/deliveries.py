"""Who got what. Status, reports and exports all count from here, so they agree."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Select, Subquery, and_, case, func, literal, null, select, union_all
from sqlmodel import Session, col

from bot.outbox.queue import weekly_key_sql
from bot.store.drafts import Adjustment, Draft, Entry
from bot.store.messages import WEEKLY, Message, State
from bot.store.people import NOTHING, CourseRun, Enrolment
from bot.workflows.backup.stand_ins import is_stand_in

UNQUEUED = case(
    (col(Entry.treatment) == NOTHING, "no_message"), (col(Adjustment.skipped), "skipped"), else_="drafted"
)
"""The state of a delivery that has no message, from its Entry and Adjustment."""
ADJUSTED = and_(
    col(Adjustment.draft_id) == Entry.draft_id, col(Adjustment.enrolment_id) == Entry.enrolment_id
)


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
    withheld = col(Message.state) == State.WITHHELD
    state = func.coalesce(case((withheld, col(Message.reason)), else_=col(Message.state)), UNQUEUED)
    columns: list[Any] = [Entry.enrolment_id, Enrolment.student_id, Enrolment.name, Draft.week]
    columns += [state.label("state"), Message.sent_at, Message.acknowledged_at]
    return (
        select(*columns, *(col(column) for column in (Entry.treatment, Entry.verdict, Entry.risk)))
        .select_from(Draft)
        .join(Entry)
        .join(Enrolment)
        .outerjoin(Adjustment, ADJUSTED)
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
    students: int
    acknowledged: int


def tallies(session: Session, course: CourseRun, week: int) -> dict[str, Tally]:
    """By state, the counts of one week's `deliveries`. They come from indexes, where those are enough."""
    ours = and_(_weekly(course), col(Message.week) == week)
    counts = func.count(), func.count(col(Message.acknowledged_at))
    plain = col(Message.state).in_([state for state in State if state != State.WITHHELD])
    queued = select(col(Message.enrolment_id)).where(ours, col(Message.state).in_(list(State)))
    unqueued = (
        select(UNQUEUED.label("state"))
        .select_from(Draft)
        .join(Entry)
        .outerjoin(Adjustment, ADJUSTED)
        .where(col(Draft.course_id) == course.id, col(Draft.week) == week, ~col(Draft.rehearsal))
        .where(col(Entry.enrolment_id).not_in(queued))
        .subquery()
    )
    withheld = col(Message.state) == State.WITHHELD
    parts = union_all(
        select(col(Message.state), *counts).where(ours, plain).group_by(col(Message.state)),
        select(col(Message.reason), *counts).where(ours, withheld).group_by(col(Message.reason)),
        select(unqueued.c.state, func.count(), literal(0)).group_by(unqueued.c.state),
    ).subquery()
    state, *numbers = parts.c
    totals = select(state, *map(func.sum, numbers)).group_by(state).order_by(state)
    return {name: Tally(*map(int, sums)) for name, *sums in session.connection().execute(totals)}


def sent_by_week(session: Session, course: CourseRun) -> dict[int, Tally]:
    """Of the `deliveries` that were sent, for each week that has any message."""
    week, state = col(Message.week), col(Message.state)
    counted = select(week, state, func.count(), func.count(col(Message.acknowledged_at)))
    # Grouped in the order of the index, which spares a sort.
    counted = counted.where(_weekly(course)).group_by(col(Message.purpose), state, week)
    found: dict[int, Tally] = {}
    rows: Iterable[Any] = session.connection().execute(counted)
    for number, outcome, students, acknowledged in rows:
        sent, answered = found.get(number, (0, 0))
        found[number] = Tally(sent + students * (outcome == State.SENT), answered + acknowledged)
    return found


def _weekly(course: CourseRun) -> ColumnElement[bool]:
    return and_(col(Message.course_id) == course.id, col(Message.purpose).in_(WEEKLY))

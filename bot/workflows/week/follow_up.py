"""After a week has gone: how the delivery went, who is silent, and sending again what did not arrive."""

from dataclasses import dataclass

from sqlalchemy import ColumnElement, and_
from sqlmodel import col, func, select, update

from bot.store.messages import RESEARCH, WEEKLY, Attempt, Message, Purpose, State
from bot.store.people import Address, CourseRun, Enrolment, Link
from bot.store.work import Work
from bot.workflows.access import TEACHING, Permit, allowed
from bot.workflows.courses.find_student import Who, student_meant
from bot.workflows.notices import UNSETTLED, notify_staff
from bot.workflows.paging import EVERYTHING, Page, PageWanted
from bot.workflows.refusal import RefusedError
from bot.workflows.views.deliveries import tallies
from bot.workflows.views.namesakes import naming
from bot.workflows.week.drafts import has_messages, last_released

LISTED_IN_A_NOTICE = 10
TROUBLE = (State.UNKNOWN, State.FAILED, State.EXPIRED)
# Never a questionnaire, nor the research question: that would tell staff who has agreed to research.
OWED = (*WEEKLY, Purpose.ANSWER, Purpose.INVITATION)


@dataclass(frozen=True)
class Trouble:
    """A message that did not arrive, or may not have."""

    message_id: int
    student: Enrolment
    purpose: str
    state: str
    can_resend: bool


@dataclass(frozen=True)
class DeliveryReport:
    week: int
    states: dict[str, int]
    acknowledged: int
    troubles: list[Trouble]
    silent: list[Enrolment]
    """Warned, and yet to answer. Like `troubles`, only those on this page."""
    silences: int
    page: Page
    names: dict[int, str]
    """Of the students listed, by enrolment."""


@allowed(*TEACHING, audit="acks")
def last_delivery(permit: Permit, wanted: PageWanted = EVERYTHING) -> DeliveryReport:
    return _report(permit.work, permit.course, wanted, with_silent=True)


@allowed(*TEACHING, audit="resend")
def resend(permit: Permit, who: Who, message_id: int | None = None) -> Enrolment:
    """Queue again a message that is in trouble, by default the student's newest. The gate still applies."""
    student, now = student_meant(permit, who), permit.work.now
    troubled = _in_trouble(permit.course, (*OWED, Purpose.WRITTEN))
    theirs = select(Message).where(troubled, Message.enrolment_id == student.id)
    if message_id is not None:
        theirs = theirs.where(Message.id == message_id)
    message = permit.session.exec(theirs.order_by(col(Message.id).desc()).with_for_update()).first()
    if message is None or message.expires_at <= now:
        raise RefusedError("staff.nothing_to_resend", name=student.label, outdated=message is not None)
    message.state, message.reason, message.reported, message.not_before = State.QUEUED, "", False, now
    if message.purpose in WEEKLY:
        message.any_hour = False
    if message.purpose != Purpose.INVITATION:
        message.address_id = None
    # A mailbox that bounced may have been put right. If not, the message fails again and stays in sight.
    theirs_to_try = select(Link.address_id).where(Link.enrolment_id == student.id)
    permit.session.exec(update(Address).where(col(Address.id).in_(theirs_to_try)).values(blocked_at=None))
    return student


def report_delivery(work: Work, course: CourseRun) -> None:
    """Once the outbox has done all that it can, tell staff: how the week went, and of any later trouble."""
    draft = last_released(work, course)
    fresh = _in_trouble(course) & ~col(Message.reported)
    troubled = work.session.exec(select(Message.id).where(fresh).limit(1)).first()
    unreported = draft is not None and draft.reported_at is None
    busy = select(Message.id).where(
        Message.course_id == course.id, col(Message.purpose).in_(OWED), col(Message.state).in_(UNSETTLED)
    )
    if not (troubled or unreported) or work.session.exec(busy.limit(1)).first():
        return
    if draft and unreported:
        draft.reported_at = work.now
    if troubled or (draft and has_messages(work, draft)):
        work.session.exec(update(Message).where(fresh).values(reported=True))
        attempts = work.session.exec(select(func.max(Attempt.id))).one()
        # Nobody has had time to answer yet, so nobody is called silent.
        report = _report(work, course, PageWanted(size=LISTED_IN_A_NOTICE), with_silent=False)
        notify_staff(work, course, f"delivery:{draft and draft.id}:{troubled}:{attempts}", report)


def _report(work: Work, course: CourseRun, wanted: PageWanted, *, with_silent: bool) -> DeliveryReport:
    session, draft = work.session, last_released(work, course)
    week = draft.week if draft else 0
    rows = select(Message.id, Enrolment, Message.purpose, Message.state, Message.expires_at > work.now)  # type: ignore[call-overload]
    rows = rows.join(Enrolment)
    troubled = rows.where(_still_in_trouble(work, course, week))
    silent = rows.where(unanswered_warning(course, week), with_silent)
    troubles, silences = (
        session.exec(select(func.count()).select_from(query.subquery())).one() for query in (troubled, silent)
    )
    page = wanted.among(max(troubles, silences))
    troubled, silent = (
        session.exec(query.order_by(Message.id).offset(page.offset).limit(page.size)).all()
        for query in (troubled, silent)
    )
    listed, named = (row[1] for row in (*troubled, *silent)), naming(work, course.id)
    counted = tallies(session, course, week)
    return DeliveryReport(
        week,
        {state: tally.students for state, tally in counted.items() if state != "no_message"},
        sum(tally.acknowledged for tally in counted.values()),
        [Trouble(*row) for row in troubled],
        [student for _, student, *_ in silent],
        silences,
        page,
        {student.id: named(student.name, student.student_id) for student in listed},
    )


def unanswered_warning(course: CourseRun, week: int) -> ColumnElement[bool]:
    """True of a Message that warned, arrived, and has not been answered."""
    return and_(
        col(Message.course_id) == course.id,
        col(Message.purpose) == Purpose.FEEDBACK,
        col(Message.week) == week,
        col(Message.state) == State.SENT,
        col(Message.acknowledged_at).is_(None),
        col(Message.verdict) == "warning",
    )


def count_troubles(work: Work, course: CourseRun, week: int) -> int:
    return work.session.exec(select(func.count()).where(_still_in_trouble(work, course, week))).one()


def _still_in_trouble(work: Work, course: CourseRun, week: int) -> ColumnElement[bool]:
    unexpired = col(Message.week).is_(None) & (col(Message.expires_at) > work.now)
    return _in_trouble(course) & ((col(Message.week) == week) | unexpired)


def _in_trouble(course: CourseRun, purposes: tuple[Purpose, ...] = OWED) -> ColumnElement[bool]:
    return (
        (col(Message.course_id) == course.id)
        & col(Message.purpose).in_(purposes)
        & col(Message.state).in_(TROUBLE)
        & (col(Message.topic) != RESEARCH)
    )

"""What became of what staff wrote. It is always read from the outbox, and never assumed."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from sqlalchemy import ColumnElement, case
from sqlmodel import col, func, select

from bot.store.messages import Contact, Message, Purpose, State, Writing
from bot.store.people import CourseRun, Enrolment
from bot.store.work import Work
from bot.workflows.access import TEACHING, Permit, allowed
from bot.workflows.notices import UNSETTLED, notify_staff
from bot.workflows.paging import EVERYTHING, Page, PageWanted
from bot.workflows.refusal import RefusedError
from bot.workflows.week.follow_up import LISTED_IN_A_NOTICE, TROUBLE
from bot.workflows.writing.groups import STUDENT, Group

WAITS = ("paused", "quiet_hours")
OUTCOME = case(
    (col(Message.state) == State.WITHHELD, col(Message.reason)),
    ((col(Message.state) == State.QUEUED) & col(Message.reason).in_(WAITS), col(Message.reason)),
    else_=col(Message.state),
)
"""A message's State; or why it was withheld; or one of WAITS."""


@dataclass(frozen=True)
class Sent:
    writing: Writing
    text: str
    """Empty once all of its readers are erased."""
    outcomes: Counter[str]
    student: str
    """The name of its one reader, if it was to one student."""

    @property
    def group(self) -> Group:
        return Group(self.writing.group_kind, self.writing.group_name)

    @property
    def waiting(self) -> int:
        return sum(self.outcomes[outcome] for outcome in (*UNSETTLED, *WAITS))


class Copy(NamedTuple):
    message_id: int
    student: Enrolment
    outcome: str
    can_resend: bool


@dataclass(frozen=True)
class WritingReport:
    sent: Sent
    copies: list[Copy]
    """Those on this page. Trouble comes first, and what was delivered last."""
    page: Page


@allowed(*TEACHING, audit="written")
def writings(permit: Permit, wanted: PageWanted = EVERYTHING) -> tuple[list[Sent], Page]:
    """Newest first."""
    ours = col(Writing.course_id) == permit.course.id
    page = wanted.among(permit.session.exec(select(func.count()).where(ours)).one())
    shown = select(Writing).where(ours).order_by(col(Writing.id).desc()).offset(page.offset).limit(page.size)
    return [_summary(permit.work, writing) for writing in permit.session.exec(shown).all()], page


@allowed(*TEACHING, audit="written")
def writing_report(permit: Permit, writing_id: int, wanted: PageWanted = EVERYTHING) -> WritingReport:
    writing = permit.session.get(Writing, writing_id)
    if writing is None or writing.course_id != permit.course.id:
        raise RefusedError("staff.no_such_writing")
    return _report(permit.work, writing, wanted)


def outcomes_of(work: Work, contacts: Iterable[Contact]) -> dict[str, str]:
    """By `Contact.message_key`, for whatever shows a conversation."""
    keys = [contact.message_key for contact in contacts if contact.message_key]
    return dict(work.session.exec(select(Message.key, OUTCOME).where(col(Message.key).in_(keys))).all())


def report_writings(work: Work, course: CourseRun) -> None:
    """Once the outbox has done all that it can with one, tell staff what became of it."""
    unreported = select(Writing).where(Writing.course_id == course.id, ~col(Writing.reported))
    for writing in work.session.exec(unreported).all():
        if (sent := _summary(work, writing)).waiting:
            continue
        writing.reported = True
        # Whoever wrote to one student needs to hear only that it did not arrive.
        plain = writing.group_kind == STUDENT and sent.outcomes[State.SENT]
        author = work.session.get(Enrolment, writing.author_id) if plain and writing.author_id else None
        if sent.outcomes:
            report = _report(work, writing, PageWanted(size=LISTED_IN_A_NOTICE))
            notify_staff(work, course, f"written:{writing.id}", report, but=author)


def _copies_of(writing: Writing) -> ColumnElement[bool]:
    written = (col(Message.course_id) == writing.course_id) & (col(Message.purpose) == Purpose.WRITTEN)
    return written & (col(Message.topic) == str(writing.id))


def _summary(work: Work, writing: Writing) -> Sent:
    copies = select(OUTCOME.label("outcome")).where(_copies_of(writing)).subquery()
    counted = work.session.exec(select(copies.c.outcome, func.count()).group_by(copies.c.outcome))
    outcomes = Counter[str](dict(counted.all()))
    one = select(Contact.text, Enrolment).select_from(Message).join(Enrolment).join(Contact)
    found = work.session.exec(one.where(_copies_of(writing), Contact.message_key == Message.key).limit(1))
    text, name = next(((text, reader.label) for text, reader in found), ("", ""))
    return Sent(writing, text, outcomes, name if writing.group_kind == STUDENT else "")


def _report(work: Work, writing: Writing, wanted: PageWanted) -> WritingReport:
    sent = _summary(work, writing)
    page, in_trouble = wanted.among(sent.outcomes.total()), col(Message.state).in_(TROUBLE)
    place = case((in_trouble, 0), (col(Message.state) == State.SENT, 2), else_=1)
    can_resend = in_trouble & (col(Message.expires_at) > work.now)
    rows = select(Message.id, Enrolment, OUTCOME, can_resend)
    rows = rows.join(Enrolment).where(_copies_of(writing)).order_by(place, col(Message.id))
    copies = [Copy(*row) for row in work.session.exec(rows.offset(page.offset).limit(page.size))]
    return WritingReport(sent, copies, page)

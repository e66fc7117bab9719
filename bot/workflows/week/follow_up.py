"""How the delivery went, and who has answered."""

import io
from collections import Counter
from functools import partial

from sqlalchemy import ColumnElement
from sqlmodel import col, func, select, update

from bot.letter import Attachment, Letter
from bot.store.drafts import Draft, Entry
from bot.store.messages import WEEKLY, Attempt, Message, Purpose, State
from bot.store.people import FEEDBACK, CourseRun, Enrolment
from bot.store.work import Runtime, Work
from bot.workflows.access import Asker, whole_number
from bot.workflows.courses.find_student import find_student, last_released, reference
from bot.workflows.notices import notify_staff
from bot.workflows.paging import page_of
from bot.workflows.views.deliveries import deliveries, tallies
from bot.workflows.views.digest import has_messages
from engine.safe_csv import write_csv

PAGE = 10
TROUBLE = (State.UNKNOWN, State.FAILED, State.EXPIRED)
# Never a questionnaire, nor the research question: that would tell staff who has agreed to research.
OWED = (*WEEKLY, Purpose.ANSWER, Purpose.INVITATION)


def report_delivery(work: Work, course: CourseRun) -> None:
    """Once the outbox has done all that it can, tell staff: how the week went, and of any later trouble."""
    draft = last_released(work, course)
    fresh = _in_trouble(course) & ~col(Message.reported)
    troubled = work.session.exec(select(Message.id).where(fresh).limit(1)).first()
    unreported = draft is not None and draft.reported_at is None
    busy = select(Message.id).where(
        Message.course_id == course.id,
        col(Message.purpose).in_(OWED),
        col(Message.state).in_([State.QUEUED, State.SENDING]),
    )
    if not (troubled or unreported) or work.session.exec(busy.limit(1)).first():
        return
    if draft and unreported:
        draft.reported_at = work.now
    if troubled or (draft and has_messages(work, draft)):
        work.session.exec(update(Message).where(fresh).values(reported=True))
        attempts = work.session.exec(select(func.max(Attempt.id))).one()
        notify_staff(
            work,
            course,
            f"delivery:{draft and draft.id}:{troubled}:{attempts}",
            partial(acks, just_sent=True),
        )


def acks(asker: Asker, argument: str = "", *, just_sent: bool = False) -> Letter:
    session, course = asker.session, asker.course
    draft = last_released(asker.work, course)
    week = draft.week if draft else 0
    counted = tallies(session, course, week)
    rows = select(Message.id, Message.purpose, Message.state, Message.expires_at, Enrolment).join(Enrolment)  # type: ignore[call-overload]
    current = (col(Message.week) == week) | (
        col(Message.week).is_(None) & (col(Message.expires_at) > asker.work.now)
    )
    troubled = rows.where(_in_trouble(course), current)
    silent = rows.where(
        Message.course_id == course.id,
        Message.purpose == Purpose.FEEDBACK,
        Message.week == week,
        Message.state == State.SENT,
        col(Message.acknowledged_at).is_(None),
        Message.verdict == "warning",
        not just_sent,
    )
    troubles, silences = (
        session.exec(select(func.count()).select_from(q.subquery())).one() for q in (troubled, silent)
    )
    page = page_of(asker, argument, max(troubles, silences), PAGE)
    troubled, silent = (
        session.exec(query.order_by(Message.id).offset(page.offset).limit(page.size)).all()
        for query in (troubled, silent)
    )
    text = asker.say(
        "staff.acks",
        week=week,
        states={tally.state: tally.students for tally in counted if tally.state != "no_message"},
        acknowledged=sum(tally.acknowledged for tally in counted),
        troubles=[(student.label, purpose, state) for _, purpose, state, _, student in troubled],
        silent=[row[-1].label for row in silent],
        silences=silences,
        lost=week in course.lost_weeks,
        page=page,
    )
    buttons = [
        [
            asker.button(
                "buttons.resend", "resend", f"{reference(student.id)} {number}", name=student.label[:30]
            )
        ]
        for number, _, _, expires_at, student in troubled
        if expires_at > asker.work.now
    ]
    return Letter(text, [*buttons, page.buttons(asker, "acks")], in_place=page.turned)


def resend(asker: Asker, argument: str) -> Letter:
    """Queue again a message that failed or may not have arrived. The gate is asked again too."""
    student, number = find_student(asker, argument)
    theirs = select(Message).where(_in_trouble(asker.course), Message.enrolment_id == student.id)
    if number:
        theirs = theirs.where(Message.id == whole_number(number))
    message = asker.session.exec(theirs.order_by(col(Message.id).desc()).with_for_update()).first()
    if message is None or message.expires_at <= asker.work.now:
        raise asker.refusal("staff.nothing_to_resend", name=student.label, outdated=message is not None)
    message.state, message.reason, message.reported = State.QUEUED, "", False
    message.not_before = asker.work.now
    if message.purpose in WEEKLY:
        message.any_hour = False
    if message.purpose != Purpose.INVITATION:
        message.address_id = None
    return Letter(asker.say("staff.resending", name=student.label))


def report(asker: Asker, _: str) -> Letter:
    """The term so far."""
    session, course = asker.session, asker.course
    sent: Counter[int] = Counter()
    acknowledged: Counter[int] = Counter()
    for tally in tallies(session, course):
        if tally.state == "no_message":
            continue
        sent[tally.week] += tally.students * (tally.state == State.SENT)
        acknowledged[tally.week] += tally.acknowledged
    warned = (
        select(Draft.week, func.count())
        .join(Entry)
        .where(Draft.course_id == course.id, ~col(Draft.rehearsal))
        .where(Entry.treatment == FEEDBACK, Entry.verdict == "warning")
    )
    warnings = dict(session.exec(warned.group_by(col(Draft.week))).all())
    weeks = [(week, warnings.get(week, 0), sent[week], acknowledged[week]) for week in sorted(sent)]
    sheet = partial(_term_sheet, asker.work.runtime, course.id) if weeks else None
    return Letter(asker.say("staff.report", weeks=weeks), make_attachment=sheet)


def _term_sheet(runtime: Runtime, course_id: int) -> Attachment:
    with runtime.reading() as work:
        rows = deliveries(work.session, work.session.get_one(CourseRun, course_id))
    out = io.StringIO()
    write_csv(
        out,
        ("student_id", "name", "week", "verdict", "risk", "state", "acknowledged_at"),
        (
            (
                *(row.student_id, row.name, row.week),
                *(
                    (row.verdict, row.risk and round(row.risk, 3))
                    if row.treatment == FEEDBACK
                    else (None, None)
                ),
                *(row.state, row.acknowledged_at and row.acknowledged_at.isoformat(timespec="seconds")),
            )
            for row in rows
        ),
    )
    return Attachment("term.csv", out.getvalue().encode("utf-8-sig"))


def _in_trouble(course: CourseRun) -> ColumnElement[bool]:
    return (
        (col(Message.course_id) == course.id)
        & col(Message.purpose).in_(OWED)
        & col(Message.state).in_(TROUBLE)
        & ~col(Message.key).startswith("research:")
    )

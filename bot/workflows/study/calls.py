"""What the study sends unasked: the research question, questionnaires and their reminders."""

from collections.abc import Callable
from datetime import datetime, timedelta
from functools import partial

from sqlalchemy import ColumnElement, exists
from sqlmodel import col, select

from bot.store.database import insert_new
from bot.store.messages import RESEARCH, Message, Purpose
from bot.store.people import STUDENT, Address, CourseRun, Enrolment, Link, Person, Recipient
from bot.store.study import Call, Consent, locked_design
from bot.store.work import Work
from bot.workflows.notices import tell_staff, write_to
from bot.workflows.study.answering import Sitting, instrument_for
from bot.workflows.study.consent import research_question
from engine.course.timetable import send_time, waking
from engine.errors import InputError
from engine.study.schedule import Round, open_rounds

TIME_TO_ANSWER = timedelta(days=1)
BATCH = 150
"""Students looked at in one turn, so that a large class never keeps the bot from answering."""


def make_calls(work: Work, course: CourseRun) -> None:
    settings = course.settings
    if settings.study is None:
        return
    baseline, week = settings.study.baseline_weeks, course.calendar.week_at(work.now)
    due: dict[str, Callable[[Call], None]] = {}
    for current in open_rounds(settings, work.now):
        # After a time offline only the latest call is made, not each one that was missed.
        turn = sum(moment <= work.now for moment in current.calls) - 1
        due[current.call_name(turn)] = partial(_call_to_round, work, course, current, turn)
    if baseline < week <= settings.weeks:
        due["arms"] = partial(_check_arms, work, course)
    asks_from = send_time(settings, max(baseline - 1, 0))
    if asks_from <= work.now == waking(settings, work.now) and week <= settings.weeks:
        # Daily, since students go on joining.
        today = work.now.astimezone(course.calendar.zone).date()
        due[f"consent:{today}"] = partial(_ask_the_silent, work, course, asks_from)
    if not due:
        return
    found = select(Call).where(Call.course_id == course.id, col(Call.name).in_(due))
    calls = {call.name: call for call in work.session.exec(found)}
    if new := due.keys() - calls.keys():
        insert_new(work.session, Call, [{"course_id": course.id, "name": name} for name in sorted(new)])
        calls = {call.name: call for call in work.session.exec(found)}
    for name, make in due.items():
        if not calls[name].done:
            make(calls[name])


def _call_to_round(work: Work, course: CourseRun, current: Round, turn: int, call: Call) -> None:
    try:
        instrument = instrument_for(course, current.name)
    except InputError as error:
        tell_staff(work, course, f"study:{current.name}:{current.week}", "study.not_sent", problem=str(error))
        return
    taking_part = exists().where(col(Consent.enrolment_id) == Enrolment.id, col(Consent.agreed))
    for student, _ in _next_students(work, course, call, taking_part):
        sitting = Sitting(work.session, student.enrolment_id, current, instrument)
        step = sitting.next_step("reminder" if turn else "opening")
        if step.place is not None:
            key = f"questionnaire:{student.enrolment_id}:{call.name}"
            ends = min((*current.calls[turn + 1 :], current.closes))
            delivery = {"topic": current.name, "week": current.week, "expires_at": ends}
            write_to(work, student, key, Purpose.QUESTIONNAIRE, step, **delivery)


def _ask_the_silent(work: Work, course: CourseRun, asks_from: datetime, call: Call) -> None:
    """Once each, for those who let the question pass or joined before there was a study."""
    silent = ~exists().where(col(Consent.enrolment_id) == Enrolment.id)
    asked = exists().where(col(Message.enrolment_id) == Enrolment.id, col(Message.topic) == RESEARCH)
    waited = col(Link.agreed_at) < work.now - TIME_TO_ANSWER
    if course.restored_at and course.restored_at >= asks_from:
        # Anyone whose turn came before the restore may have been asked, with no record left of it.
        waited &= col(Link.agreed_at) >= course.restored_at - TIME_TO_ANSWER
    for student, address in _next_students(work, course, call, silent & ~asked & waited):
        key, question = f"research:{student.enrolment_id}", research_question(work.session, student)
        write_to(work, student, key, Purpose.INVITATION, question, topic=RESEARCH, address_id=address.id)


def _check_arms(work: Work, course: CourseRun, call: Call) -> None:
    assigned = locked_design(work.session, course.id) is not None
    call.done = assigned or tell_staff(work, course, "study:arms", "study.no_arms") > 0


def _next_students(
    work: Work, course: CourseRun, call: Call, wanted: ColumnElement[bool]
) -> list[tuple[Recipient, Address]]:
    """The call's next few students, among those who agreed to messages."""
    rows = work.session.exec(
        select(Enrolment, Address, Person.language)
        .join(Link, col(Link.enrolment_id) == Enrolment.id)
        .join(Address, col(Address.id) == Link.address_id)
        .join(Person, col(Person.id) == Address.person_id)
        .where(Enrolment.course_id == course.id, Enrolment.role == STUDENT, Enrolment.id > call.reached)
        .where(col(Link.agreed_at).is_not(None), wanted)
        .order_by(col(Enrolment.id), col(Link.id))
        .limit(BATCH)
    ).all()
    call.done = len(rows) < BATCH
    call.reached = rows[-1][0].id if rows else call.reached
    return [
        (Recipient(course, language or course.settings.language, enrolment.id, address.channel), address)
        for enrolment, address, language in rows
    ]

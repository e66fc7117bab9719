"""What the database knows that bears on a week's plan."""

from collections import defaultdict
from collections.abc import Iterable
from typing import cast

from sqlmodel import Session, col, select

from bot.outbox.audience import chosen_languages, not_needed, reachable
from bot.outbox.gate import NOT_NEEDED, treatment_of
from bot.outbox.queue import weekly_key_sql
from bot.store.drafts import Adjustment, Draft, Entry
from bot.store.messages import Message, Purpose, State
from bot.store.people import STUDENT, CourseRun, Enrolment
from bot.workflows.privacy.erasure import forgotten_among
from bot.workflows.week.history import ClassHistory
from engine.feedback.week import Told, Verdict

REMEMBERED_WEEKS = 6


def recall(session: Session, course: CourseRun, week: int, student_ids: Iterable[str]) -> ClassHistory:
    in_course = (col(Enrolment.course_id) == course.id) & (col(Enrolment.role) == STUDENT)
    student_id, identified = col(Enrolment.student_id), ~col(Enrolment.unidentified)

    history: dict[str, list[Told]] = defaultdict(list)
    told = (
        select(student_id, Message.week, Message.verdict, Message.advice)
        .join(Message, col(Message.enrolment_id) == Enrolment.id)
        .where(
            Message.course_id == course.id, Message.purpose == Purpose.FEEDBACK, Message.state == State.SENT
        )
        .where(identified, col(Message.week).between(week - REMEMBERED_WEEKS, week - 1))
        .where(col(Message.verdict).is_not(None))  # A restore may have lost what was said.
        .order_by(col(Message.week))
    )
    for student, told_week, verdict, advice in session.exec(told):
        history[str(student)].append(Told(told_week or 0, cast(Verdict, verdict), tuple(advice.split())))

    notes = (
        select(student_id, Adjustment.note)
        .join(Adjustment)
        .join(Draft)
        .where(in_course, Draft.week == week, col(Draft.rehearsal).is_(False), Adjustment.note != "")
        .where(identified)
    )
    stored = session.exec(select(student_id, Enrolment.treatment, identified).where(in_course)).all()
    treatments = {
        kind: treatment_of(course, Enrolment(treatment=kind), week) for kind in {k for _, k, _ in stored}
    }
    return ClassHistory(
        history=dict(history),
        languages=chosen_languages(session, course),
        notes={str(student): note for student, note in session.exec(notes)},
        treatments={str(student): treatments[kind] for student, kind, sure in stored if sure},
        assigned=any(kind for _, kind, _ in stored),
        forgotten=frozenset(forgotten_among(session, course, student_ids)),
    )


def withheld_from(session: Session, course: CourseRun, week: int) -> dict[str, str]:
    """By student_id, why the week's message would not go to them as things stand."""
    skipped = (
        select(Adjustment.id)
        .join(Draft)
        .where(Adjustment.enrolment_id == Enrolment.id, col(Adjustment.skipped))
        .where(Draft.week == week, ~col(Draft.rehearsal))
    )
    sent = select(Message.id).where(
        Message.key == weekly_key_sql(Enrolment.id, str(week)), Message.state == State.SENT
    )
    rows = session.exec(
        select(
            Enrolment.student_id, skipped.exists(), Enrolment.stopped_at, reachable(course) | sent.exists()
        ).where(Enrolment.course_id == course.id, Enrolment.role == STUDENT)
    ).all()
    # Before anyone has joined, a preview is for reading the wording, and marking every message says nothing.
    begun = any(reached for *_, reached in rows)
    spared = select(Enrolment.student_id).join(Entry).join(Draft).where(not_needed())
    spared = spared.where(Draft.course_id == course.id, Draft.week == week, ~col(Draft.rehearsal))
    return dict.fromkeys(map(str, session.exec(spared)), NOT_NEEDED) | {
        str(student): "skipped" if skip else "stopped" if stopped_at else "unreachable"
        for student, skip, stopped_at, reached in rows
        if skip or (not reached and (stopped_at or begun))
    }

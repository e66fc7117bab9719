"""Who in the class has joined, inviting the rest, and taking a student out."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sqlmodel import col, select

from bot.channels.registry import ROSTER_COLUMNS
from bot.outbox.audience import has_agreed, has_left, reachable
from bot.store.messages import Message, Purpose, State
from bot.store.people import STUDENT, Enrolment
from bot.workflows.access import TEACHING, Permit, allowed
from bot.workflows.courses.find_student import student_meant
from bot.workflows.courses.open import lock_course
from bot.workflows.joining.addresses import address_book
from bot.workflows.joining.invitations import current_students
from bot.workflows.joining.outreach import NEVER_ARRIVED, InvitationsQueued, invite_directly
from bot.workflows.paging import Page, PageWanted
from bot.workflows.refusal import DeniedError, RefusedError
from bot.workflows.setup.settings import write_settings
from engine.course.settings import read_settings
from engine.errors import InputError
from engine.folder.answers import Put
from engine.names import folded

STATES = ("joined", "invited", "not_invited", "undelivered", "stopped", "left")
LOOKED_AT = ("id", "student_id", "name", "email", "listed", "left_week", "stopped_at", "unidentified")


@dataclass(frozen=True)
class Member:
    student: Enrolment
    state: str
    """One of STATES."""
    removed_by_staff: bool


@dataclass(frozen=True)
class Joining:
    counts: dict[str, int]
    """Of the whole class, for each state that it has."""
    members: list[Member]
    page: Page


@allowed(*TEACHING)
def joining(permit: Permit, words: str, state: str, wanted: PageWanted) -> Joining:
    """The students with these words in their name, id or address, and in this state if one is given."""
    course, week = permit.course, _week(permit)
    invitations = select(col(Message.enrolment_id), Message.state).where(
        Message.course_id == course.id, Message.purpose == Purpose.INVITATION
    )
    sent: dict[int | None, bool] = {}
    for number, outcome in permit.session.exec(invitations):
        sent[number] = sent.get(number, False) or State(outcome) not in NEVER_ARRIVED

    def state_of(student: Any) -> str:
        if has_left(student, week):
            return "left"
        if student.stopped_at:
            return "stopped"
        if student.agreed:
            return "joined" if student.reached or student.unidentified else "undelivered"
        return {True: "invited", False: "undelivered", None: "not_invited"}[sent.get(student.id)]

    # Plain rows will do for the whole class. Only the page's students are loaded whole.
    columns = [
        *(getattr(Enrolment, name) for name in LOOKED_AT),
        has_agreed(course).label("agreed"),
        reachable(course).label("reached"),
    ]
    everyone = select(*columns).where(Enrolment.course_id == course.id, Enrolment.role == STUDENT)
    rows = permit.session.connection().execute(everyone.order_by(col(Enrolment.name))).all()
    states, parts = list(map(state_of, rows)), folded(words).split()
    found = [
        (row.id, its)
        for row, its in zip(rows, states, strict=True)
        if state in ("", its) and _has_words(row, parts)
    ]
    counts, page = Counter(states), wanted.among(len(found))
    shown, removed = dict(found[page.offset : page.offset + page.size]), _removed(Path(course.folder))
    whole = {
        one.id: one for one in permit.session.exec(select(Enrolment).where(col(Enrolment.id).in_(shown)))
    }
    members = [
        Member(whole[number], its, whole[number].student_id in removed) for number, its in shown.items()
    ]
    return Joining({name: counts[name] for name in STATES if counts[name]}, members, page)


@allowed(*TEACHING, audit="send_invitations")
def invite(permit: Permit, channel: str) -> InvitationsQueued:
    if channel not in ROSTER_COLUMNS:
        raise DeniedError
    book = address_book(permit.work, permit.course, channel)
    if not (book.usable or book.shared):
        raise RefusedError("setup.no_addresses", column=ROSTER_COLUMNS[channel].name)
    students = current_students(permit.work, permit.course)
    staying = {each.student_id or "" for each in students if not has_left(each, _week(permit))}
    return invite_directly(permit, channel, staying)


@allowed(*TEACHING, audit="set_left")
def set_left(permit: Permit, enrolment_id: int, *, left: bool) -> Enrolment:
    """Say that a student has left, whatever the files say, or take that back. Their record stays."""
    course, student = lock_course(permit.work, permit.course.id), student_meant(permit, enrolment_id)
    if student.unidentified:
        raise RefusedError("identity.waiting", names=[student.label])
    if student.listed if left else student.student_id in _removed(Path(course.folder)):
        student.left_week = min(_week(permit), course.settings.weeks) if left else None
        key = ("exports", "students", student.student_id or "", "left_week")
        write_settings(permit.work, course, [Put(key, student.left_week)])
    return student


def _week(permit: Permit) -> int:
    """Whoever is taken out before the term has left as of week 1."""
    return max(permit.course.calendar.week_at(permit.work.now), 1)


def _removed(folder: Path) -> set[str]:
    """From the file, as the database's copy of it names no student."""
    try:
        return {who for who, said in read_settings(folder).exports.students.items() if said.left_week}
    except (InputError, OSError):
        return set()


def _has_words(student: Any, words: list[str]) -> bool:
    return all(word in folded(f"{student.name} {student.student_id} {student.email}") for word in words)

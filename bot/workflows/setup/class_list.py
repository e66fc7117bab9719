"""Who in the class has joined, inviting the rest, and taking a student out."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import ColumnElement
from sqlmodel import case, col, func, select, true

from bot.channels.registry import ROSTER_COLUMNS
from bot.outbox.audience import has_agreed, has_left, reachable, stays_through
from bot.store.messages import Message, Purpose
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
from engine.course.confirmation import Put
from engine.course.settings import read_settings
from engine.errors import InputError
from engine.names import folded

STATES = ("joined", "invited", "not_invited", "undelivered", "stopped", "left")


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
    course, run, its_state = permit.course, permit.session.connection().execute, _state(permit)
    in_class = (col(Enrolment.course_id) == course.id) & (col(Enrolment.role) == STUDENT)
    states = select(its_state).where(in_class).subquery()
    counts: dict[str, int] = dict(run(select(states.c[0], func.count()).group_by(states.c[0])).all())
    chosen = select(col(Enrolment.id)).where(in_class, its_state == state if state else true())
    chosen = chosen.order_by(col(Enrolment.name), col(Enrolment.id))
    if parts := folded(words).split():
        # No database here compares names without their accents.
        named = run(chosen.add_columns(col(Enrolment.name), col(Enrolment.student_id), col(Enrolment.email)))
        found = [number for number, *texts in named if _has_words(texts, parts)]
        page = wanted.among(len(found))
        ids = found[page.offset : page.offset + page.size]
    else:
        page = wanted.among(counts.get(state, 0) if state else sum(counts.values()))
        ids = list(run(chosen.offset(page.offset).limit(page.size)).scalars())
    shown = permit.session.exec(select(Enrolment, its_state).where(col(Enrolment.id).in_(ids)))
    removed = _removed(Path(course.folder))
    members = {student.id: Member(student, its, student.student_id in removed) for student, its in shown}
    return Joining(
        {name: counts[name] for name in STATES if name in counts}, [members[number] for number in ids], page
    )


def _state(permit: Permit) -> ColumnElement[str]:
    """Of an Enrolment."""
    course, among = permit.course, col(Enrolment.id).in_
    invited = select(Message.enrolment_id).where(
        Message.course_id == course.id, Message.purpose == Purpose.INVITATION
    )
    return case(
        (~stays_through(_week(permit)), "left"),
        (col(Enrolment.stopped_at).is_not(None), "stopped"),
        (reachable(course), "joined"),
        (has_agreed(course), case((col(Enrolment.unidentified), "joined"), else_="undelivered")),
        (among(invited.where(col(Message.state).not_in(NEVER_ARRIVED))), "invited"),
        (among(invited), "undelivered"),
        else_="not_invited",
    )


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


def _has_words(texts: Sequence[str], words: list[str]) -> bool:
    return all(map(folded(" ".join(texts)).__contains__, words))

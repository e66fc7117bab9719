"""The addresses that the roster lists: which can be used, and what follows when one changes."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from sqlmodel import col, delete, select

from bot.channels.registry import ROSTER_COLUMNS
from bot.store.database import insert_new
from bot.store.messages import Message, Purpose, State
from bot.store.people import STUDENT, Address, CourseRun, Enrolment, Invitation, Link, Person
from bot.store.work import Work
from bot.workflows.notices import tell_staff


@dataclass(frozen=True)
class AddressBook:
    """By enrolment."""

    usable: dict[int, str]
    shared: dict[int, str]
    """Nothing says which of them reads it, so it is used for none."""


def address_book(work: Work, course: CourseRun, channel: str) -> AddressBook:
    column = ROSTER_COLUMNS[channel]
    written = select(Enrolment.id, getattr(Enrolment, column.name)).where(
        Enrolment.course_id == course.id, Enrolment.role == STUDENT, col(Enrolment.listed)
    )
    holders = defaultdict(list)
    for number, text in work.session.exec(written):
        if handle := column.clean(text):
            holders[handle].append(number)
    return AddressBook(
        {numbers[0]: handle for handle, numbers in holders.items() if len(numbers) == 1},
        {number: handle for handle, numbers in holders.items() if len(numbers) > 1 for number in numbers},
    )


def link_all(work: Work, channel: str, handles: Mapping[int, str]) -> dict[int, tuple[Address, str | None]]:
    """Link a whole class at once, as yet without consent. Gives each enrolment's address and language."""
    session = work.session
    stored = select(Address, Person.language).join(Person).where(Address.channel == channel)
    known = {address.handle: (address, language) for address, language in session.exec(stored)}
    people = {handle: Person() for handle in handles.values() if handle not in known}
    session.add_all(people.values())
    session.flush()
    new = [Address(person_id=person.id, channel=channel, handle=handle) for handle, person in people.items()]
    session.add_all(new)
    session.flush()
    known |= {address.handle: (address, None) for address in new}
    row = {"channel": channel, "linked_at": work.now}
    links = [
        row | {"enrolment_id": number, "address_id": known[handle][0].id}
        for number, handle in handles.items()
    ]
    insert_new(session, Link, links)
    return {number: known[handle] for number, handle in handles.items()}


def follow_roster(work: Work, course: CourseRun) -> None:
    """Stop writing to an address that the roster has taken from a student: it may be someone else's."""
    for channel in ROSTER_COLUMNS:
        linked = select(Link, Address.handle, Enrolment).select_from(Link).join(Address).join(Enrolment)
        rows = work.session.exec(
            linked.where(Enrolment.course_id == course.id, Enrolment.role == STUDENT, Link.channel == channel)
        ).all()
        if not rows:
            continue
        book = address_book(work, course, channel)
        listed = book.usable | book.shared
        taken = set(listed.values())
        # A cell that has merely gone blank takes nothing away.
        moved = [
            (link, student)
            for link, handle, student in rows
            if listed.get(student.id) != handle and (student.id in listed or handle in taken)
        ]
        for link, _ in moved:
            _unlink(work, link)
        if moved:
            names = [student.label for _, student in moved]
            key = f"readdressed:{moved[0][0].id}"
            tell_staff(work, course, key, "channels.readdressed", names=names, channel=channel)


def _unlink(work: Work, link: Link) -> None:
    # The invitation that went there holds the student's code for the chat too.
    unused = (col(Invitation.enrolment_id) == link.enrolment_id) & col(Invitation.used_at).is_(None)
    work.session.exec(delete(Invitation).where(unused))
    work.session.exec(
        delete(Message).where(
            col(Message.enrolment_id) == link.enrolment_id,
            col(Message.purpose) == Purpose.INVITATION,
            (col(Message.address_id) == link.address_id) | (col(Message.state) == State.QUEUED),
        )
    )
    work.session.delete(link)
    work.session.flush()

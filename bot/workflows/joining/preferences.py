"""What a person chooses for themselves, in all of their courses."""

from sqlmodel import select

from bot.store.people import Address, Link, Person
from bot.workflows.access import MEMBERS, Actor, Permit, allowed


@allowed(*MEMBERS, audit="language")
def choose_language(permit: Permit, language: str) -> None:
    """A student's choice holds on all of their channels, whichever a message then goes by."""
    theirs = select(Person).join(Address).join(Link).where(Link.enrolment_id == permit.link.enrolment_id)
    for person in permit.session.exec(theirs):
        person.language = language


@allowed(*MEMBERS, audit="switch")
def choose_course(permit: Permit) -> None:
    """Make this the course, and the role, that their commands are meant for."""
    permit.person.current_enrolment_id = permit.link.enrolment_id


def chosen_among(actors: list[Actor]) -> Actor | None:
    """Of one person's roles, the one that they chose last."""
    chosen = actors[0].person.current_enrolment_id
    return next((actor for actor in actors if actor.enrolment and actor.enrolment.id == chosen), None)

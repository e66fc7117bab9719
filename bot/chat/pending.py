"""Waiting for a person's next line of text."""

from datetime import timedelta

from bot.store.people import Address, Person
from bot.store.work import Work
from bot.workflows.access import Asker, action_data

PATIENCE = timedelta(minutes=15)
"""Short, so that a line typed much later does not go to a student by surprise."""
AWAITED, PARKED, UNCONFIRMED = "awaited ", "parked ", "unconfirmed "
"""An action that waits for a line; a student's lines that wait for a course; a reply that waits for a yes."""


def expect(asker: Asker, action: str, argument: str) -> None:
    """Have the asker's next line handed to an action, after this argument."""
    if asker.address and asker.enrolment:
        keep(asker.work, asker.address, AWAITED, action_data(action, asker.enrolment.id, argument))


def keep(work: Work, address: Address, kind: str, text: str) -> None:
    person = work.session.get_one(Person, address.person_id)
    person.pending, person.pending_until = kind + text, work.now + PATIENCE


def peek(work: Work, address: Address, kind: str) -> str | None:
    """What was kept of this kind, if it is still fresh."""
    person = work.session.get_one(Person, address.person_id)
    kept, until = person.pending, person.pending_until
    return kept.removeprefix(kind) if kept and until and kept.startswith(kind) and work.now < until else None


def take(work: Work, address: Address, kind: str) -> str | None:
    """The same, after which nothing is kept."""
    kept, person = peek(work, address, kind), work.session.get_one(Person, address.person_id)
    person.pending = person.pending_until = None
    return kept

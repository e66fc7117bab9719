"""Waiting for a person's next line of text."""

from datetime import timedelta

from bot.replies.reader import action_data
from bot.workflows.access import Actor

PATIENCE = timedelta(minutes=15)
"""Short, so that a line typed much later does not go to a student by surprise."""
AWAITED, PARKED, UNCONFIRMED = "awaited ", "parked ", "unconfirmed "
"""An action that waits for a line; a student's lines that wait for a course; a reply that waits for a yes."""


def expect(actor: Actor, action: str, argument: str) -> None:
    """Have the person's next line handed to an action, after this argument."""
    keep(actor, AWAITED, action_data(action, actor.recipient.enrolment_id, argument))


def keep(actor: Actor, kind: str, text: str) -> None:
    actor.person.pending, actor.person.pending_until = kind + text, actor.work.now + PATIENCE


def peek(actor: Actor, kind: str) -> str | None:
    """What was kept of this kind, if it is still fresh."""
    kept, until = actor.person.pending, actor.person.pending_until
    fresh = until and actor.work.now < until
    return kept.removeprefix(kind) if kept and fresh and kept.startswith(kind) else None


def take(actor: Actor, kind: str) -> str | None:
    """The same, after which nothing is kept."""
    kept = peek(actor, kind)
    actor.person.pending = actor.person.pending_until = None
    return kept

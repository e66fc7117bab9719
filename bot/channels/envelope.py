"""What goes around a letter on a channel that has no buttons: a subject, and signed links."""

import asyncio
import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property
from typing import NamedTuple

from sqlalchemy.exc import SQLAlchemyError
from sqlmodel import col, select

from bot.channels.channel import NotSentError, RejectedError
from bot.channels.signed_links import LIFE, UNSUBSCRIBE_LIFE, Signer, Ticket, leads_away
from bot.letter import Letter
from bot.outbox.queue import enqueue
from bot.phrases import say
from bot.store.messages import Message, Purpose, State
from bot.store.people import STUDENT, Address, CourseRun, Enrolment, Link
from bot.store.work import Runtime, Work

OPTIONS, STOP, READ = "options", "stop", "read"
"""What every message to a student links to. READ only shows the whole of it."""
REPLIES_AN_HOUR = 3
"""Of one kind, to one address: whoever finds a link must not be able to flood a student's mailbox."""


class Anchor(NamedTuple):
    label: str
    url: str


@dataclass(frozen=True)
class Envelope:
    subject: str
    footer: str
    buttons: tuple[Anchor, ...] = ()
    options: Anchor | None = None
    unsubscribe: Anchor | None = None
    read: Anchor | None = None


def enqueue_reply(work: Work, link: Link, about: str, letters: Sequence[Letter], language: str) -> str | None:
    """Send what was asked for, and return its first message's key. None if it was asked for too often.

    If the same is still waiting to go, that one serves. A reply has no enrolment, so its key names the link.
    """
    prefix = f"link:{link.id}:{about}:"
    earlier = work.session.exec(
        select(Message.key, Message.state).where(
            Message.address_id == link.address_id,
            Message.created_at > work.now - timedelta(hours=1),
            col(Message.key).startswith(prefix, autoescape=True),
            col(Message.key).endswith(":0"),
        )
    ).all()
    if waiting := [key for key, state in earlier if state in (State.QUEUED, State.SENDING)]:
        return waiting[0]
    if len(earlier) >= REPLIES_AN_HOUR:
        return None
    key = prefix + secrets.token_hex(8)
    for number, letter in enumerate(letters):
        enqueue(work, f"{key}:{number}", Purpose.REPLY, letter, address_id=link.address_id, language=language)
    return f"{key}:0"


class Envelopes:
    """A message's envelope is the same each time, which lets a service recognise a repeat."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime

    @cached_property
    def _signer(self) -> Signer:
        """Made at the first send, as checking a channel must not need the database."""
        return Signer(self._runtime)

    async def around(self, address: Address, message: Message, letter: Letter) -> Envelope:
        try:
            return await asyncio.to_thread(self._make, address, message, letter)
        except SQLAlchemyError:
            raise NotSentError("The database could not be read.") from None

    def _make(self, address: Address, message: Message, letter: Letter) -> Envelope:
        link, enrolment, course = self._behind(address, message)
        kinds = message.key.split(":")

        def words(block: str, **values: object) -> str:
            return say(course, f"channels.{block}", message.language, **values)

        if enrolment.role != STUDENT:
            # A mail is too easily forwarded to carry the power to approve, or to look at a class.
            return Envelope(words("staff_subject", kinds=kinds), words("staff_footer", folder=course.folder))

        def anchor(label: str, action: str) -> Anchor:
            life = UNSUBSCRIBE_LIFE if action == STOP else LIFE
            ticket = Ticket(link, action, label, message.created_at + life, message.id)
            return Anchor(label, action if leads_away(action) else self._signer.url(ticket))

        return Envelope(
            words("subject", purpose=message.purpose, week=message.week, kinds=kinds),
            words("footer", agreed=link.agreed_at is not None),
            tuple(anchor(*button) for row in letter.buttons for button in row),
            *(anchor(words(name), name) for name in (OPTIONS, STOP, READ)),
        )

    def _behind(self, address: Address, message: Message) -> tuple[Link, Enrolment, CourseRun]:
        query = select(Link, Enrolment, CourseRun).select_from(Link).join(Enrolment).join(CourseRun)
        if message.key.startswith("link:"):
            query = query.where(Link.id == int(message.key.split(":")[1]))
        else:
            query = query.where(Link.enrolment_id == message.enrolment_id)
        with self._runtime.reading() as work:
            found = work.session.exec(query.where(Link.address_id == address.id)).first()
        if found is None:
            raise RejectedError("The address is no longer linked to the course.")
        return found

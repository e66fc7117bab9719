"""What goes around a letter on a channel that has no buttons: a subject, and signed links."""

import asyncio
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property
from typing import NamedTuple

from sqlalchemy.exc import SQLAlchemyError
from sqlmodel import select

from bot.channels.channel import NotSentError, RejectedError
from bot.channels.signed_links import LIFE, UNSUBSCRIBE_LIFE, Signer, Ticket, leads_away
from bot.letter import Letter
from bot.phrases import say
from bot.store.console import SIGNING_IN
from bot.store.messages import WEEKLY, Message
from bot.store.people import STUDENT, Address, CourseRun, Enrolment, Link
from bot.store.work import Runtime

OPTIONS, STOP, READ = "options", "stop", "read"
"""What every message to a student links to. READ only shows the whole of it."""
OWN_PAGE, UNLOCKED = "page", "unlocked"
"""The page of a student's progress. From a mail it opens only with UNLOCKED, which is mailed on its own."""
UNLOCKED_LIFE = timedelta(days=1)


def unlocks(action: str) -> bool:
    return action.split(":")[::2] == [OWN_PAGE, UNLOCKED]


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
    own_page: Anchor | None = None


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
        if message.topic == SIGNING_IN:
            subject, footer = (
                say(None, f"console.{part}", message.language) for part in ("subject", "footer")
            )
            return Envelope(subject, footer, (Anchor(*letter.buttons[0][0]),))
        link, enrolment, course = self._behind(address, message)
        # `kinds` is only for courses' own templates, which were written before there was `topic`.
        about = {"topic": message.topic, "kinds": message.key.split(":")}

        def words(block: str, **values: object) -> str:
            return say(course, f"channels.{block}", message.language, **values)

        if enrolment.role != STUDENT:
            # A mail is too easily forwarded to carry the power to approve, or to look at a class.
            origin = f"{self._runtime.config.public_url}/"
            pages = (
                Anchor(*each) for row in letter.buttons for each in row if each.action.startswith(origin)
            )
            footer = words("staff_footer", folder=course.folder)
            return Envelope(words("staff_subject", **about), footer, tuple(pages))

        def anchor(label: str, action: str) -> Anchor:
            life = UNSUBSCRIBE_LIFE if action == STOP else UNLOCKED_LIFE if unlocks(action) else LIFE
            ticket = Ticket(link, action, label, message.created_at + life, message.id)
            return Anchor(label, action if leads_away(action) else self._signer.url(ticket))

        return Envelope(
            words("subject", purpose=message.purpose, week=message.week, **about),
            words("footer", agreed=link.agreed_at is not None),
            tuple(anchor(*button) for row in letter.buttons for button in row),
            options=anchor(words(OPTIONS), OPTIONS),
            unsubscribe=anchor(words(STOP), STOP),
            read=anchor(words(READ), READ),
            own_page=anchor(words("own_page"), OWN_PAGE) if message.purpose in WEEKLY else None,
        )

    def _behind(self, address: Address, message: Message) -> tuple[Link, Enrolment, CourseRun]:
        query = select(Link, Enrolment, CourseRun).select_from(Link).join(Enrolment).join(CourseRun)
        if message.link_id:
            query = query.where(Link.id == message.link_id)
        else:
            query = query.where(Link.enrolment_id == message.enrolment_id)
        with self._runtime.reading() as work:
            found = work.session.exec(query.where(Link.address_id == address.id)).first()
        if found is None:
            raise RejectedError("The address is no longer linked to the course.")
        return found

"""Signed links: the buttons of a channel that has none of its own."""

import hashlib
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from itsdangerous import BadData, URLSafeSerializer

from bot.channels.registry import CHAT
from bot.store.database import signing_key
from bot.store.people import Link
from bot.store.work import Runtime, Work

PATH = "/a/"
LIFE = timedelta(days=30)
UNSUBSCRIBE_LIFE = timedelta(days=400)
"""Longer than any course, as a student must be able to unsubscribe from its first mail."""


def leads_away(action: str) -> bool:
    """Whether a button is an invitation to the chat, which is a plain link and needs no signature."""
    return action.startswith(CHAT.link_origin)


@dataclass(frozen=True)
class Ticket:
    """What a signed link allows: one action, by one address, for one enrolment, for a while."""

    link: Link
    action: str
    """A button's action, or the bare name of one."""
    label: str
    expires_at: datetime
    message_id: int | None = None


class Signer:
    """Make it outside any transaction, as the key is stored on first use."""

    def __init__(self, runtime: Runtime) -> None:
        self._origin = runtime.config.public_url
        with runtime.work() as work:
            key = signing_key(work.session)
        self._serializer = URLSafeSerializer(
            key, salt="link", signer_kwargs={"digest_method": hashlib.sha256}
        )

    def token(self, ticket: Ticket) -> str:
        expiry = int(ticket.expires_at.timestamp())
        return self._serializer.dumps(
            [ticket.link.id, _stamp(ticket.link), expiry, ticket.message_id, ticket.action, ticket.label]
        )

    def url(self, ticket: Ticket) -> str:
        return f"{self._origin}{PATH}{self.token(ticket)}"

    def read(self, work: Work, token: str) -> Ticket | None:
        """None if it is forged, or its address no longer speaks for the enrolment. It may have expired."""
        try:
            link_id, _, expiry, message_id, action, label = self._serializer.loads(token)
        except BadData:
            return None
        if (link := work.session.get(Link, link_id)) is None:
            return None
        ticket = Ticket(link, action, label, datetime.fromtimestamp(expiry, UTC), message_id)
        return ticket if self.token(ticket) == token else None


def _stamp(link: Link) -> str:
    """Changes if the row is given to another address, or made again after a backup is restored."""
    whose = f"{link.enrolment_id}:{link.address_id}:{link.linked_at.timestamp()}"
    return hashlib.sha256(whose.encode()).hexdigest()[:8]

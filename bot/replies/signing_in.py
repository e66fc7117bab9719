"""Sending someone their own link to the console."""

from datetime import timedelta

from bot.letter import Button, Letter
from bot.outbox.queue import enqueue
from bot.phrases import say
from bot.replies.reader import Reader
from bot.store.console import SIGNING_IN
from bot.store.messages import Purpose
from bot.store.people import Address
from bot.store.work import Work
from bot.workflows.joining.signing_in import LINK_LIFE, hash_of, new_link


def own_link(reader: Reader, url: str) -> Letter:
    return reader.letter("console.own_link", url=url)


def send_link(
    work: Work,
    address: Address,
    language: str,
    destination: str = "",
    *,
    text: str | None = None,
    life: timedelta = LINK_LIFE,
) -> None:
    """By a channel that has no chat. An invitation gives its own `text`, and a longer `life`."""
    url = new_link(work, address, destination, life)
    button = Button(say(None, "console.sign_in", language), url)
    # A mailbox that bounced may work again, and nothing else would tell us.
    address.blocked_at = None
    enqueue(
        work,
        f"{SIGNING_IN}:{hash_of(url)}",
        Purpose.REPLY,
        Letter(text or say(None, "console.link_by_mail", language), [[button]]),
        topic=SIGNING_IN,
        address_id=address.id,
        language=language,
        expires_at=work.now + life,
    )

"""What a channel with commands hears, in terms that belong to no channel."""

from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from typing import Protocol

from starlette.routing import Route

Menu = dict[str, str]
"""Commands and their descriptions."""


@dataclass(frozen=True)
class Press:
    action: str
    remote_id: str | None
    """Of the message that the button is on."""
    longest_toast: int
    acknowledge: Callable[[str | None], Awaitable[None]]
    """Tells the app that the press arrived, with or without a toast."""


@dataclass(frozen=True)
class File:
    name: str
    too_large: bool
    fetch: Callable[[], Awaitable[bytes | None]]
    """Gives None if the download fails."""


@dataclass(frozen=True)
class Post:
    text: str
    is_caption: bool
    """The post is a picture, a voice note or a file."""
    forwarded: bool
    quoted: list[str]
    """The actions of the buttons on the message that it answers."""
    file: File | None


@dataclass(frozen=True)
class Heard:
    """One thing that a person did in their own chat with the bot."""

    channel: str
    handle: str
    name: str
    language: str
    """That of their app: used only while they are in no course."""
    blocked: bool
    content: Press | Post | None
    show_menu: Callable[[Menu], Awaitable[None]]


Parse = Callable[[str], Heard | None]
"""Reads a stored update. None if it is not to be answered."""
Answer = Callable[[Parse, int], Awaitable[None]]
"""Handles the Incoming row with this id. A listener is given one, and so need not import the chat."""


class Listener(Protocol):
    """Built from the Runtime, the open Channel, an Answer, and a function that gives a language's Menu."""

    def failing(self) -> str | None:
        """While updates are not being taken in: the channel's name, or "database"."""

    async def introduce(self) -> None:
        """Have the service confirm our credentials, and note what invitation links need."""

    async def catch_up(self, *, fetch: bool) -> bool:
        """Answer what was said while nobody listened. False if nothing can be fetched, as under a webhook."""

    async def listen(self, webhook_url: str | None) -> None:
        """Receive and answer until cancelled, by webhook or else by polling."""

    def polling(self) -> AbstractAsyncContextManager[None]:
        """Receive and answer while the block lasts, without changing how the service hands updates over."""

    def webhook_route(self, path: str) -> Route: ...

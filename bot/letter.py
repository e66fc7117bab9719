"""What a message says, whatever channel carries it."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from engine.errors import InputError


class Button(NamedTuple):
    label: str
    action: str
    """What a press hands to `bot.chat.actions.press`. At most 64 bytes."""


class Attachment(NamedTuple):
    name: str
    content: bytes


Keyboard = Sequence[Sequence[Button]]


class Later(NamedTuple):
    """A reply that needs slow work first, such as reading the course's files."""

    job: Callable[[], Any]
    """It must be able to cross to a worker, and running it twice must do no harm."""
    present: Callable[[Any], "Letter | list[Letter]"]
    explain: Callable[[InputError], str]


@dataclass(frozen=True)
class Letter:
    text: str
    """Plain text. A channel only escapes it."""
    buttons: Keyboard = ()
    """The first is the yes: agree, got it, approve."""
    attachment: Attachment | None = None
    make_attachment: Callable[[], Attachment] | None = None
    """Too slow for the resident bot, such as drawing a chart. It must be able to cross to a worker."""
    later: Later | None = None
    """The letters that it gives take this one's place. Only a chat can wait for them."""
    in_place: bool = False
    """Rewrites the message whose button was pressed, where the channel can."""
    toast: bool = False
    """A brief word in answer to a press: no message of its own, where the channel can do without."""


def dump_buttons(buttons: Keyboard) -> str:
    return json.dumps([row for row in buttons if row], ensure_ascii=False)


def load_buttons(text: str) -> Keyboard:
    return [[Button(*button) for button in row] for row in json.loads(text)]

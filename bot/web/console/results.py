"""What a page or a form can answer with."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from bot.letter import Attachment


class Show:
    """A template in templates/console/, and its values. It is rendered after the transaction has ended."""

    def __init__(self, template: str, status: int = 200, /, **values: object) -> None:
        self.template, self.status, self.values = template, status, values


@dataclass(frozen=True)
class Done:
    """A form has done its work. The browser goes on to a page, which says so."""

    outcome: str = ""
    to: str | None = None
    """From `Visit.url`. By default, the page that held the form."""


@dataclass(frozen=True)
class Redirect:
    to: str


@dataclass(frozen=True)
class SignedIn:
    """The browser's session is replaced. With no secret, it is signed out."""

    to: str
    secret: str | None = None
    seconds: int | None = None
    """How long the browser keeps it. By default, until it is closed."""


@dataclass(frozen=True)
class File:
    attachment: Attachment
    inline: bool = False
    """Shown, as a chart or a report is, and not saved. No script runs in it."""


@dataclass(frozen=True)
class Later:
    """Slow work, done outside any transaction. `then` gets a fresh Visit and the job's result."""

    job: Callable[[], Any]
    then: Callable[[Any, Any], "Result"]
    in_worker: bool = True
    """A worker's job and result must be picklable. Otherwise it runs in a thread: load no pandas there."""


Result = Show | Done | Redirect | SignedIn | File | Later

"""A row of the console's table: a page or a form, and who may use it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from bot.console_links import COURSES, ROOT

ANYONE, SIGNED_IN, TEACHER = "anyone", "signed_in", "teacher"
"""Who may use a route outside any course. TEACHER is someone whom the operator has let make courses."""
LARGEST_FORM = 2**16

Handler = Callable[[Any], Any]
"""Takes a `Visit`, and returns one of the kinds in `results.py`."""


@dataclass(frozen=True)
class Route:
    method: str
    own_path: str
    handler: Handler
    who: tuple[str, ...]
    """Roles in the course that the path names, or else one of ANYONE, SIGNED_IN and TEACHER."""
    largest: int = LARGEST_FORM
    """In bytes. Only a form that allows more than the default takes files."""

    @property
    def name(self) -> str:
        return self.handler.__name__

    @property
    def in_course(self) -> bool:
        return self.who not in ((ANYONE,), (SIGNED_IN,), (TEACHER,))

    @property
    def path(self) -> str:
        return (f"{COURSES}/{{course}}" if self.in_course else ROOT) + self.own_path


def page(path: str, handler: Handler, who: str, *others: str) -> Route:
    """It must change nothing, but for the audit trail and the record that staff have seen something."""
    return Route("GET", path, handler, (who, *others))


def form(path: str, handler: Handler, who: str, *others: str, largest: int = LARGEST_FORM) -> Route:
    return Route("POST", path, handler, (who, *others), largest)

"""What one of these pages holds."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from bot.letter import Button, Letter
from bot.store.people import CourseRun


class Sending(NamedTuple):
    """A message that a student has asked for."""

    channel: str
    key: str | None
    """None if it was not queued, as they have asked too often."""


class Bar(NamedTuple):
    week: int
    value: str
    """Empty if nothing is recorded."""
    height: int
    """Out of 100."""


class Chart(NamedTuple):
    label: str
    bars: list[Bar]


@dataclass(frozen=True)
class Page:
    course: CourseRun
    language: str
    letters: Sequence[Letter]
    text_box: bool = False
    menu: Sequence[Button] = ()
    sending: Sending | None = None
    """The page is about this message, and `with_outcome` words it each time that it is shown."""
    unfinished: bool = False
    """That message has yet to leave."""
    typed: str = ""
    """Words that were not taken. They are shown again, so that they are not lost."""
    tab: str = ""
    """The action of the link at the top that leads to this page, if one does."""
    charts: Sequence[Chart] = ()

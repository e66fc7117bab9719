"""Long lists, a page at a time."""

from dataclasses import dataclass

from bot.letter import Button
from bot.workflows.access import Asker, whole_number


@dataclass(frozen=True)
class Page:
    number: int
    last: int
    size: int
    turned: bool
    """Reached by a button, so it takes the place of the page before."""

    @property
    def offset(self) -> int:
        return (self.number - 1) * self.size

    def buttons(self, asker: Asker, action: str) -> list[Button]:
        steps = (("buttons.previous", self.number - 1), ("buttons.next", self.number + 1))
        return [asker.button(label, action, f"{TURN}{to}") for label, to in steps if 1 <= to <= self.last]


TURN = "¶"
"""Begins a button's argument that is a page number."""


def page_of(asker: Asker, argument: str, total: int, size: int) -> Page:
    """A terminal scrolls, so it gets everything on one page."""
    if asker.address is None and size > 1:
        size = max(total, 1)
    last = max(1, -(-total // size))
    number = min(max(whole_number(argument.removeprefix(TURN)), 1), last)
    return Page(number, last, size, argument.startswith(TURN))

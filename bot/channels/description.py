"""What the rest of Headway may know about a channel.

Its code is named as "module:name", so that a channel's library is imported only when the channel is used.
"""

from collections.abc import Callable
from dataclasses import dataclass

from bot.config import Config


@dataclass(frozen=True)
class RosterColumn:
    name: str
    holds: str
    """For an error message: "one e-mail address"."""
    clean: Callable[[str], str | None]
    """The one recipient that a cell names, in its one spelling. Else None."""


@dataclass(frozen=True, kw_only=True)
class Description:
    name: str
    """As in course.toml."""
    settings: type[Config]
    needs: tuple[str, ...]
    """The settings that it cannot do without."""
    transport: str
    """Its `Channel`, which is built from the Runtime."""
    longest_text: int | None = None
    """A message of this many bytes always fits."""
    roster_column: RosterColumn | None = None
    """Where its addresses are listed, if it can write to a student first."""
    forwardable: bool = False
    """People pass its messages on, so a link in one must not show a student's data."""

    def missing(self, config: Config) -> list[str]:
        return [f"HEADWAY_{name.upper()}" for name in self.needs if getattr(config, name, None) is None]


@dataclass(frozen=True, kw_only=True)
class ChatDescription(Description):
    """A channel with commands and buttons of its own. People join it by opening a link."""

    title: str
    listener: str
    link_origin: str
    link_maker: str
    """Makes an invitation's link, from the Runtime and a code."""

"""The signals of the weekly table. Readers, the model, clusters and templates take the list from here."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Signal:
    name: str
    maximum: float | None
    """The top of the scale, which starts at 0. A count has none."""
    over_weeks: Literal["mean", "sum"]
    letter: str | None = None
    """Its name in the published method, if it has one."""


SIGNALS = (
    Signal("attendance", 1, "mean", "A"),
    Signal("video", 100, "mean", "V"),
    Signal("practical", 100, "mean", "W"),
    Signal("discussion", 1, "mean", "M"),
    Signal("reflection", 2, "mean", "R"),
    Signal("quiz", 100, "mean", "Q"),
    Signal("content_views", None, "sum"),
    Signal("forum_activity", None, "sum"),
    Signal("clicks", None, "sum"),
)
DAYS = "days"
"""As the source of `clicks`, says that it holds days active."""
NAMES = tuple(signal.name for signal in SIGNALS)
POSITION = {name: position for position, name in enumerate(NAMES)}

"""What has happened in a course so far, in a form that needs no database."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from engine.feedback.week import History


@dataclass(frozen=True)
class ClassHistory:
    """Each mapping is by student_id."""

    history: History = field(default_factory=dict)
    languages: Mapping[str, str] = field(default_factory=dict)
    notes: Mapping[str, str] = field(default_factory=dict)
    treatments: Mapping[str, str] = field(default_factory=dict)
    """What each enrolled student gets this week."""
    assigned: bool = False
    """A study's arms are stored."""
    forgotten: frozenset[str] = frozenset()
    withheld: Mapping[str, str] = field(default_factory=dict)
    """Why this week's message will not go: "skipped", "stopped" or "unreachable". Only for a preview."""


def with_note(text: str, note: str) -> str:
    """A message with an instructor's paragraph put before its closing one."""
    *body, closing = text.split("\n\n")
    return "\n\n".join([*body, note, closing] if body else [closing, note])

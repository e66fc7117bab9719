"""What reading a course folder found out, besides the table."""

import hashlib
import json
from dataclasses import asdict, dataclass, field
from typing import Any

from engine.course.confirmation import Confirmation, typed_number
from engine.errors import InputError

LETTERS = "abcdefghij"


@dataclass(frozen=True)
class Choice:
    label: str
    setting: tuple[str, ...]
    """The path of the key in course.toml that this answer writes."""
    value: str | int | float | bool | list[str] | list[int] | list[dict[str, Any]]


@dataclass(frozen=True)
class Question:
    """Something that the files cannot settle. An open one holds the draft."""

    key: str
    """Stays the same for as long as the question is open."""
    text: str
    choices: tuple[Choice, ...]
    """The first is the proposed answer."""
    takes_number: bool = False
    """Whether any number may be typed instead, as the value of the first choice's setting."""

    @property
    def tag(self) -> str:
        """Short enough for a button, and different if the choices are."""
        stored = asdict(self)
        return hashlib.sha256(json.dumps([self.key, stored["choices"]]).encode()).hexdigest()[:12]

    def chosen(self, reply: str) -> Choice:
        """The choice with this label or letter, or a number where the question takes one."""
        letters = dict(zip(LETTERS, self.choices, strict=False))
        labels = {choice.label.casefold(): choice for choice in reversed(self.choices)}
        if choice := (letters | labels).get(reply.strip().casefold()):
            return choice
        if self.takes_number and reply.strip()[:1].isdecimal():
            return Choice(reply.strip(), self.choices[0].setting, typed_number(reply))
        raise InputError(f"Answer with {', '.join(letters)}{' or a number' if self.takes_number else ''}.")


@dataclass(frozen=True)
class FileReport:
    name: str
    kind: str
    """What the file was taken for, such as "weekly table"."""
    notes: tuple[str, ...] = ()
    """What was understood, in short."""
    attention: tuple[str, ...] = ()
    """What in it was not used: tabs, columns, rows and people."""
    items: tuple[str, ...] = ()
    """A line on each of its items."""
    earlier: bool = False
    """It is about a week before the last one, so staff have seen this report."""
    confirmation: Confirmation | None = None
    """In the report on an upload that has marks."""
    questions: int = 0
    """In the report on an upload: how many are now open."""


@dataclass(frozen=True)
class Findings:
    files: tuple[FileReport, ...] = ()
    questions: tuple[Question, ...] = ()
    doubts: tuple[str, ...] = ()
    """Reasons to hold this week's draft: a stale, partial or wrong-course export, a class gone quiet."""
    confirmation: Confirmation = field(default_factory=Confirmation)
    """It does not hold the draft: the week goes without the marks that wait in it."""
    remarks: tuple[str, ...] = ()
    """Worth knowing, but no reason to hold."""
    downloads: tuple[str, ...] = ()
    """What to download for each signal that no file gives."""

    @property
    def newly_marked(self) -> tuple[str, ...]:
        """The titles of the items that wait for a yes."""
        return tuple(item.title for item in self.confirmation.items)

"""What is kept of a pull, alike for every platform. A mark that its student can't see is never in it."""

from dataclasses import dataclass, field
from datetime import date
from typing import Literal

from pydantic import AwareDatetime

CellState = Literal["missing", "not_set", "excused", "submitted", "hidden", "marked"]
STAFF = "staff"
"""Stands for a member of staff as the author of a post."""


@dataclass(frozen=True, slots=True)
class Category:
    name: str
    weight: float | None = None
    """Points of the final 100."""
    drop_lowest: int = 0


@dataclass(frozen=True, slots=True)
class Summary:
    platform: str
    """Such as "Moodle"."""
    url: str
    categories: tuple[Category, ...] = ()
    has_clicks: bool = False
    """The platform counts page views. Without them, activity is the days on which a student was seen."""
    notes: tuple[str, ...] = ()
    """What could not be read, and what would put that right."""


@dataclass(frozen=True, slots=True)
class Member:
    name: str
    given_name: str = ""
    email: str = ""
    id: str = ""
    login: str = ""
    section: str = ""
    joined: date | None = None
    inactive: str = ""
    """Why they are not enrolled now, such as "suspended"."""
    staff: bool = False


@dataclass(frozen=True, slots=True)
class Work:
    title: str
    quiz: bool = False
    maximum: float | None = None
    steps: tuple[str, ...] = ()
    """Of its scale, lowest first."""
    passing_step: str = ""
    pass_mark: float | None = None
    """Out of 100."""
    link: str = ""
    due: AwareDatetime | None = None
    late_until: AwareDatetime | None = None
    deadlines_complete: bool = True
    category: str = ""
    weight: float | None = None
    visible: bool = True
    tells_submission: bool = False


@dataclass(frozen=True, slots=True)
class Cell:
    state: CellState
    points: float | None = None
    word: str = ""
    comment: str = ""
    """In HTML, as are posts, questions and explanations."""
    handed_in: AwareDatetime | None = None
    due: AwareDatetime | None = None
    """The student's own deadline."""


@dataclass(frozen=True, slots=True)
class WrongAnswer:
    number: int
    question: str
    explanation: str = ""


@dataclass(frozen=True, slots=True)
class Material:
    title: str
    link: str = ""
    expected: AwareDatetime | None = None
    """When students should have got to it."""


@dataclass(frozen=True, slots=True)
class Post:
    thread: str
    at: AwareDatetime
    text: str
    opens: bool = False


@dataclass(slots=True)
class Pull:
    """A course as a platform showed it. Students go by the platform's number for their account."""

    summary: Summary
    work: dict[str, Work] = field(default_factory=dict)
    materials: dict[str, Material] = field(default_factory=dict)
    threads: dict[str, str] = field(default_factory=dict)
    """For each discussion, something that changes when it does, so that a quiet one is not fetched again."""

    members: dict[str, Member] = field(default_factory=dict)
    last_seen: dict[str, AwareDatetime] = field(default_factory=dict)
    totals: dict[str, float] = field(default_factory=dict)
    """The platform's course total out of 100, where it holds no hidden mark."""

    # The keys of these are made by `key_of`, from a student and a piece of work, material, post or hour.
    cells: dict[str, Cell] = field(default_factory=dict)
    wrong_answers: dict[str, tuple[WrongAnswer, ...]] = field(default_factory=dict)
    completed: dict[str, AwareDatetime] = field(default_factory=dict)
    posts: dict[str, Post] = field(default_factory=dict)
    clicks: dict[str, int] = field(default_factory=dict)


PERSONAL_TABLES = ("members", "last_seen", "totals", "cells", "wrong_answers", "completed", "posts", "clicks")
TABLES = ("work", "materials", "threads", *PERSONAL_TABLES)


def key_of(student: object, thing: object) -> str:
    return f"{student}/{thing}"


def student_in(key: str) -> str:
    return key.partition("/")[0]


def thing_in(key: str) -> str:
    return key.partition("/")[2]

"""The one shape that every reader returns. Nothing past the readers knows where a mark came from."""

from dataclasses import dataclass, field
from datetime import datetime
from enum import IntEnum, StrEnum

import pandas as pd

from engine.course.export_settings import ItemSignal


class Listing(IntEnum):
    """How far a file can be trusted to list the class, best first."""

    GRADEBOOK = 1
    LIST = 2
    MENTIONS = 3


class State(IntEnum):
    """What a cell says of a student's work. Of two versions of an item, the higher state counts."""

    MISSING = 0
    EXCUSED = 1
    SUBMITTED = 2
    UNRELEASED = 3
    MARKED = 4


class Action(StrEnum):
    """What a click was. Most are named for the grade forecast's published counts."""

    OTHER = "other"
    VISIT = "visits"
    PAGE = "pages"
    HOMEWORK = "homework"
    TEST = "tests"
    PEER_ASSESSMENT = "peer_assessments"
    POST = "posts"
    ANNOUNCEMENT = "announcements"
    TASK = "tasks"
    MY_GRADES = "my_grades"
    REVIEW_QUESTIONS = "review_questions"
    SLIDES = "review_slides"
    FORUM = "forum"


ACTIONS = tuple(Action)


@dataclass(frozen=True)
class Item:
    title: str
    signal: ItemSignal = "practical"
    maximum: float | None = None
    percent: bool = False
    """Its marks are percentages already, whatever it was marked out of."""
    key: str = ""
    """The platform's id for it, which outlasts a change of title."""
    week: int | None = None
    total: bool = False
    tells_release: bool = False
    words: tuple[str, ...] = ()
    """What stands in its cells in place of a number, such as a letter grade."""
    mention: bool = False
    """The file only shows who handed it in: it is an item if another file marks it."""
    from_file_name: bool = False
    """The title is only the file's name, which holds the real one somewhere."""


@dataclass(frozen=True, eq=False)
class Export:
    """A file's content. In every frame `person` is a position in `people`, and times are local."""

    kind: str
    people: pd.DataFrame = field(default_factory=pd.DataFrame)
    """The fields of `Person`: everyone the file names, as it names them."""
    listing: Listing = Listing.MENTIONS
    snapshot: bool = False
    """It shows how things stood when it was downloaded, not when they happened."""
    taken: datetime | None = None
    """When it was downloaded, if it says."""
    span: tuple[datetime, datetime] | None = None
    """Its first and last event."""
    notes: tuple[str, ...] = ()
    source: str = ""
    """As in `WeeklyTable.sources`."""

    items: tuple[Item, ...] = ()
    marks: pd.DataFrame | None = None
    """person, item (a position in `items`), state, points, comment, at (when it was handed in)."""
    answers: pd.DataFrame | None = None
    """To the questions of its one quiz: person, at, number, question, wrong, scored (not just compared)."""
    events: pd.DataFrame | None = None
    """person, at, action (a position in ACTIONS), count."""
    joins: pd.DataFrame | None = None
    """person, at."""
    presence: pd.DataFrame | None = None
    """person, at, session, present (NaN if excused)."""
    plays: pd.DataFrame | None = None
    """person, at, item, verb, position, target, length, progress, segments."""
    posts: pd.DataFrame | None = None
    """person, at, week, key, text, opens (a thread), journal."""
    weekly: pd.DataFrame | None = None
    """person, week (NaN for the week of the download), and any of the signals."""
    roster: pd.DataFrame | None = None
    """As in `WeeklyTable.students`."""
    explanations: pd.DataFrame | None = None
    """quiz, question, explanation."""


def span_of(times: "pd.Series[pd.Timestamp]") -> tuple[datetime, datetime] | None:
    return (times.min(), times.max()) if times.notna().any() else None

"""The one shape that every reader returns. Nothing past the readers knows where a mark came from.

An export holds what its source states. What the source leaves open is None, empty or NaT.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from enum import IntEnum, StrEnum

import numpy as np
import pandas as pd

from engine.course.export_settings import ItemSignal


class Listing(IntEnum):
    """How far a file can be trusted to list the class, best first."""

    GRADEBOOK = 1
    LIST = 2
    MENTIONS = 3


class CellState(IntEnum):
    """What a cell says of a student's work. Of two versions of an item, the higher state counts."""

    MISSING = 0
    NOT_SET = 1
    """The work was not given to this student."""
    EXCUSED = 2
    SUBMITTED = 3
    """Handed in, with no number. If the cell has a `word`, that is its mark."""
    UNRELEASED = 4
    MARKED = 5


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
class Scale:
    """Marks that are words, letters or steps, and so neither points nor percentages."""

    steps: tuple[str, ...] = ()
    """Lowest first. Empty if the source does not give their order."""
    passing: str = ""
    """The lowest step that passes."""
    name: str = ""


@dataclass(frozen=True)
class Item:
    title: str
    signal: ItemSignal = "practical"
    maximum: float | None = None
    percent: bool = False
    """Its marks are percentages already, whatever it was marked out of."""
    scale: Scale | None = None
    """Its marks are in the `word` column, even those that look like numbers."""
    words: tuple[str, ...] = ()
    """The different values in its `word` column."""
    pass_mark: float | None = None
    """Out of 100."""
    key: str = ""
    """The platform's id for it, which outlasts a change of title."""
    link: str = ""

    week: int | None = None
    due: datetime | None = None
    late_until: datetime | None = None
    deadlines_complete: bool = True
    """False if some students may have a later deadline that the source can't show."""
    group: str = ""
    """The name of one of `Export.groups`."""
    weight: float | None = None
    """Points of the final 100. 0 if it does not count."""

    total: bool = False
    """It sums other columns, or is no piece of work for another reason."""
    course_total: bool = False
    visible: bool | None = None
    """Whether students can see the item at all."""
    tells_release: bool = False
    """The source tells hidden marks from visible ones, so MARKED means that the student can see it."""
    posted_by_hand: bool = False
    """Its marks stay hidden until staff post them."""
    tells_submission: bool = False
    """The source shows all work that was handed in, so MISSING means that none was."""
    mention: bool = False
    """The file only shows who handed it in: it is an item if another file marks it."""
    from_file_name: bool = False
    """The title is only the file's name, which holds the real one somewhere."""


@dataclass(frozen=True)
class Group:
    """A category of the gradebook."""

    name: str
    weight: float | None = None
    """Points of the final 100."""
    drop_lowest: int = 0


@dataclass(frozen=True)
class Material:
    """Something to read or watch."""

    title: str
    link: str = ""
    week: int | None = None
    video: bool = False


@dataclass(frozen=True)
class Field:
    """A column of one of an export's frames."""

    dtype: str
    default: object = None
    """What a reader that leaves the column out gets. With None, it must be given."""


POSITION, NUMBER, TEXT, FLAG, TIME = map(Field, ("int64", "float64", "object", "bool", "datetime64[s]"))
ANY_NUMBER, ANY_TEXT, ANY_TIME = Field(NUMBER.dtype, np.nan), Field(TEXT.dtype, ""), Field(TIME.dtype, pd.NaT)
SHORT_POSITION = Field("int32")
"""For the frames of logs, which run to millions of rows."""
FRAMES: Mapping[str, Mapping[str, Field]] = {
    "marks": {
        "person": POSITION,
        "item": POSITION,
        "state": Field("int8"),
        "points": ANY_NUMBER,
        "word": ANY_TEXT,
        "comment": ANY_TEXT,
        "at": ANY_TIME,
        "due": ANY_TIME,
    },
    "answers": {
        "person": POSITION,
        "item": Field(POSITION.dtype, 0),
        "at": TIME,
        "number": POSITION,
        "question": TEXT,
        "wrong": FLAG,
        "scored": FLAG,
        "explanation": ANY_TEXT,
    },
    "events": {"person": SHORT_POSITION, "at": TIME, "action": Field("int8"), "count": Field("float32")},
    "visits": {"person": POSITION, "at": TIME, "count": ANY_NUMBER},
    "idle": {"person": POSITION, "week": POSITION},
    "joins": {"person": POSITION, "at": TIME},
    "inactive": {"person": POSITION, "reason": TEXT, "at": ANY_TIME},
    "opened": {"person": SHORT_POSITION, "material": SHORT_POSITION, "at": ANY_TIME},
    "presence": {
        "person": POSITION,
        "at": TIME,
        "session": ANY_TEXT,
        "present": ANY_NUMBER,
        "seconds": ANY_NUMBER,
    },
    "plays": {
        "person": POSITION,
        "at": TIME,
        "item": POSITION,
        "verb": TEXT,
        **dict.fromkeys(("position", "target", "length", "progress"), ANY_NUMBER),
        "segments": ANY_TEXT,
    },
    "posts": {
        "person": POSITION,
        "at": ANY_TIME,
        "week": ANY_NUMBER,
        "key": TEXT,
        "text": TEXT,
        "opens": FLAG,
        "journal": Field(FLAG.dtype, False),
    },
    "explanations": {"quiz": TEXT, "question": TEXT, "explanation": TEXT},
}


@dataclass(frozen=True, eq=False)
class Export:
    """A file's content. In every frame `person` is a position in `people`, and times are local.

    Frames are checked against FRAMES as the export is built.
    """

    kind: str
    people: pd.DataFrame = field(default_factory=pd.DataFrame)
    """The fields of `Person`: everyone the file names, as it names them. Test students count as `staff`."""
    listing: Listing = Listing.MENTIONS
    snapshot: bool = False
    """It shows how things stood when it was downloaded, not when they happened."""
    authoritative: bool = False
    """Every cell is stated, so even a blank replaces an earlier mark, and nothing needs confirming."""
    hides_marks: bool = False
    """It shows that some of its marks are hidden from students, but not which."""
    partial: bool = False
    """It says that there is more, so it tells nothing about those whom it does not name."""
    taken: datetime | None = None
    """When it was downloaded, if it says."""
    span: tuple[datetime, datetime] | None = None
    """Its first and last event."""
    notes: tuple[str, ...] = ()
    left_out: tuple[str, ...] = ()
    """The tabs, columns and rows that were not read, and why."""
    source: str = ""
    """As in `WeeklyTable.sources`."""

    items: tuple[Item, ...] = ()
    groups: tuple[Group, ...] = ()
    pass_mark: float | None = None
    """Of the course, out of 100."""
    marks: pd.DataFrame | None = None
    """`item` is a position in `items`. `at` is when it was handed in; `due` is a student's own deadline."""
    answers: pd.DataFrame | None = None
    """To the questions of a quiz. `scored` if `wrong` comes from points, not from comparing answers."""
    events: pd.DataFrame | None = None
    """`action` is a position in ACTIONS."""
    places: frozenset[str] = frozenset()
    """The activities that its events were in. Logs that share none do not overlap."""
    visits: pd.DataFrame | None = None
    """Some of the moments at which students were on the site, with a `count` where they are page views."""
    idle: pd.DataFrame | None = None
    """The weeks in which a student is known not to have been on the site."""
    joins: pd.DataFrame | None = None
    inactive: pd.DataFrame | None = None
    """Who is listed but not enrolled now. `reason` is such as "suspended", and `at` since when."""
    materials: tuple[Material, ...] = ()
    opened: pd.DataFrame | None = None
    """`material` is a position in `materials`."""
    presence: pd.DataFrame | None = None
    """A register says who was `present` (NaN if excused), and a meeting for how many `seconds` from `at`."""
    plays: pd.DataFrame | None = None
    posts: pd.DataFrame | None = None
    """`opens` a thread."""
    weekly: pd.DataFrame | None = None
    """person, week (NaN for the week of the download), and any of the signals."""
    roster: pd.DataFrame | None = None
    """As in `WeeklyTable.students`."""
    explanations: pd.DataFrame | None = None

    def __post_init__(self) -> None:
        for name in FRAMES:
            if (frame := getattr(self, name)) is not None:
                object.__setattr__(self, name, conformed(name, frame))


def conformed(name: str, frame: pd.DataFrame) -> pd.DataFrame:
    """A frame with exactly the columns and types that FRAMES gives it."""
    fields = FRAMES[name]
    lacking = {column: fields[column] for column in fields if column not in frame}
    if wrong := [*(set(frame) - set(fields)), *(key for key, one in lacking.items() if one.default is None)]:
        raise TypeError(f"Export.{name} has the wrong columns: {', '.join(map(str, wrong))}")
    types = dict(zip(frame.columns, frame.dtypes, strict=True))
    if not lacking and all(types[column] == one.dtype for column, one in fields.items()):
        return frame
    columns = {
        column: frame[column].astype(pd.api.types.pandas_dtype(fields[column].dtype)) for column in types
    }
    defaults = {column: pd.Series(one.default, frame.index, one.dtype) for column, one in lacking.items()}
    return pd.DataFrame(columns | defaults, copy=False)


def span_of(times: "pd.Series[pd.Timestamp]") -> tuple[datetime, datetime] | None:
    return (times.min(), times.max()) if times.notna().any() else None

"""What the last reading of a course's folder showed of the syllabus, and of each student's work.

The resident bot can't read exports, so it answers and reminds from this.
"""

from sqlalchemy import JSON
from sqlmodel import Field

from bot.store.row import Row

MISSED = -1
"""In `Coursework.scores`, so that missed work sorts below any mark."""


class Reading(Row, table=True):
    """One for each course. It names no student."""

    course_id: int = Field(foreign_key="courserun.id", ondelete="CASCADE", unique=True)
    mark: str
    """Changes when the folder needs reading again."""
    syllabus: str
    """As JSON: what staff have set, over what the platform states. Extensions are in each `Coursework`."""
    submissions_as_of: dict[str, str] = Field(default_factory=dict, sa_type=JSON)
    """By title, the local time up to which the files show who has handed it in."""
    reminder_days: list[str] = Field(default_factory=list, sa_type=JSON)
    """The local days on which anyone may need a reminder."""
    reminded: str = ""
    """The last round of reminders that was queued from this reading."""
    titles: list[str] = Field(default_factory=list, sa_type=JSON)
    """Of the assessments, in the order of each `Coursework.scores`."""


class Coursework(Row, table=True):
    """One student's work."""

    enrolment_id: int = Field(foreign_key="enrolment.id", ondelete="CASCADE", unique=True)
    record: str
    """A `Record` as JSON. Its marks are confirmed, but may not have been let out to the student yet.

    Empty in a course with no syllabus.
    """
    uncertain: bool = False
    """A file may have their work under a name that is not settled."""
    scores: list[float | None] = Field(default_factory=list, sa_type=JSON)
    """For the database to sort a class by."""
    mean: float | None = None
    """The weighted mean so far, for the same purpose."""

"""Courses, and who is in them."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import JSON, UniqueConstraint
from sqlmodel import Field

from bot.store.row import Row, belongs_to
from engine.course.calendar import Calendar
from engine.course.settings import CourseSettings, settings_in

STUDENT, STAFF, RESEARCHER = "student", "staff", "researcher"
FEEDBACK, NEUTRAL, NOTHING = "feedback", "neutral", "nothing"


class CourseRun(Row, table=True):
    __table_args__ = ({"sqlite_autoincrement": True},)

    code: str = Field(unique=True)
    """The `id` of course.toml."""
    folder: str
    settings_text: str
    """The last course.toml that made sense, so that a slip in an editor doesn't silence the bot.

    It has no comments, and none of the keys that name students.
    """
    hosted: bool = False
    """It was made in the console, so `serve` runs it without being told its folder."""
    paused: bool = False
    seen_hash: str = ""
    changed_at: datetime | None = None
    """When the folder last changed, to `seen_hash`. Uploads close together make one draft."""
    roster_hash: str = ""
    """The folder as it was when the enrolments were last brought up to date."""
    tried: str = ""
    """The week and folder that drafting last ran on, so that it is not run on them again."""
    problem: str = ""
    """Why that run made no draft."""
    restored_at: datetime | None = None
    """The end of the last stretch of time whose record was lost to a restore."""
    lost_weeks: list[int] = Field(default_factory=list, sa_type=JSON)
    """They fell due in such a stretch, so their messages are unknown, and never queued unasked."""
    id_questions: list[dict[str, Any]] = Field(default_factory=list, sa_type=JSON)
    """What staff must answer about ids that may have come to name someone else."""
    sent_unconfirmed: dict[str, Any] = Field(default_factory=dict, sa_type=JSON)
    """The last `week` that 0.1.0 sent, and the items it had `announced`, until they are in course.toml."""

    @property
    def settings(self) -> CourseSettings:
        return settings_in(self.settings_text)

    @property
    def calendar(self) -> Calendar:
        return Calendar.of(self.settings)


@dataclass(frozen=True)
class Recipient:
    """All that wording a message needs to know of its reader."""

    course: CourseRun
    language: str
    enrolment_id: int
    channel: str | None
    """None at a terminal, and for a weekly message, whose channel is chosen only as it is sent."""


class Enrolment(Row, table=True):
    """One role in one course. Buttons carry its id, which is therefore never used again."""

    __table_args__ = (UniqueConstraint("course_id", "student_id"), {"sqlite_autoincrement": True})

    course_id: int = belongs_to("courserun")
    role: str = STUDENT
    student_id: str | None = None
    name: str = ""
    email: str = ""
    wecom_id: str = ""
    section: str = ""
    left_week: int | None = None
    listed: bool = True
    """On the newest roster, and not held as a possible leaver."""
    unidentified: bool = False
    """The roster may have given their id to someone else, and staff have yet to say who is who."""
    stopped_at: datetime | None = None
    wants_reminders: bool | None = None
    """Of deadlines. None if they have agreed to no more than a weekly message, and so are offered them."""
    only_attention: bool = False
    """They have chosen to get a weekly message only when something needs their attention."""
    arm: str | None = None
    treatment: str | None = None
    """What the arm gets: FEEDBACK, NEUTRAL or NOTHING. Stored with the arm, and as fixed."""

    @property
    def label(self) -> str:
        return self.name or self.student_id or ""


class Person(Row, table=True):
    language: str | None = None
    current_enrolment_id: int | None = Field(
        default=None, foreign_key="enrolment.id", ondelete="SET NULL", index=True
    )
    pending: str | None = None
    """What their next line of text is for, or a line that waits for them to pick a course."""
    pending_until: datetime | None = None


class Address(Row, table=True):
    __table_args__ = (
        UniqueConstraint("channel", "handle"),
        UniqueConstraint("person_id", "channel"),
        {"sqlite_autoincrement": True},
    )

    person_id: int = belongs_to("person")
    channel: str
    handle: str
    """A Telegram user id, an e-mail address or a WeCom user id."""
    blocked_at: datetime | None = None


class Link(Row, table=True):
    """An address speaks for an enrolment. All access goes by this, and consent to messages lives on it."""

    __table_args__ = (UniqueConstraint("enrolment_id", "channel"), {"sqlite_autoincrement": True})

    enrolment_id: int = belongs_to("enrolment")
    address_id: int = belongs_to("address")
    channel: str
    linked_at: datetime
    agreed_at: datetime | None = None


class Invitation(Row, table=True):
    code: str = Field(unique=True)
    course_id: int = belongs_to("courserun")
    role: str
    enrolment_id: int | None = Field(default=None, foreign_key="enrolment.id", ondelete="CASCADE", index=True)
    expires_at: datetime
    used_at: datetime | None = None


class Forgotten(Row, table=True):
    """All that is kept of an erased student, so that a later import does not bring them back."""

    __table_args__ = (UniqueConstraint("course_id", "token"),)

    course_id: int = belongs_to("courserun")
    token: str
    """A keyed hash of the student's id."""
    email_token: str = ""
    """The same of their e-mail address, by which they are known if a later roster changes the ids."""
    name_token: str = ""
    """The same of their name, for the same purpose."""
    arm: str | None = None
    unreported: bool = False
    """Staff have yet to be told which files still name the student."""


class Audit(Row, table=True):
    """What staff did. It holds no names and no text."""

    course_id: int = belongs_to("courserun")
    at: datetime
    actor: str
    action: str
    enrolment_id: int | None = Field(
        default=None, foreign_key="enrolment.id", ondelete="SET NULL", index=True
    )
    week: int | None = None
    revision: int | None = None

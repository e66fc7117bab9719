"""The outbox, the inbox, and what passed between students and staff."""

from datetime import datetime
from enum import StrEnum

from sqlalchemy import BigInteger, Index, String
from sqlmodel import Field

from bot.store.row import Row, belongs_to


class Purpose(StrEnum):
    FEEDBACK = "feedback"
    NEUTRAL = "neutral"
    """The weekly message of a study's placebo arm."""
    REMINDER = "reminder"
    """About the weekly message of the same enrolment and week."""
    DEADLINE = "deadline"
    """A reminder of what is due. Its topic is its local day, and its week that of the weekly message."""
    QUESTIONNAIRE = "questionnaire"
    INVITATION = "invitation"
    ANSWER = "answer"
    """From staff, to a student who wrote to them."""
    WRITTEN = "written"
    """From staff, who wrote first. Its topic is the id of its Writing."""
    NOTICE = "notice"
    """To staff."""
    REPLY = "reply"
    """The bot's own reply to whoever has just spoken."""


WEEKLY = (Purpose.FEEDBACK, Purpose.NEUTRAL)
PASSING = (Purpose.NOTICE, Purpose.REPLY)
"""These can name students, so their text and attachment are wiped once they are settled."""
RESEARCH = "research"
"""The topic of the invitation to take part in a study."""


class State(StrEnum):
    QUEUED = "queued"
    SENDING = "sending"
    SENT = "sent"
    UNKNOWN = "unknown"
    """It may have arrived. Only staff send it again."""
    FAILED = "failed"
    WITHHELD = "withheld"
    """The gate said no, for `reason`."""
    EXPIRED = "expired"


class Message(Row, table=True):
    __table_args__ = (
        Index("ix_message_due", "state", "priority", "not_before"),
        # The state comes before the week, so that the few messages in trouble are found at once.
        Index(
            "ix_message_week",
            "course_id",
            "purpose",
            "state",
            "week",
            "acknowledged_at",
            "verdict",
            "enrolment_id",
        ),
    )

    key: str = Field(unique=True)
    """Queueing the same key again does nothing."""
    purpose: str = Field(sa_type=String)
    topic: str = ""
    """A notice's kind, such as "digest"; a questionnaire's name; an invitation's channel, or RESEARCH."""
    course_id: int | None = Field(None, foreign_key="courserun.id", ondelete="CASCADE")
    enrolment_id: int | None = Field(None, foreign_key="enrolment.id", ondelete="CASCADE", index=True)
    address_id: int | None = Field(None, foreign_key="address.id", ondelete="SET NULL", index=True)
    """Set beforehand for a reply or an invitation. Otherwise the address that it went to."""
    link_id: int | None = None
    """For a reply to a request made on a page: the Link that asked. It may have been revoked since."""
    week: int | None = None
    priority: int = 1
    """0 goes ahead of the bulk."""
    state: str = Field(State.QUEUED, sa_type=String)
    reason: str = ""
    created_at: datetime
    not_before: datetime
    expires_at: datetime
    any_hour: bool = False
    """A person asked for it now, so quiet hours don't delay it."""
    claimed_until: datetime | None = None
    parts_sent: int = 0
    """A long message goes in parts, and a retry goes on from the one that failed."""
    sent_at: datetime | None = None
    channel: str | None = None
    remote_id: str | None = None
    acknowledged_at: datetime | None = None
    reported: bool = False
    """Staff have been told that it failed or is unknown."""
    in_doubt: bool = False
    """It may have been sent after the backup that this database was restored from."""
    verdict: str | None = None
    advice: str = ""
    language: str = "en"
    replaces: str | None = None
    """The remote id of a message that this one rewrites, where the channel can."""
    buttons: str = "[]"
    """As JSON: rows of [label, action]."""
    text: str
    attachment_name: str | None = None
    """A name that ends in .png is shown as a picture."""
    attachment: bytes | None = None


class Attempt(Row, table=True):
    message_id: int = belongs_to("message")
    channel: str
    started_at: datetime
    ended_at: datetime | None = None
    outcome: str | None = None
    reason: str = ""


class Incoming(Row, table=True):
    """A Telegram update, stored before Telegram is told that it arrived."""

    update_id: int = Field(sa_type=BigInteger, unique=True)
    received_at: datetime
    handled_at: datetime | None = Field(None, index=True)
    payload: str
    """As JSON. Wiped once handled."""


class Contact(Row, table=True):
    """Something that passed between a student and staff."""

    enrolment_id: int = belongs_to("enrolment")
    at: datetime
    kind: str
    """From the student: "help", "wrong" or "text".

    From staff: "answer", "written" if they wrote first, or a "note" that only staff see.
    """
    week: int | None = None
    text: str = ""
    open: bool = False
    """From the student, and not yet answered."""
    seen_at: datetime | None = None
    """When it reached a member of staff, or one of them looked at it. Until then it is sent to them again."""
    delay_told_at: datetime | None = None
    """When the student was told that staff may not have it."""
    author: str = ""
    """Of an answer or a note: the name of the member of staff."""
    handled_by: str = ""
    """Who took a request off the waiting list, with or without an answer."""
    message_key: str = ""
    """Of the Message that carries what staff wrote. Only that shows whether it arrived."""


class Writing(Row, table=True):
    """Staff wrote first, to a student or a group.

    The words and the students are only in each one's Contact and Message, and so are erased with them.
    """

    __table_args__ = ({"sqlite_autoincrement": True},)

    course_id: int = belongs_to("courserun")
    at: datetime
    author: str
    author_id: int | None = Field(None, foreign_key="enrolment.id", ondelete="SET NULL", index=True)
    group_kind: str
    group_name: str = ""
    """Of the section, cluster or assessment."""
    reported: bool = False
    """Staff have been told what became of it."""


class Receipt(Row, table=True):
    """The page that a form led to. It is kept for a while, so that a reload or a second tap only shows it."""

    code: str = Field(unique=True)
    link_id: int | None = Field(None, foreign_key="link.id", ondelete="CASCADE", index=True)
    """None after an erasure, and for a printed invitation. Those pages say nothing about a student."""
    url_hash: str = Field(index=True)
    """Of the secret in the address that the form was posted to."""
    form_hash: str
    at: datetime
    page: str
    """As JSON."""


class Fact(Row, table=True):
    """What the service keeps for itself, such as the key that signs links."""

    name: str = Field(unique=True)
    value: str

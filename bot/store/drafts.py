"""A week's draft: what would be sent, and what staff decided."""

from datetime import datetime
from typing import Any

from sqlalchemy import JSON, Index, UniqueConstraint, text
from sqlmodel import Field

from bot.store.row import Row, belongs_to

SINGLED_OUT = text("attention != ''")
"""True of an Entry. A query must spell it just so to use the index. The column is too long to be in one."""


class Draft(Row, table=True):
    """One for each course and week. Once released, it and its entries never change."""

    __table_args__ = (UniqueConstraint("course_id", "week", "rehearsal"),)

    course_id: int = belongs_to("courserun")
    week: int
    rehearsal: bool = False
    """Made by `serve --preview`: no part of the delivery or study record."""
    revision: int = 0
    """Rises with new data and with every edit."""
    drafted_revision: int = 0
    """The revision that the present data made. An approval of anything earlier is void."""
    announced_at: datetime | None = None
    """When the digest of the present data was first queued for staff."""
    seen_at: datetime | None = None
    """When it reached one of them, or one of them opened the draft. The review time counts from then."""
    held: bool = False
    """By staff. Doubts and questions hold it too."""
    approved_at: datetime | None = None
    released_at: datetime | None = None
    reported_at: datetime | None = None
    """When staff were told how the delivery went."""
    reminded_at: datetime | None = None
    doubts: list[str] = Field(default_factory=list, sa_type=JSON)
    questions: list[dict[str, Any]] = Field(default_factory=list, sa_type=JSON)
    newly_marked: list[str] = Field(default_factory=list, sa_type=JSON)
    clusters: list[dict[str, Any]] = Field(default_factory=list, sa_type=JSON)
    dendrogram: dict[str, Any] = Field(default_factory=dict, sa_type=JSON)
    mistakes: list[str] = Field(default_factory=list, sa_type=JSON)
    """In the syllabus. They don't hold the draft."""
    good_until: datetime | None = None
    """The first deadline that its messages name. After that it is drafted again, and not sent."""
    input_hash: str = ""
    model_hash: str = ""
    templates_hash: str = ""
    content_hash: str = ""


class Entry(Row, table=True):
    """One student in one draft."""

    __table_args__ = (
        UniqueConstraint("draft_id", "enrolment_id"),
        # Covers the lists and counts, which then never read the long columns.
        Index("ix_entry_ranking", "draft_id", "treatment", "verdict", "risk", "enrolment_id", "cluster"),
        Index(
            "ix_entry_attention",
            "draft_id",
            "treatment",
            sqlite_where=SINGLED_OUT,
            postgresql_where=SINGLED_OUT,
        ),
    )

    draft_id: int = Field(foreign_key="draft.id", ondelete="CASCADE")
    enrolment_id: int = belongs_to("enrolment")
    treatment: str
    """What they get this week. Teaching staff see the risk only where it is FEEDBACK."""
    risk: float
    verdict: str
    cluster: int | None = None
    advice: str = ""
    """Signal names, parted by spaces."""
    attention: str = ""
    """As JSON, if there is any: pairs of a handover, "missed" or "failed", and the assessment's title."""
    language: str
    wording: str
    """The text as the templates gave it."""
    text: str
    """Exactly what is sent: the wording, with any personal note."""
    buttons: str
    """As JSON, like `Message.buttons`."""
    detail: str
    """As JSON: `reasons`, `risks`, `progress`, `labels`, `forecast` and a local `good_until`."""
    record: str = ""
    """A `Record` as JSON, of the marks that releasing the draft lets out to the student."""


class Adjustment(Row, table=True):
    """What staff changed for one student. It outlives a redraft."""

    __table_args__ = (UniqueConstraint("draft_id", "enrolment_id"),)

    draft_id: int = belongs_to("draft")
    enrolment_id: int = belongs_to("enrolment")
    skipped: bool = False
    note: str = ""

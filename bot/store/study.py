"""The study's record. Teaching staff see none of it."""

from collections.abc import Iterator
from datetime import datetime

from sqlalchemy import UniqueConstraint
from sqlmodel import Field, Session, select

from bot.store.row import Row, belongs_to
from engine.course.study_settings import StudySettings

BOT, FILE = "bot", "file"
"""Where a consent or an answer came from."""


class Design(Row, table=True):
    """The design that the arms were given by. It is locked, but for a recorded correction."""

    course_id: int = Field(foreign_key="courserun.id", ondelete="CASCADE", unique=True)
    at: datetime
    settings_json: str
    corrections_json: str = "[]"

    @property
    def settings(self) -> StudySettings:
        return StudySettings.model_validate_json(self.settings_json)


class Placement(Row, table=True):
    """How things stood when a student was given their arm."""

    enrolment_id: int = Field(foreign_key="enrolment.id", ondelete="CASCADE", unique=True)
    section: str
    late: bool


class ConsentForm(Row, table=True):
    """A wording of the research consent that someone answered."""

    __table_args__ = (UniqueConstraint("course_id", "version"),)

    course_id: int = belongs_to("courserun")
    version: str
    text: str


class Consent(Row, table=True):
    """A student's latest answer on taking part in the research."""

    enrolment_id: int = Field(foreign_key="enrolment.id", ondelete="CASCADE", unique=True)
    agreed: bool
    version: str
    """Blank for a no from a link that was then revoked: it stands until the student is asked again."""
    source: str
    at: datetime


class Answer(Row, table=True):
    __table_args__ = (UniqueConstraint("enrolment_id", "questionnaire", "week", "item"),)

    enrolment_id: int = Field(foreign_key="enrolment.id", ondelete="CASCADE")
    questionnaire: str
    week: int
    item: str
    value: int
    source: str
    at: datetime


class Call(Row, table=True):
    """One pass over the class, such as a questionnaire's opening, made a few students at a time."""

    __table_args__ = (UniqueConstraint("course_id", "name"),)

    course_id: int = belongs_to("courserun")
    name: str
    reached: int = 0
    """The last enrolment looked at."""
    done: bool = False


def consent_of(session: Session, enrolment_id: int) -> Consent | None:
    return session.exec(select(Consent).where(Consent.enrolment_id == enrolment_id)).first()


def consents_to_research(session: Session, enrolment_id: int) -> bool:
    consent = consent_of(session, enrolment_id)
    return consent is not None and consent.agreed


def locked_design(session: Session, course_id: int) -> Design | None:
    return session.exec(select(Design).where(Design.course_id == course_id)).first()


def in_batches(ids: list[int], size: int = 2000) -> Iterator[list[int]]:
    """A statement takes only so many parameters."""
    return (ids[start : start + size] for start in range(0, len(ids), size))

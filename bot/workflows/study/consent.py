"""Consent to research: a question of its own, which a student can answer again at any time."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass

from sqlmodel import Session, col, delete, select

from bot.phrases import say_to
from bot.store.database import insert_new
from bot.store.people import STUDENT, Enrolment, Recipient
from bot.store.study import BOT, FILE, Answer, Consent, ConsentForm, consent_of, in_batches
from bot.store.work import Work
from bot.workflows.access import Permit, allowed
from bot.workflows.study.answering import Step, unfinished


@dataclass(frozen=True)
class ResearchQuestion:
    text: str
    """As this student sees it."""
    agreed: bool | None
    """Their answer so far, if any."""

    @property
    def version(self) -> str:
        """The wording's hash, so that no edit of it can go unrecorded."""
        return hashlib.sha256(self.text.encode()).hexdigest()[:8]


@dataclass(frozen=True)
class ResearchAnswer:
    question: ResearchQuestion
    agreed: bool
    steps: list[Step]


def record_consent(work: Work, enrolment: Enrolment, agreed: bool, version: str, source: str = FILE) -> None:
    record_consents(work, {enrolment.id: agreed}, version, source)


def record_consents(work: Work, answers: Mapping[int, bool], version: str, source: str = FILE) -> int:
    """Store answers by enrolment, and return how many were stored. A no erases questionnaire answers.

    A file can take back a yes that was given in the bot, but overrides nothing else said there.
    """
    stored = 0
    for ids in in_batches(list(answers)):
        said = select(Consent.enrolment_id, Consent.agreed).where(
            col(Consent.enrolment_id).in_(ids), Consent.source == BOT
        )
        in_bot = work.session.exec(said).all() if source == FILE else ()
        kept = {who for who, agreed in in_bot if answers[who] or not agreed}
        ids = [who for who in ids if who not in kept]
        work.session.exec(delete(Consent).where(col(Consent.enrolment_id).in_(ids)))
        work.session.exec(
            delete(Answer).where(col(Answer.enrolment_id).in_([who for who in ids if not answers[who]]))
        )
        common = {"version": version, "source": source, "at": work.now}
        insert_new(
            work.session, Consent, [{"enrolment_id": who, "agreed": answers[who]} | common for who in ids]
        )
        stored += len(ids)
    return stored


def clear_holder(work: Work, enrolment: Enrolment) -> None:
    """Undo what was said through a link that may have been in the wrong hands."""
    work.session.exec(
        delete(Answer).where(col(Answer.enrolment_id) == enrolment.id, col(Answer.source) == BOT)
    )
    consent = consent_of(work.session, enrolment.id)
    if consent and consent.source == BOT:
        if consent.agreed:
            work.session.delete(consent)
        else:
            consent.version = ""


def research_question(session: Session, student: Recipient) -> ResearchQuestion:
    settings, consent = student.course.settings, consent_of(session, student.enrolment_id)
    researcher = (settings.study.contact if settings.study else "") or settings.contact
    return ResearchQuestion(
        say_to(student, "study.consent", researcher=researcher, channels=settings.channels),
        consent.agreed if consent else None,
    )


@allowed(STUDENT)
def research_so_far(permit: Permit) -> tuple[ResearchQuestion, list[Step]]:
    return research_question(permit.session, permit.recipient), unfinished(permit)


@allowed(STUDENT)
def answer_research(permit: Permit, agreed: bool, version: str) -> ResearchAnswer | None:
    """None, and nothing is stored, for a yes to another version: that is no yes to today's wording."""
    question = research_question(permit.session, permit.recipient)
    if agreed and version != question.version:
        return None
    form = {"course_id": permit.course.id, "version": question.version, "text": question.text}
    insert_new(permit.session, ConsentForm, [form])
    record_consent(permit.work, permit.student, agreed, question.version, BOT)
    return ResearchAnswer(question, agreed, unfinished(permit))


def after_agreeing(permit: Permit) -> list[ResearchQuestion | Step]:
    """What a study asks of a student who has just agreed to messages."""
    if permit.course.settings.study is None:
        return []
    consent = consent_of(permit.session, permit.student.id)
    return (
        [*unfinished(permit)]
        if consent and consent.version
        else [research_question(permit.session, permit.recipient)]
    )


def study_data(session: Session, student: Enrolment) -> dict[str, object]:
    """What the study holds on a student, for their own eyes."""
    if (consent := consent_of(session, student.id)) is None:
        return {}
    answers = session.exec(select(Answer).where(Answer.enrolment_id == student.id).order_by(col(Answer.id)))
    hidden = {"id", "enrolment_id"}
    return {
        "research_consent": consent.model_dump(mode="json", exclude=hidden),
        "questionnaire_answers": [answer.model_dump(mode="json", exclude=hidden) for answer in answers],
    }

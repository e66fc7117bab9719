"""Consent to research: a question of its own, which a student can answer again at any time."""

import hashlib
from collections.abc import Mapping

from sqlmodel import col, delete, select

from bot.letter import Letter
from bot.store.database import insert_new
from bot.store.people import Enrolment
from bot.store.study import BOT, FILE, Answer, Consent, ConsentForm, consent_of, in_batches
from bot.store.work import Work
from bot.workflows.access import Asker
from bot.workflows.study.answering import unfinished

RESEARCH = "research"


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
        standing = {who for who, agreed in in_bot if answers[who] or not agreed}
        ids = [who for who in ids if who not in standing]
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


def _form(asker: Asker) -> ConsentForm:
    """The wording as this student sees it. Its version is its hash, so no edit can go unrecorded."""
    text = asker.say("study.consent", researcher=_researcher(asker))
    return ConsentForm(
        course_id=asker.course.id, version=hashlib.sha256(text.encode()).hexdigest()[:8], text=text
    )


def _researcher(asker: Asker) -> str:
    settings = asker.course.settings
    return (settings.study.contact if settings.study else "") or settings.contact


def question(asker: Asker) -> Letter:
    form = _form(asker)
    consent = consent_of(asker.session, asker.student.id)
    taking_part = consent is not None and consent.agreed
    standing = asker.say("study.standing", agreed=taking_part) if consent else ""
    buttons = [
        asker.button("study.stay" if taking_part else "study.take_part", RESEARCH, f"yes.{form.version}"),
        asker.button("study.withdraw" if taking_part else "study.decline", RESEARCH, "no"),
    ]
    return Letter(f"{form.text}\n\n{standing}".strip(), [[button] for button in buttons])


def research(asker: Asker, argument: str) -> list[Letter]:
    """Show the question, or take an answer to it."""
    form = _form(asker)
    if argument not in ("no", f"yes.{form.version}"):
        # A yes to an earlier wording is no yes to this one.
        return [question(asker), *([] if argument else unfinished(asker))]
    agreed = argument != "no"
    earlier = consent_of(asker.session, asker.student.id)
    took_part = earlier is not None and earlier.agreed
    insert_new(asker.session, ConsentForm, [form.model_dump(exclude={"id"})])
    record_consent(asker.work, asker.student, agreed, form.version, BOT)
    if agreed and took_part:
        return [Letter(asker.say("study.agreed"), toast=True)]
    outcome = asker.say("study.agreed" if agreed else "study.withdrawn" if took_part else "study.declined")
    # The wording stays in the chat as their copy, and the button is the way back where there are no commands.
    change = asker.button("study.change", RESEARCH, "show")
    return [Letter(f"{form.text}\n\n{outcome}", [[change]], in_place=True), *unfinished(asker)]

"""Every command and button in one table, and the one check of who may use which."""

from dataclasses import replace

from sqlmodel import col, select

from bot.chat import pending
from bot.letter import Letter
from bot.phrases import say
from bot.store.people import RESEARCHER, STAFF, STUDENT, Address, Enrolment, Link, Person
from bot.store.work import Work
from bot.workflows.access import SURE, Action, Asker, asker_for, audited, whole_number
from bot.workflows.courses import questions
from bot.workflows.joining import outreach
from bot.workflows.joining import staff as enrolling
from bot.workflows.joining import subscription as students
from bot.workflows.requests import answering as contacts
from bot.workflows.study import hooks as study
from bot.workflows.views import digest
from bot.workflows.views import messages as overview
from bot.workflows.week import follow_up as answered
from bot.workflows.week import review
from engine.course.settings import LANGUAGES
from engine.errors import InputError


def _language(asker: Asker, argument: str) -> Letter:
    if argument not in LANGUAGES or asker.address is None:
        buttons = [
            asker.named_button(say(None, "account.own_name", code), "language", code) for code in LANGUAGES
        ]
        return Letter(asker.say("account.which_language"), [buttons])
    asker.session.get_one(Person, asker.address.person_id).language = argument
    return Letter(replace(asker, language=argument).say("account.language_set"), in_place=True)


def _switch(asker: Asker, _: str) -> Letter:
    assert asker.address and asker.enrolment
    asker.session.get_one(Person, asker.address.person_id).current_enrolment_id = asker.enrolment.id
    return Letter(asker.say("account.switched", role=asker.enrolment.role), in_place=True)


def _write_parked(asker: Asker, _: str) -> Letter:
    assert asker.address
    if (text := pending.take(asker.work, asker.address, pending.PARKED)) is None:
        raise asker.refusal("account.write_again")
    return contacts.write_to_staff(asker, text)


ACTIONS = (
    Action("status", STAFF, digest.status, command=True),
    Action("atrisk", STAFF, overview.atrisk, command=True),
    Action("student", STAFF, overview.student, command=True),
    Action("clusters", STAFF, overview.clusters, command=True),
    Action("preview", STAFF, overview.preview, command=True),
    Action("approve", STAFF, review.approve, command=True),
    Action("hold", STAFF, review.hold, command=True),
    Action("skip", STAFF, review.skip, command=True),
    Action("unskip", STAFF, review.unskip),
    Action("note", STAFF, review.note, command=True),
    Action("unnote", STAFF, review.unnote),
    Action("questions", STAFF, questions.questions),
    Action("answer", STAFF, questions.answer),
    Action("acks", STAFF, answered.acks, command=True),
    Action("resend", STAFF, answered.resend),
    Action("requests", STAFF, contacts.requests, command=True),
    Action("reply", STAFF, contacts.reply, command=True),
    Action("send_reply", STAFF, contacts.send_confirmed),
    Action("handled", STAFF, contacts.handled),
    Action("contact", STAFF, contacts.contact_note, command=True),
    Action("invite", STAFF, enrolling.invite, command=True),
    Action("slips", STAFF, enrolling.printable_slips),
    Action("reissue", STAFF, enrolling.reissue),
    Action("staff", STAFF, enrolling.staff, command=True),
    Action("add_staff", STAFF, enrolling.add_staff),
    Action("dismiss", STAFF, enrolling.dismiss),
    Action("pause", STAFF, review.pause, command=True),
    Action("resume", STAFF, review.resume, command=True, needed=lambda asker: asker.course.paused),
    Action("report", STAFF, answered.report, command=True),
    Action("agree", STUDENT, students.agree),
    Action("decline", STUDENT, students.decline),
    Action("ack", STUDENT, students.acknowledge),
    Action("help", STUDENT, students.ask_for_help),
    Action("wrong", STUDENT, students.looks_wrong),
    Action("write", STUDENT, _write_parked),
    Action("progress", STUDENT, students.progress, command=True),
    Action("stop", STUDENT, students.stop, command=True, everywhere=True),
    Action(
        "resume",
        STUDENT,
        students.resume,
        command=True,
        everywhere=True,
        needed=lambda asker: bool(asker.student.stopped_at),
    ),
    Action("mydata", STUDENT, students.mydata, command=True, everywhere=True),
    Action("forget", STUDENT, students.forget, command=True, everywhere=True),
    *outreach.ACTIONS,
    *study.ACTIONS,
    *(Action("language", role, _language) for role in (STUDENT, STAFF, RESEARCHER)),
    *(Action("switch", role, _switch) for role in (STUDENT, STAFF, RESEARCHER)),
)
BY_ROLE = {(action.role, action.name): action for action in ACTIONS}


def action_for(asker: Asker, name: str) -> Action | None:
    """At a terminal, the asker is staff."""
    action = BY_ROLE.get((asker.enrolment.role if asker.enrolment else STAFF, name))
    return None if action and action.studies_only and not asker.course.settings.study else action


def perform(asker: Asker, action: Action, argument: str) -> list[Letter]:
    """Raises InputError with the reason, if the action is refused."""
    result = action.run(audited(asker, action.name) if action.role == STAFF else asker, argument)
    return result if isinstance(result, list) else [result]


def attempt(asker: Asker, action: Action, argument: str) -> list[Letter]:
    """A refused action changes nothing, and its reason is the reply."""
    try:
        with asker.session.begin_nested():
            return perform(asker, action, argument)
    except InputError as refusal:
        return [Letter(str(refusal))]


def askers(work: Work, address: Address) -> list[Asker]:
    """Each role that the address holds now."""
    held = select(Enrolment).join(Link).where(Link.address_id == address.id).order_by(col(Link.id))
    return [asker_for(work, address, enrolment) for enrolment in work.session.exec(held).all()]


def press(work: Work, address: Address, data: str, language: str = "en") -> list[Letter]:
    """A button, on any channel. Its data may be forged, so it counts only for the presser's own enrolment.

    `language` is for someone who is in no course.
    """
    name, enrolment_id, argument = (*data.split(":", 2), "", "")[:3]
    theirs = askers(work, address)
    for asker in theirs:
        if (
            asker.enrolment
            and asker.enrolment.id == whole_number(enrolment_id)
            and (action := action_for(asker, name))
        ):
            return attempt(asker, action, argument)
    # A second tap on "Yes, erase my data" must not read as if the first had failed.
    erased = (name, argument) == ("forget", SURE) and not work.session.get(
        Enrolment, whole_number(enrolment_id)
    )
    phrase = "account.already_erased" if erased else "account.dead_button"
    return [Letter(say(None, phrase, theirs[0].language if theirs else language), toast=True)]

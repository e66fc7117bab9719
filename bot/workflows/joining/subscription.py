"""What a student can do."""

import json
from functools import partial

from sqlmodel import col, select

from bot.letter import Attachment, Letter
from bot.outbox.gate import treatment_of
from bot.outbox.queue import weekly_key
from bot.replies import charts as pictures
from bot.store.drafts import Draft, Entry
from bot.store.messages import WEEKLY, Attempt, Contact, Message, Purpose, State
from bot.store.people import FEEDBACK, Address, Link
from bot.workflows.access import SURE, Asker, whole_number
from bot.workflows.backup.stand_ins import add_stand_ins, ended_before_restore
from bot.workflows.courses.open import lock_course
from bot.workflows.privacy.erasure import erase
from bot.workflows.requests.passing_on import ask_staff
from bot.workflows.study import hooks as study
from bot.workflows.week.release import catch_up


def agree(asker: Asker, _: str) -> list[Letter]:
    link = _link(asker)
    if link.agreed_at and not asker.student.stopped_at:
        return [Letter(asker.say("student.already_agreed"), toast=True)]
    link.agreed_at, asker.student.stopped_at = asker.work.now, None
    catch_up(asker.work, asker.student.id)
    return [Letter(asker.say("student.welcome")), *study.agreed(asker)]


def decline(asker: Asker, _: str) -> Letter:
    _link(asker).agreed_at = None
    return Letter(
        asker.say("student.declined", elsewhere=_agreed_anywhere(asker) and not asker.student.stopped_at),
        [[asker.button("buttons.agree_after_all", "agree")]],
    )


def stop(asker: Asker, _: str) -> Letter:
    """On every channel."""
    asker.student.stopped_at = asker.student.stopped_at or asker.work.now
    return Letter(asker.say("student.stopped"), [[asker.button("buttons.start_again", "resume")]])


def resume(asker: Asker, _: str) -> Letter:
    if _link(asker).agreed_at is None:
        return consent_question(asker)
    asker.student.stopped_at = None
    catch_up(asker.work, asker.student.id)
    return Letter(asker.say("student.resumed"))


def question_if_unsigned(asker: Asker) -> list[Letter]:
    """For someone who typed "yes" where a press was needed."""
    if _agreed_anywhere(asker):
        return []
    return [Letter(asker.say("student.not_signed_up"), [[asker.button("buttons.agree", "agree")]])]


def _agreed_anywhere(asker: Asker) -> bool:
    agreed = select(Link.id).where(Link.enrolment_id == asker.student.id, col(Link.agreed_at).is_not(None))
    return asker.session.exec(agreed).first() is not None


def consent_question(asker: Asker) -> Letter:
    buttons = [[asker.button("buttons.agree", "agree")], [asker.button("buttons.decline", "decline")]]
    text = asker.say(
        "student.consent", name=asker.student.label, in_study=asker.course.settings.study is not None
    )
    return Letter(text, buttons)


def acknowledge(asker: Asker, argument: str) -> Letter:
    _acknowledged_week(asker, argument)
    return Letter(asker.say("student.thanks"), toast=True)


def ask_for_help(asker: Asker, argument: str) -> Letter:
    return Letter(
        asker.say("student.help_asked", heard=ask_staff(asker, "help", _acknowledged_week(asker, argument)))
    )


def looks_wrong(asker: Asker, argument: str) -> Letter:
    return Letter(
        asker.say("student.wrong_told", heard=ask_staff(asker, "wrong", _acknowledged_week(asker, argument)))
    )


def _acknowledged_week(asker: Asker, argument: str) -> int | None:
    """Any button on a weekly message shows that it arrived. The first press keeps its time."""
    week = whole_number(argument)
    if ended_before_restore(asker.course, week):
        add_stand_ins(asker.work, asker.course, week, [asker.student])
    theirs = select(Message).where(Message.key == weekly_key(asker.student.id, week))
    message = asker.session.exec(theirs.with_for_update()).first()
    if message is None:
        return None
    if message.state not in (State.SENT, State.UNKNOWN) and not message.in_doubt:
        tried = select(Attempt.id).where(Attempt.message_id == message.id)
        if asker.session.exec(tried).first() is None:
            return None
    message.state, message.reason = State.SENT, ""
    message.sent_at = message.sent_at or asker.work.now
    message.acknowledged_at = message.acknowledged_at or asker.work.now
    return week


def progress(asker: Asker, _: str) -> Letter:
    shown = _own_values(asker)
    if shown is None:
        raise asker.refusal("student.no_progress")
    chart = partial(pictures.progress, asker.course.folder, asker.language, shown[1])
    return Letter(asker.say("student.progress", week=shown[0]), make_attachment=chart)


def _own_values(asker: Asker) -> tuple[int, dict[str, list[float | None]]] | None:
    """From the last week released to them: a later draft may hold marks that staff have not let out."""
    released = (
        select(Entry, Draft.week)
        .join(Draft)
        .join(Message, (col(Message.enrolment_id) == Entry.enrolment_id) & (col(Message.week) == Draft.week))
        .where(Entry.enrolment_id == asker.student.id, Entry.treatment == FEEDBACK, ~col(Draft.rehearsal))
        .where(Message.purpose == Purpose.FEEDBACK)
    )
    found = asker.session.exec(released.order_by(col(Draft.week).desc())).first()
    if found is None or _link(asker).agreed_at is None:
        return None
    entry, week = found
    if treatment_of(asker.course, asker.student, week) != FEEDBACK:
        return None
    return week, json.loads(entry.detail)["progress"]


def mydata(asker: Asker, _: str) -> Letter:
    session, student = asker.session, asker.student
    links = session.exec(select(Link, Address).join(Address).where(Link.enrolment_id == student.id)).all()
    since = min(link.linked_at for link, _ in links)
    messages = select(Message).where(
        Message.enrolment_id == student.id, col(Message.purpose).in_(WEEKLY), Message.state == State.SENT
    )
    # An earlier holder of the link may have written too, and their words are theirs.
    contacts = select(Contact).where(
        Contact.enrolment_id == student.id, Contact.kind != "note", Contact.at >= since
    )
    own = _own_values(asker)
    data = {
        "course": asker.course.settings.name,
        **student.model_dump(include={"student_id", "name", "email", "wecom_id", "section", "stopped_at"}),
        "addresses": [
            {"channel": link.channel, "address": address.handle, "agreed_at": link.agreed_at}
            for link, address in links
        ],
        "your_weeks": own[1] if own else {},
        "messages": [
            message.model_dump(include={"week", "text", "sent_at", "acknowledged_at"})
            for message in (
                session.exec(messages.order_by(col(Message.week))) if _link(asker).agreed_at else ()
            )
        ],
        "conversation": [
            contact.model_dump(include={"at", "kind", "text"})
            for contact in session.exec(contacts.order_by(col(Contact.id)))
        ],
        **study.personal_data(asker),
    }
    content = json.dumps(data, ensure_ascii=False, indent=1, default=str).encode()
    return Letter(asker.say("student.mydata"), attachment=Attachment("my-data.json", content))


def forget(asker: Asker, argument: str) -> Letter:
    if argument != SURE:
        buttons = [
            [asker.button("buttons.erase", "forget", SURE)],
            [asker.button("buttons.only_stop", "stop")],
        ]
        return Letter(asker.say("student.forget_question"), buttons)
    farewell = Letter(asker.say("student.forgotten"))
    erase(asker.work, lock_course(asker.work, asker.course.id), [asker.student], tell_staff=True)
    return farewell


def _link(asker: Asker) -> Link:
    assert asker.address is not None
    theirs = select(Link).where(Link.enrolment_id == asker.student.id, Link.address_id == asker.address.id)
    return asker.session.exec(theirs).one()

"""Students writing to staff, and staff answering."""

from datetime import timedelta

from sqlmodel import col, func, select, update

from bot.chat.pending import UNCONFIRMED, expect, keep, take
from bot.letter import Letter
from bot.outbox.gate import BLOCKED, Refusal, may_receive
from bot.outbox.queue import enqueue
from bot.store.messages import Contact, Purpose
from bot.store.people import Address, Enrolment, Link
from bot.workflows.access import Asker, asker_for
from bot.workflows.courses.find_student import find_student, reference
from bot.workflows.notices import tell_colleagues
from bot.workflows.paging import page_of
from bot.workflows.requests.passing_on import ask_staff, mark_requests_seen

FROM_STUDENT = ("help", "wrong", "text")
MOST_A_DAY = 20
ANSWER_BYTES = 1700
"""With its heading, this fits the tightest channel."""
ANSWER_WITHIN = timedelta(days=28)
PAGE = 5


def write_to_staff(asker: Asker, text: str) -> Letter:
    if not text.strip():
        raise asker.refusal("student.only_text")
    today = select(func.count()).where(
        Contact.enrolment_id == asker.student.id,
        Contact.kind == "text",
        Contact.at > asker.work.now - timedelta(days=1),
    )
    if asker.session.exec(today).one() >= MOST_A_DAY:
        raise asker.refusal("student.enough_for_today")
    return Letter(asker.say("student.passed_on", heard=ask_staff(asker, "text", text=text.strip())))


def requests(asker: Asker, argument: str) -> Letter:
    """Who is waiting for an answer, longest first."""
    waiting = (
        select(Enrolment, Contact)
        .join(Contact)
        .where(Enrolment.course_id == asker.course.id, col(Contact.open))
    )
    by_student: dict[int, tuple[Enrolment, list[Contact]]] = {}
    for student, contact in asker.session.exec(waiting.order_by(col(Contact.id))):
        by_student.setdefault(student.id, (student, []))[1].append(contact)
    page = page_of(asker, argument, len(by_student), PAGE)
    shown = list(by_student.values())[page.offset : page.offset + page.size]
    buttons = [
        [
            asker.button("buttons.reply_to", "reply", reference(student.id), name=student.label[:30]),
            asker.button("buttons.handled", "handled", reference(student.id)),
        ]
        for student, _ in shown
    ]
    listed = [(student.label, asker.local(contacts[0].at), contacts[-3:]) for student, contacts in shown]
    mark_requests_seen(asker.work, (contact for _, _, contacts in listed for contact in contacts))
    text = asker.say("staff.requests", waiting=listed, page=page)
    return Letter(text, [*buttons, page.buttons(asker, "requests")], in_place=page.turned)


def reply(asker: Asker, argument: str) -> Letter:
    """Only to someone who wrote first: otherwise this would be a way round consent and a study's arms."""
    session, now = asker.session, asker.work.now
    student, text = find_student(asker, argument, then_text=True)
    asked = select(Contact.id).where(
        Contact.enrolment_id == student.id,
        col(Contact.kind).in_(FROM_STUDENT),
        col(Contact.open) | (col(Contact.at) > now - ANSWER_WITHIN),
    )
    if session.exec(asked).first() is None:
        raise asker.refusal("staff.has_not_written", name=student.label)
    address = session.exec(select(Address).join(Link).where(Link.enrolment_id == student.id)).first()
    if address is None:
        raise asker.refusal("staff.not_linked", name=student.label)
    if may_receive(asker.work, student, Purpose.ANSWER) == Refusal(BLOCKED):
        raise asker.refusal("channels.student_blocked", name=student.label)
    if student.unidentified:
        raise asker.refusal("identity.not_yet", name=student.label)
    if not text:
        expect(asker, "reply", reference(student.id))
        return Letter(asker.say("staff.type_the_reply", name=student.label))
    if len(text.encode()) > ANSWER_BYTES:
        raise asker.refusal("staff.too_long", most=len(text.encode()[:ANSWER_BYTES].decode(errors="ignore")))
    if asker.address and argument.split()[0] not in (reference(student.id), student.student_id):
        # In "Will do, thanks" a name may be no name, and a reply can't be taken back.
        keep(asker.work, asker.address, UNCONFIRMED, f"{reference(student.id)} {text}")
        send = asker.button("buttons.send_to", "send_reply", reference(student.id), name=student.label[:30])
        return Letter(asker.say("staff.confirm_reply", name=student.label, text=text), [[send]])
    contact = Contact(enrolment_id=student.id, at=now, kind="answer", text=text)
    session.add(contact)
    _close(asker, student)
    reader = asker_for(asker.work, address, student)
    author = asker.enrolment.name if asker.enrolment else ""
    letter = Letter(reader.say("student.answer", author=author, text=text))
    key = f"answer:{student.id}:{contact.id}"
    enqueue(asker.work, key, Purpose.ANSWER, letter, enrolment=student, language=reader.language)
    tell_colleagues(asker, "reply", name=student.label, text=text)
    return Letter(asker.say("staff.replied", name=student.label))


def send_confirmed(asker: Asker, argument: str) -> Letter:
    kept = asker.address and take(asker.work, asker.address, UNCONFIRMED)
    if not kept or not kept.startswith(f"{argument} "):
        raise asker.refusal("account.write_again")
    return reply(asker, kept)


def handled(asker: Asker, argument: str) -> Letter:
    student, _ = find_student(asker, argument)
    _close(asker, student)
    return Letter(asker.say("staff.handled", name=student.label), toast=True)


def contact_note(asker: Asker, argument: str) -> Letter:
    """A line on the student's record, for staff alone."""
    student, text = find_student(asker, argument, then_text=True)
    if not text:
        expect(asker, "contact", reference(student.id))
        return Letter(asker.say("staff.type_the_contact_note", name=student.label))
    asker.session.add(Contact(enrolment_id=student.id, at=asker.work.now, kind="note", text=text))
    return Letter(asker.say("staff.contact_noted", name=student.label))


def _close(asker: Asker, student: Enrolment) -> None:
    asker.session.flush()
    asker.session.exec(update(Contact).where(col(Contact.enrolment_id) == student.id).values(open=False))

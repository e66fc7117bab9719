"""Single-use invitations: making, opening and revoking them."""

import secrets
from collections.abc import Sequence
from datetime import timedelta

from sqlmodel import col, delete, select, update

from bot.channels.telegram.bot_name import bot_username
from bot.letter import Letter
from bot.phrases import say
from bot.store.database import insert_new
from bot.store.messages import Message, Purpose, State
from bot.store.people import STUDENT, Address, CourseRun, Enrolment, Invitation, Link, Person
from bot.store.work import Runtime, Work
from bot.workflows.access import Asker, asker_for
from bot.workflows.courses.find_student import is_current_student, reference
from bot.workflows.joining.subscription import consent_question
from bot.workflows.notices import notify_staff
from bot.workflows.study import hooks as study
from bot.workflows.views.digest import status

STUDENT_VALID, STAFF_VALID = timedelta(days=30), timedelta(hours=1)


def telegram_link(runtime: Runtime, code: str) -> str:
    return f"https://t.me/{bot_username(runtime)}?start={code}"


def student_codes(
    work: Work, course: CourseRun, enrolments: Sequence[Enrolment] | None = None
) -> list[tuple[Enrolment, str]]:
    """A code for each enrolled student whose own is not used. Asking again gives the same ones more time."""
    session = work.session
    ours = (col(Invitation.course_id) == course.id) & (col(Invitation.role) == STUDENT)
    if enrolments is None:
        enrolments = current_students(work, course)
    elif len(enrolments) == 1:
        ours &= col(Invitation.enrolment_id) == enrolments[0].id
    unused = col(Invitation.used_at).is_(None)
    session.exec(delete(Invitation).where(ours, unused, col(Invitation.expires_at) <= work.now))
    session.exec(update(Invitation).where(ours, unused).values(expires_at=work.now + STUDENT_VALID))
    stored = session.exec(select(Invitation.enrolment_id, Invitation.code, unused).where(ours))
    codes = {enrolment_id: code if is_unused else "" for enrolment_id, code, is_unused in stored}
    new = {student.id: _code() for student in enrolments if student.id not in codes}
    row = {"course_id": course.id, "role": STUDENT, "expires_at": work.now + STUDENT_VALID}
    insert_new(
        session, Invitation, [row | {"enrolment_id": number, "code": code} for number, code in new.items()]
    )
    return [
        (student, code) for student in enrolments if (code := codes.get(student.id) or new.get(student.id))
    ]


def current_students(work: Work, course: CourseRun) -> Sequence[Enrolment]:
    enrolled = select(Enrolment).where(is_current_student(work, course))
    return work.session.exec(enrolled.order_by(col(Enrolment.id))).all()


def staff_code(work: Work, course: CourseRun, role: str) -> str:
    invitation = Invitation(code=_code(), course_id=course.id, role=role, expires_at=work.now + STAFF_VALID)
    work.session.add(invitation)
    return invitation.code


def revoke(work: Work, enrolment: Enrolment) -> None:
    """Cut off whoever holds a student's link. Their consent goes with it."""
    session = work.session
    study.revoked(work, enrolment)
    session.exec(delete(Link).where(col(Link.enrolment_id) == enrolment.id))
    session.exec(delete(Invitation).where(col(Invitation.enrolment_id) == enrolment.id))
    theirs = col(Message.enrolment_id) == enrolment.id
    session.exec(delete(Message).where(theirs, col(Message.purpose) == Purpose.INVITATION))
    waiting = (col(Message.purpose) == Purpose.ANSWER) & (col(Message.state) == State.QUEUED)
    session.exec(update(Message).where(theirs, waiting).values(state=State.WITHHELD, reason="revoked"))
    enrolment.stopped_at = None


def address_of(work: Work, channel: str, handle: str) -> Address:
    session = work.session
    known = select(Address).where(Address.channel == channel, Address.handle == handle)
    if (address := session.exec(known).first()) is None:
        session.add(person := Person())
        session.flush()
        insert_new(session, Address, [{"person_id": person.id, "channel": channel, "handle": handle}])
        address = session.exec(known).one()
    return address


def link(work: Work, enrolment: Enrolment, address: Address) -> Link:
    """Let an address speak for an enrolment, in place of any other on that channel."""
    session = work.session
    found = session.exec(
        select(Link).where(Link.enrolment_id == enrolment.id, Link.channel == address.channel)
    ).first()
    if found and found.address_id == address.id:
        return found
    if found:
        session.delete(found)
        session.flush()
    made = Link(enrolment_id=enrolment.id, address_id=address.id, channel=address.channel, linked_at=work.now)
    made.agreed_at = None if enrolment.role == STUDENT else work.now
    session.add(made)
    session.flush()
    return made


def redeem(work: Work, address: Address, code: str, name: str, language: str) -> list[Letter]:
    """Someone has opened an invitation. `language` is for telling them that it does not work."""
    session = work.session
    invitation = session.exec(select(Invitation).where(Invitation.code == code).with_for_update()).first()
    if invitation is None:
        return [Letter(say(None, "account.bad_link", language))]
    course = session.get_one(CourseRun, invitation.course_id)
    theirs = (
        select(Enrolment).join(Link).where(Link.address_id == address.id, Enrolment.course_id == course.id)
    )
    own = session.exec(theirs.where(Enrolment.role == invitation.role)).first()
    if own and (own.id == invitation.enrolment_id or own.role != STUDENT):
        if invitation.used_at is None:
            invitation.used_at, invitation.enrolment_id = work.now, own.id
        return _greet(work, address, own)
    if invitation.used_at or own:
        _alert(work, course, invitation, address, name, second_link=not invitation.used_at)
        return [
            Letter(
                say(course, "account.used_link" if invitation.used_at else "account.second_link", language)
            )
        ]
    if invitation.expires_at <= work.now:
        return [Letter(say(course, "account.expired_link", language))]
    if invitation.enrolment_id is None:
        session.add(enrolment := Enrolment(course_id=course.id, role=invitation.role, name=name))
        session.flush()
        key = f"joined:{enrolment.id}"
        notify_staff(work, course, key, lambda asker: Letter(asker.say("staff.joined", member=enrolment)))
    else:
        enrolment = session.get_one(Enrolment, invitation.enrolment_id)
    invitation.used_at, invitation.enrolment_id = work.now, enrolment.id
    link(work, enrolment, address)
    return _greet(work, address, enrolment)


def _greet(work: Work, address: Address, enrolment: Enrolment) -> list[Letter]:
    work.session.get_one(Person, address.person_id).current_enrolment_id = enrolment.id
    asker = asker_for(work, address, enrolment)
    if enrolment.role != STUDENT:
        welcome = Letter(asker.say(f"account.welcome_{enrolment.role}"))
        return [welcome, status(asker)] if enrolment.role == "staff" else [welcome]
    if link(work, enrolment, address).agreed_at and not enrolment.stopped_at:
        return [Letter(asker.say("student.already_agreed"))]
    return [consent_question(asker)]


def _alert(
    work: Work, course: CourseRun, invitation: Invitation, address: Address, opener: str, second_link: bool
) -> None:
    owner = work.session.get(Enrolment, invitation.enrolment_id)

    def write(asker: Asker) -> Letter:
        text = asker.say("staff.link_misused", owner=owner, opener=opener, second_link=second_link)
        if owner is None or owner.role != STUDENT:
            return Letter(text, [[asker.button("buttons.staff", "staff")]])
        return Letter(text, [[asker.button("buttons.reissue", "reissue", reference(owner.id))]])

    # One alert a day for each link, however many try it.
    notify_staff(work, course, f"misused:{invitation.id}:{invitation.enrolment_id}:{work.now.date()}", write)


def _code() -> str:
    return secrets.token_urlsafe(18)

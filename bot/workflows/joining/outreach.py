"""Writing to people first, by e-mail or WeCom.

A student agrees to a channel only from a message that came by it, which proves that the address is theirs.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence

from sqlalchemy import ColumnElement
from sqlmodel import col, delete, select, update

from bot.channels.envelope import enqueue_reply
from bot.channels.handles import clean_handle
from bot.channels.registry import CHANNELS, require_channels
from bot.letter import Button, Letter
from bot.outbox.gate import BLOCKED
from bot.outbox.queue import enqueue
from bot.store.messages import Message, Purpose, State
from bot.store.people import STAFF, STUDENT, Address, CourseRun, Enrolment, Link, Person
from bot.store.work import Work
from bot.workflows.access import Action, Asker, asker_for
from bot.workflows.joining.addresses import COLUMNS, AddressBook, address_book, follow_roster, link_all
from bot.workflows.joining.invitations import address_of, current_students, link, student_codes, telegram_link
from bot.workflows.joining.subscription import consent_question
from bot.workflows.notices import tell_staff
from engine.errors import InputError

JOIN_PATH = "/join/"
NEVER_ARRIVED = (State.FAILED, State.WITHHELD, State.EXPIRED)
MOST_NAMED = 10


def invite_directly(work: Work, course: CourseRun, channel: str, only: Collection[str] | None = None) -> int:
    """Queue an invitation for each student who has neither joined nor had one. Returns how many.

    `only` narrows it to these student ids.
    """
    session = work.session
    require_channels(work.runtime.config, [channel])
    follow_roster(work, course)
    book = address_book(work, course, channel)
    if not (book.usable or book.shared):
        raise InputError(
            f"{course.folder}/students.csv: no student has a usable value in the column {COLUMNS[channel]}. "
            "Fill it in, then invite again."
        )
    _try_again(work, course, channel)
    had_one = set(session.exec(select(Message.key).where(_invitations(course, channel))))
    students = [
        student
        for student in _not_joined(work, course)
        if student.id in book.usable and _key(student, channel) not in had_one
        if only is None or student.student_id in only
    ]
    codes = {student.id: code for student, code in student_codes(work, course, students)}
    books = _books(work, course)
    linked = link_all(work, channel, {student.id: book.usable[student.id] for student in students})
    for student in students:
        address, language = linked[student.id]
        asker = Asker(work, course, language or course.settings.language, student, address)
        others = [name for name, other in books.items() if name != channel and student.id in other.usable]
        enqueue(
            work,
            _key(student, channel),
            Purpose.INVITATION,
            _invitation(asker, _channel_buttons(asker, others, codes.get(student.id))),
            enrolment=student,
            address_id=address.id,
            language=asker.language,
            any_hour=True,
        )
    return len(students)


def left_out(work: Work, course: CourseRun, channel: str) -> list[str]:
    """Remarks on the students whom `invite_directly` cannot write to."""
    book, column = address_book(work, course, channel), COLUMNS[channel]
    missed = [student for student in _not_joined(work, course) if student.id not in book.usable]
    shared = [student for student in missed if student.id in book.shared]
    blank = [student for student in missed if not getattr(student, column).strip()]
    malformed = [
        student for student in missed if getattr(student, column).strip() and student.id not in book.shared
    ]
    one = "one e-mail address" if channel == "email" else "the id of one WeCom member"
    causes = {"is blank": blank, f"is not {one}": malformed, "is the same as another student's": shared}
    return [
        f"Not invited, as {column} in students.csv {cause}: {_some(students)}. Correct it and invite again."
        for cause, students in causes.items()
        if students
    ]


def outcome(work: Work, course: CourseRun, channel: str) -> list[str]:
    """Remarks on how the course's invitations by this channel have fared, all told."""
    ours = select(Message.state, Message.reason, Enrolment).join(Enrolment)
    waiting = {student.id for student in _not_joined(work, course)}
    groups = defaultdict(list)
    for state, reason, student in work.session.exec(ours.where(_invitations(course, channel))):
        if state == State.SENT or student.id in waiting:
            groups[state, reason].append(student)
    lines = [f"Invited by {channel} so far: {len(groups.pop((State.SENT, ''), []))}."]
    for (state, reason), students in groups.items():
        cause = "There is no such recipient." if reason == BLOCKED else reason
        if state == State.FAILED:
            lines.append(f"Not delivered: {_some(students)}. {cause} Put that right and invite again.")
        elif state == State.UNKNOWN:
            lines.append(f"May not have arrived: {_some(students)}. For another try, add --reissue STUDENT.")
        elif state == State.QUEUED:
            lines.append(f"Still waiting ({reason}): {_some(students)}. headway serve sends these.")
    return lines


def invitation_url(work: Work, course: CourseRun, enrolment: Enrolment, code: str) -> str:
    """A page at which the student has their invitation sent to the roster's address."""
    if (origin := work.runtime.config.public_url) is None:
        raise InputError(
            "A course without Telegram needs HEADWAY_PUBLIC_URL. Set it in the environment or in .env."
        )
    return f"{origin}{JOIN_PATH}{code}"


def roster_handles(work: Work, course: CourseRun, student: Enrolment) -> dict[str, str]:
    """Where the course can write to this student first, by channel."""
    books = _books(work, course)
    return {name: book.usable[student.id] for name, book in books.items() if student.id in book.usable}


def send_invitation(
    work: Work, student: Enrolment, channel: str, handle: str, language: str | None = None
) -> str | None:
    """At the student's own request. `language` is one that they chose on another channel.

    Returns the message's key, or None if they have asked too often.
    """
    address = address_of(work, channel, handle)
    person = work.session.get_one(Person, address.person_id)
    person.language = person.language or language
    address.blocked_at = None
    made = link(work, student, address)
    asker = asker_for(work, address, student)
    return enqueue_reply(work, made, "invitation", [_invitation(asker, [])], asker.language)


def channels(asker: Asker, _: str) -> Letter:
    """Offer the course's channels that the student has not agreed to."""
    work, course, student = asker.work, asker.course, asker.student
    agreed = _agreed_channels(work, student)
    others = [name for name in roster_handles(work, course, student) if name not in agreed]
    codes = [] if "telegram" in agreed else student_codes(work, course, [student])
    buttons = _channel_buttons(asker, others, codes[0][1] if codes else None)
    text = asker.say("channels.others", order=course.settings.channels, agreed=agreed, more=bool(buttons))
    return Letter(text, [[button] for button in buttons])


def reach(asker: Asker, channel: str) -> Letter:
    handle = roster_handles(asker.work, asker.course, asker.student).get(channel)
    if handle is None:
        raise asker.refusal("channels.no_address")
    chosen = None if asker.language == asker.course.settings.language else asker.language
    if send_invitation(asker.work, asker.student, channel, handle, chosen) is None:
        raise asker.refusal("channels.asked_too_often", channel=channel)
    return Letter(asker.say("channels.sending_there", channel=channel))


ACTIONS = (
    Action("channels", STUDENT, channels, command=True, listed=lambda settings: len(settings.channels) > 1),
    Action("reach", STUDENT, reach),
)


def add_staff_mail(work: Work, course: CourseRun, email: str) -> None:
    """Have the course's notices mailed to this address."""
    require_channels(work.runtime.config, ["email"])
    if (handle := clean_handle("email", email)) is None:
        raise InputError(f"{email!r} is not one e-mail address. Write it as in name@example.edu.")
    address = address_of(work, "email", handle)
    address.blocked_at = None
    staff = select(Enrolment.id).where(Enrolment.course_id == course.id, Enrolment.role == STAFF)
    if work.session.exec(staff.where(Enrolment.email == handle)).first() is None:
        member = Enrolment(course_id=course.id, role=STAFF, name=handle, email=handle)
        work.session.add(member)
        work.session.flush()
        link(work, member, address)
        tell_staff(work, course, f"joined:{member.id}", "channels.staff_added", address=handle)


def _invitation(asker: Asker, others: list[Button]) -> Letter:
    """A course may send invitations by a channel that it does not otherwise use."""
    assert asker.address is not None
    channel = asker.address.channel
    if channel not in asker.course.settings.channels:
        text = asker.say("channels.invitation_elsewhere", name=asker.student.label, more=bool(others))
        return Letter(text, [[button] for button in others])
    question = consent_question(asker)
    text = asker.say("channels.invitation", question=question.text, more=bool(others))
    yes = asker.button("channels.agree_here", "agree", channel=channel)
    return Letter(text, [[yes], *([button] for button in others), *question.buttons[1:]])


def _channel_buttons(asker: Asker, by_roster: Sequence[str], code: str | None) -> list[Button]:
    buttons = []
    for channel in asker.course.settings.channels:
        if channel in by_roster:
            buttons.append(asker.button("channels.use", "reach", channel, channel=channel))
        elif channel == "telegram" and code and asker.work.runtime.config.telegram_token:
            label = asker.say("channels.use", channel=channel)
            buttons.append(Button(label, telegram_link(asker.work.runtime, code)))
    return buttons


def _books(work: Work, course: CourseRun) -> dict[str, AddressBook]:
    working = (name for name in course.settings.channels if not CHANNELS[name].missing(work.runtime.config))
    return {name: address_book(work, course, name) for name in working if name in COLUMNS}


def _agreed_channels(work: Work, student: Enrolment) -> Sequence[str]:
    agreed = select(Link.channel).where(Link.enrolment_id == student.id, col(Link.agreed_at).is_not(None))
    return work.session.exec(agreed).all()


def _not_joined(work: Work, course: CourseRun) -> list[Enrolment]:
    """Those who have agreed on none of the course's channels, and have not asked to be left alone."""
    agreed = select(Link.enrolment_id).join(Enrolment).where(Enrolment.course_id == course.id)
    agreed = agreed.where(col(Link.agreed_at).is_not(None), col(Link.channel).in_(course.settings.channels))
    joined = set(work.session.exec(agreed))
    return [s for s in current_students(work, course) if s.id not in joined and s.stopped_at is None]


def _try_again(work: Work, course: CourseRun, channel: str) -> None:
    """Staff may have put right a mailbox or a licence since the last time."""
    ours = (
        select(Link.address_id)
        .join(Enrolment)
        .where(Enrolment.course_id == course.id, Link.channel == channel)
    )
    work.session.exec(
        update(Address)
        .where(col(Address.id).in_(ours), col(Address.blocked_at).is_not(None))
        .values(blocked_at=None)
    )
    work.session.exec(
        delete(Message).where(_invitations(course, channel), col(Message.state).in_(NEVER_ARRIVED))
    )


def _invitations(course: CourseRun, channel: str) -> ColumnElement[bool]:
    ours = (col(Message.course_id) == course.id) & (col(Message.purpose) == Purpose.INVITATION)
    return ours & col(Message.key).endswith(f":{channel}")


def _key(student: Enrolment, channel: str) -> str:
    return f"invitation:{student.id}:{channel}"


def _some(students: Sequence[Enrolment]) -> str:
    named = ", ".join(student.student_id or "" for student in students[:MOST_NAMED])
    return named + (f" and {len(students) - MOST_NAMED} more" if len(students) > MOST_NAMED else "")

"""What a signed link shows when it is opened, and does when its button is pressed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from sqlmodel import col, select

from bot.channels.envelope import OPTIONS, READ, STOP, enqueue_reply
from bot.channels.signed_links import Ticket
from bot.chat.actions import action_for, attempt, press
from bot.letter import Button, Letter, load_buttons
from bot.phrases import say
from bot.store.messages import Contact, Message, Purpose, State
from bot.store.people import STUDENT, Address, CourseRun, Enrolment, Invitation, Link
from bot.store.work import Work
from bot.workflows.access import Action, Asker, action_data, asker_for
from bot.workflows.joining import outreach
from bot.workflows.joining.subscription import consent_question
from bot.workflows.requests.answering import write_to_staff
from bot.workflows.requests.passing_on import pass_on

TEXT, RENEW = "text", "renew"
PRIVATE = ("channels", "research", "mydata", "forget")
"""A mail may be forwarded, or quoted in a reply. So these go on in a new mail, to the student alone."""
LONGEST_TEXT = 2000


class Sending(NamedTuple):
    """A message that a student has asked for."""

    channel: str
    key: str | None
    """None if it was not queued, as they have asked too often."""


@dataclass(frozen=True)
class Page:
    course: CourseRun
    language: str
    letters: Sequence[Letter]
    text_box: bool = False
    menu: Sequence[Button] = ()
    sending: Sending | None = None
    """The page is about this message, and `with_outcome` words it each time that it is shown."""
    unfinished: bool = False
    """That message has yet to leave."""


def show(work: Work, ticket: Ticket) -> Page:
    """Changes nothing: a mail scanner opens every link before the student does."""
    asker, name = _asker(work, ticket), ticket.action.partition(":")[0]
    message = work.session.get(Message, ticket.message_id) if ticket.message_id else None
    if message and message.enrolment_id != ticket.link.enrolment_id:
        message = None
    if name == READ and message:
        return _page(asker, [Letter(message.text, load_buttons(message.buttons))])
    if name in (OPTIONS, READ, TEXT):
        return _options(asker, ticket.link)
    if name == "agree":
        text = consent_question(asker).text
    elif message and message.purpose == Purpose.QUESTIONNAIRE and name != STOP:
        text = message.text
    else:
        text = asker.say("channels.confirm", action=name, week=message and message.week)
    return _page(asker, [Letter(text, [[Button(ticket.label, ticket.action)]])])


def act(work: Work, ticket: Ticket, typed: str) -> Page:
    asker, (name, _, rest) = _asker(work, ticket), ticket.action.partition(":")
    assert asker.address is not None
    if name in (OPTIONS, READ):
        return show(work, ticket)
    if name != STOP:
        asker.address.blocked_at = None
    if name == TEXT:
        letters = attempt(asker, Action(TEXT, STUDENT, _write), typed)
    elif name == RENEW:
        return _send_back(asker, ticket.link, name, [Letter(asker.say("channels.renewed"))])
    else:
        letters = press(work, asker.address, ticket.action if rest else action_data(name, asker.student.id))
    if name == "forget" and rest:
        return _page(asker, letters)
    if name in PRIVATE and not rest and asker.address.channel == "email":
        return _send_back(asker, ticket.link, name, letters)
    page = _page(asker_for(work, asker.address, asker.student), letters)
    if name == "agree" and len(asker.course.settings.channels) > 1:
        return replace(page, menu=[Button(asker.say("channels.option_channels"), "channels")])
    return replace(page, text_box=name in ("help", "wrong", TEXT))


def with_outcome(work: Work, page: Page) -> Page:
    """A page says that a message was sent only once it has been."""
    if page.sending is None:
        return page
    channel, key = page.sending
    state = work.session.exec(select(Message.state).where(Message.key == key)).first()
    unfinished = state in (State.QUEUED, State.SENDING)
    if key is None:
        phrase = "asked_too_often"
    elif state == State.SENT:
        phrase = "sent_there"
    else:
        phrase = "sending_there" if unfinished or state == State.UNKNOWN else "not_sent_there"
    text = say(page.course, f"channels.{phrase}", page.language, channel=channel)
    return replace(page, letters=[Letter(text)], unfinished=unfinished)


def expired(work: Work, ticket: Ticket) -> Page:
    """A student who gets few messages must still be able to stop, withdraw or be erased."""
    asker = _asker(work, ticket)
    return _page(
        asker, [Letter(asker.say("channels.expired"), [[Button(asker.say("channels.renew"), RENEW)]])]
    )


def join(work: Work, code: str, channel: str | None = None) -> Page | None:
    """The page behind a printed invitation. With a channel, the student has asked to be written to there."""
    valid = select(Enrolment).join(Invitation).where(Invitation.code == code, Invitation.role == STUDENT)
    student = work.session.exec(
        valid.where(col(Invitation.used_at).is_(None), Invitation.expires_at > work.now)
    ).first()
    if student is None:
        return None
    course = work.session.get_one(CourseRun, student.course_id)
    language = course.settings.language
    handles = outreach.roster_handles(work, course, student)

    def words(block: str, **values: object) -> str:
        return say(course, f"channels.{block}", language, **values)

    if channel in handles:
        key = outreach.send_invitation(work, student, channel, handles[channel])
        return Page(course, language, [], sending=Sending(channel, key))
    buttons = [[Button(words("use", channel=name), name)] for name in handles]
    return Page(course, language, [Letter(words("join" if handles else "no_address"), buttons)])


def _write(asker: Asker, typed: str) -> Letter:
    text = typed.replace("\r\n", "\n").replace("\0", "").strip()
    if not text or len(text) > LONGEST_TEXT:
        raise asker.refusal("channels.text_length", most=LONGEST_TEXT)
    # Someone who is unsure whether it went may go back and send the same words again.
    same = select(Contact).where(Contact.enrolment_id == asker.student.id, Contact.text == text)
    if earlier := asker.session.exec(same.where(col(Contact.open))).first():
        heard = pass_on(asker, earlier)
        return Letter(asker.say("channels.already_written" if heard else "student.passed_on", heard=heard))
    return write_to_staff(asker, text)


def _send_back(asker: Asker, link: Link, about: str, letters: list[Letter]) -> Page:
    key = enqueue_reply(asker.work, link, about, letters, asker.language)
    return Page(asker.course, asker.language, [], sending=Sending(link.channel, key))


def _options(asker: Asker, link: Link) -> Page:
    receiving = link.agreed_at is not None and asker.student.stopped_at is None
    names = [STOP if receiving else "resume", "language", *PRIVATE]
    if len(asker.course.settings.channels) == 1:
        names.remove("channels")
    menu = [Button(asker.say(f"channels.option_{name}"), name) for name in names if action_for(asker, name)]
    return Page(asker.course, asker.language, [], text_box=True, menu=menu)


def _asker(work: Work, ticket: Ticket) -> Asker:
    address = work.session.get_one(Address, ticket.link.address_id)
    return asker_for(work, address, work.session.get_one(Enrolment, ticket.link.enrolment_id))


def _page(asker: Asker, letters: Sequence[Letter]) -> Page:
    return Page(asker.course, asker.language, letters)

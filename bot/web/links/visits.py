"""What a signed link shows when it is opened, and does when its button is pressed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from sqlmodel import select

from bot.channels.envelope import OPTIONS, READ, STOP
from bot.channels.registry import CHANNELS
from bot.channels.signed_links import Ticket
from bot.chat.actions import action_for, attempt, press
from bot.chat.ask import Ask
from bot.letter import Button, Letter, load_buttons
from bot.outbox.queue import enqueue_reply
from bot.phrases import say
from bot.replies.reader import Reader, action_data
from bot.replies.students import consent_question
from bot.store.messages import Message, Purpose, State
from bot.store.people import CourseRun, Link
from bot.store.work import Work
from bot.workflows.access import Actor, actor_behind
from bot.workflows.joining import outreach
from bot.workflows.joining.subscription import subscription
from bot.workflows.refusal import RefusedError
from bot.workflows.requests.asking import write_to_staff
from bot.workflows.syllabus.standing import has_syllabus

TEXT, RENEW = "text", "renew"
PRIVATE = ("channels", "research", "mydata", "forget")
"""A mail may be forwarded, or quoted in a reply. So these go on in a new mail, to the student alone."""
OWN_WORK = ("due", "standing")
"""The same holds for these, even from a message's own button."""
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
    actor, name = actor_behind(work, ticket.link), ticket.action.partition(":")[0]
    message = work.session.get(Message, ticket.message_id) if ticket.message_id else None
    if message and message.enrolment_id != ticket.link.enrolment_id:
        message = None
    if name == READ and message:
        return _page(actor, [Letter(message.text, load_buttons(message.buttons))])
    if name in (OPTIONS, READ, TEXT):
        return _options(actor)
    if name == "agree":
        text = consent_question(Reader.of(actor), actor.name).text
    elif message and message.purpose == Purpose.QUESTIONNAIRE and name != STOP:
        text = message.text
    else:
        text = Reader.of(actor).say("channels.confirm", action=name, week=message and message.week)
    return _page(actor, [Letter(text, [[Button(ticket.label, ticket.action)]])])


def act(work: Work, ticket: Ticket, typed: str) -> Page:
    actor, (name, _, rest) = actor_behind(work, ticket.link), ticket.action.partition(":")
    assert actor.address is not None
    if name in (OPTIONS, READ):
        return show(work, ticket)
    if name != STOP:
        actor.address.blocked_at = None
    if name == TEXT:
        letters = attempt(actor, _write, typed)
    elif name == RENEW:
        return _send_back(actor, ticket.link, name, [Letter(Reader.of(actor).say("channels.renewed"))])
    else:
        letters = press(
            work, actor.address, ticket.action if rest else action_data(name, ticket.link.enrolment_id)
        )
    if name == "forget" and rest:
        return _page(actor, letters)
    private = name in OWN_WORK or (name in PRIVATE and not rest)
    if private and CHANNELS[actor.address.channel].forwardable:
        return _send_back(actor, ticket.link, name, letters)
    page = _page(actor_behind(work, ticket.link), letters)
    if name == "agree" and len(actor.course.settings.channels) > 1:
        return replace(page, menu=[Button(Reader.of(actor).say("channels.option_channels"), "channels")])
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
    actor = actor_behind(work, ticket.link)
    return _page(
        actor,
        [
            Letter(
                Reader.of(actor).say("channels.expired"),
                [[Button(Reader.of(actor).say("channels.renew"), RENEW)]],
            )
        ],
    )


def join(work: Work, code: str, channel: str | None = None) -> Page | None:
    """The page behind a printed invitation. With a channel, the student has asked to be written to there."""
    if (student := outreach.student_invited(work, code)) is None:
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


def _write(ask: Ask) -> Letter:
    text = ask.argument.replace("\r\n", "\n").replace("\0", "").strip()
    if not text or len(text) > LONGEST_TEXT:
        raise RefusedError("channels.text_length", most=LONGEST_TEXT)
    # Someone who is unsure whether it went may go back and send the same words again.
    asked = write_to_staff(ask.actor, text, once=True)
    phrase = "channels.already_written" if asked.repeated and asked.heard else "student.passed_on"
    return ask.reader.letter(phrase, heard=asked.heard)


def _send_back(actor: Actor, link: Link, about: str, letters: list[Letter]) -> Page:
    key = enqueue_reply(actor.work, link, about, letters, actor.language)
    return Page(actor.course, actor.language, [], sending=Sending(link.channel, key))


def _options(actor: Actor) -> Page:
    names = [STOP if subscription(actor).receiving_here else "resume", "language", *PRIVATE]
    if has_syllabus(actor):
        names[:0] = [*OWN_WORK, "reminders"]
    if len(actor.course.settings.channels) == 1:
        names.remove("channels")
    menu = [
        Button(Reader.of(actor).say(f"channels.option_{name}"), name)
        for name in names
        if action_for(actor, name)
    ]
    return Page(actor.course, actor.language, [], text_box=True, menu=menu)


def _page(actor: Actor, letters: Sequence[Letter]) -> Page:
    return Page(actor.course, actor.language, letters)

"""What a signed link shows when it is opened, and does when its button is pressed."""

from collections.abc import Sequence
from dataclasses import replace

from sqlmodel import select

from bot.channels.envelope import OPTIONS, OWN_PAGE, READ, STOP
from bot.channels.registry import CHANNELS
from bot.channels.signed_links import Ticket
from bot.chat.actions import action_for, press
from bot.letter import Button, Letter, load_buttons
from bot.outbox.queue import enqueue_reply
from bot.phrases import say
from bot.replies.reader import Reader, action_data
from bot.replies.students import consent_question
from bot.replies.writing import WRITE_BACK
from bot.store.messages import Message, State
from bot.store.people import CourseRun, Link
from bot.store.work import Work
from bot.web.links.confirming import confirmation
from bot.web.links.own_page import LEAD_HERE, MAIL_THE_LINK, locked, own_page, unlocking_letter
from bot.web.links.page import Page, Sending
from bot.workflows.access import Actor, actor_behind
from bot.workflows.joining import outreach
from bot.workflows.joining.subscription import subscription
from bot.workflows.refusal import RefusedError
from bot.workflows.requests.asking import write_to_staff
from bot.workflows.syllabus.standing import has_syllabus

TEXT, RENEW, INVITATION = "text", "renew", "invitation"
PRIVATE = ("channels", "research", "mydata", "forget")
"""A mail may be forwarded, or quoted in a reply. So these go on in a new mail, to the student alone."""
LONGEST_TEXT = 2000


def only_shows(action: str) -> bool:
    """Whether a button just leads to another page, and so can be a plain link."""
    return action.partition(":")[0] in (OPTIONS, WRITE_BACK, *LEAD_HERE)


def show(work: Work, ticket: Ticket, *, own_browser: bool = False) -> Page:
    """Changes nothing: a mail scanner opens every link before the student does.

    `own_browser` if the visitor has shown that they can read the student's mailbox.
    """
    actor, name = actor_behind(work, ticket.link), ticket.action.partition(":")[0]
    message = _message_behind(work, ticket)
    if name in LEAD_HERE:
        return own_page(actor) if own_browser or not _forwardable(ticket.link) else locked(actor)
    if name == WRITE_BACK:
        return replace(_page(actor, [Letter(message.text)] if message else []), text_box=True)
    if name == READ and message:
        return _page(actor, [_whole(actor, message)])
    if name in (OPTIONS, READ, TEXT, RENEW, MAIL_THE_LINK):
        return _options(actor)
    return _page(actor, [confirmation(actor, ticket, message)])


def act(work: Work, ticket: Ticket, typed: str) -> Page:
    actor, (name, _, rest) = actor_behind(work, ticket.link), ticket.action.partition(":")
    assert actor.address is not None
    if name in (OPTIONS, READ):
        return show(work, ticket)
    if name != STOP:
        actor.address.blocked_at = None
    if name == TEXT:
        return _write(actor, typed)
    if name == RENEW:
        return _renew(actor, ticket.link)
    if name in (MAIL_THE_LINK, *LEAD_HERE):
        return _send_back(actor, ticket.link, OWN_PAGE, [unlocking_letter(Reader.of(actor))])
    letters = press(
        work, actor.address, ticket.action if rest else action_data(name, ticket.link.enrolment_id)
    )
    if name == "forget" and rest:
        return _page(actor, letters)
    if name in PRIVATE and not rest and _forwardable(ticket.link):
        return _send_back(actor, ticket.link, name, letters)
    page = _page(actor_behind(work, ticket.link), letters)
    if name == "agree" and len(actor.course.settings.channels) > 1:
        return replace(page, menu=[Button(Reader.of(actor).say("channels.option_channels"), "channels")])
    return replace(page, text_box=name in ("help", "wrong"))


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


def expired(work: Work, ticket: Ticket, typed: str) -> Page:
    """A student who gets few messages must still be able to stop, withdraw or be erased."""
    reader = Reader.of(actor := actor_behind(work, ticket.link))
    letter = reader.letter("channels.expired", [[Button(reader.say("channels.renew"), RENEW)]])
    return replace(_page(actor, [letter]), typed=typed)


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


def _message_behind(work: Work, ticket: Ticket) -> Message | None:
    message, link = work.session.get(Message, ticket.message_id) if ticket.message_id else None, ticket.link
    theirs = message and (message.enrolment_id == link.enrolment_id or message.link_id == link.id)
    return message if theirs else None


def _whole(actor: Actor, message: Message) -> Letter:
    """A reply's text is wiped once it has gone, so one that was too long for its channel is worded again."""
    if message.text:
        return Letter(message.text, load_buttons(message.buttons))
    if message.topic == INVITATION:
        return consent_question(Reader.of(actor), actor.name)
    return Reader.of(actor).letter("visits.not_kept")


def _forwardable(link: Link) -> bool:
    return CHANNELS[link.channel].forwardable


def _write(actor: Actor, typed: str) -> Page:
    text, reader = typed.replace("\r\n", "\n").replace("\0", "").strip(), Reader.of(actor)
    try:
        if not text or len(text) > LONGEST_TEXT:
            raise RefusedError("channels.text_length", most=LONGEST_TEXT, length=len(text))
        # Someone who is unsure whether it went may go back and send the same words again.
        asked = write_to_staff(actor, text, once=True)
    except RefusedError as refusal:
        return replace(_page(actor, [Letter(reader.explain(refusal))]), text_box=True, typed=text)
    phrase = "channels.already_written" if asked.repeated and asked.heard else "student.passed_on"
    return replace(_page(actor, [reader.letter(phrase, heard=asked.heard)]), text_box=True)


def _renew(actor: Actor, link: Link) -> Page:
    """Someone who never agreed gets their invitation again."""
    assert actor.enrolment is not None and actor.address is not None
    if link.agreed_at is None:
        key = outreach.send_invitation(actor.work, actor.enrolment, link.channel, actor.address.handle)
        return Page(actor.course, actor.language, [], sending=Sending(link.channel, key))
    reader = Reader.of(actor)
    letter = reader.letter("channels.renewed", [[Button(reader.say("visits.open_settings"), OPTIONS)]])
    return _send_back(actor, link, RENEW, [letter])


def _send_back(actor: Actor, link: Link, about: str, letters: list[Letter]) -> Page:
    key = enqueue_reply(actor.work, link, about, letters, actor.language)
    return Page(actor.course, actor.language, [], sending=Sending(link.channel, key))


def _options(actor: Actor) -> Page:
    now, reader = subscription(actor), Reader.of(actor)
    names = [STOP if now.receiving_here else "resume", "language", *PRIVATE]
    if now.receiving_here and not now.left:
        names[:0] = ["weekly", "reminders"] if has_syllabus(actor) else ["weekly"]
    if len(actor.course.settings.channels) == 1:
        names.remove("channels")
    menu = [Button(reader.say(f"channels.option_{name}"), name) for name in names if action_for(actor, name)]
    state = reader.letter("student.has_left" if now.left else "visits.state", **vars(now))
    return Page(actor.course, actor.language, [state], text_box=True, menu=menu, tab=OPTIONS)


def _page(actor: Actor, letters: Sequence[Letter]) -> Page:
    return Page(actor.course, actor.language, letters)

"""Answering one stored update: what it does and its replies are committed together, once."""

import asyncio
import logging
import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from bot.channels.incoming import File, Heard, Menu, Parse, Post, Press
from bot.chat import conversation
from bot.chat.actions import press
from bot.letter import Letter
from bot.outbox.queue import enqueue
from bot.phrases import say
from bot.replies.course import marks
from bot.replies.reader import Reader
from bot.store.database import PASSING_TROUBLE
from bot.store.disk import lacks_room
from bot.store.messages import Incoming, Purpose
from bot.store.people import Person
from bot.store.work import Runtime, Work
from bot.workflows.access import actors_at
from bot.workflows.courses.uploads import Filing, begin_upload
from bot.workflows.joining.invitations import address_of
from bot.workflows.joining.subscription import set_blocked
from engine.errors import InputError

log = logging.getLogger(__name__)

COMMAND = re.compile(r"/(\w+)(?:@\w+)?(?:\s+(.*))?", re.DOTALL)
CHANGE_THE_MENU = ("/start", "/help", "language:", "/language")

InWorker = Callable[[Callable[[], Any]], Awaitable[Any]]
"""Runs a job in a worker process."""
SlowReplies = Callable[[InWorker], Awaitable[list[Letter]]]
"""Makes replies that need the network or a worker, outside any transaction. It is safe to run twice."""


@dataclass
class _Handling:
    """What is left to do once the update's transaction has ended."""

    heard: Heard
    toast: str | None = None
    menu: Menu = field(default_factory=dict)
    slow: SlowReplies | None = None


async def handle(runtime: Runtime, in_worker: InWorker, parse: Parse, incoming_id: int) -> None:
    try:
        handling = await asyncio.to_thread(_act, runtime, parse, incoming_id, _respond)
    except PASSING_TROUBLE:
        raise
    except Exception:
        log.exception("Update %d could not be handled.", incoming_id)
        handling = await asyncio.to_thread(
            _act, runtime, parse, incoming_id, lambda _, heard: _apology(heard)
        )
    if handling is None:
        return
    heard = handling.heard
    if isinstance(heard.content, Press):
        await heard.content.acknowledge(handling.toast)
    if handling.slow:
        try:
            letters = await handling.slow(in_worker)
        except InputError as refusal:
            letters = [Letter(str(refusal))]
        except Exception:
            log.exception("The reply to update %d could not be made.", incoming_id)
            letters = _apology(heard)
        await asyncio.to_thread(_finish, runtime, incoming_id, handling, letters)
    if handling.menu:
        await heard.show_menu(handling.menu)


def _apology(heard: Heard) -> list[Letter]:
    return [Letter(say(None, "account.fault", heard.language))]


def _act(
    runtime: Runtime,
    parse: Parse,
    incoming_id: int,
    respond: Callable[[Work, Heard], list[Letter] | SlowReplies],
) -> _Handling | None:
    with runtime.work() as work:
        incoming = work.session.get_one(Incoming, incoming_id, with_for_update=True)
        if incoming.handled_at:
            return None
        if (heard := parse(incoming.payload)) is None:
            incoming.handled_at, incoming.payload = work.now, ""
            return None
        handling, replies = _Handling(heard), respond(work, heard)
        if callable(replies):
            handling.slow = replies
        elif any(letter.make_attachment or letter.later for letter in replies):
            handling.slow = partial(_completed, replies)
        else:
            _reply(work, incoming, handling, replies)
        return handling


def _respond(work: Work, heard: Heard) -> list[Letter] | SlowReplies:
    address = address_of(work, heard.channel, heard.handle)
    set_blocked(work, address, heard.blocked)
    language = work.session.get_one(Person, address.person_id).language or heard.language
    if isinstance(heard.content, Press):
        return press(work, address, heard.content.action, language)
    if (post := heard.content) is None:
        return []
    if post.file and (actor := conversation.uploader(work, address)):
        if isinstance(actor, Letter):
            return [actor]
        return partial(_receive_file, Reader.of(actor), begin_upload(actor), post.file)
    if post.forwarded:
        return [Letter(say(None, "account.forwarded", language))]
    if post.is_caption:
        return conversation.attachment(work, address, post.text, post.quoted, language)
    if not (command := COMMAND.fullmatch(post.text)):
        return conversation.line(work, address, post.text, post.quoted, language)
    name, argument = command[1].lower(), command[2] or ""
    if name == "start" and argument:
        return conversation.start(work, address, argument, heard.name, language)
    return conversation.command(work, address, name, argument, language)


async def _receive_file(reader: Reader, filing: Filing, file: File, in_worker: InWorker) -> list[Letter]:
    if file.too_large:
        return [reader.letter("staff.file_too_large")]
    if (content := await file.fetch()) is None:
        return [reader.letter("staff.file_not_fetched")]
    try:
        report = await in_worker(partial(filing, file.name, content))
    except InputError as problem:
        return [reader.letter("staff.file_refused", problem=str(problem))]
    except OSError as error:
        if not lacks_room(error):
            raise
        log.exception("A file for %s could not be saved.", reader.course.code)
        return [reader.letter("staff.file_no_room")]
    filed = reader.letter(
        "staff.filed",
        [[reader.button("buttons.questions", "questions")] * bool(report.questions)],
        report=report,
    )
    waits = report.confirmation
    return [filed, marks.confirmation(reader, waits)] if waits and waits.items else [filed]


async def _completed(letters: list[Letter], in_worker: InWorker) -> list[Letter]:
    """The letters, once the worker has done what they wait for."""
    done: list[Letter] = []
    for letter in letters:
        if letter.make_attachment:
            done.append(replace(letter, attachment=await in_worker(letter.make_attachment)))
        elif letter.later:
            try:
                reply = letter.later.present(await in_worker(letter.later.job))
            except InputError as refusal:
                reply = Letter(letter.later.explain(refusal))
            done += reply if isinstance(reply, list) else [reply]
        else:
            done.append(letter)
    return done


def _finish(runtime: Runtime, incoming_id: int, handling: _Handling, letters: list[Letter]) -> None:
    with runtime.work() as work:
        incoming = work.session.get_one(Incoming, incoming_id, with_for_update=True)
        if not incoming.handled_at:
            _reply(work, incoming, handling, letters)


def _reply(work: Work, incoming: Incoming, handling: _Handling, letters: list[Letter]) -> None:
    content = handling.heard.content
    pressed = content if isinstance(content, Press) else None
    address = address_of(work, handling.heard.channel, handling.heard.handle)
    for number, letter in enumerate(letters):
        if pressed and letter.toast and len(letter.text) <= pressed.longest_toast:
            handling.toast = letter.text
            continue
        replaces = pressed.remote_id if pressed and letter.in_place else None
        key = f"reply:{incoming.update_id}:{incoming.received_at.timestamp():.0f}:{number}"
        enqueue(work, key, Purpose.REPLY, letter, address_id=address.id, replaces=replaces)
    said = content.text if isinstance(content, Post) else pressed.action if pressed else ""
    if said.startswith(CHANGE_THE_MENU) and (theirs := actors_at(work, address)):
        handling.menu = conversation.menu(theirs)
    incoming.handled_at, incoming.payload = work.now, ""

"""Handling one stored update: what it does and its replies are committed together, once."""

import asyncio
import contextlib
import json
import logging
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field, replace
from functools import partial

from telegram import Bot, Update
from telegram.constants import CallbackQueryLimit
from telegram.error import TelegramError

from bot.chat.conversation import menu
from bot.chat.files import Upload, receive_file
from bot.chat.menu import publish_own_menu
from bot.chat.reading import Speaker, respond, speaker_of
from bot.letter import Letter
from bot.outbox.queue import enqueue
from bot.phrases import say
from bot.runtime.worker import Worker
from bot.store.database import PASSING_TROUBLE
from bot.store.messages import Incoming, Purpose
from bot.store.work import Runtime, Work
from bot.workflows.access import actors_at
from bot.workflows.joining.invitations import address_of
from engine.errors import InputError

log = logging.getLogger(__name__)
CHANGE_THE_MENU = ("/start", "/help", "language:", "/language")


@dataclass
class Turn:
    """An update on its way to being handled."""

    update: Update
    speaker: Speaker
    toast: str | None = None
    menu: dict[str, str] = field(default_factory=dict)
    slow: Callable[[Bot, Worker], Awaitable[list[Letter]]] | None = None
    """Makes the replies, where that needs the network or the worker. Running it twice does no harm."""


async def handle(runtime: Runtime, bot: Bot, worker: Worker, incoming_id: int) -> None:
    try:
        turn = await asyncio.to_thread(_act, runtime, bot, incoming_id, respond)
    except PASSING_TROUBLE:
        raise
    except Exception:
        log.exception("Update %d could not be handled.", incoming_id)
        turn = await asyncio.to_thread(_act, runtime, bot, incoming_id, _apologise)
    if turn is None:
        return
    # What matters is stored by now, so an answer that comes too late for Telegram loses nothing.
    with contextlib.suppress(TelegramError):
        if query := turn.update.callback_query:
            await bot.answer_callback_query(query.id, turn.toast)
    if turn.slow:
        try:
            letters = await turn.slow(bot, worker)
        except InputError as refusal:
            letters = [Letter(str(refusal))]
        except Exception:
            log.exception("The reply to update %d could not be made.", incoming_id)
            letters = [Letter(say(None, "account.fault", turn.speaker.language))]
        await asyncio.to_thread(_finish, runtime, incoming_id, turn, letters)
    with contextlib.suppress(TelegramError):
        if turn.menu:
            await publish_own_menu(bot, turn.speaker.id, turn.menu)


def _apologise(_work: Work, _update: Update, speaker: Speaker) -> list[Letter]:
    return [Letter(say(None, "account.fault", speaker.language))]


def _act(
    runtime: Runtime,
    bot: Bot,
    incoming_id: int,
    answer: Callable[[Work, Update, Speaker], list[Letter] | Upload],
) -> Turn | None:
    with runtime.work() as work:
        incoming = work.session.get_one(Incoming, incoming_id, with_for_update=True)
        if incoming.handled_at:
            return None
        update = Update.de_json(json.loads(incoming.payload), bot)
        if (speaker := speaker_of(update)) is None:
            incoming.handled_at, incoming.payload = work.now, ""
            return None
        turn, answered = Turn(update, speaker), answer(work, update, speaker)
        if isinstance(answered, Upload):
            turn.slow = partial(receive_file, answered, update.effective_message)
        elif any(letter.make_attachment for letter in answered):
            turn.slow = partial(_with_attachments, answered)
        else:
            _reply(work, incoming, turn, answered)
        return turn


async def _with_attachments(letters: list[Letter], _: Bot, worker: Worker) -> list[Letter]:
    return [
        replace(letter, attachment=await worker.run(letter.make_attachment))
        if letter.make_attachment
        else letter
        for letter in letters
    ]


def _finish(runtime: Runtime, incoming_id: int, turn: Turn, letters: list[Letter]) -> None:
    with runtime.work() as work:
        incoming = work.session.get_one(Incoming, incoming_id, with_for_update=True)
        if not incoming.handled_at:
            _reply(work, incoming, turn, letters)


def _reply(work: Work, incoming: Incoming, turn: Turn, letters: list[Letter]) -> None:
    query, message = turn.update.callback_query, turn.update.message
    address = address_of(work, "telegram", str(turn.speaker.id))
    for number, letter in enumerate(letters):
        if (
            query
            and letter.toast
            and len(letter.text) <= CallbackQueryLimit.ANSWER_CALLBACK_QUERY_TEXT_LENGTH
        ):
            turn.toast = letter.text
            continue
        replaces = str(query.message.message_id) if query and query.message and letter.in_place else None
        key = f"reply:{incoming.update_id}:{incoming.received_at.timestamp():.0f}:{number}"
        enqueue(work, key, Purpose.REPLY, letter, address_id=address.id, replaces=replaces)
    said = (query.data if query else message and message.text) or ""
    if str(said).startswith(CHANGE_THE_MENU) and (theirs := actors_at(work, address)):
        turn.menu = menu(theirs)
    incoming.handled_at, incoming.payload = work.now, ""

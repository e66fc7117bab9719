"""Updates from Telegram: stored first, then handled once, in order within each chat."""

import asyncio
import json
import logging
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Sequence
from contextlib import asynccontextmanager
from datetime import timedelta
from typing import Any

from sqlalchemy.exc import SQLAlchemyError
from sqlmodel import col, delete, select

from bot.store.database import PASSING_TROUBLE, insert_new
from bot.store.messages import Incoming
from bot.store.work import Runtime
from bot.waiting import nap

log = logging.getLogger(__name__)

POLL_SECONDS = 0.25
"""The table is polled too, as the webhook may be served by another process."""
CHATS_AT_ONCE = 32
REMEMBERED = timedelta(days=3)
"""Telegram repeats an update for a day at most, and may use its id again after an idle week."""


def store_updates(runtime: Runtime, updates: Iterable[dict[str, Any]]) -> None:
    """Once this returns, Telegram may be told that they arrived. One seen before is passed over."""
    with runtime.work() as work:
        old = col(Incoming.handled_at) < work.now - REMEMBERED
        work.session.connection().execute(delete(Incoming).where(old))
        rows = [
            {"update_id": update["update_id"], "received_at": work.now, "payload": json.dumps(update)}
            for update in updates
        ]
        insert_new(work.session, Incoming, rows)


class Inbox:
    def __init__(self, runtime: Runtime, handle: Callable[[int], Awaitable[None]]) -> None:
        """`handle` takes an Incoming row's id, and marks it handled in the transaction that acts on it."""
        self._runtime = runtime
        self._handle = handle
        self._woken = asyncio.Event()
        self._room = asyncio.Semaphore(CHATS_AT_ONCE)
        self._chats: dict[object, deque[int]] = {}
        self._taken: set[int] = set()

    def wake(self) -> None:
        self._woken.set()

    async def run(self) -> None:
        """Handle updates as they are stored, until cancelled."""
        async with self._handling() as tasks:
            while True:
                self._woken.clear()
                await self._hand_out(tasks)
                await nap(self._woken, POLL_SECONDS)

    async def drain(self) -> None:
        """Handle what is stored now, and return."""
        async with self._handling() as tasks:
            await self._hand_out(tasks)

    @asynccontextmanager
    async def _handling(self) -> AsyncIterator[asyncio.TaskGroup]:
        try:
            async with asyncio.TaskGroup() as tasks:
                yield tasks
        finally:
            # Those that were cancelled are still unhandled in the table, and are found again there.
            self._taken.difference_update(*self._chats.values())
            self._chats.clear()

    async def _hand_out(self, tasks: asyncio.TaskGroup) -> None:
        try:
            unhandled = await asyncio.to_thread(self._unhandled, frozenset(self._taken))
        except SQLAlchemyError:
            log.exception("The inbox could not read the database.")
            await asyncio.sleep(2)
            return
        for incoming_id, payload in unhandled:
            self._taken.add(incoming_id)
            chat = _chat_of(payload)
            if chat not in self._chats:
                self._chats[chat] = deque()
                tasks.create_task(self._work_through(chat))
            self._chats[chat].append(incoming_id)

    def _unhandled(self, taken: frozenset[int]) -> Sequence[tuple[int, str]]:
        with self._runtime.reading() as work:
            query = select(Incoming.id, Incoming.payload).where(col(Incoming.handled_at).is_(None))
            return sorted(
                (row.id, row.payload)
                for row in work.session.connection().execute(query)
                if row.id not in taken
            )

    async def _work_through(self, chat: object) -> None:
        waiting = self._chats[chat]
        while waiting:
            try:
                async with self._room:
                    await self._handle(waiting[0])
            except PASSING_TROUBLE:
                log.exception("Update %d waits for the database.", waiting[0])
                await asyncio.sleep(1)
                continue
            except Exception:
                # It may be an acknowledgement, so it is kept. It must not hold up its chat for ever, though.
                log.exception("Update %d is set aside until the next start.", waiting[0])
            else:
                self._taken.discard(waiting[0])
            waiting.popleft()
        del self._chats[chat]


def _chat_of(payload: str) -> object:
    """The person behind an update. In a private chat, their id is the chat's."""
    bodies = (body for body in json.loads(payload).values() if isinstance(body, dict))
    sender = next(bodies, {}).get("from")
    return str(sender.get("id")) if isinstance(sender, dict) else None

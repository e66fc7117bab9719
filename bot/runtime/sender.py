"""The process that talks to the channels. A lock sees to it that there is one at a time."""

import asyncio
import contextlib
import logging
from collections.abc import AsyncIterator, Mapping
from pkgutil import resolve_name

from sqlalchemy.exc import SQLAlchemyError

from bot.channels.channel import Channel
from bot.channels.incoming import Listener, Parse
from bot.channels.registry import CHAT
from bot.chat.conversation import default_menu
from bot.chat.incoming import handle
from bot.outbox.claims import expire_claims
from bot.outbox.delivery import Outbox, deliver_due
from bot.runtime.worker import Worker
from bot.store.locks import SENDER, named_lock
from bot.store.work import Runtime
from bot.waiting import meanwhile, nap
from bot.web.health import Health

log = logging.getLogger(__name__)

LOCK_SECONDS = 0.5
CATCH_UP_SECONDS = 3.0


class Sender:
    def __init__(
        self, runtime: Runtime, channels: Mapping[str, Channel], worker: Worker, *, paced: bool
    ) -> None:
        self._runtime = runtime
        self._channels = channels
        self._worker = worker
        self._paced = paced
        self._lock = named_lock(runtime, SENDER)
        self._outbox: Outbox | None = None
        self.up_to_date = asyncio.Event()
        """What people said while nobody was listening has been handled, or is another process's to handle."""
        self.listener: Listener | None = None
        if chat := channels.get(CHAT.name):
            self.listener = resolve_name(CHAT.listener)(runtime, chat, self._answer, default_menu)

    def health(self) -> Health:
        if self._outbox is None:
            return Health("standby", [])
        deaf = self.listener.failing() if self.listener else None
        return Health("sender", sorted({*self._outbox.troubles, *([deaf] if deaf else [])}))

    async def stay(self, stop: asyncio.Event, webhook_url: str | None) -> None:
        """Send and receive whenever no other process does, until `stop` is set."""
        while not stop.is_set():
            try:
                async with self._turn(stop) as over:
                    if over:
                        log.info("This process is now the sender.")
                        await self._send_and_listen(over, webhook_url)
            except SQLAlchemyError:
                log.exception("The database is out of reach. Trying again.")
                await nap(stop, 2)
            self._outbox = None
            self.up_to_date.set()
            await nap(stop, LOCK_SECONDS)

    async def deliver_course(self, course_id: int, stop: asyncio.Event) -> bool:
        """Deliver what is due in one course. False if another process is the sender, and does so."""

        async def deliver(over: asyncio.Event) -> None:
            await deliver_due(
                self._runtime, self._channels, paced=self._paced, course_id=course_id, stop=over
            )

        async with self._turn(stop) as over:
            if over is None:
                return False
            if self.listener and await self.listener.catch_up(fetch=True):
                # Presses come in during a long send, and the service would not keep them until its end.
                async with self.listener.polling():
                    await deliver(over)
            await deliver(over)
            return not over.is_set()

    def close(self) -> None:
        self._lock.release()

    @contextlib.asynccontextmanager
    async def _turn(self, stop: asyncio.Event) -> AsyncIterator[asyncio.Event | None]:
        """Holds the lock, and gives an event for when the turn is over. None if another has the lock."""
        if not await asyncio.to_thread(self._lock.acquire):
            yield None
            return
        over = asyncio.Event()
        try:
            await asyncio.to_thread(self._take_over)
            async with meanwhile(self._watch(stop, over)):
                yield over
        finally:
            await asyncio.to_thread(self._lock.release)

    def _take_over(self) -> None:
        with self._runtime.work() as work:
            expire_claims(work, all_of_them=True)

    async def _watch(self, stop: asyncio.Event, over: asyncio.Event) -> None:
        while not stop.is_set():
            if not await asyncio.to_thread(self._lock.held):
                log.warning("The sender's lock was lost with the connection to the database.")
                break
            await nap(stop, LOCK_SECONDS)
        over.set()

    async def _send_and_listen(self, over: asyncio.Event, webhook_url: str | None) -> None:
        if self.listener:
            # Hear people before sending to them: someone may have said /stop while nobody was listening.
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self.listener.catch_up(fetch=not webhook_url), CATCH_UP_SECONDS)
        self.up_to_date.set()
        self._outbox = Outbox(self._runtime, self._channels, paced=self._paced)
        async with meanwhile(*([self.listener.listen(webhook_url)] if self.listener else [])):
            await self._outbox.run(over)

    async def _answer(self, parse: Parse, incoming_id: int) -> None:
        await handle(self._runtime, self._worker.run, parse, incoming_id)
        if self._outbox:
            self._outbox.wake()

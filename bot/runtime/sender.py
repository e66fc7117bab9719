"""The process that talks to the channels. A lock sees to it that there is one at a time."""

import asyncio
import contextlib
import logging
from collections.abc import AsyncIterator, Mapping

from sqlalchemy.exc import SQLAlchemyError

from bot.channels.channel import Channel, SendError
from bot.channels.telegram.bot_name import remember_username
from bot.channels.telegram.inbox import Inbox
from bot.channels.telegram.receiving import Receiver
from bot.channels.telegram.transport import TelegramChannel
from bot.chat.menu import publish_menu
from bot.chat.updates import handle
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
        self.channels = channels
        self._worker = worker
        self._paced = paced
        self._lock = named_lock(runtime, SENDER)
        self._outbox: Outbox | None = None
        self.up_to_date = asyncio.Event()
        """What people said while nobody was listening has been handled, or is another process's to handle."""
        self.inbox = Inbox(runtime, self._answer)
        self._telegram = channel if isinstance(channel := channels.get("telegram"), TelegramChannel) else None
        self._receiver = Receiver(runtime, self._telegram.bot, self.inbox.wake) if self._telegram else None

    def health(self) -> Health:
        if self._outbox is None:
            return Health("standby", [])
        deaf = {self._receiver.failing} if self._receiver and self._receiver.failing else set()
        return Health("sender", sorted({*self._outbox.troubles, *deaf}))

    async def introduce(self) -> None:
        """Have Telegram confirm the token, and note the bot's name for invitation links."""
        if self._telegram:
            await self._telegram.check()
            await asyncio.to_thread(remember_username, self._runtime, self._telegram.bot.username)

    async def stay(self, stop: asyncio.Event, webhook_url: str | None) -> None:
        """Send and receive whenever no other process does, until `stop` is set."""
        while not stop.is_set():
            try:
                async with self._turn(stop) as over:
                    if over:
                        log.info("This process is now the sender.")
                        with contextlib.suppress(TimeoutError):
                            await asyncio.wait_for(self._catch_up(fetch=not webhook_url), CATCH_UP_SECONDS)
                        self.up_to_date.set()
                        self._outbox = Outbox(self._runtime, self.channels, paced=self._paced)
                        async with meanwhile(self._converse(webhook_url)):
                            await self._outbox.run(over)
            except SQLAlchemyError:
                log.exception("The database is out of reach. Trying again.")
                await nap(stop, 2)
            self._outbox = None
            self.up_to_date.set()
            await nap(stop, LOCK_SECONDS)

    async def deliver_course(self, course_id: int, stop: asyncio.Event) -> bool:
        """Deliver what is due in one course. False if another process is the sender, and does so."""

        async def deliver(over: asyncio.Event) -> None:
            await deliver_due(self._runtime, self.channels, paced=self._paced, course_id=course_id, stop=over)

        async with self._turn(stop) as over:
            if over is None:
                return False
            if self._receiver and await self._catch_up(fetch=True):
                # Presses come in during a long send, and Telegram would not keep them until its end.
                async with meanwhile(self._receiver.poll(), self.inbox.run()):
                    await deliver(over)
                await self.inbox.drain()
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

    async def _converse(self, webhook_url: str | None) -> None:
        if not (self._telegram and self._receiver):
            return
        receiver = self._receiver
        await receiver.insist(self.introduce)
        async with meanwhile(self.inbox.run(), self._publish_menu(self._telegram)):
            await receiver.insist(lambda: receiver.choose_webhook(webhook_url))
            log.info(
                "@%s receives by %s.", self._telegram.bot.username, "webhook" if webhook_url else "polling"
            )
            await (asyncio.Future() if webhook_url else receiver.poll())

    async def _catch_up(self, *, fetch: bool) -> bool:
        """Hear people before sending to them: someone may have said /stop while nobody was listening.

        False if Telegram will not hand its updates over, as when a webhook is set.
        """
        if self._receiver is None:
            return False
        try:
            while fetch and await self._receiver.fetch():
                pass
        except SendError:
            fetch = False
        await self.inbox.drain()
        return fetch

    async def _publish_menu(self, telegram: TelegramChannel) -> None:
        try:
            await publish_menu(self._runtime, telegram.bot)
        except Exception as error:
            log.warning("The command menu was not updated (%s). Commands still work.", type(error).__name__)

    async def _answer(self, incoming_id: int) -> None:
        assert self._telegram is not None
        await handle(self._runtime, self._telegram.bot, self._worker, incoming_id)
        if self._outbox:
            self._outbox.wake()

"""Getting updates from Telegram, by polling or by asking for a webhook."""

import asyncio
import itertools
import logging
from collections.abc import Awaitable, Callable
from time import monotonic
from typing import Literal

from sqlalchemy.exc import SQLAlchemyError
from telegram import Bot

from bot.channels.channel import SendError, WaitError
from bot.channels.telegram.inbox import store_updates
from bot.channels.telegram.transport import READ_SECONDS, plain_errors
from bot.channels.telegram.webhook import webhook_secret
from bot.store.work import Runtime
from bot.waiting import back_off

log = logging.getLogger(__name__)

WANTED = ["message", "callback_query", "my_chat_member"]
LONG_POLL_SECONDS = 25
FIRST_REST, LONGEST_REST = 0.25, 15.0
"""Telegram keeps a press for only 150 seconds."""


class Receiver:
    def __init__(self, runtime: Runtime, bot: Bot, on_stored: Callable[[], None]) -> None:
        self.failing: Literal["telegram", "database"] | None = None
        """What is at fault while updates are not being taken in."""
        self._runtime = runtime
        self._bot = bot
        self._on_stored = on_stored
        # Never stored: after an idle week ids start again at random, and an old offset would discard them.
        self._offset: int | None = None

    async def fetch(self, seconds: int = 0) -> bool:
        """Store the next updates, which the fetch after this one confirms. False if there were none."""
        asked = {"offset": self._offset, "timeout": seconds, "allowed_updates": WANTED}
        # Unparsed: one update that the library could not read would otherwise block all behind it.
        with plain_errors():
            updates = await self._bot.do_api_request("getUpdates", asked, read_timeout=seconds + READ_SECONDS)
        if updates:
            await asyncio.to_thread(store_updates, self._runtime, updates)
            self._on_stored()
        self._offset = max((update["update_id"] + 1 for update in updates), default=None)
        return bool(updates)

    async def poll(self) -> None:
        """Fetch until cancelled."""
        while True:
            started = monotonic()
            await self.insist(lambda: self.fetch(LONG_POLL_SECONDS))
            if self._offset is None:
                # A proxy that answers a long poll at once would otherwise be asked without a break.
                await asyncio.sleep(started + 0.1 - monotonic())

    async def choose_webhook(self, url: str | None) -> None:
        """Have Telegram post updates to this URL or, without one, keep them for polling."""
        if url:
            secret = await asyncio.to_thread(webhook_secret, self._runtime)
            await self._bot.set_webhook(url, secret_token=secret, allowed_updates=WANTED)
        else:
            await self._bot.delete_webhook()

    async def insist(self, call: Callable[[], Awaitable[object]]) -> None:
        """Make a call that is safe to repeat, until it works."""
        said = ""
        for failures in itertools.count():
            rest = back_off(FIRST_REST, failures, LONGEST_REST)
            try:
                with plain_errors():
                    await call()
            except SendError as error:
                if str(error) != said:
                    log.warning("Updates are not arriving: %s", error)
                self.failing, said = "telegram", str(error)
                rest = error.retry_after if isinstance(error, WaitError) else rest
            except Exception as error:
                log.exception("Updates could not be read or stored. Telegram keeps them meanwhile.")
                self.failing = "database" if isinstance(error, SQLAlchemyError) else "telegram"
            else:
                if self.failing:
                    log.info(
                        "%s answers again.", "Telegram" if self.failing == "telegram" else "The database"
                    )
                self.failing = None
                return
            await asyncio.sleep(rest)

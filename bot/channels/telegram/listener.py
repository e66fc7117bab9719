"""Telegram's incoming side, put together: receive updates, store them, and have each answered."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from functools import partial

from starlette.routing import Route

from bot.channels.channel import SendError
from bot.channels.incoming import Answer, Listener, Menu
from bot.channels.telegram.bot_name import remember_username
from bot.channels.telegram.inbox import Inbox
from bot.channels.telegram.receiving import Receiver
from bot.channels.telegram.transport import TelegramChannel
from bot.channels.telegram.updates import parse_update
from bot.channels.telegram.webhook import webhook_route, webhook_secret
from bot.store.work import Runtime
from bot.waiting import meanwhile
from engine.course.settings import LANGUAGES

log = logging.getLogger(__name__)


class TelegramListener(Listener):
    def __init__(
        self, runtime: Runtime, channel: TelegramChannel, answer: Answer, menu: Callable[[str], Menu]
    ) -> None:
        self._runtime, self._channel, self._menu = runtime, channel, menu
        self._inbox = Inbox(runtime, partial(answer, partial(parse_update, channel.bot)))
        self._receiver = Receiver(runtime, channel.bot, self._inbox.wake)

    def failing(self) -> str | None:
        return self._receiver.failing

    async def introduce(self) -> None:
        await self._channel.check()
        await asyncio.to_thread(remember_username, self._runtime, self._channel.bot.username)

    async def catch_up(self, *, fetch: bool) -> bool:
        try:
            while fetch and await self._receiver.fetch():
                pass
        except SendError:
            fetch = False
        await self._inbox.drain()
        return fetch

    async def listen(self, webhook_url: str | None) -> None:
        await self._receiver.insist(self.introduce)
        async with meanwhile(self._inbox.run(), self._publish_menu()):
            await self._receiver.insist(partial(self._receiver.choose_webhook, webhook_url))
            log.info(
                "@%s receives by %s.", self._channel.bot.username, "webhook" if webhook_url else "polling"
            )
            await (asyncio.Future() if webhook_url else self._receiver.poll())

    @asynccontextmanager
    async def polling(self) -> AsyncIterator[None]:
        async with meanwhile(self._receiver.poll(), self._inbox.run()):
            yield
        await self._inbox.drain()

    def webhook_route(self, path: str) -> Route:
        return webhook_route(self._runtime, path, webhook_secret(self._runtime), self._inbox.wake)

    async def _publish_menu(self) -> None:
        """What everyone sees until they have a menu of their own."""
        try:
            for language in LANGUAGES:
                code = None if language == "en" else language
                await self._channel.bot.set_my_commands(
                    list(self._menu(language).items()), language_code=code
                )
        except Exception as error:
            log.warning("The command menu was not updated (%s). Commands still work.", type(error).__name__)

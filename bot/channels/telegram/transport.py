"""The Telegram channel, on python-telegram-bot."""

import contextlib
import logging
import os
import re
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import timedelta
from typing import Any

import httpx
from telegram import Bot, InlineKeyboardButton, InlineKeyboardMarkup, LinkPreviewOptions
from telegram.constants import MessageLimit
from telegram.error import (
    BadRequest,
    ChatMigrated,
    Conflict,
    EndPointNotFound,
    Forbidden,
    InvalidToken,
    RetryAfter,
    TelegramError,
)
from telegram.request import HTTPXRequest

from bot.channels.channel import (
    BlockedError,
    Channel,
    DeclinedError,
    MisconfiguredError,
    NotSentError,
    Pace,
    RejectedError,
    SendError,
    ShutOutError,
    UnknownOutcomeError,
    UnreachableError,
    WaitError,
)
from bot.channels.telegram import TEXT_UNITS
from bot.channels.telegram.settings import TelegramSettings, telegram_token
from bot.channels.trust import trusted_authorities
from bot.config import Config
from bot.letter import Letter
from bot.store.messages import Message
from bot.store.people import Address
from bot.store.work import Runtime

# They log each request's URL, which holds the token, its text, and error pages that may echo either.
for library in ("httpx", "httpcore", "telegram"):
    logging.getLogger(library).setLevel(logging.CRITICAL)
# Without this, the library warns of its own future at every 429.
os.environ.setdefault("PTB_TIMEDELTA", "1")

READ_SECONDS = 10.0
NEVER_LEFT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout, httpx.ProxyError)
DEAD_CHAT = re.compile(
    "blocked by the user|user_is_blocked|deactivated|(chat|user) not found|peer_id_invalid"
    "|kicked|can't initiate conversation|can't send messages to bots",
    re.IGNORECASE,
)
BAD_MESSAGE = re.compile(
    "too (long|big)|empty|button|markup|can't parse|not modified|edit|caption|photo|image|file", re.IGNORECASE
)
TURNED_AWAY = re.compile(r"[\w' -]+ \(([34]\d\d)\)")
"""How the library words a refusal that has no description, as each of Telegram's own has."""
NO_PREVIEW = LinkPreviewOptions(is_disabled=True)


class TelegramChannel(Channel):
    """Text goes with no parse mode, so nothing in it can be read as markup."""

    pace = Pace(per_second=30, address_gap=1, in_flight=30)

    def __init__(self, runtime: Runtime) -> None:
        warnings.filterwarnings("ignore", "Please use 'Bot.(getUpdates|sendMessage)'")
        origin = TelegramSettings.within(runtime.config).telegram_api_url.rstrip("/")
        # Loading the certificates is most of the cost of a client, so both share them.
        shared = {"verify": trusted_authorities(runtime.config)}
        self._clients = [
            HTTPXRequest(size, read_timeout=READ_SECONDS, pool_timeout=5, httpx_kwargs=shared)
            for size in (100, 1)
        ]
        self.bot = Bot(
            telegram_token(runtime.config),
            base_url=f"{origin}/bot",
            base_file_url=f"{origin}/file/bot",
            request=self._clients[0],
            get_updates_request=self._clients[1],
        )

    async def check(self) -> None:
        try:
            with plain_errors():
                await self.bot.get_me()
        except (UnknownOutcomeError, DeclinedError, RejectedError, BlockedError) as error:
            raise UnreachableError(str(error)) from None
        except (TypeError, LookupError, AttributeError):
            raise MisconfiguredError(
                "What answers at HEADWAY_TELEGRAM_API_URL is not Telegram's Bot API."
            ) from None

    async def examine(self, config: Config) -> str:
        await self.check()
        with plain_errors():
            webhook = await self.bot.get_webhook_info()
        if webhook.url and webhook.last_error_message and webhook.pending_update_count:
            raise UnreachableError(
                f"Telegram can't reach the webhook ({webhook.last_error_message}). Check that `headway serve "
                f"--webhook` runs, and that {config.public_url or 'HEADWAY_PUBLIC_URL'} leads to it."
            )
        way = "webhook" if webhook.url else "polling"
        return f"The token is that of @{self.bot.username}. Updates come by {way}."

    async def close(self) -> None:
        for client in self._clients:
            await client.shutdown()

    def split(self, letter: Letter) -> Sequence[Letter]:
        if letter.attachment and _units(letter.text) <= MessageLimit.CAPTION_LENGTH:
            return [letter]
        parts = [Letter(text) for text in _pieces(letter.text, TEXT_UNITS)]
        if letter.attachment:
            parts.insert(0, Letter("", attachment=letter.attachment))
        return [*parts[:-1], replace(parts[-1], buttons=letter.buttons)] if parts else [letter]

    async def send(self, address: Address, message: Message, letter: Letter) -> str:
        chat = int(address.handle)
        keyboard = [
            [InlineKeyboardButton(label, callback_data=action) for label, action in row]
            for row in letter.buttons
        ]
        common: dict[str, Any] = {"reply_markup": InlineKeyboardMarkup(keyboard) if keyboard else None}
        if letter.attachment:
            name, content = letter.attachment
            upload = self.bot.send_photo if name.lower().endswith(".png") else self.bot.send_document
            with plain_errors():
                sent = await upload(chat, content, letter.text or None, filename=name, **common)
            return str(sent.message_id)
        # A preview would have Telegram open the link, which may be private or for one use.
        common["link_preview_options"] = NO_PREVIEW
        rewrite = message.replaces if message.parts_sent == 0 else None
        if rewrite and await self._edit(chat, int(rewrite), letter.text, common):
            return rewrite
        # Unparsed: a message that was accepted is sent, even if the library could not read its echo.
        with plain_errors():
            echo = await self.bot.do_api_request(
                "sendMessage", {"chat_id": chat, "text": letter.text, **common}
            )
        return str(echo["message_id"])

    async def _edit(self, chat: int, message_id: int, text: str, common: dict[str, Any]) -> bool:
        """False if that message cannot be edited, being deleted or a picture."""
        try:
            with plain_errors():
                await self.bot.edit_message_text(text, chat, message_id, **common)
        except (RejectedError, DeclinedError) as error:
            return "not modified" in str(error)
        except UnknownOutcomeError as error:
            # An edit made twice is one edit.
            raise NotSentError(str(error)) from None
        return True


@contextlib.contextmanager
def plain_errors() -> Iterator[None]:
    """Turns the library's errors, some of which quote the token, into a channel's."""
    try:
        yield
    except TelegramError as error:
        raise _translate(error) from None


def _translate(error: TelegramError) -> SendError:
    if isinstance(error, RetryAfter):
        wait = error.retry_after
        return WaitError(wait.total_seconds() if isinstance(wait, timedelta) else wait)
    if isinstance(error, InvalidToken | EndPointNotFound):
        return MisconfiguredError(
            "Telegram does not accept the token. Copy it again from BotFather into HEADWAY_TELEGRAM_TOKEN."
        )
    if status := TURNED_AWAY.match(error.message):
        said = f"Something on the way to Telegram, such as a proxy, answers {status[1]}."
        if status[1] == "413":  # Too large, which is true of one message only.
            return DeclinedError(said)
        return ShutOutError(f"{said} Check the network, and HEADWAY_TELEGRAM_API_URL if it is set.")
    if isinstance(error, Forbidden | BadRequest | ChatMigrated):
        return _refusal(error)
    if isinstance(error, Conflict):
        return UnreachableError(
            "Another program takes this bot's updates. Stop it, or give it a bot of its own."
        )
    cause = type(error.__cause__).__name__ if error.__cause__ else "server error"
    if isinstance(error.__cause__, (*NEVER_LEFT, httpx.UnsupportedProtocol, httpx.InvalidURL)):
        return UnreachableError(
            f"Can't reach Telegram ({cause}). Check the network, and HEADWAY_TELEGRAM_API_URL if it is set."
        )
    # A gateway's 502 is among these: the server behind it may have taken the message.
    return UnknownOutcomeError(f"Telegram gave no clear answer ({cause}).")


def _refusal(error: TelegramError) -> SendError:
    if isinstance(error, ChatMigrated) or DEAD_CHAT.search(error.message):
        return BlockedError("The person has blocked the bot, or has left Telegram.")
    if "logged out" in error.message.lower():
        return ShutOutError(
            'Telegram says that the bot is "Logged out", as it is after a move to another Bot API server. '
            "Check HEADWAY_TELEGRAM_API_URL. Telegram's own server takes a bot back after ten minutes."
        )
    # A proxy's description may go on to echo the URL, which holds the token.
    said = f"Telegram refused it: {re.split('[./]', error.message)[0][:80]}."
    about_message = isinstance(error, BadRequest) and BAD_MESSAGE.search(error.message)
    return RejectedError(said) if about_message else DeclinedError(said)


def _units(text: str) -> int:
    """Telegram may count code points or UTF-16 units. Keeping within the second satisfies both."""
    return len(text.encode("utf-16-le")) // 2


def _pieces(text: str, limit: int) -> Iterator[str]:
    """The text in pieces that fit, cut between paragraphs, lines or words where it can be."""
    while text.strip():
        head = text[:limit].encode("utf-16-le")[: 2 * limit].decode("utf-16-le", errors="ignore")
        if head != text:
            cuts = (head.rfind(gap, len(head) // 2) for gap in ("\n\n", "\n", " "))
            head = head[: next((cut + 1 for cut in cuts if cut > 0), len(head))]
        if head.strip():
            yield head
        text = text[len(head) :]

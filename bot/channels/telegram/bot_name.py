"""Which Telegram bot this is. Invitation links need its name, but not the slow-loading library."""

import asyncio
import re

from sqlmodel import col, delete, update

from bot.channels.channel import SendError
from bot.config import Config
from bot.store.database import fact, set_fact
from bot.store.messages import Fact
from bot.store.people import Address
from bot.store.work import Runtime
from engine.errors import InputError

USERNAME = "telegram_username:"


def telegram_token(config: Config) -> str:
    if config.telegram_token is None:
        raise InputError(
            "HEADWAY_TELEGRAM_TOKEN is not set. Ask @BotFather on Telegram for a bot, "
            "and put its token in the environment or in .env."
        )
    token = config.telegram_token.get_secret_value().strip()
    if not re.fullmatch(r"\d+:[\w-]+", token, re.ASCII):
        raise InputError(
            "HEADWAY_TELEGRAM_TOKEN is not a bot's token, which is a number, a colon and a run of letters. "
            "Copy it again from BotFather."
        )
    return token


def bot_username(runtime: Runtime) -> str:
    """Asks Telegram the first time, which must be outside any transaction and any event loop."""
    with runtime.reading() as work:
        username = fact(work.session, _fact_name(runtime))
    if username is None:
        username = asyncio.run(_ask(runtime))
        remember_username(runtime, username)
    return username


def remember_username(runtime: Runtime, username: str) -> None:
    name = _fact_name(runtime)
    with runtime.work() as work:
        others = delete(Fact).where(col(Fact.name).startswith(USERNAME), col(Fact.name) != name)
        if work.session.connection().execute(others).rowcount:
            # A block is of one bot. A run with another bot's token finds no chat, and marks the whole class.
            work.session.exec(
                update(Address).where(col(Address.channel) == "telegram").values(blocked_at=None)
            )
        set_fact(work.session, name, username)


def _fact_name(runtime: Runtime) -> str:
    bot_id = telegram_token(runtime.config).partition(":")[0]
    return USERNAME + bot_id


async def _ask(runtime: Runtime) -> str:
    from bot.channels.telegram.transport import TelegramChannel

    channel = TelegramChannel(runtime)
    try:
        await channel.check()
    except SendError as error:
        raise InputError(str(error)) from None
    finally:
        await channel.close()
    return channel.bot.username

"""Which Telegram bot this is. Invitation links need its name, but not the slow-loading library."""

import asyncio

from sqlmodel import col, delete, update

from bot.channels.channel import SendError
from bot.channels.telegram import TELEGRAM
from bot.channels.telegram.settings import telegram_token
from bot.store.database import fact, set_fact
from bot.store.messages import Fact
from bot.store.people import Address
from bot.store.work import Runtime
from engine.errors import InputError

USERNAME = "telegram_username:"


def invitation_link(runtime: Runtime, code: str) -> str:
    return f"{TELEGRAM.link_origin}{bot_username(runtime)}?start={code}"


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
            # The bot has changed. A block holds for one bot only, and a wrong bot finds everyone blocked.
            work.session.exec(
                update(Address).where(col(Address.channel) == TELEGRAM.name).values(blocked_at=None)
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

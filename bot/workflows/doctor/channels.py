"""Whether each channel's settings are complete, and its server accepts us."""

import asyncio
import pkgutil
import tempfile
from dataclasses import replace

from pydantic import SecretStr

from bot.delivery.channel import Channel, SendError
from bot.delivery.registry import CHANNELS, require_channels
from bot.delivery.telegram import TelegramChannel, plain_errors
from bot.store.work import Runtime
from bot.workflows.doctor.check import Check, Result
from engine.errors import InputError


async def check_channels(runtime: Runtime, wanted: set[str]) -> list[Check]:
    def begun(name: str) -> bool:
        own = (setting for setting in CHANNELS[name].needs if setting != "public_url")
        return any(getattr(runtime.config, setting) is not None for setting in own)

    names = [name for name in CHANNELS if name in wanted or begun(name)] or ["telegram"]
    # Mail and WeCom store a key when they are built. Their check must not need the real database, or make it.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        config = runtime.config.model_copy(update={"database_url": SecretStr(f"sqlite:///{scratch}/key.db")})
        return await asyncio.gather(*(_channel(replace(runtime, config=config), name) for name in names))


async def _channel(runtime: Runtime, name: str) -> Check:
    try:
        require_channels(runtime.config, [name])
        channel: Channel = pkgutil.resolve_name(CHANNELS[name].builder)(runtime)
        try:
            await channel.check()
            if isinstance(channel, TelegramChannel):
                return await _telegram(runtime, channel)
        finally:
            await channel.close()
    except (InputError, SendError) as error:
        return Check(Result.fault, name, str(error))
    return Check(
        Result.ok, name, f"The server accepts us. Students' links lead to {runtime.config.public_url}."
    )


async def _telegram(runtime: Runtime, channel: TelegramChannel) -> Check:
    with plain_errors():
        webhook = await channel.bot.get_webhook_info()
    if webhook.url and webhook.last_error_message and webhook.pending_update_count:
        return Check(
            Result.fault,
            "telegram",
            f"Telegram can't reach the webhook ({webhook.last_error_message}). Check that `headway serve "
            f"--webhook` runs, and that {runtime.config.public_url or 'HEADWAY_PUBLIC_URL'} leads to it.",
        )
    way = "by webhook" if webhook.url else "by polling"
    return Check(Result.ok, "telegram", f"The token is that of @{channel.bot.username}. Updates come {way}.")

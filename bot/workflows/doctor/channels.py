"""Whether each channel's settings are complete, and its server accepts us."""

import asyncio
import contextlib

from sqlalchemy.exc import SQLAlchemyError

from bot.channels.channel import SendError
from bot.channels.registry import CHANNELS, CHAT, open_channels, require_channels
from bot.config import Config
from bot.outbox.faults import Fault, channel_faults
from bot.store.work import Runtime
from bot.workflows.doctor.check import Check, Result
from engine.errors import InputError


async def check_channels(runtime: Runtime, wanted: set[str]) -> list[Check]:
    def begun(name: str) -> bool:
        own = (setting for setting in CHANNELS[name].needs if setting not in Config.model_fields)
        return any(getattr(runtime.config, setting) is not None for setting in own)

    names = [name for name in CHANNELS if name in wanted or begun(name)] or [CHAT.name]
    checks = await asyncio.gather(*(_channel(runtime, name) for name in names))
    faults = _stored_faults(runtime)
    return [_with_last_send(check, faults.get(check.subject)) for check in checks]


def _stored_faults(runtime: Runtime) -> dict[str, Fault]:
    """A database that can't be read has a check of its own."""
    if not runtime.config.database_is_unmade:
        with contextlib.suppress(InputError, SQLAlchemyError), runtime.reading() as work:
            return channel_faults(work)
    return {}


def _with_last_send(check: Check, fault: Fault | None) -> Check:
    """Some faults, such as a daily limit, show only when a message is sent."""
    if check.result is not Result.ok or not (fault and fault.met_by_send):
        return check
    when = f"{fault.seen_at.astimezone():%a %d %b at %H:%M %Z}"
    advice = "Messages are kept, and this clears when one gets through."
    return Check(Result.fault, check.subject, f"The last send failed, on {when}: {fault.cause} {advice}")


async def _channel(runtime: Runtime, name: str) -> Check:
    try:
        require_channels(runtime.config, [name])
        async with open_channels(runtime, [name]) as channels:
            return Check(Result.ok, name, await channels[name].examine(runtime.config))
    except (InputError, SendError) as error:
        return Check(Result.fault, name, str(error))

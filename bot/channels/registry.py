"""The channels that exist. A new one is a folder, and its description in CHANNELS.

Every command that reads a setting imports this, so it loads no database library.
"""

from collections.abc import AsyncIterator, Iterable
from contextlib import AsyncExitStack, asynccontextmanager
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from pydantic import ValidationError

from bot.channels.email import EMAIL
from bot.channels.telegram import TELEGRAM
from bot.channels.wecom import WECOM
from bot.config import Config
from engine.errors import InputError, reason_of

if TYPE_CHECKING:
    from bot.channels.channel import Channel
    from bot.store.work import Runtime

CHANNELS = {each.name: each for each in (TELEGRAM, EMAIL, WECOM)}
CHAT = TELEGRAM
"""The one channel with commands. The inbox keeps the updates of only one."""
ROSTER_COLUMNS = {name: each.roster_column for name, each in CHANNELS.items() if each.roster_column}
"""Of the channels that can write first."""


class FullConfig(*(each.settings for each in reversed(CHANNELS.values()))):  # type: ignore[misc]
    """The shared settings, and those of every channel."""


def read_config() -> Config:
    try:
        return FullConfig()
    except ValidationError as error:
        # The value stays out of the message: it may be a secret.
        raise InputError(f"HEADWAY_{str(error.errors()[0]['loc'][0]).upper()}: {reason_of(error)}.") from None


def require_channels(config: Config, names: Iterable[str]) -> None:
    for name in names:
        if missing := CHANNELS[name].missing(config):
            raise InputError(
                f"Sending by {name} needs {' and '.join(missing)}. Set that in the environment or in .env."
            )


def no_channel(config: Config) -> bool:
    """Nothing has been set up, as on a laptop. A channel that is half set up is a mistake, and not this."""
    needed = {name for each in CHANNELS.values() for name in each.needs} - Config.model_fields.keys()
    return all(getattr(config, name, None) is None for name in needed)


def working_channels(config: Config) -> list[str]:
    return [name for name, channel in CHANNELS.items() if not channel.missing(config)]


def usual_channels(config: Config) -> list[str]:
    """For a new course whose maker names none."""
    return working_channels(config)[:1] or [CHAT.name]


def chat_link(runtime: "Runtime", code: str) -> str:
    """The first call may ask the service, so make it outside any transaction and any event loop."""
    return str(resolve_name(CHAT.link_maker)(runtime, code))


@asynccontextmanager
async def open_channels(
    runtime: "Runtime", names: Iterable[str] = CHANNELS
) -> AsyncIterator[dict[str, "Channel"]]:
    """Those of the channels whose settings are there, by name."""
    async with AsyncExitStack() as stack:
        channels = {}
        for name in names:
            if not CHANNELS[name].missing(runtime.config):
                channels[name] = resolve_name(CHANNELS[name].transport)(runtime)
                stack.push_async_callback(channels[name].close)
        yield channels

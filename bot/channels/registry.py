"""The channels that exist. A new one is a module and a line here."""

import pkgutil
from collections.abc import AsyncIterator, Iterable
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass

from bot.channels.channel import Channel
from bot.config import Config
from bot.store.work import Runtime
from engine.errors import InputError


@dataclass(frozen=True)
class Registration:
    builder: str
    """As "module:name", called with the Runtime. By name, so that an unused channel is never imported."""
    needs: tuple[str, ...]
    """The fields of Config that it cannot do without."""

    def missing(self, config: Config) -> list[str]:
        return [f"HEADWAY_{name.upper()}" for name in self.needs if getattr(config, name) is None]


CHANNELS = {
    "telegram": Registration("bot.channels.telegram.transport:TelegramChannel", ("telegram_token",)),
    "email": Registration(
        "bot.channels.email.transport:EmailChannel", ("smtp_url", "smtp_from", "public_url")
    ),
    "wecom": Registration(
        "bot.channels.wecom.transport:WeComChannel",
        ("wecom_corp_id", "wecom_agent_id", "wecom_secret", "public_url"),
    ),
}


def require_channels(config: Config, names: Iterable[str]) -> None:
    for name in names:
        if missing := CHANNELS[name].missing(config):
            raise InputError(
                f"Sending by {name} needs {' and '.join(missing)}. Set that in the environment or in .env."
            )


@asynccontextmanager
async def open_channels(runtime: Runtime) -> AsyncIterator[dict[str, Channel]]:
    """Every channel whose settings are there, by name."""
    async with AsyncExitStack() as stack:
        channels: dict[str, Channel] = {}
        for name, registration in CHANNELS.items():
            if not registration.missing(runtime.config):
                channels[name] = pkgutil.resolve_name(registration.builder)(runtime)
                stack.push_async_callback(channels[name].close)
        yield channels

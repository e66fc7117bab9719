"""Reaching a platform with this server's settings."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from bot.channels.trust import trusted_authorities
from bot.config import Config
from bot.platforms.address import CourseAddress, origin_of
from bot.platforms.canvas.oauth import DeveloperKey
from bot.platforms.errors import PlatformError
from bot.platforms.site import Site
from bot.workflows.platforms.status import refusal


@contextmanager
def refusing(address: CourseAddress | None = None) -> Iterator[None]:
    try:
        yield
    except PlatformError as error:
        raise refusal(error, address) from None


def address_of(url: str) -> CourseAddress:
    with refusing():
        return CourseAddress.parse(url)


def open_site(config: Config, address: CourseAddress, sleep: Callable[[float], None] | None = None) -> Site:
    return Site(address.origin, sleep, trusted_authorities(config))


def developer_key(config: Config, address: CourseAddress) -> DeveloperKey | None:
    """The operator's key for Canvas's OAuth, if it is this site's."""
    if not (config.canvas_url and config.canvas_client_id and config.canvas_client_secret):
        return None
    key = DeveloperKey(
        origin_of(config.canvas_url), config.canvas_client_id, config.canvas_client_secret.get_secret_value()
    )
    return key if (address.platform, address.origin) == ("Canvas", key.origin) else None


def listed_sites(config: Config) -> list[str]:
    """The origins at which staff may connect a course by themselves."""
    named = [*re.findall(r"[^\s,]+", config.platform_sites), *filter(None, [config.canvas_url])]
    with refusing():
        return sorted({origin_of(site if "://" in site else f"https://{site}") for site in named})

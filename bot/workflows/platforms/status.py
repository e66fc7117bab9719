"""Where a course stands with its platform. Nothing here calls the platform, and no token leaves it."""

from dataclasses import dataclass
from datetime import datetime

from bot.platforms.address import CourseAddress, PlatformName
from bot.platforms.connections import Connection, Connections, Failure
from bot.platforms.errors import PlatformError
from bot.workflows.access import TEACHING, Permit, allowed
from bot.workflows.refusal import RefusedError
from engine.course.settings import CourseSettings


@dataclass(frozen=True)
class PlatformStatus:
    platform: PlatformName
    url: str
    pulled_at: datetime | None
    failure: Failure | None
    """`refusal` gives its words."""


@dataclass(frozen=True)
class PullFailing:
    """A notice to staff."""

    address: CourseAddress
    failure: Failure
    pulled_at: datetime | None


@allowed(*TEACHING)
def platform_status(permit: Permit) -> PlatformStatus | None:
    """None unless the course is connected."""
    if connection := connection_of(permit.course.settings):
        return PlatformStatus(
            connection.address.platform, connection.url, connection.pulled_at, connection.failure
        )
    return None


def connection_of(settings: CourseSettings) -> Connection | None:
    """The token is used only while course.toml names the very course that it was given for."""
    connection = Connections().get(settings.id) if settings.platform and settings.id else None
    return connection if connection and connection.url == settings.platform else None


def refusal(error: PlatformError | Failure, address: CourseAddress | None = None) -> RefusedError:
    platform, site = (address.platform, address.site) if address else ("", "")
    return RefusedError(f"platforms.{error.trouble}", platform=platform, site=site, detail=error.detail)

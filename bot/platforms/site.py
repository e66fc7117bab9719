"""Requests to one site: never to another origin, with timeouts, and patient while the site is busy."""

import ssl
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from typing import Any, Self, TypeVar

import httpx
from pydantic import TypeAdapter, ValidationError

from bot.config import on_loopback
from bot.platforms.address import origin_of
from bot.platforms.errors import PlatformError, Trouble

T = TypeVar("T")
TIMEOUT = httpx.Timeout(120, connect=10)
WAITS = (1, 4, 15, 40)
"""Seconds before each further try, while the site is throttling."""
FAULT_TRIES = 3
"""A site that is down or silent is given up on sooner: the next pull will try again."""
LONGEST_WAIT = 120


class Site:
    def __init__(
        self, origin: str, sleep: Callable[[float], None] | None = None, trust: ssl.SSLContext | None = None
    ) -> None:
        self.origin, self.requests, self._sleep = origin, 0, sleep or time.sleep
        self._client = httpx.Client(
            timeout=TIMEOUT,
            verify=trust or True,
            headers={"User-Agent": f"Headway/{version('headway')}", "Accept": "application/json"},
            follow_redirects=False,
            # A proxy would see a token that goes without TLS.
            trust_env=not on_loopback(origin),
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._client.close()

    def ask(
        self,
        method: str,
        url: str,
        form: Mapping[str, str] | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> httpx.Response:
        """The first reply that is neither a redirect nor a passing fault."""
        if not self.holds(url):
            raise PlatformError(Trouble.REDIRECTED, _host_of(url))
        for tries, wait in enumerate((*WAITS, None), 1):
            self.requests += 1
            try:
                response = self._client.request(method, url, data=form, headers=headers)
            except httpx.HTTPError as error:
                trouble, asked_wait = _trouble_behind(error), 0
            else:
                if response.is_redirect:
                    raise PlatformError(Trouble.REDIRECTED, _host_of(response.headers.get("location", "")))
                if (passing := _passing_trouble(response)) is None:
                    return response
                retry_after = response.headers.get("retry-after", "")
                trouble, asked_wait = passing, int(retry_after) if retry_after.isdecimal() else 0
            patient = trouble is Trouble.THROTTLED or (
                trouble is not Trouble.CERTIFICATE and tries < FAULT_TRIES
            )
            if wait is None or not patient or asked_wait > LONGEST_WAIT:
                break
            self._sleep(max(wait, asked_wait))
        raise PlatformError(trouble)

    def holds(self, url: str) -> bool:
        with suppress(PlatformError):
            return origin_of(url) == self.origin
        return False


def json_in(response: httpx.Response) -> Any:
    try:
        return response.json()
    except ValueError:
        raise PlatformError(Trouble.UNEXPECTED, f"HTTP {response.status_code}, not JSON") from None


def checked(shape: type[T], data: Any, what: str) -> T:
    try:
        found: T = _adapter(shape).validate_python(data)  # type: ignore[arg-type]
    except ValidationError as error:
        # The value stays out of the message: it may be a student's.
        place = ".".join(str(part) for part in error.errors()[0]["loc"] if isinstance(part, str))
        raise PlatformError(Trouble.UNEXPECTED, f"{what} {place}".strip()) from None
    return found


@cache
def _adapter(shape: type[Any]) -> TypeAdapter[Any]:
    return TypeAdapter(shape)


def _passing_trouble(response: httpx.Response) -> Trouble | None:
    status = response.status_code
    # Older versions of Canvas throttle with a 403.
    if status == 429 or (status == 403 and "Rate Limit Exceeded" in response.text):
        return Trouble.THROTTLED
    return Trouble.DOWN if status >= 500 else None


def _trouble_behind(error: BaseException) -> Trouble:
    cause: BaseException | None = error
    while cause and not isinstance(cause, ssl.SSLCertVerificationError):
        cause = cause.__cause__ or cause.__context__
    if cause:
        return Trouble.CERTIFICATE
    return Trouble.TIMED_OUT if isinstance(error, httpx.TimeoutException) else Trouble.UNREACHABLE


def _host_of(url: str) -> str:
    """Only the origin is shown: the rest of an address may hold a secret."""
    with suppress(PlatformError):
        return origin_of(url)
    return ""

"""Calling Canvas's REST API. Only GET is ever sent to it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TypeVar
from urllib.parse import urlencode

import httpx

from bot.platforms.address import CourseAddress
from bot.platforms.errors import PlatformError, Trouble
from bot.platforms.site import Site, checked, json_in

T = TypeVar("T")
Query = Mapping[str, str | int | Sequence[str]]
PAGE = 100


class CanvasApi:
    def __init__(
        self, site: Site, address: CourseAddress, token: str, renew: Callable[[], str] | None = None
    ) -> None:
        """With OAuth, `renew` gives a fresh token: each lasts only an hour."""
        self.site, self.address, self._token, self._renew = site, address, token, renew

    def get(self, shape: type[T], path: str, needs: str, query: Query | None = None) -> T:
        """A `path` with no leading / is within the course. `needs` names the permission that it takes."""
        return checked(shape, json_in(self._get(self._url(path, query or {}), needs)), path)

    def each(self, shape: type[T], path: str, needs: str, query: Query | None = None) -> Iterator[T]:
        """The rows of every page of a list."""
        url: str | None = self._url(path, {"per_page": PAGE, **(query or {})})
        visited = set()
        while url:
            if url in visited:
                raise PlatformError(Trouble.UNEXPECTED, f"{path}: its pages go round in a circle")
            visited.add(url)
            response = self._get(url, needs)
            yield from (checked(shape, row, path) for row in checked(list[object], json_in(response), path))
            following = response.links.get("next", {}).get("url")
            url = following and str(response.url.join(following))

    def _url(self, path: str, query: Query) -> str:
        path = path if path.startswith("/") else f"/courses/{self.address.course}/{path}".rstrip("/")
        return f"{self.site.origin}/api/v1{path}?{urlencode(query, doseq=True)}".rstrip("?")

    def _get(self, url: str, needs: str) -> httpx.Response:
        response = self._send(url) if self._token else None
        if self._renew and (response is None or _token_refused(response)):
            self._token = self._renew()
            response = self._send(url)
        if response is None or _token_refused(response):
            raise PlatformError(Trouble.DEAD_TOKEN)
        if response.status_code in (401, 403):
            raise PlatformError(Trouble.NOT_ALLOWED, needs)
        if response.status_code == 404:
            raise PlatformError(Trouble.NO_COURSE)
        if response.status_code != 200:
            raise PlatformError(Trouble.REFUSED, f"{response.url.path}: HTTP {response.status_code}")
        return response

    def _send(self, url: str) -> httpx.Response:
        return self.site.ask("GET", url, headers={"Authorization": f"Bearer {self._token}"})


def _token_refused(response: httpx.Response) -> bool:
    """A 401 without this header is a missing permission."""
    return response.status_code == 401 and "www-authenticate" in response.headers

"""From a route to its URL, and back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any
from urllib.parse import quote, unquote, urlencode, urlsplit

from starlette.datastructures import FormData, QueryParams
from starlette.routing import compile_path

from bot.web.console.route import Route

OUTCOME = "done"
"""In a page's query: which form led to it."""


@dataclass(frozen=True)
class Sent:
    """What the browser sent. None of it is trusted."""

    route: Route
    path: Mapping[str, Any]
    query: QueryParams
    secret: str
    """From the cookie. Someone who is signed out has one too, to which their forms are tied."""
    browser_language: str
    return_to: str = ""
    """The page that last asked them to sign in."""
    form: FormData = field(default_factory=FormData)


class Addresses:
    def __init__(self, routes: Sequence[Route], public_url: str | None) -> None:
        self.prefix = urlsplit(public_url or "").path
        """The path under which a proxy serves us, and which it takes off each request."""
        self.routes = {route.name: route for route in routes}
        assert len(self.routes) == len(routes), "Two of the console's handlers have the same name."
        self._compiled = {route.name: compile_path(route.path) for route in routes}

    def url(self, name: str, course: str | None, values: Mapping[str, object]) -> str:
        _, pattern, wanted = self._compiled[name]
        known = {"course": course, **values}
        path = pattern.format_map({key: quote(str(known[key]), safe="") for key in wanted})
        query = {key: value for key, value in values.items() if key not in wanted and value not in (None, "")}
        return self.prefix + path + (f"?{urlencode(query, doseq=True)}" if query else "")

    def url_of(self, sent: Sent, /, **changes: object) -> str:
        """Of the page that was asked for, without the mark that a form left on it."""
        query = {key: sent.query.getlist(key) for key in sent.query if key != OUTCOME}
        return self.url(sent.route.name, None, {**query, **sent.path, **changes})

    def page_at(self, url: str, sent: Sent) -> Sent | None:
        """The same browser, asking for this URL. None unless it is a page of the console."""
        path, _, query = url.partition("#")[0].removeprefix(self.prefix).partition("?")
        for route in self.routes.values():
            if route.method == "GET" and (match := self._compiled[route.name][0].match(unquote(path))):
                return replace(
                    sent, route=route, path=match.groupdict(), query=QueryParams(query), form=FormData()
                )
        return None

"""Turning a template and its values into a page, and the one stylesheet and script of all pages."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache, partial
from typing import NamedTuple

from jinja2 import Environment

from bot.channels.registry import no_channel
from bot.console_links import ROOT
from bot.web.console.addresses import Sent
from bot.web.console.guard import BACK, TOKEN, new_token
from bot.web.console.results import Show
from bot.web.console.visit import Visit
from engine.wording import SHIPPED, Wording

SHARED = {"css": ["pages/base.css", "pages/students.css", "console/console.css"], "js": []}
"""These come first. Every other such file in templates/console/ follows."""


class Asset(NamedTuple):
    path: str
    """It changes with the content, so a browser may keep it for good."""
    content: bytes


@cache
def asset(kind: str) -> Asset:
    files = dict.fromkeys(
        [*(SHIPPED / name for name in SHARED[kind]), *sorted(SHIPPED.glob(f"console/**/*.{kind}"))]
    )
    content = b"\n".join(file.read_bytes() for file in files)
    return Asset(f"{ROOT}/static/{hashlib.sha256(content).hexdigest()[:12]}.{kind}", content)


@dataclass(frozen=True)
class Refused:
    """A form that changed nothing. Its page is shown again, with the reason and with what was typed."""

    reason: str
    sent: Sent


@dataclass
class Forms:
    """For the macros of ui.html."""

    hidden: Mapping[str, str]
    refused_action: str | None
    refused_fields: Mapping[str, object]
    _action: str = ""
    _fields: int = 0

    def begin(self, action: str) -> Mapping[str, str]:
        self._action = action.partition("#")[0]
        return self.hidden

    def typed(self, name: str, default: object = "", unsent: object = "") -> object:
        """What was in a field of the form that is being laid out, if that form has just been refused."""
        return self.refused_fields.get(name, unsent) if self._action == self.refused_action else default

    def new_id(self) -> str:
        self._fields += 1
        return f"field-{self._fields}"


def page_values(visit: Visit, outcome: str, refused: Refused | None) -> dict[str, object]:
    """What every template can use."""
    addresses, sent, course = visit.addresses, visit.sent, visit.course if visit.actors else None
    zone, config = course.calendar.zone if course else UTC, visit.work.runtime.config
    here = partial(addresses.url_of, sent)

    def local(moment: datetime) -> datetime:
        return moment.astimezone(zone)

    return {
        "user": visit.signed_in,
        "course": course,
        "route": sent.route.name,
        "url": visit.url,
        "here": here,
        "query": visit.text,
        "can": lambda name: name in addresses.routes and visit.may_use(addresses.routes[name]),
        "say": visit.say,
        "local": local,
        "when": lambda moment: visit.say("common.moment", moment=local(moment)),
        "now": visit.work.now,
        "forms": Forms(
            {TOKEN: new_token(sent.secret), BACK: here() if sent.route.method == "GET" else visit.text(BACK)},
            addresses.url_of(refused.sent) if refused else None,
            refused.sent.form if refused else {},
        ),
        "outcome": outcome,
        "refusal": refused.reason if refused else "",
        "no_channel": no_channel(config),
        "rehearsal": visit.work.runtime.preview,
        "assets": {kind: addresses.prefix + asset(kind).path for kind in SHARED},
        "locale": visit.language,
    }


@cache
def _environment() -> Environment:
    """The shipped templates alone: a course's own must not reach its colleagues' sessions."""
    return Wording().environment


def render(show: Show, values: Mapping[str, object]) -> str:
    return _environment().get_template(f"console/{show.template}").render({**values, **show.values})

"""The far ends of e-mail and WeCom for the fault run, where a press is a POST to a signed link."""

import contextlib
import random
from collections import Counter, deque
from collections.abc import Iterator
from typing import ClassVar, Self
from urllib.parse import urlsplit

import httpx

from tests.support.cohort import Cohort
from tests.support.serving import Site
from tests.support.smtp import MailServer
from tests.support.wecom import FakeWeCom

LATENCY = 0.1
PRESSES_A_TURN = 20


class LinkedSide:
    channel: ClassVar[str]
    SERVER: ClassVar[type[MailServer | FakeWeCom]]
    CLEAR: ClassVar[tuple[int | str, ...]]
    UNCLEAR: ClassVar[tuple[int | str, ...]] = ("reset_before", "reset_after", "withhold")
    DOMAIN = ""

    def __init__(self, server: MailServer | FakeWeCom, browser: httpx.Client) -> None:
        self._server, self._browser = server, browser
        # Each process listens on a port of its own, which `press_some` puts in.
        self.environment = server.environment | {"HEADWAY_PUBLIC_URL": "http://127.0.0.1"}
        self._seen = 0
        self._to_press: deque[tuple[int, str]] = deque()
        self._pressed: set[int] = set()

    @classmethod
    @contextlib.contextmanager
    def open(cls) -> Iterator[Self]:
        with cls.SERVER() as server, httpx.Client(trust_env=False) as browser:
            server.latency = LATENCY
            yield cls(server, browser)

    def handle(self, student: int) -> str:
        return f"{student}{self.DOMAIN}"

    def prepare(self, cohort: Cohort, share: float, seed: int) -> None:
        self._server.fail_randomly(dict.fromkeys((*self.CLEAR, *self.UNCLEAR), share), seed)

    def press_some(self, site: Site, dice: random.Random) -> None:
        """A student whose page does not load tries again, and one who is thanked does not."""
        for message in self._server.messages[self._seen :]:
            self._seen += 1
            if dice.random() < 0.5:
                self._to_press.append((_student(message.to), urlsplit(message.links["Got it"]).path))
        alive = [serve for serve in site.started if serve.process.poll() is None and "Listening" in serve.log]
        for _ in range(min(len(self._to_press), PRESSES_A_TURN) if alive else 0):
            student, path = self._to_press[0]
            try:
                self._browser.post(dice.choice(alive).url + path, follow_redirects=True).raise_for_status()
            except httpx.TransportError:
                return
            self._pressed.add(student)
            self._to_press.popleft()

    @property
    def quiet(self) -> bool:
        return not self._to_press and self._seen == len(self._server.messages)

    def copies(self) -> Counter[int]:
        return Counter(_student(message.to) for message in self._server.messages)

    def unclear(self) -> set[int]:
        return {_student(handle) for handle, kind in self._server.struck if kind in self.UNCLEAR}

    def pressed(self) -> set[int]:
        return self._pressed


class EmailSide(LinkedSide):
    channel, SERVER, DOMAIN = "email", MailServer, "@example.edu"
    CLEAR = (421, 451, 554)


class WeComSide(LinkedSide):
    channel, SERVER = "wecom", FakeWeCom
    CLEAR = (-1, 42001, "invaliduser")
    UNCLEAR = (502, *LinkedSide.UNCLEAR)

    def copies(self) -> Counter[int]:
        """With those that WeCom's duplicate check dropped, or it would hide a fault of the outbox."""
        return super().copies() + Counter(_student(message.to) for message in self._server.repeats)


def _student(handle: str) -> int:
    return int(handle.partition("@")[0])

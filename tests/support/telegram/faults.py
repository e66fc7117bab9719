"""Injected faults and rate limits."""

import math
import random
from collections import defaultdict, deque
from dataclasses import dataclass, field

from tests.support.telegram.records import Refusal, bad_request, blocked, too_many_requests

REFUSALS = (429, 403, 400, 502, "proxy_403", "proxy_407", "logged_out", "unheard_of")
KINDS = (*REFUSALS, "reset_before", "reset_after", "withhold")


def proxy_page(status):
    refusal = Refusal(status, "Access denied")
    refusal.reply = b"<html><h1>Access denied</h1></html>"
    return refusal


@dataclass
class Fault:
    """Strikes matching requests with each kind at its share, `times` times at most."""

    shares: dict
    method: str | None
    chat: int | None
    times: float
    retry_after: int
    dice: random.Random = field(default_factory=lambda: random.Random(0))

    def __post_init__(self):
        self.shares = {int(kind) if str(kind).isdigit() else kind: p for kind, p in self.shares.items()}
        if unknown := self.shares.keys() - set(KINDS):
            raise ValueError(f"unknown fault {unknown.pop()!r}: choose from {KINDS}")

    def strike(self, request):
        """The kind of fault that this request meets, if any."""
        if self.times <= 0 or self.method not in (None, request.method):
            return None
        if self.chat not in (None, request.chat):
            return None
        roll = self.dice.random()
        for kind, share in self.shares.items():
            roll -= share
            if roll < 0:
                self.times -= 1
                return kind
        return None

    def refusal(self, status):
        return {
            429: too_many_requests(self.retry_after),
            403: blocked(),
            400: bad_request("chat not found"),
            502: Refusal(502, "Bad Gateway"),
            "proxy_403": proxy_page(403),
            "proxy_407": proxy_page(407),
            "logged_out": Refusal(400, "Logged out"),
            "unheard_of": bad_request("MADE_UP_TROUBLE"),
        }[status]


@dataclass(frozen=True)
class RateLimits:
    """How many new messages may arrive within any `window` seconds."""

    overall: int = 30
    per_chat: int = 1
    window: float = 1.0


class Throttle:
    def __init__(self, limits):
        self.limits = limits
        self.refused = 0
        self._overall = deque()
        self._by_chat = defaultdict(deque)

    def admit(self, chat, now):
        if not self.limits:
            return
        windows = [(self._overall, self.limits.overall), (self._by_chat[chat], self.limits.per_chat)]
        for arrivals, limit in windows:
            while arrivals and arrivals[0] <= now - self.limits.window:
                arrivals.popleft()
            if len(arrivals) >= limit:
                self.refused += 1
                raise too_many_requests(math.ceil(arrivals[0] + self.limits.window - now))
        for arrivals, _ in windows:
            arrivals.append(now)

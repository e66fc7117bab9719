"""Keeping to a service's limits. Times are those of `time.monotonic`.

A service counts sends as they arrive, and we know only when one left and when its reply came. So a send
is taken to have arrived as late as it can have: at its reply, less the quickest round trip seen lately.
"""

import math
from collections import deque
from dataclasses import dataclass

from bot.channels.channel import Pace

MARGIN = 0.01
LATEST_ARRIVAL = 1.0
"""Seconds after which a send that has had no reply has arrived, if it ever will."""
CATCH_UP = 0.1
"""Seconds of lost time that may be made good by sending closer together."""
CONVERSATION = 3.0
"""Seconds after a reply in which another is expected."""


@dataclass
class Flight:
    address_id: int
    started: float
    ended: float = math.inf


class Pacer:
    def __init__(self, pace: Pace) -> None:
        self._pace = pace
        self._sends = math.ceil(pace.per_second)
        self._window = self._sends / pace.per_second
        """The limit is `_sends` within so many seconds."""
        self._flights: list[Flight] = []
        self._round_trips: deque[float] = deque(maxlen=200)
        self._quickest = 0.0
        # Even spacing frees a place for a reply at every moment, where bursts would do so once a second.
        self._next_turn = self._urgent_at = -math.inf

    def start(self, address_id: int, now: float, *, urgent: bool = False) -> Flight:
        if urgent:
            self._urgent_at = now
        longest = max(self._window, self._pace.address_gap)
        self._flights = [flight for flight in self._flights if self._arrival(flight) + longest > now]
        self._flights.append(flight := Flight(address_id, now))
        self._next_turn = max(self._next_turn, now - CATCH_UP) + 1 / self._pace.per_second
        return flight

    def end(self, flight: Flight, now: float, *, accepted: bool) -> None:
        flight.ended = now
        if accepted:
            self._round_trips.append(now - flight.started)
            self._quickest = min(self._round_trips)

    def room(self, now: float, *, urgent: bool = False) -> int:
        """How many sends may start now."""
        recent = sum(self._arrival(flight) + self._window > now for flight in self._flights)
        free = self._places(now, urgent) - recent
        turns = math.floor(min(now - self._next_turn, CATCH_UP) * self._pace.per_second) + 1
        return max(0, free if urgent else min(free, turns))

    def opens_at(self, now: float, *, urgent: bool = False) -> float:
        """When there will be room."""
        arrivals = sorted(map(self._arrival, self._flights), reverse=True)[self._places(now, urgent) - 1 :]
        return max(arrivals[0] + self._window if arrivals else now, now if urgent else self._next_turn)

    def resting(self, now: float) -> dict[int, float]:
        """The addresses that may not have another message yet, and when each may."""
        gap = self._pace.address_gap
        ends = {flight.address_id: self._arrival(flight) + gap for flight in self._flights}
        return {address_id: end for address_id, end in ends.items() if gap and end > now}

    def _arrival(self, flight: Flight) -> float:
        delay = flight.ended - flight.started - self._quickest
        return flight.started + min(max(delay, 0), LATEST_ARRIVAL) + MARGIN

    def _places(self, now: float, urgent: bool) -> int:
        """Sends allowed in the window. During a conversation, bulk sending leaves one for the next reply."""
        spare = not urgent and now - self._urgent_at < CONVERSATION
        return max(1, self._sends - spare)

"""Sending through one channel: in order, at its pace, and not at all while it is in trouble."""

import asyncio
import itertools
import logging
import math
from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass
from time import monotonic

from sqlalchemy.exc import SQLAlchemyError

from bot.channels.channel import Channel, SendError, UnknownOutcomeError, UnreachableError, WaitError
from bot.outbox.claims import INTERRUPTED, LEASE, Claim, SendResult
from bot.outbox.condition import Condition
from bot.outbox.pacing import Flight, Pacer
from bot.waiting import nap

log = logging.getLogger(__name__)

SEND_SECONDS = LEASE.total_seconds() * 0.75


@dataclass(frozen=True)
class Place:
    """A due message's place in a lane. The gate is asked again when its turn comes."""

    message_id: int
    address_id: int
    priority: int
    edit: bool


@dataclass(frozen=True)
class Turn:
    claims: list[Claim]
    done: list[int]
    """Messages that the lane has no more to do with."""


TakeTurn = Callable[[Sequence[SendResult], Sequence[Place]], Awaitable[Turn]]
"""Settles the results and claims the places, in one transaction."""


class Lane:
    def __init__(
        self,
        name: str,
        channel: Channel,
        take_turn: TakeTurn,
        on_empty: Callable[[], None],
        *,
        paced: bool,
        patient: bool,
    ) -> None:
        self.name = name
        self.condition = Condition(name, paced=paced)
        self._channel = channel
        self._take_turn = take_turn
        self._on_empty = on_empty
        self._paced = paced
        self._patient = patient
        """False for a command that must come to an end: the lane then closes if it stays in trouble."""
        self._pacer = Pacer(channel.pace)
        self._waiting: tuple[dict[int, Place], ...] = ({}, {})
        self._sending: dict[int, asyncio.Task[None]] = {}
        """By address. A send stays here until it is settled, which keeps a chat's messages in order."""
        self._results: list[SendResult] = []
        self._changed = asyncio.Event()
        self.closed = False

    def __len__(self) -> int:
        return sum(map(len, self._waiting))

    def message_ids(self, priority: int) -> Iterable[int]:
        return self._waiting[priority].keys()

    def add(self, place: Place) -> None:
        self._waiting[place.priority][place.message_id] = place
        self._changed.set()

    def close(self) -> None:
        """Start no more sends. `run` returns once those under way are settled."""
        self.closed = True
        self._changed.set()

    def interrupt(self) -> None:
        for task in self._sending.values():
            task.cancel()

    async def run(self) -> None:
        while self._sending or not self.closed:
            self._changed.clear()
            places, look_again = self._pick(monotonic())
            if (places and not self.condition.checked) or self._idle_check_at() <= monotonic():
                await self._check()
                places, look_again = [], -math.inf
            if places or self._results:
                await self._turn(places)
            else:
                await nap(self._changed, min(look_again, self._idle_check_at()) - monotonic())

    def _idle_check_at(self) -> float:
        """An idle channel is checked too, to find a fault before the day of sending, and to see it end."""
        if self.closed or not self._patient or self._sending or len(self):
            return math.inf
        condition = self.condition
        return max(condition.resume_at, condition.check_at if condition.checked else -math.inf)

    def _pick(self, now: float) -> tuple[list[Place], float]:
        """The messages that may be sent now, and when to look again if there are none."""
        condition = self.condition
        at_once = 1 if condition.trouble else self._channel.pace.in_flight
        room = at_once - len(self._sending) + len(self._results)
        if self.closed or room <= 0 or not len(self):
            return [], math.inf
        if now < condition.resume_at:
            return [], condition.resume_at
        if all(each.address_id in condition.refused_at for queue in self._waiting for each in queue.values()):
            condition.refused_at.clear()
        resting = self._pacer.resting(now) if self._paced else {}
        passed, moments = set(self._sending), list(resting.values())
        places: list[Place] = []
        for priority, waiting in enumerate(self._waiting):
            if self._paced and waiting:
                room = min(room, self._pacer.room(now, urgent=priority == 0))
                if not room:
                    moments.append(self._pacer.opens_at(now, urgent=priority == 0))
            if priority or condition.trouble:
                passed |= condition.refused_at
            for place in waiting.values():
                if len(places) >= room:
                    break
                # An edit is no new message, so it need not wait out the chat's gap.
                if place.address_id not in passed and (place.edit or place.address_id not in resting):
                    places.append(place)
                passed.add(place.address_id)
        return places, min(moments, default=math.inf)

    async def _turn(self, places: list[Place]) -> None:
        results = list(self._results)
        try:
            turn = await self._take_turn(results, places)
        except SQLAlchemyError:
            log.exception("The outbox could not write to the database. Trying again.")
            await asyncio.sleep(1)
            return
        del self._results[: len(results)]
        for result in results:
            del self._sending[result.claim.address.id]
        for waiting, message_id in itertools.product(self._waiting, turn.done):
            waiting.pop(message_id, None)
        for claim in turn.claims:
            # Counted here and not in the task, which starts only after the next `_pick`.
            flight = self._pacer.start(claim.address.id, monotonic(), urgent=claim.message.priority == 0)
            self._sending[claim.address.id] = asyncio.create_task(self._send(claim, flight))
        if self.closed or not len(self):
            self._on_empty()

    async def _send(self, claim: Claim, flight: Flight) -> None:
        if (rest := self.condition.resume_at - monotonic()) > 0:
            # The pause began while this was being claimed.
            result = SendResult(claim, error=WaitError(rest))
        else:
            result = await self._attempt(claim)
            if result.error:
                log.warning("Message %d by %s: %s", claim.message.id, self.name, result.error)
            result = self.condition.after_send(result, flight.started, monotonic())
            self._close_if_hopeless()
        self._pacer.end(flight, monotonic(), accepted=result.error is None)
        self._results.append(result)
        self._changed.set()

    async def _attempt(self, claim: Claim) -> SendResult:
        try:
            async with asyncio.timeout(SEND_SECONDS):
                return SendResult(claim, await self._channel.send(claim.address, claim.message, claim.letter))
        except SendError as error:
            return SendResult(claim, error=error)
        except asyncio.CancelledError:
            return SendResult(claim, error=UnknownOutcomeError(INTERRUPTED))
        except Exception as error:
            log.exception("Sending by %s failed in a way that was not foreseen.", self.name)
            return SendResult(claim, error=UnknownOutcomeError(type(error).__name__))

    async def _check(self) -> None:
        found: SendError | None = None
        try:
            await self._channel.check()
        except (WaitError, UnreachableError) as error:
            found = error
        except Exception as error:
            log.exception("Checking %s failed in a way that was not foreseen.", self.name)
            found = UnreachableError(f"Can't use {self.name} ({type(error).__name__}).")
        self.condition.after_check(found, monotonic())
        self._close_if_hopeless()

    def _close_if_hopeless(self) -> None:
        if not self._patient and self.condition.hopeless:
            self.close()

"""Delivering what is due: finding it, and handing it to its channel's lane."""

import asyncio
import logging
import math
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from time import monotonic
from typing import TypeVar

from sqlalchemy.exc import SQLAlchemyError

from bot.channels.channel import Channel, SendError, ShutOutError, UnreachableError, WaitError
from bot.outbox.claims import SendResult, claim, fail_refused, settle, tidy
from bot.outbox.condition import Diagnosis
from bot.outbox.faults import Fault, channel_faults, clear_fault, record_fault
from bot.outbox.lane import Lane, Place, Turn
from bot.outbox.routing import due_ids, route, withhold_unjoined
from bot.store.work import Runtime, Work
from bot.waiting import nap

log = logging.getLogger(__name__)
T = TypeVar("T")

POLL_SECONDS, BULK_POLL_SECONDS, TIDY_SECONDS = 0.25, 1.0, 60.0
STOP_SECONDS = 7.0
"""How long sends under way get to finish. Docker kills a container ten seconds after asking it to stop."""
GATE_BATCH, UNJOINED_BATCH = 20, 1000
"""Small enough that a reply never waits long for the database."""
LANE_LENGTH = 100


async def deliver_due(
    runtime: Runtime,
    channels: Mapping[str, Channel],
    *,
    paced: bool = True,
    course_id: int | None = None,
    stop: asyncio.Event | None = None,
) -> None:
    """Deliver all that is due now, and return.

    Raises UnreachableError if a channel stays out of order, once the others are done. Its messages
    stay queued.
    """
    outbox = Outbox(runtime, channels, paced=paced, course_id=course_id, until_done=True)
    await outbox.run(stop or asyncio.Event())
    if troubles := outbox.troubles:
        raise UnreachableError(" ".join(map(str, troubles.values())))


class Outbox:
    def __init__(
        self,
        runtime: Runtime,
        channels: Mapping[str, Channel],
        *,
        paced: bool = True,
        course_id: int | None = None,
        until_done: bool = False,
    ) -> None:
        self._until_done = until_done
        self._runtime = runtime
        self._channels = channels
        self._paced = paced
        self._course_id = course_id
        self._woken = asyncio.Event()
        self._lanes = {
            name: Lane(
                name,
                channel,
                partial(self._write, self._turn),
                self.wake,
                paced=paced,
                patient=not until_done,
            )
            for name, channel in channels.items()
        }
        # The database may be busy for seconds, which must not block the event loop.
        self._thread = ThreadPoolExecutor(1, "outbox")
        self._unscreened: deque[int] = deque()
        self._unrouted: deque[int] = deque()
        self._listed_at = self._tidied_at = -math.inf
        self._recorded: dict[str, Diagnosis] = {}

    @property
    def troubles(self) -> dict[str, SendError]:
        """The channels that have messages waiting and are not getting them through."""
        lanes = self._lanes.items()
        return {name: trouble for name, lane in lanes if (trouble := lane.condition.trouble) and len(lane)}

    def wake(self) -> None:
        """Look for new replies now."""
        self._woken.set()

    async def run(self, stop: asyncio.Event) -> None:
        """Deliver until `stop` is set. Sends that are under way are then finished and recorded."""
        lanes = [asyncio.create_task(lane.run()) for lane in self._lanes.values()]
        try:
            while not (stop.is_set() or any(task.done() and task.exception() for task in lanes)):
                self._woken.clear()
                if self._until_done:
                    if await self._finished():
                        break
                else:
                    await self._keep_filling()
            if self._until_done:
                await self._record_diagnoses()
                if refusals := [
                    each for lane in self._lanes.values() for each in lane.condition.isolated_refusals()
                ]:
                    await self._write(fail_refused, refusals)
        finally:
            await self._close(lanes)

    async def _finished(self) -> bool:
        live = [lane for lane in self._lanes.values() if not lane.closed]
        if idle := not any(map(len, live)):
            self._listed_at = -math.inf
        if self._lanes and not live:
            return True
        found = await self._fill()
        if found or not idle:
            await self._pause(found)
        return idle and not found

    async def _keep_filling(self) -> None:
        try:
            await self._pause(await self._fill())
        except SQLAlchemyError:
            log.exception("The outbox could not read the database. Trying again.")
            await asyncio.sleep(1)

    async def _pause(self, busy: bool) -> None:
        # Routing without a break would keep the interpreter from the threads that answer people.
        await nap(self._woken, (0.02 if self._paced else 0) if busy else POLL_SECONDS)

    async def _fill(self) -> bool:
        """Take one short step towards having everything due in a lane. False if there was none to take."""
        if monotonic() - self._tidied_at > TIDY_SECONDS:
            self._tidied_at = monotonic()
            await self._write(self._tidy)
        await self._record_diagnoses()
        if urgent := await self._list(priority=0):
            await self._route(urgent[:GATE_BATCH])
            return True
        backlog = self._unscreened or self._unrouted
        if not backlog and monotonic() - self._listed_at > BULK_POLL_SECONDS:
            self._listed_at = monotonic()
            self._unscreened.extend(await self._list(priority=1))
        if ids := _take(self._unscreened, UNJOINED_BATCH):
            withheld = await self._write(withhold_unjoined, ids)
            self._unrouted.extend(each for each in ids if each not in withheld)
            return True
        short = [len(lane) < LANE_LENGTH for lane in self._lanes.values() if not lane.closed]
        if (any(short) or not short) and (ids := _take(self._unrouted, GATE_BATCH)):
            await self._route(ids)
            return True
        return False

    def _tidy(self, work: Work) -> None:
        tidy(work)
        if not self._until_done:
            # The channel has been taken out of the settings, so nothing else would ever end its fault.
            for name in channel_faults(work).keys() - self._lanes.keys():
                clear_fault(work, name)

    async def _record_diagnoses(self) -> None:
        for name, lane in self._lanes.items():
            if (diagnosis := lane.condition.diagnosis) and diagnosis is not self._recorded.get(name):
                await self._write(_record_diagnosis, name, diagnosis)
                self._recorded[name] = diagnosis

    async def _list(self, priority: int) -> list[int]:
        def read() -> Sequence[int]:
            with self._runtime.reading() as work:
                return due_ids(work, priority, self._course_id)

        due = await asyncio.get_running_loop().run_in_executor(self._thread, read)
        placed = set[int]().union(*(lane.message_ids(priority) for lane in self._lanes.values()))
        return [each for each in due if each not in placed]

    async def _route(self, ids: Sequence[int]) -> None:
        for name, place in await self._write(self._places, ids):
            self._lanes[name].add(place)

    def _places(self, work: Work, ids: Sequence[int]) -> list[tuple[str, Place]]:
        return [
            (address.channel, Place(message.id, address.id, message.priority, bool(message.replaces)))
            for message, address in route(work, ids, self._channels)
        ]

    def _turn(self, work: Work, results: Sequence[SendResult], places: Sequence[Place]) -> Turn:
        done = [each.claim.message.id for each in results if not settle(work, each, self._channels)]
        expected = {place.message_id: place.address_id for place in places}
        claims = [
            claim(work, message, address, self._channels[address.channel])
            for message, address in (route(work, list(expected), self._channels) if places else ())
            # One whose address has changed since it was routed is found and routed afresh.
            if address.id == expected[message.id]
        ]
        return Turn(claims, [*done, *(expected.keys() - {each.message.id for each in claims})])

    async def _write(self, action: Callable[..., T], *arguments: object) -> T:
        def write() -> T:
            with self._runtime.work() as work:
                return action(work, *arguments)

        return await asyncio.get_running_loop().run_in_executor(self._thread, write)

    async def _close(self, tasks: list[asyncio.Task[None]]) -> None:
        for lane in self._lanes.values():
            lane.close()
        for seconds in (STOP_SECONDS, 2):
            if tasks:
                await asyncio.wait(tasks, timeout=seconds)
            for lane in self._lanes.values():
                lane.interrupt()
        self._thread.shutdown(wait=False)
        for task in tasks:
            if not task.cancel():
                task.result()


def _record_diagnosis(work: Work, channel: str, diagnosis: Diagnosis) -> None:
    if diagnosis.error:
        refused = isinstance(diagnosis.error, ShutOutError | WaitError)
        record_fault(
            work, Fault(channel, str(diagnosis.error), work.now, work.now, diagnosis.by_send, refused)
        )
    elif (fault := channel_faults(work).get(channel)) and (diagnosis.by_send or not fault.met_by_send):
        clear_fault(work, channel)


def _take(ids: deque[int], count: int) -> list[int]:
    return [ids.popleft() for _ in range(min(count, len(ids)))]

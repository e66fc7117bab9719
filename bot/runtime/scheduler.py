"""Looking at each course every few seconds.

What is due is worked out from the tables at each look, so a missed look costs nothing: a restart, a late
timer or a change of the clocks can neither lose a week nor repeat one.
"""

import asyncio
import logging
import os
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from functools import partial
from time import monotonic

from apscheduler.schedulers.asyncio import AsyncIOScheduler
from apscheduler.triggers.base import BaseTrigger

from bot.runtime.pulls import Puller
from bot.runtime.worker import PROCESSES, Worker
from bot.store.database import PASSING_TROUBLE
from bot.store.disk import lacks_room
from bot.store.locks import named_lock
from bot.store.work import Runtime
from bot.web.links import receipts
from bot.workflows.courses.reading import prepare_summary
from bot.workflows.joining import signing_in
from bot.workflows.privacy import erasure
from bot.workflows.week import cycle

log = logging.getLogger(__name__)

LOOK_SECONDS = 2.0
LOOKS_PER_SECOND = 10
SWEEP_SECONDS = 60
DRAFT_SECONDS = 1200
"""A job that hangs must not keep the other courses from their turn for ever."""
DRAFTS_AT_ONCE = max(1, min(PROCESSES - 2, (os.cpu_count() or 1) // 2))
STALL_SECONDS = 20.0
"""A look takes milliseconds. When one has taken this long, the service counts as frozen."""


class _Every(BaseTrigger):  # type: ignore[misc]
    """APScheduler's own interval lists each firing that it missed: millions, if the clock leaps a year."""

    def __init__(self, seconds: float) -> None:
        self.interval = timedelta(seconds=seconds)

    def get_next_fire_time(self, _previous: datetime | None, now: datetime) -> datetime:
        return now + self.interval


class Scheduler:
    def __init__(
        self, runtime: Runtime, worker: Worker, course_ids: Sequence[int], seconds: float = LOOK_SECONDS
    ) -> None:
        self._runtime = runtime
        self._worker = worker
        self._puller = Puller(runtime, worker)
        self._course_ids: set[int] = set()
        self._seconds = max(seconds, len(course_ids) / LOOKS_PER_SECOND)
        self._drafting = asyncio.Semaphore(DRAFTS_AT_ONCE)
        self._tending: dict[int, asyncio.Task[None]] = {}
        self._awaited: set[int] = set()
        """The courses that staff have changed since their last look began."""
        self._trying_since: dict[int, float] = {}
        """By course, while its look is under way or waits for the database."""
        # By default APScheduler skips a job that is one second late.
        self._timer = AsyncIOScheduler(timezone=UTC, job_defaults={"misfire_grace_time": None})
        for place, course_id in enumerate(course_ids):
            self.add(course_id, delay=place / LOOKS_PER_SECOND)

    @property
    def stalled(self) -> bool:
        return any(monotonic() - since > STALL_SECONDS for since in self._trying_since.values())

    def add(self, course_id: int, delay: float = 0) -> None:
        if course_id not in self._course_ids:
            self._course_ids.add(course_id)
            first = datetime.now(UTC) + timedelta(seconds=delay)
            self._timer.add_job(self._start, _Every(self._seconds), [course_id], next_run_time=first)
            self._timer.add_job(self._puller.start, _Every(self._seconds), [course_id], next_run_time=first)

    def look_now(self, course_id: int) -> None:
        """Staff have changed something, and are waiting. It may be called from any thread."""
        if self._timer.running and course_id in self._course_ids:
            self._awaited.add(course_id)
            self._timer.add_job(self._start, args=[course_id])

    async def run(self) -> None:
        """Until cancelled."""
        for chore in (erasure.sweep, receipts.drop_old, signing_in.drop_expired):
            self._timer.add_job(chore, _Every(SWEEP_SECONDS), [self._runtime])
        self._timer.start()
        try:
            while True:
                await asyncio.sleep(self._seconds)
                self._follow_clock_back()
        finally:
            self._timer.pause()
            self._timer.shutdown(wait=False)
            for task in self._tending.values():
                task.cancel()
            await self._puller.stop()
            await asyncio.gather(*self._tending.values(), return_exceptions=True)

    def _follow_clock_back(self) -> None:
        """APScheduler waits for a date and time, which is far off once a fast clock has been put right."""
        now = datetime.now(UTC)
        for job in self._timer.get_jobs():
            if job.next_run_time > now + 2 * job.trigger.interval:
                job.modify(next_run_time=now)

    async def _start(self, course_id: int) -> None:
        if course_id not in self._tending or self._tending[course_id].done():
            self._tending[course_id] = asyncio.create_task(self._tend(course_id))

    async def _tend(self, course_id: int) -> None:
        await self._look(course_id)
        while course_id in self._awaited:
            await self._look(course_id)

    async def _look(self, course_id: int) -> None:
        self._awaited.discard(course_id)
        try:
            self._trying_since.setdefault(course_id, monotonic())
            job = await asyncio.to_thread(cycle.look, self._runtime, course_id)
            del self._trying_since[course_id]
            if job:
                await self._compute(course_id)
        except Exception as error:
            if lacks_room(error):
                self._trying_since.pop(course_id, None)
                log.exception("Course %d waits for room.", course_id)
                await asyncio.sleep(5 * self._seconds)
            elif isinstance(error, PASSING_TROUBLE):
                log.exception("Course %d waits for the database.", course_id)
            else:
                self._trying_since.pop(course_id, None)
                log.exception("Course %d failed. Its staff are being told.", course_id)
                await self._report(course_id, error)

    async def _report(self, course_id: int, error: Exception) -> None:
        try:
            await asyncio.to_thread(cycle.report_failure, self._runtime, course_id, error)
        except Exception:
            log.exception("The staff of course %d could not be told.", course_id)
        await asyncio.sleep(30 * self._seconds)

    async def _compute(self, course_id: int) -> None:
        async with self._drafting:
            lock = named_lock(self._runtime, f"course-{course_id}")
            try:
                if not await asyncio.to_thread(lock.acquire):
                    return
                # Another process may have done the job while this one waited.
                if job := await asyncio.to_thread(cycle.look, self._runtime, course_id):
                    await asyncio.wait_for(self._worker.run(job), DRAFT_SECONDS)
                    more = await asyncio.to_thread(cycle.look, self._runtime, course_id)
                    if not more and course_id not in self._awaited:
                        await self._summarise(course_id)
            finally:
                await asyncio.to_thread(lock.release)

    async def _summarise(self, course_id: int) -> None:
        """It only saves staff a wait, so its failure must not count as the course's and delay the week."""
        try:
            job = partial(prepare_summary, self._runtime, course_id)
            await asyncio.wait_for(self._worker.run(job), DRAFT_SECONDS)
        except Exception:
            log.exception("Course %d could not be summarised for the console.", course_id)

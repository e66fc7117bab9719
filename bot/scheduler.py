"""Looking at each course every few seconds.

What is due is worked out from the tables at each look, so no firing is precious: a restart, a late
timer or a change of the clocks can neither lose a week nor repeat one.
"""

import asyncio
import logging
import os
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from apscheduler.schedulers.asyncio import AsyncIOScheduler

from bot.store.database import PASSING_TROUBLE
from bot.store.locks import named_lock
from bot.store.work import Runtime
from bot.worker import PROCESSES, Worker
from bot.workflows import cycle, erasure, receipts

log = logging.getLogger(__name__)

LOOK_SECONDS = 2.0
LOOKS_PER_SECOND = 10
SWEEP_SECONDS = 60
DRAFT_SECONDS = 1200
"""A job that hangs must not keep the other courses from their turn for ever."""
DRAFTS_AT_ONCE = max(1, min(PROCESSES - 2, (os.cpu_count() or 1) // 2))


class Scheduler:
    def __init__(
        self, runtime: Runtime, worker: Worker, course_ids: Sequence[int], seconds: float = LOOK_SECONDS
    ) -> None:
        self._runtime = runtime
        self._worker = worker
        self._course_ids = course_ids
        self._seconds = max(seconds, len(course_ids) / LOOKS_PER_SECOND)
        self._drafting = asyncio.Semaphore(DRAFTS_AT_ONCE)
        self._tending: dict[int, asyncio.Task[None]] = {}

    async def run(self) -> None:
        """Until cancelled."""
        # By default APScheduler skips a job that is one second late.
        timer = AsyncIOScheduler(timezone=UTC, job_defaults={"misfire_grace_time": None, "coalesce": True})
        for place, course_id in enumerate(self._course_ids):
            first = datetime.now(UTC) + timedelta(seconds=place / LOOKS_PER_SECOND)
            timer.add_job(self._start, "interval", [course_id], seconds=self._seconds, next_run_time=first)
        timer.add_job(erasure.sweep, "interval", [self._runtime], seconds=SWEEP_SECONDS)
        timer.add_job(receipts.drop_old, "interval", [self._runtime], seconds=SWEEP_SECONDS)
        timer.start()
        try:
            await asyncio.Future()
        finally:
            timer.pause()
            timer.shutdown(wait=False)
            for task in self._tending.values():
                task.cancel()
            await asyncio.gather(*self._tending.values(), return_exceptions=True)

    async def _start(self, course_id: int) -> None:
        if course_id not in self._tending or self._tending[course_id].done():
            self._tending[course_id] = asyncio.create_task(self._tend(course_id))

    async def _tend(self, course_id: int) -> None:
        try:
            if await asyncio.to_thread(cycle.look, self._runtime, course_id):
                await self._compute(course_id)
        except PASSING_TROUBLE:
            log.exception("Course %d waits for the database.", course_id)
        except Exception as error:
            log.exception("Course %d failed. Its staff are being told.", course_id)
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
                    await asyncio.to_thread(cycle.look, self._runtime, course_id)
            finally:
                await asyncio.to_thread(lock.release)

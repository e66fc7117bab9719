"""Running the pulls that are due. They have their own turn, so that a slow site holds up no draft."""

import asyncio
import logging

from bot.runtime.worker import Worker
from bot.store.work import Runtime
from bot.workflows.platforms import schedule

log = logging.getLogger(__name__)
PULL_SECONDS = 3600
"""A first pull of a few thousand students can take a good part of this."""
REST_SECONDS = 60


class Puller:
    def __init__(self, runtime: Runtime, worker: Worker) -> None:
        self._runtime, self._worker = runtime, worker
        self._turn = asyncio.Lock()
        self._tending: dict[int, asyncio.Task[None]] = {}

    async def start(self, course_id: int) -> None:
        if course_id not in self._tending or self._tending[course_id].done():
            self._tending[course_id] = asyncio.create_task(self._tend(course_id))

    async def stop(self) -> None:
        for task in self._tending.values():
            task.cancel()
        await asyncio.gather(*self._tending.values(), return_exceptions=True)

    async def _tend(self, course_id: int) -> None:
        try:
            if await asyncio.to_thread(schedule.look, self._runtime, course_id):
                async with self._turn:
                    await self._pull(course_id)
        except Exception:
            log.exception("Course %d could not be pulled.", course_id)
            await asyncio.sleep(REST_SECONDS)

    async def _pull(self, course_id: int) -> None:
        # Someone may have pulled by hand while this one waited.
        if job := await asyncio.to_thread(schedule.look, self._runtime, course_id):
            try:
                await asyncio.wait_for(self._worker.run(job), PULL_SECONDS)
            except Exception as error:
                await asyncio.to_thread(schedule.report_crash, self._runtime, course_id, error)
                raise

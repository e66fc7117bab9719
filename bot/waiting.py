"""Waiting: for an event, before another try, and on jobs that run alongside."""

import asyncio
import contextlib
import math
from collections.abc import AsyncIterator, Coroutine
from typing import Any


def back_off(first: float, earlier_failures: int, longest: float) -> float:
    """Seconds to wait before another try. They double with each failure."""
    return min(first * 2.0 ** min(earlier_failures, 10), longest)


async def nap(event: asyncio.Event, seconds: float) -> None:
    """Sleep, unless or until the event is set."""
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(None if seconds == math.inf else seconds):
            await event.wait()


@contextlib.asynccontextmanager
async def meanwhile(*jobs: Coroutine[Any, Any, None]) -> AsyncIterator[None]:
    """Runs the jobs for as long as the block lasts. If one of them fails, so does the block."""
    try:
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(job) for job in jobs]
            yield
            for task in tasks:
                task.cancel()
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None

"""Running heavy jobs outside the resident bot, which then stays small and responsive."""

import asyncio
import contextlib
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from multiprocessing.connection import Connection
from typing import Any, Protocol, TypeVar, runtime_checkable

from bot.gc_tuning import collect_seldom

T = TypeVar("T")

PROCESSES = 4
"""The scheduler takes fewer than this, so a chart or an upload never waits behind a draft."""
IDLE_SECONDS = 30.0


class WorkerDiedError(RuntimeError):
    def __init__(self) -> None:
        super().__init__("The worker process stopped before it had finished. It may have run out of memory.")


@runtime_checkable
class HasShortcut(Protocol):
    def shortcut(self) -> Callable[[], Any] | None:
        """A job with the same result that is light enough for a thread, if there is one just now."""


class Worker:
    """Runs each job in a process that does nothing else meanwhile. Processes start on demand."""

    def __init__(self, idle_seconds: float = IDLE_SECONDS) -> None:
        self._idle_seconds = idle_seconds
        self._idle: dict[_Process, asyncio.TimerHandle] = {}
        self._room = asyncio.Semaphore(PROCESSES)

    async def run(self, job: Callable[[], T]) -> T:
        """The job's result, or its exception. Both must be picklable, like the job. Cancelling kills it."""
        if isinstance(job, HasShortcut) and (light := await asyncio.to_thread(job.shortcut)):
            return await asyncio.to_thread(light)
        async with self._room:
            process = await self._take()
            try:
                result = await process.run(job)
            except (BrokenProcessPool, asyncio.CancelledError) as error:
                process.stop()
                if isinstance(error, BrokenProcessPool):
                    raise WorkerDiedError from None
                raise
            except Exception:
                self._rest(process)
                raise
            self._rest(process)
            return result

    def close(self) -> None:
        for process in list(self._idle):
            self._retire(process)

    async def _take(self) -> "_Process":
        while self._idle:
            process, timer = self._idle.popitem()
            timer.cancel()
            try:
                await process.run(os.getpid)
            except BrokenProcessPool:
                process.stop()
            else:
                return process
        return _Process()

    def _rest(self, process: "_Process") -> None:
        # Only an exit gives back the memory that pandas and a class's arrays took.
        timer = asyncio.get_running_loop().call_later(self._idle_seconds, self._retire, process)
        self._idle[process] = timer

    def _retire(self, process: "_Process") -> None:
        self._idle.pop(process).cancel()
        process.stop()


class _Process:
    """A pool of one, as a pool fails all its jobs when any of its processes dies."""

    def __init__(self) -> None:
        context = multiprocessing.get_context("spawn")
        far_end, self._lifeline = context.Pipe(duplex=False)
        self._pool = ProcessPoolExecutor(1, context, initializer=_set_up, initargs=(far_end,))

    async def run(self, job: Callable[[], T]) -> T:
        return await asyncio.wrap_future(self._pool.submit(job))

    def stop(self) -> None:
        self._lifeline.close()
        self._pool.shutdown(wait=False, cancel_futures=True)


def _set_up(lifeline: Connection) -> None:
    # Ctrl-C reaches the whole process group, and it is for the parent to decide what stops.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    collect_seldom()
    threading.Thread(target=_exit_with, args=(lifeline,), daemon=True).start()


def _exit_with(lifeline: Connection) -> None:
    """The pipe closes when the parent closes it or dies, however it dies."""
    with contextlib.suppress(EOFError, OSError):
        lifeline.recv()
    os._exit(0)

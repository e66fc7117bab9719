import asyncio
import os
import signal
import subprocess
import sys
import time
from dataclasses import dataclass
from functools import partial

import psutil
import pytest

from bot.runtime.worker import Worker, WorkerDiedError
from tests.support.telegram.waiting import PATIENCE, until


async def gone(pid):
    def ended():
        try:
            return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    return await until(ended, PATIENCE, lambda: f"process {pid} lives on")


@pytest.fixture
async def worker():
    yield (worker := Worker())
    worker.close()


async def test_a_job_runs_elsewhere_and_its_error_comes_back(worker):
    pid = await worker.run(os.getpid)
    with pytest.raises(ValueError, match="many"):
        await worker.run(partial(int, "many"))
    assert await worker.run(os.getpid) == pid != os.getpid()


@dataclass
class SometimesLight:
    light: bool

    def __call__(self):
        return os.getpid()

    def shortcut(self):
        return os.getpid if self.light else None


async def test_a_job_with_a_shortcut_needs_no_process(worker):
    assert await worker.run(SometimesLight(True)) == os.getpid() != await worker.run(SometimesLight(False))


async def test_a_dead_worker_is_replaced_whether_it_was_busy_or_idle(worker):
    with pytest.raises(WorkerDiedError):
        await worker.run(partial(os._exit, 1))
    pid = await worker.run(os.getpid)
    os.kill(pid, signal.SIGKILL)
    await gone(pid)
    assert await worker.run(os.getpid) != pid


async def test_a_short_job_does_not_wait_for_a_long_one_which_cancelling_kills(worker):
    pid = await worker.run(os.getpid)
    long = asyncio.create_task(worker.run(partial(time.sleep, 600)))
    await asyncio.sleep(0.1)
    assert await worker.run(os.getpid) != pid
    long.cancel()
    assert await gone(pid)


async def test_an_idle_worker_exits():
    assert await gone(await Worker(idle_seconds=0.01).run(os.getpid))


async def test_a_worker_dies_with_its_parent():
    script = (
        "import asyncio, os; from bot.runtime.worker import Worker\n"
        "async def main():\n"
        "    print(await Worker().run(os.getpid), flush=True); await asyncio.Future()\n"
        "asyncio.run(main())"
    )
    with subprocess.Popen([sys.executable, "-c", script], stdout=-1, stderr=subprocess.DEVNULL) as parent:
        pid = int(parent.stdout.readline())
        parent.kill()
    assert await gone(pid)

import asyncio

from bot.runtime.scheduler import Scheduler
from bot.runtime.worker import Worker
from bot.waiting import meanwhile
from bot.workflows.week import cycle


async def test_a_change_in_the_console_is_looked_at_without_waiting_for_the_timer(term, bio, monkeypatch):
    looks, loop = asyncio.Queue(), asyncio.get_running_loop()
    monkeypatch.setattr(cycle, "look", lambda _, id: loop.call_soon_threadsafe(looks.put_nowait, id) and None)
    scheduler = Scheduler(term.runtime, Worker(), [bio.id], seconds=3600)
    async with meanwhile(scheduler.run()), asyncio.timeout(60):
        assert await looks.get() == bio.id
        # One that comes while the first look is ending is left to the timer.
        while looks.empty():
            await asyncio.to_thread(scheduler.look_now, bio.id)
        assert await looks.get() == bio.id

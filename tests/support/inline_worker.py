import asyncio

from bot.runtime.worker import Worker


class InlineWorker(Worker):
    """Runs jobs in a thread of this process, which has its libraries loaded already."""

    async def run(self, job):
        return await asyncio.to_thread(job)

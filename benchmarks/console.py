"""How long the console's pages take in a made-up class of 30,000: python -m benchmarks.console [STUDENTS]"""

import asyncio
import sys
import tempfile
from datetime import UTC, datetime
from pathlib import Path
from statistics import median
from time import perf_counter

from pydantic import SecretStr

from benchmarks.speed.timing import floor
from bot.config import Config
from bot.runtime.bootstrap import new_runtime
from bot.store.work import SetClock
from tests.support.console import signed_in
from tests.support.taught_class import TaughtClass

PAGES = [
    ("this_week", {}),
    ("messages", {}),
    ("messages", {"q": "retake"}),
    ("messages", {"week": 6, "show": "unacknowledged"}),
    ("delivery", {}),
    ("class_list", {}),
    ("class_list", {"page": 300}),
    ("class_list", {"sort": "Midterm exam"}),
    ("class_list", {"q": "ada"}),
    ("clusters_page", {}),
    ("student_page", {"student": 2}),
    ("inbox", {}),
]


async def time_pages(runtime, course):
    tutor = await signed_in(runtime, course)
    for name, query in PAGES:
        times = []
        for _ in range(7):
            began = perf_counter()
            assert (await tutor.open(name, **query)).status == 200
            times.append(perf_counter() - began)
        print(f"{name} {query or ''}: {1000 * median(times):.0f} ms = {median(times) / floor():.2f} F")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        config = Config.model_construct(database_url=SecretStr(f"sqlite:///{scratch}/headway.db"))
        runtime = new_runtime(config, SetClock(datetime(2027, 1, 20, tzinfo=UTC)))
        course = TaughtClass(runtime, Path(scratch, "course"), int(sys.argv[1]) if sys.argv[1:] else 30_000)
        course.draft(6)
        course.release()
        course.pretend_delivered()
        course.draft(7)
        asyncio.run(time_pages(runtime, course))

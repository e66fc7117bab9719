"""How fast `headway serve` delivers and answers, and how small it stays, against the Telegram stand-in.

python -m benchmarks.delivery rate       the share of 30 messages a second, at 150 ms of latency
python -m benchmarks.delivery answers    buttons and commands, while a large week is drafted and sent
python -m benchmarks.delivery memory     the resident size of the idle service

The classes are made up. --postgres ADMIN_URL runs on a fresh PostgreSQL database instead of SQLite.
"""

import argparse
import contextlib
import random
import statistics
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import psutil
from sqlmodel import select

from benchmarks.timing import floor
from bot.runtime.worker import IDLE_SECONDS
from bot.store.drafts import Draft
from bot.store.people import CourseRun, Enrolment
from bot.workflows.courses.open import open_course
from bot.workflows.courses.roster import sync_roster
from bot.workflows.week.release import release
from engine.folder.made_up import made_up_class, write_table
from tests.support.cohort import chat_of, join
from tests.support.databases import fresh_postgres
from tests.support.serving import Site, write_settings
from tests.support.telegram import FakeTelegram, RateLimits, User

WEEK = 8


def rate(site: Site, server: FakeTelegram, students: int = 1800) -> None:
    server.latency = 0.15
    cohort = site.cohort(students)
    for student in cohort.students:
        server.user(chat_of(student), started=True)
    cohort.queue_week()
    site.serve()
    while len(server.messages) < students:
        time.sleep(1)
    arrived = [message.arrived for message in server.messages]
    per_second = (students - 1) / (arrived[-1] - arrived[0])
    print(f"{per_second:.2f} a second: {per_second / RateLimits().overall:.1%} of the limit")
    print(f"{server.rate_limited} answers of 429")


def answers(site: Site, server: FakeTelegram, students: int = 30_000) -> None:
    unit = floor()
    course_id, enrolled = _real_course(site, server, students)
    site.serve().wait_for("receives by")
    # Each asks once, and is among the last to be sent to, so that the limit for one chat plays no part.
    askers, dice = enrolled[students // 2 :], random.Random(0)

    def drafted() -> bool:
        with site.runtime.reading() as work:
            return work.session.exec(select(Draft.id)).first() is not None

    def measure(phase: str, done: Callable[[], bool]) -> None:
        waits: dict[str, list[float]] = {"button": [], "command": []}
        while not done():
            for kind, times in waits.items():
                student = askers.pop()
                times.append(_wait(server.user(chat_of(student)), student, kind))
                time.sleep(dice.uniform(0, 0.2))
        for kind, times in waits.items():
            late = statistics.quantiles(times, n=20, method="inclusive")[-1]
            print(
                f"{phase}, {len(times)} {kind}s: median {statistics.median(times):.3f} s, "
                f"95th percentile {late:.3f} s = {late / unit:.3f} F, longest {max(times):.2f} s"
            )

    print(f"F = {unit:.2f} s")
    measure("drafting", drafted)
    with site.runtime.work() as work:
        release(work, work.session.get_one(CourseRun, course_id), work.session.exec(select(Draft)).one())
    measure("sending", lambda: len(server.messages) > 1800)
    for worker in ("a new", "a running"):
        person = server.user(chat_of(askers.pop()))
        person.say("/progress")
        wait = _seconds(partial(person.wait_for, lambda message: message.photo))
        print(f"a chart from {worker} worker: {wait:.2f} s = {wait / unit:.2f} F")
    print(f"{server.rate_limited} answers of 429")


def memory(site: Site, server: FakeTelegram, students: int = 300) -> None:
    """After a draft and a send, once the worker has gone."""
    _real_course(site, server, students)
    serve = site.serve()
    serve.wait_for("receives by")
    print(site.run("send", site.course, "--force").stderr, end="")
    time.sleep(IDLE_SECONDS + 10)
    process = psutil.Process(serve.process.pid)
    busy = sum(process.cpu_times()[:2])
    time.sleep(10)
    sizes = [each.memory_info().rss / 1e6 for each in (process, *process.children(recursive=True))]
    print(f"{sum(sizes):.0f} MB resident in all: {' + '.join(f'{size:.0f}' for size in sizes)}")
    print(f"{(sum(process.cpu_times()[:2]) - busy) / 10:.1%} of a core")


def _real_course(site: Site, server: FakeTelegram, students: int) -> tuple[int, list[int]]:
    write_table(made_up_class(students, WEEK, seed=1), site.course)
    write_settings(site.course, WEEK)
    course_id = open_course(site.runtime, site.course)
    sync_roster(site.runtime, course_id)
    with site.runtime.reading() as work:
        enrolled = sorted(work.session.exec(select(Enrolment.id)))
    join(site.runtime, enrolled)
    for student in enrolled:
        server.user(chat_of(student), started=True)
    return course_id, enrolled


def _wait(person: User, student: int, kind: str) -> float:
    def ask() -> None:
        if kind == "button":
            person.press_data(f"ack:{student}:{WEEK}")
        else:
            person.say("/help")
        while not (person.answers or person.messages):
            time.sleep(0.002)

    return _seconds(ask)


def _seconds(job: Callable[[], object]) -> float:
    began = time.monotonic()
    job()
    return time.monotonic() - began


MEASURES = {measure.__name__: measure for measure in (rate, answers, memory)}


def run(name: str, postgres: str | None = None) -> None:
    with (
        tempfile.TemporaryDirectory() as folder,
        fresh_postgres(postgres) if postgres else contextlib.nullcontext() as database_url,
        FakeTelegram(rate_limits=True) as server,
        Site(Path(folder), server.environment, database_url) as site,
    ):
        MEASURES[name](site, server)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("measure", choices=MEASURES)
    parser.add_argument("--postgres", metavar="ADMIN_URL")
    given = parser.parse_args()
    run(given.measure, given.postgres)


if __name__ == "__main__":
    main()

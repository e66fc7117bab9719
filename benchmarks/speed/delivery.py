"""How fast `headway serve` delivers, how it answers meanwhile, and how small it stays."""

import itertools
import random
import statistics
import time
from collections import defaultdict
from collections.abc import Callable
from functools import partial

from sqlmodel import select

from benchmarks.speed.earlier_weeks import send_earlier_weeks
from benchmarks.speed.service import ANSWER, CHART, PAGES, resident
from benchmarks.speed.sites import WEEKS, Given, Tutor, join_class, new_site, revisions, write_course
from benchmarks.speed.tables import Row, Rows, Table, judged
from benchmarks.speed.timing import Cost, timed, wait_until
from bot.runtime.worker import IDLE_SECONDS
from bot.store.people import CourseRun
from bot.workflows.week.drafts import draft_of
from bot.workflows.week.release import release
from tests.support.cohort import chat_of
from tests.support.telegram import RateLimits, User

WEEK = WEEKS - 1
DAILY_PAGES = [name for name in PAGES if name not in ("course_preview", "course_report", "cluster_tree")]
"""Those three compute a week, a file or a chart, and are timed one by one in another section."""
LEAST_RATE, MOST_MEGABYTES = 0.95, 150


def load(given: Given) -> Table:
    """Answers at the 95th percentile, while a large week is drafted and sent."""
    return Table.by_size(given.sizes[-1:] or (30_000,), partial(_load, given))


def _load(given: Given, students: int) -> Rows:
    with new_site(given, rate_limits=True) as (site, server):
        write_course(site.course, students, given.seed, WEEK)
        # Each asks once, and is among the last to be sent to, so that the limit for one chat plays no part.
        askers, dice = join_class(site, server)[students // 2 :], random.Random(0)
        send_earlier_weeks(site, WEEK)
        (serve := site.serve()).wait_for("receives by")
        tutor, pages = Tutor(site, serve), itertools.cycle(DAILY_PAGES)

        def asking(ask: Callable[[User, int], object]) -> Cost:
            person = server.user(chat_of(student := askers.pop()))
            return timed(
                lambda: (ask(person, student), wait_until(lambda: person.answers or person.messages))
            )

        def measure(phase: str, done: Callable[[], object]) -> Rows:
            waits = defaultdict(list)
            while not done() or len(waits["A button"]) < 2:
                waits["A button"].append(asking(lambda person, who: person.press_data(f"ack:{who}:{WEEK}")))
                waits["A command"].append(asking(lambda person, _: person.say("/help")))
                waits["A console page"].append(tutor.fetch(next(pages), student=askers[0]))
                time.sleep(dice.uniform(0, 0.2))
            for kind, costs in waits.items():
                late = statistics.quantiles([cost.seconds for cost in costs], n=20, method="inclusive")[-1]
                yield judged(f"{kind}, while {phase}", Cost(late), ANSWER)

        yield from measure("drafting", partial(revisions, site))
        with site.runtime.work() as work:
            course = work.session.exec(select(CourseRun)).one()
            release(work, course, draft_of(work, course, WEEK))
        yield from measure("sending", lambda: len(server.messages) > min(600, students // 3))
        for which in ("The first chart", "Another chart"):
            person = server.user(chat_of(askers.pop()))
            person.say("/progress")
            drawing = timed(partial(wait_until, lambda person=person: person.messages))
            yield judged(f"{which}, while sending", drawing, CHART)
        yield Row("Refusals for speed", server.rate_limited, "0", not server.rate_limited)


def delivery(given: Given) -> Table:
    """Delivery, and the idle service."""
    with new_site(given) as (site, server):
        write_course(site.course, 300, given.seed, WEEK)
        enrolled = join_class(site, server)
        serve = site.serve()
        wait_until(partial(revisions, site))
        site.run("send", site.course, "--force")
        tutor = Tutor(site, serve)
        for page in DAILY_PAGES:
            tutor.fetch(page, student=enrolled[0])
        # This one's worker leaves while the other service sends.
        idle_from = time.monotonic() + IDLE_SECONDS + 5
        rows = list(_rate(given))
        time.sleep(max(0, idle_from - time.monotonic()))
        size = resident(serve)
    work = "The idle service, after a draft, a send and some pages"
    return Table.of([*rows, Row(work, f"{size:.0f} MB", f"{MOST_MEGABYTES} MB", size <= MOST_MEGABYTES)])


def _rate(given: Given, students: int = 1000) -> Rows:
    with new_site(given, rate_limits=True) as (site, server):
        server.latency = 0.15
        cohort = site.cohort(students)
        for student in cohort.students:
            server.user(chat_of(student), started=True)
        cohort.queue_week()
        site.serve()
        while len(server.messages) < students:
            time.sleep(1)
        arrived = [message.arrived for message in server.messages]
    share = (students - 1) / (arrived[-1] - arrived[0]) / RateLimits().overall
    work = "Share of Telegram's limit, at 150 ms of latency"
    yield Row(work, f"{share:.0%}", f"{LEAST_RATE:.0%} or more", share >= LEAST_RATE)
    yield Row("Refusals for speed", server.rate_limited, "0", not server.rate_limited)

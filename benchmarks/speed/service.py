"""A running service, from a person's act to the reply's arrival: the chat, the console and signed pages."""

import statistics
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

import httpx
import psutil
from sqlmodel import select

from benchmarks.speed.earlier_weeks import send_earlier_weeks
from benchmarks.speed.sites import WEEKS, Given, Tutor, join_class, new_site, revisions, write_course
from benchmarks.speed.tables import Goal, Row, Rows, Table, judged
from benchmarks.speed.timing import PATIENCE, Cost, timed, wait_until
from bot.channels.signed_links import LIFE, Signer, Ticket
from bot.store.people import STAFF, Link
from bot.web.console.table import ROUTES
from engine.folder.made_up import made_up_class
from tests.support.cohort import chat_of
from tests.support.serving import Serve
from tests.support.telegram import User

ANSWER, CHART = Goal(0.1), Goal(0.5)
STAFF_COMMANDS = {
    **dict.fromkeys(("/status", "/atrisk", "/preview s002", "/note s002 Hello", "/skip s003"), ANSWER),
    **dict.fromkeys(("/student s002", "/clusters"), CHART),
    **dict.fromkeys(("/report", "/invite")),
}
"""The last two send a file with a row for each student."""
STUDENT_COMMANDS = ("/standing", "/due", "Hello")
PAGES = [
    route.name
    for route in ROUTES
    if route.method == "GET" and STAFF in route.who and route.name not in ("writing_page", "platform_sign_in")
]
"""All that a course has from its first draft."""
PAGE_GOALS = {"cluster_tree": CHART}
CHAT_PACE = 1.05
"""Seconds. The bot writes to one chat no oftener than once a second."""


def service(given: Given) -> Table:
    """The running service, in week 16, with every earlier week's messages on record."""
    return Table.by_size(given.sizes or (3000, 30_000), partial(_service, given))


def _service(given: Given, students: int) -> Rows:
    with new_site(given) as (site, server):
        write_course(site.course, students, given.seed, WEEKS - 1)
        link = site.run("invite", site.course, "--instructor").stdout.strip()
        enrolled = join_class(site, server)
        send_earlier_weeks(site, WEEKS - 1)
        serve = site.serve()
        yield Row("From starting `serve` to the week's draft", _watch(serve, partial(revisions, site)))
        tutor = server.user(1)
        tutor.open(link)
        digest = tutor.wait_for("can be reached")
        for text, goal in STAFF_COMMANDS.items():
            _let_finish(tutor)
            yield judged(f"`{text}`", _reply(tutor, partial(tutor.say, text), goal is not ANSWER), goal)
        _let_finish(tutor)
        yield judged("A button", _reply(tutor, partial(tutor.press, digest, "Who is at risk")), ANSWER)
        for student, text in zip(enrolled, STUDENT_COMMANDS, strict=False):
            person = server.user(chat_of(student))
            yield judged(f"A student's `{text}`", _reply(person, partial(person.say, text)), ANSWER)

        with site.runtime.reading() as work:
            own = work.session.exec(select(Link).where(Link.enrolment_id == enrolled[1])).one()
        token = Signer(site.runtime).token(
            Ticket(own, f"ack:{enrolled[1]}:{WEEKS - 2}", "Got it", work.now + LIFE)
        )
        with httpx.Client(trust_env=False, follow_redirects=True) as browser:
            pressing = timed(lambda: browser.post(f"{serve.url}/a/{token}").raise_for_status())
        yield judged('"Got it" on a signed page', pressing, ANSWER)
        yield from console_pages(Tutor(site, serve), enrolled[0])

        week = made_up_class(students, WEEKS, given.seed + 1).to_frame().query(f"week == {WEEKS - 1}")
        upload = partial(tutor.upload, "week.csv", week.to_csv(index=False).encode())
        yield Row("Uploading a week's table", _reply(tutor, upload))


def console_pages(tutor: Tutor, student: int) -> Rows:
    """A page's first visit compiles its template. A quick one is then timed three times more."""
    for name in PAGES:
        path = tutor.browser.addresses.routes[name].own_path
        fetch = partial(tutor.fetch, name, **({"student": student} if "{student}" in path else {}))
        if (cost := fetch()).floors < 1:
            cost = Cost(statistics.median(fetch().seconds for _ in range(3)))
        yield judged(f"Console: `{path or '/'}`", cost, PAGE_GOALS.get(name, ANSWER))


def many(given: Given, courses: int = 100, students: int = 100) -> Table:
    """One service with 100 courses of 100 students."""
    with new_site(given) as (site, _):
        folders = [site.course, *(site.folder / f"course-{number}" for number in range(1, courses))]
        for number, folder in enumerate(folders):
            write_course(folder, students, given.seed + number, WEEKS - 1)
        serve = site.serve(*folders[1:])
        drafted = _watch(serve, lambda: revisions(site) == courses)
        process = psutil.Process(serve.process.pid)
        process.cpu_percent()
        time.sleep(10)
        idle = f"{process.cpu_percent():.0f}% of a core, {process.memory_info().rss / 1e6:.0f} MB"
    return Table.of([Row("From starting `serve` to the last draft", drafted), Row("Then idle", idle)])


def resident(serve: Serve) -> float:
    """Megabytes, of the service and its workers together."""
    process, size = psutil.Process(serve.process.pid), 0
    for member in (process, *process.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            size += member.memory_info().rss
    return size / 1e6


def _watch(serve: Serve, done: Callable[[], object]) -> Cost:
    began, peak = time.monotonic(), 0.0
    while not done():
        assert time.monotonic() < began + PATIENCE, "The service did not finish."
        peak = max(peak, resident(serve))
        time.sleep(0.1)
    return Cost(time.monotonic() - began, peak)


def _let_finish(person: User) -> None:
    """A reply may come in several messages."""
    seen = None
    while seen != (seen := len(person.messages)):
        time.sleep(CHAT_PACE)


def _reply(person: User, ask: Callable[[], object], with_file: bool = False) -> Cost:
    seen = len(person.messages)

    def has_come() -> bool:
        return any(message.photo or message.document or not with_file for message in person.messages[seen:])

    return timed(lambda: (ask(), wait_until(has_come)))

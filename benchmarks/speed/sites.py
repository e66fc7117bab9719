"""What the sections share: a site of their own, a made-up course in it, and a browser on its console."""

import asyncio
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path

import httpx
from sqlmodel import col, func, select

from benchmarks.speed.timing import Cost, cost, timed, wait_until
from bot.store.drafts import Draft
from bot.store.people import STUDENT, CourseRun, Enrolment
from bot.workflows.courses.open import open_course
from bot.workflows.courses.roster import sync_roster
from bot.workflows.joining.signing_in import console_origin
from engine.folder.made_up import made_up_class, write_table
from tests.support.cohort import chat_of, join
from tests.support.console import Browser, Page, add_member, link_for
from tests.support.databases import fresh_postgres
from tests.support.serving import HEADWAY, Serve, Site, write_settings
from tests.support.telegram import FakeTelegram

WEEKS = 16


@dataclass(frozen=True)
class Given:
    seed: int
    sizes: tuple[int, ...]
    oulad: Path | None
    postgres: str | None


@contextmanager
def new_site(given: Given, rate_limits: bool = False, **settings: str) -> Iterator[tuple[Site, FakeTelegram]]:
    with (
        tempfile.TemporaryDirectory() as folder,
        fresh_postgres(given.postgres) if given.postgres else nullcontext() as database_url,
        FakeTelegram(rate_limits=rate_limits) as server,
        Site(Path(folder), {**server.environment, "XDG_DATA_HOME": folder, **settings}, database_url) as site,
    ):
        yield site, server


def write_course(folder: Path, students: int, seed: int, weeks_done: int = WEEKS, more: str = "") -> None:
    """A tidy one: students.csv, and weeks.csv with all nine signals."""
    write_table(made_up_class(students, WEEKS, seed).up_to(weeks_done), folder)
    write_settings(folder, weeks_done, folder.name, f'approval = "required"\n{more}', WEEKS)


def headway(site: Site, line: str, tries: int = 1) -> Cost:
    return cost(*HEADWAY, *line.split(), folder=site.folder, environment=site.environment, tries=tries)


def join_class(site: Site, server: FakeTelegram) -> list[int]:
    """Everyone joins on Telegram. Returns their enrolments."""
    sync_roster(site.runtime, open_course(site.runtime, site.course))
    with site.runtime.reading() as work:
        enrolled = sorted(work.session.exec(select(Enrolment.id).where(Enrolment.role == STUDENT)))
    join(site.runtime, enrolled)
    for student in enrolled:
        server.user(chat_of(student), started=True)
    return enrolled


def revisions(site: Site) -> int:
    """It rises with each draft that waits, and each time that one is made anew."""
    waiting = select(func.sum(Draft.drafted_revision)).where(col(Draft.released_at).is_(None))
    with site.runtime.reading() as work:
        return work.session.exec(waiting).one() or 0


def _console_origin(site: Site) -> str:
    with site.runtime.reading() as work:
        return console_origin(work)


class Tutor:
    """A member of staff, signed in to the console of a service."""

    def __init__(self, site: Site, serve: Serve) -> None:
        # Until the service has stored its address, links lead to the usual port, which may be another's.
        wait_until(lambda: _console_origin(site) == serve.url)
        with site.runtime.reading() as work:
            course = work.session.exec(select(CourseRun)).one()
        self._loop, self.browser = asyncio.Runner(), Browser(site.runtime, course.code)
        self.browser.client = httpx.AsyncClient(trust_env=False, follow_redirects=True, timeout=None)
        self._loop.run(self.browser.sign_in(link_for(site.runtime, add_member(site.runtime, course)[1])))

    def fetch(self, route: str, **values: object) -> Cost:
        asking = self.browser.client.get(self.browser.url(route, **values))
        return timed(lambda: self._loop.run(asking).raise_for_status())

    def open(self, route: str) -> Page:
        return self._loop.run(self.browser.open(route))

    def press(self, label: str, **typed: object) -> None:
        page = self._loop.run(self.browser.press(label, **typed))
        assert page.status == 200 and not page.refusal, page.refusal

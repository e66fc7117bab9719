"""`send` at night. The quiet hours are put around the present, so the time of day makes no difference."""

import asyncio
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest
from sqlmodel import select

from bot.channels.registry import open_channels
from bot.outbox.delivery import deliver_due
from bot.store.people import Enrolment
from bot.store.work import SetClock
from bot.workflows.courses.open import open_course
from bot.workflows.courses.roster import sync_roster
from engine.folder.made_up import made_up_class, write_table
from tests.support.cohort import NO_QUIET_HOURS, chat_of, join
from tests.support.serving import Site, write_settings


@pytest.fixture
def night(tmp_path, server):
    """A site whose course has three students, and quiet hours that end at `morning`."""
    with Site(tmp_path, server.environment) as site:
        now = datetime.now(UTC)
        site.morning = now + timedelta(hours=2)
        write_table(made_up_class(3, 4, seed=1), site.course)
        write_settings(site.course, 4)
        quiet = f'quiet_hours = ["{now - timedelta(hours=2):%H:%M}", "{site.morning:%H:%M}"]'
        settings = site.course / "course.toml"
        settings.write_text(settings.read_text().replace(NO_QUIET_HOURS, quiet))
        sync_roster(site.runtime, open_course(site.runtime, site.course))
        with site.runtime.reading() as work:
            students = sorted(work.session.exec(select(Enrolment.id)))
        join(site.runtime, students)
        people = [server.user(chat_of(student), started=True) for student in students]
        site.received = lambda: [len(person.messages) for person in people]
        yield site


def test_send_waits_for_the_morning_and_says_what_will_happen(headway, night):
    result = headway("send", night.course, "--force")
    assert night.received() == [0, 0, 0]
    assert result.code == 0 and "0 sent, 3 queued" in result.err
    assert f"wait until {night.morning:%a %H:%M} UTC" in result.err
    assert "will not go by themselves" in result.err

    async def next_morning():
        runtime = replace(night.runtime, clock=SetClock(night.morning))
        async with open_channels(runtime) as channels:
            await deliver_due(runtime, channels, paced=False)

    asyncio.run(next_morning())
    assert night.received() == [1, 1, 1]


def test_a_running_service_is_left_to_send_them(headway, night):
    night.serve().wait_for("receives by polling")
    result = headway("send", night.course, "--force")
    assert night.received() == [0, 0, 0]
    assert "The running `headway serve` sends them then" in result.err


@pytest.mark.parametrize("queued_first", [False, True])
def test_any_hour_sends_at_once(headway, night, queued_first):
    if queued_first:
        headway("send", night.course, "--force")
    result = headway("send", night.course, "--force", "--any-hour")
    assert night.received() == [1, 1, 1]
    assert "3 sent" in result.err and "quiet" not in result.err

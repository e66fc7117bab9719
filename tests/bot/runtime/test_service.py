"""`serve` and `send`, against the stand-in."""

import asyncio
import contextlib
import logging
import multiprocessing
import socket
import time
from collections import Counter
from dataclasses import replace
from functools import partial

import httpx
import pytest
from sqlmodel import select

from benchmarks import faults
from bot.channels.channel import UnreachableError
from bot.runtime import scheduler, service
from bot.runtime.sender import meanwhile
from bot.runtime.worker import Worker
from bot.store.drafts import Draft
from bot.store.locks import is_taken
from bot.store.messages import Message
from bot.store.people import CourseRun, Enrolment
from bot.store.presence import REAL, REHEARSAL, Presence
from bot.web import app
from bot.workflows.courses.open import open_course
from bot.workflows.courses.roster import sync_roster
from bot.workflows.joining.invitations import staff_code
from bot.workflows.week import cycle
from engine.errors import InputError
from engine.folder.made_up import made_up_class, write_table
from tests.support.cohort import chat_of, join
from tests.support.databases import drop_connections
from tests.support.inline_worker import InlineWorker
from tests.support.serving import Site, free_port, write_settings
from tests.support.smtp import MailServer

WEEK = 4


@pytest.fixture
def site(tmp_path, server):
    with Site(tmp_path, server.environment) as site:
        yield site


@pytest.fixture
def people(site, server):
    """A course that is ready to draft, and the five of its six students who have joined."""
    write_table(made_up_class(6, WEEK, seed=1), site.course)
    write_settings(site.course, WEEK)
    sync_roster(site.runtime, open_course(site.runtime, site.course))
    with site.runtime.reading() as work:
        students = sorted(work.session.exec(select(Enrolment.id)))[:5]
    join(site.runtime, students)
    return [server.user(chat_of(student), started=True) for student in students]


@contextlib.asynccontextmanager
async def serving(site, *folders, **options):
    stop = asyncio.Event()
    options = service.Options(**{"listen": "127.0.0.1:0", "paced": False, "look_seconds": 0.1, **options})
    async with asyncio.TaskGroup() as tasks:
        tasks.create_task(service.serve(site.runtime, [site.course, *folders], InlineWorker(), stop, options))
        yield
        stop.set()


def queued_week(site, server, size):
    cohort = site.cohort(size)
    cohort.queue_week(action=lambda student, week: f"ack:{student}:{week}")
    return cohort, *(server.user(chat_of(student), started=True) for student in cohort.students)


def test_send_delivers_once_however_often_it_runs(headway, site, server, people):
    for _ in range(2):
        result = headway("send", site.course, "--force")
        assert (result.code, result.out) == (0, "")
        assert f"Week {WEEK}: 5 sent, 1 not joined." in result.err
        assert [len(person.messages) for person in people] == [1] * 5


def test_a_long_send_says_how_far_it_is(headway, site, server, people, monkeypatch):
    monkeypatch.setattr(service, "REPORT_SECONDS", 0.05)
    server.latency = 0.2
    assert "Delivering: 5 to go." in headway("send", site.course, "--force").err


def test_send_first_hears_a_stop_that_nobody_was_listening_for(headway, site, people):
    people[0].say("/stop")
    assert "4 sent" in headway("send", site.course, "--force").err
    assert not any("week 4" in message.text for message in people[0].messages)


def test_send_in_an_outage_says_so_and_can_be_run_again(headway, site, server, people, monkeypatch):
    monkeypatch.setattr("bot.outbox.condition.FIRST_REST", 0.01)
    with server.outage():
        result = headway("send", site.course, "--force")
    assert result.code == 1
    assert "Can't reach Telegram" in result.err
    assert "5 queued" in result.err
    assert "5 sent" in headway("send", site.course).err


def test_with_no_channel_at_all_the_console_is_served_at_the_address_that_its_link_names(
    headway, site, people, monkeypatch
):
    monkeypatch.setenv("HEADWAY_TELEGRAM_TOKEN", "")
    site.environment = {name: value for name, value in site.environment.items() if "TELEGRAM" not in name}
    serve = site.serve()
    serve.wait_for("No channel is set up")
    link = headway("console", site.course).out.strip()
    assert link.startswith(f"{serve.url}/console/sign-in/") and "signs you in" in httpx.get(link).text


WRONG_TOKEN = "7000000001:wrong-but-secret"


@pytest.mark.parametrize(("command", "token"), [("send", ""), ("send", WRONG_TOKEN), ("serve", WRONG_TOKEN)])
def test_a_missing_or_wrong_token_is_refused_unquoted(headway, site, people, monkeypatch, command, token):
    monkeypatch.setenv("HEADWAY_TELEGRAM_TOKEN", token)
    result = headway(command, site.course)
    assert result.code == 2
    assert "HEADWAY_TELEGRAM_TOKEN" in result.err
    assert "wrong-but-secret" not in result.err
    with site.runtime.reading() as work:
        assert work.session.exec(select(Message)).all() == []


def test_serve_has_sqlite_to_itself_lets_send_work_beside_it_and_stops_cleanly(headway, site, server, people):
    serve = site.serve()
    serve.wait_for("receives by polling")
    assert httpx.get(f"{serve.url}/health").json() == {"status": "ok", "role": "sender", "failing": []}
    second = headway("serve", site.course, "--listen", "127.0.0.1:0")
    assert (second.code, "Another `headway serve`" in second.err) == (2, True)
    server.fail(502, chat=people[0].id)
    assert "4 sent, 1 not joined, 1 unknown" in headway("send", site.course, "--force").err
    assert [len(person.messages) for person in people] == [0, 1, 1, 1, 1]
    assert serve.stop() == 0
    assert server.token.partition(":")[2] not in serve.log
    assert people[1].last.text.splitlines()[-1] not in serve.log
    assert "Traceback" not in serve.log


async def test_the_scheduler_drafts_and_sends_an_approved_week_once_across_restarts(site, server, people):
    def drafts():
        with site.runtime.reading() as work:
            return work.session.exec(select(Draft)).all()

    async with serving(site):
        (draft,) = await server.until(drafts, timeout=120)
    assert server.messages == []
    with site.runtime.work() as work:
        work.session.get_one(Draft, draft.id).approved_at = work.now
    for _ in range(2):
        async with serving(site):
            await server.until(lambda: len(server.messages) >= 5)
            await asyncio.sleep(0.5)
    assert [len(person.messages) for person in people] == [1] * 5


async def test_a_hold_sent_while_the_service_was_down_comes_before_the_release(site, server, people):
    def draft():
        with site.runtime.reading() as work:
            return work.session.exec(select(Draft)).first()

    with site.runtime.work() as work:
        code = staff_code(work, work.session.exec(select(CourseRun)).one(), "staff")
    (tutor := server.user(7)).say(f"/start {code}")
    async with serving(site):
        await tutor.receive("until you approve it", timeout=120)
    with site.runtime.work() as work:
        work.session.get_one(Draft, draft().id).approved_at = work.now
    tutor.say("/hold")
    server.latency = 0.3
    async with serving(site):
        await tutor.receive("is on hold")
    assert draft().released_at is None


async def test_a_press_by_webhook_settles_an_unknown_send(tmp_path, server):
    port = free_port()
    with Site(tmp_path, {**server.environment, "HEADWAY_PUBLIC_URL": f"http://127.0.0.1:{port}"}) as site:
        cohort, ada = queued_week(site, server, 1)
        server.fail("reset_after")
        async with serving(site, listen=str(port), webhook=True):
            await server.until(lambda: cohort.states() == ["unknown"])
            ada.press(ada.last, 0)
            await server.until(lambda: ada.answers)
    assert [(each.state, bool(each.acknowledged_at)) for each in cohort.rows()] == [("sent", True)]
    assert "getUpdates" not in {request.method for request in server.requests}


async def test_serve_starts_in_an_outage_and_reports_it(site, server, caplog):
    caplog.set_level(logging.INFO, "bot")
    _, ada = queued_week(site, server, 1)
    port = free_port()
    async with contextlib.AsyncExitStack() as stack, httpx.AsyncClient() as client:
        with server.outage():
            await stack.enter_async_context(serving(site, listen=str(port)))
            health = {}
            while not health.get("causes"):
                await asyncio.sleep(0.05)
                with contextlib.suppress(httpx.ConnectError):
                    health = (await client.get(f"http://127.0.0.1:{port}/health")).json()
            await asyncio.sleep(0.4)
        await ada.receive("Made-up feedback")
        await server.until(lambda: "Telegram answers again" in caplog.text)
    assert caplog.text.count("Updates are not arriving") == 1
    assert "Can't reach Telegram" in health.pop("causes")["telegram"]
    assert health == {"status": "degraded", "role": "sender", "failing": ["telegram"]}


async def test_one_courses_failure_is_reported_and_stops_no_other(site, server, monkeypatch):
    failing = site.cohort(1).course_id
    write_settings(other := site.folder / "other", WEEK, code="other")
    healthy, looks, reports = open_course(site.runtime, other), Counter(), []

    def look(_, course_id):
        looks[course_id] += 1
        return (lambda: 1 / 0) if course_id == failing else None

    monkeypatch.setattr(cycle, "look", look)
    monkeypatch.setattr(cycle, "report_failure", lambda _, *report: reports.append(report))
    async with serving(site, other):
        await server.until(lambda: reports and looks[healthy] >= 3)
    assert (reports[0][0], type(reports[0][1])) == (failing, ZeroDivisionError)


async def test_a_hung_draft_is_ended_and_reported_and_the_next_course_gets_its_turn(
    site, server, monkeypatch
):
    courses, reports = [1, 2], {}
    monkeypatch.setattr(scheduler, "DRAFT_SECONDS", 0.2)
    monkeypatch.setattr(scheduler, "DRAFTS_AT_ONCE", 1)
    monkeypatch.setattr(
        cycle, "look", lambda _, course: None if course in reports else partial(time.sleep, 600)
    )
    monkeypatch.setattr(
        cycle, "report_failure", lambda _, course, error: reports.update({course: type(error)})
    )
    before = set(multiprocessing.active_children())
    async with meanwhile(scheduler.Scheduler(site.runtime, Worker(), courses, 0.1).run()):
        await server.until(lambda: len(reports) == 2, timeout=60)
        assert not any(is_taken(site.runtime, f"course-{course}") for course in courses)
    assert reports == dict.fromkeys(courses, TimeoutError)
    await server.until(lambda: set(multiprocessing.active_children()) <= before, timeout=60)


async def test_a_wrong_mail_password_shows_at_the_start_and_stops_no_other_channel(tmp_path, server, caplog):
    with MailServer(login=("headway", "right")) as mail:
        settings = server.environment | mail.environment | {"HEADWAY_PUBLIC_URL": "http://127.0.0.1"}
        settings["HEADWAY_SMTP_URL"] = f"smtp://headway:wrong@127.0.0.1:{mail.port}"
        with Site(tmp_path, settings) as site:
            _, ada = queued_week(site, server, 1)
            async with serving(site):
                await server.until(lambda: "refuses the user or password" in caplog.text)
                await ada.receive("Made-up feedback")


@pytest.mark.parametrize(("preview", "named"), [(True, "The real"), (False, "Stop that rehearsal")])
async def test_a_rehearsal_and_the_real_service_never_share_postgres(
    tmp_path, server, postgres_url, preview, named
):
    with Site(tmp_path, server.environment, postgres_url) as site:
        running, newcomer = replace(site.runtime, preview=not preview), replace(site.runtime, preview=preview)
        with Presence(running) as first:
            with Presence(running), pytest.raises(InputError, match=named):
                await service.serve(
                    newcomer, [site.course], InlineWorker(), asyncio.Event(), service.Options()
                )
            first.renew()
        with Presence(newcomer):
            assert [is_taken(newcomer, kind) for kind in (REHEARSAL, REAL)] == [preview, not preview]


async def test_a_rehearsal_that_got_in_while_postgres_restarted_gives_way(
    tmp_path, server, postgres_url, monkeypatch
):
    monkeypatch.setattr(service, "RENEW_SECONDS", 0.05)
    with Site(tmp_path, server.environment, postgres_url) as site, Presence(site.runtime) as real:
        site.cohort(1)
        drop_connections(site.runtime)
        rehearsal, options = replace(site.runtime, preview=True), service.Options("127.0.0.1:0")
        task = asyncio.create_task(
            service.serve(rehearsal, [site.course], InlineWorker(), asyncio.Event(), options)
        )
        await server.until(lambda: "getUpdates" in {request.method for request in server.requests})
        real.renew()
        with pytest.raises(InputError, match="The real"):
            await asyncio.wait_for(task, 60)
        real.renew()
        assert (is_taken(site.runtime, REAL), is_taken(site.runtime, REHEARSAL)) == (True, False)


def test_send_beside_a_rehearsal_is_refused_before_it_approves(headway, site, server):
    site.cohort(1)
    with Presence(replace(site.runtime, preview=True)):
        result = headway("send", site.course, "--force")
    assert (result.code, "Stop that rehearsal" in result.err) == (2, True)


async def test_a_command_leaves_the_sending_to_a_serve_that_is_about_to_take_over(site, server, monkeypatch):
    cohort, ada = queued_week(site, server, 1)
    monkeypatch.setattr(service, "STALL_SECONDS", 0)
    for preview, said in ((False, "getting nothing through"), (True, "Stop that rehearsal")):
        with Presence(replace(site.runtime, preview=preview)), pytest.raises(UnreachableError, match=said):
            await service.deliver_course(site.runtime, cohort.course_id, asyncio.Event(), print)
    assert (cohort.states(), ada.messages) == (["queued"], [])


async def test_a_known_course_that_is_broken_at_the_start_stops_no_other(site, server, caplog):
    _, ada = queued_week(site, server, 1)
    write_settings(other := site.folder / "other", WEEK, code="other")
    open_course(site.runtime, other)
    (other / "course.toml").write_text("weeks = ")
    async with serving(site, other):
        await ada.receive("Made-up feedback")
    assert "course.toml" in caplog.text


def test_a_taken_port_matters_only_if_it_is_named_or_needed(monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        monkeypatch.setattr(app, "DEFAULT_LISTEN", address := f"127.0.0.1:{taken.getsockname()[1]}")
        assert app.open_port(None, needed=False) is None
        for listen, needed in ((address, False), (None, True), ("nonsense", False), ("99999", False)):
            with pytest.raises(InputError, match="--listen"):
                app.open_port(listen, needed=needed)


async def test_on_postgres_one_of_several_talks_and_a_lost_connection_loses_nothing(
    tmp_path,
    server,
    postgres_url,
):
    with Site(tmp_path, server.environment, postgres_url) as site:
        cohort, ada = queued_week(site, server, 1)
        async with serving(site), serving(site):
            await server.until(lambda: cohort.states() == ["sent"])
            await asyncio.sleep(1)
            assert 409 not in {request.status for request in server.requests}
            drop_connections(site.runtime)
            ada.press(ada.last, 0)
            cohort.queue_week(3)
            # The press is what must survive. Its toast may go down with the sender that stored it.
            await server.until(lambda: cohort.rows()[0].acknowledged_at and cohort.states() == ["sent"] * 2)
    assert len(ada.messages) == 2


def test_a_short_fault_run_breaks_no_guarantee(tmp_path, database_url):
    processes = 1 if database_url.startswith("sqlite") else 2
    with faults.TelegramSide.open() as side, Site(tmp_path, side.environment, database_url) as site:
        figures = faults.run(site, side, messages=80, kills=3, processes=processes, share=0.02, seed=1)
    assert figures.broken == {}
    assert (figures.kills, figures.presses > 10, figures.unknown_by_an_injected_fault > 0) == (3, True, True)

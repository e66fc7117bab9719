"""The only tutor has blocked the bot, their mail bounces, or nobody has joined as staff."""

import asyncio
import math

import httpx
import pytest
from starlette.applications import Starlette

from bot.replies import digest
from bot.replies import requests as replies
from bot.replies.reader import Reader
from bot.web.health import Health, health_route
from bot.workflows.doctor import examine
from bot.workflows.joining.staff import add_staff_mail
from bot.workflows.requests.answering import open_requests
from bot.workflows.views.digest import status
from tests.support.campus import running_campus
from tests.support.term import weekly

WORDS = "I am in hospital"
TUTOR = "tutor@example.edu"


@pytest.fixture
async def ada(term):
    """The one student who has joined a course that has no staff yet."""
    course = term.course("bio", students=6)
    return (await term.students(course, ["s001"]))["s001"]


@pytest.fixture
async def tutor(term, ada):
    return await term.staff(term.courses[0])


def having(person, words):
    return [message for message in person.messages if words in message.text]


async def health(term):
    site = httpx.ASGITransport(Starlette(routes=[health_route(term.runtime, lambda: Health("sender", []))]))
    async with httpx.AsyncClient(transport=site) as monitor:
        return (await monitor.get("http://127.0.0.1/health")).json()


async def faults(term):
    checks = await asyncio.to_thread(examine, term.runtime, [term.courses[0].folder])
    return {check.subject: check.finding for check in checks if check.result == "fault"}


def in_terminal(term, workflow, reply):
    return term.operate(term.courses[0], lambda actor: reply(Reader.of(actor), workflow(actor))).text


async def test_a_request_waits_for_a_tutor_who_has_blocked_the_bot(term, ada, tutor):
    tutor.block()
    reply = await term.say(ada, WORDS)
    assert "can't reach" in reply.text and "the made-up tutor" in reply.text
    await term.wait(days=5)
    assert ada.last == reply

    tutor.unblock()
    await term.tick()
    await term.wait(days=1)
    (request,) = having(tutor, WORDS)
    assert "could not be delivered to you then" in request.text


async def test_a_block_is_a_fault_in_doctor_and_health_until_it_is_lifted(term, tutor):
    tutor.block()
    await term.tick()
    assert "Tutor has blocked the bot" in (await faults(term)).get("bio people", "")
    assert ((now := await health(term))["status"], now["failing"]) == ("degraded", ["staff"])
    tutor.unblock()
    await term.tick()
    assert (await health(term))["status"] == "ok"
    assert "bio people" not in await faults(term)


@pytest.mark.parametrize("failure", [403, 502])
async def test_a_failure_that_shows_after_the_reply_is_owned_up_to_once(term, ada, tutor, failure):
    term.server.fail(failure, chat=tutor.id)
    await term.say(ada, WORDS)
    await term.tick()
    assert "couldn't get your message through" in ada.last.text and "the made-up tutor" in ada.last.text
    for _ in range(3):
        await term.wait(hours=7)
    assert len(having(tutor, WORDS)) == len(having(ada, "couldn't get")) == 1


async def test_a_paused_course_with_a_broken_folder_still_passes_a_request_on(term, ada, tutor):
    await term.say(tutor, "/pause")
    tutor.block()
    await term.say(ada, WORDS)
    (term.courses[0].folder / "course.toml").write_text("weeks = ")
    tutor.unblock()
    await term.tick()
    assert having(tutor, WORDS)


async def test_one_colleague_who_has_it_is_enough(term, ada, tutor):
    colleague = await term.staff(term.courses[0])
    term.server.fail(403, chat=tutor.id, times=math.inf)
    reply = await term.say(ada, WORDS)
    await term.wait(hours=1)
    assert ada.last == reply and "can't reach" not in reply.text
    assert len(having(colleague, WORDS)) == 1
    assert (await health(term))["status"] == "ok"


async def test_a_request_goes_to_the_first_tutor_who_joins(term, ada):
    assert (await health(term))["status"] == "ok"
    await term.say(ada, WORDS)
    assert (await health(term))["status"] == "degraded"
    assert "1 request" in (await faults(term))["bio people"]
    tutor = await term.staff(term.courses[0])
    await term.tick()
    assert len(having(tutor, WORDS)) == 1


async def test_reading_the_requests_counts_as_having_them(term, ada):
    await term.say(ada, WORDS)
    assert (await health(term))["status"] == "degraded"
    assert WORDS in in_terminal(term, open_requests, replies.open_requests)
    assert (await health(term))["status"] == "ok"


async def test_a_reply_to_a_student_who_has_blocked_the_bot_is_not_said_to_be_on_its_way(term, ada, tutor):
    await term.say(ada, WORDS)
    ada.block()
    await term.exchange()
    assert "Nothing was sent" in (await term.say(tutor, "/reply s001 Get well soon")).text
    assert WORDS in (await term.say(tutor, "/requests")).text


async def test_an_erasure_is_reported_with_the_first_files_after_an_unblock(term, ada, tutor):
    tutor.block()
    await term.say(ada, "/forget")
    await term.press(ada, "Yes, erase my data")
    await term.settle()
    tutor.unblock()
    await term.end_week(term.courses[0], 3)
    assert len(having(tutor, "students.csv")) == 1


@pytest.fixture
async def unreviewed(term, ada, tutor):
    """Week 3 was approved. Week 4's digest could not be delivered, and its send time has passed."""
    course = term.courses[0]
    await term.send_week(course, 3, tutor)
    tutor.block()
    await term.end_week(course, 4)
    await term.go_to(course, 4, days=1, hour=11)
    assert len(weekly(ada)) == 1
    return course


async def test_the_review_time_counts_from_a_digest_that_arrived(term, ada, tutor, unreviewed):
    assert "week 4" in (await faults(term))["bio people"]
    tutor.unblock()
    await term.tick()
    assert "week 4" in tutor.last.text and "15:00" in tutor.last.text
    await term.wait(hours=3, minutes=59)
    assert len(weekly(ada)) == 1
    await term.wait(minutes=1)
    assert len(weekly(ada)) == 2


async def test_opening_the_draft_starts_the_review_time_too(term, ada, unreviewed):
    assert "15:00" in in_terminal(term, status, digest.status)
    await term.wait(hours=4)
    assert len(weekly(ada)) == 2


async def test_new_data_needs_a_digest_of_its_own(term, ada, tutor):
    course = term.courses[0]
    await term.send_week(course, 3, tutor)
    await term.end_week(course, 4)
    await term.say(tutor, "/status")
    tutor.block()
    course.configure('language = "zh"')
    await term.settle()
    await term.go_to(course, 4, days=1, hour=11)
    assert len(weekly(ada)) == 1


async def test_a_course_with_no_review_time_still_waits_for_its_digest(term, ada, tutor):
    course = term.courses[0]
    course.configure("review_hours = 0")
    await term.send_week(course, 3, tutor)
    tutor.block()
    await term.end_week(course, 4)
    await term.go_to(course, 4, days=1, hour=11)
    assert len(weekly(ada)) == 1


async def test_mail_that_bounced_once_is_tried_again(tmp_path, monkeypatch):
    async with running_campus(tmp_path, monkeypatch) as campus:
        ada, _ = campus.enrol(channels=["email"])
        await campus.join("email", ada)
        await campus.run(add_staff_mail, TUTOR)
        campus.mail.block(TUTOR)
        await campus.post((await campus.options(ada, "email")).forms["Send"], text=WORDS)
        await campus.term.tick()
        correction = campus.inbox(ada, "email")[-1]
        assert "the made-up tutor" in correction.text
        assert "may not have reached" in correction.parsed["Subject"]
        assert f"Mail to {TUTOR} bounced" in (await faults(campus.term))["bio people"]

        campus.mail.blocked.clear()
        await campus.term.wait(hours=6)
        assert WORDS in campus.mail.received(TUTOR)[-1].text
        await campus.term.tick()
        assert (await health(campus.term))["status"] == "ok"

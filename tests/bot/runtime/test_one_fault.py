"""One course's fault stops no other, and /health does not hide it."""

import asyncio
import contextlib
import logging
import threading

import httpx
import pytest

from bot.runtime import scheduler
from bot.workflows.week import cycle
from tests.bot.runtime.test_service import queued_week, serving, site  # noqa: F401
from tests.support.serving import free_port, write_settings
from tests.support.telegram.fixture import server  # noqa: F401

# ruff: noqa: F811
LOOPS = "{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}"


async def health_becomes(port, status):
    async with httpx.AsyncClient() as client, asyncio.timeout(30):
        while True:
            with contextlib.suppress(httpx.ConnectError):
                answer = await client.get(f"http://127.0.0.1:{port}/health")
                if answer.json()["status"] == status:
                    return answer.status_code, answer.json()["failing"]
            await asyncio.sleep(0.05)


def run_away(folder):
    (folder / "templates/en").mkdir(parents=True)
    (folder / "templates/en/student.txt").write_text(f"{{% block welcome %}}\n{LOOPS}\n{{% endblock %}}")


def test_check_and_doctor_refuse_a_runaway_template(term, headway):
    run_away((course := term.course("bio")).folder)
    refusal = "student.txt, line 2: this takes more than 50,000 steps"
    checked = headway("check", course.folder)
    assert (checked.code, refusal in checked.err) == (2, True)
    assert refusal in headway("doctor", course.folder).out


async def test_students_get_the_shipped_wording_in_place_of_a_runaway_and_staff_are_told(term):
    course = term.course("bio", students=3)
    tutor = await term.staff(course)
    run_away(course.folder)
    await term.tick()
    students = await term.students(course)
    assert all("you're signed up" in student.last.text for student in students.values())
    await term.end_week(course, 3)
    assert "student.txt, line 2" in tutor.last.text


@pytest.mark.parametrize("typo", ["weeks = ", None], ids=["typo", "no such folder"])
async def test_a_broken_new_folder_stops_no_other_and_is_served_once_mended(
    site, server, caplog, monkeypatch, typo
):
    caplog.set_level(logging.INFO, "bot")
    cohort, ada = queued_week(site, server, 1)
    new, port, looked = site.folder / "new", free_port(), set()
    if typo:
        new.mkdir()
        (new / "course.toml").write_text(typo)
    monkeypatch.setattr(cycle, "look", lambda _, course_id: looked.add(course_id))
    async with serving(site, new, listen=str(port)):
        await ada.receive("Made-up feedback")
        assert await health_becomes(port, "degraded") == (200, ["courses"])
        assert caplog.text.count("The other courses go on") == 1
        write_settings(new, 4, code="new")
        await server.until(lambda: looked - {cohort.course_id})
        await health_becomes(port, "ok")


async def test_health_is_down_while_the_scheduler_is_frozen(site, monkeypatch):
    site.cohort(1)
    thawed, port = threading.Event(), free_port()
    monkeypatch.setattr(scheduler, "STALL_SECONDS", 0.5, raising=False)
    monkeypatch.setattr(cycle, "look", lambda *_: thawed.wait(40) and None)
    async with serving(site, listen=str(port)):
        assert await health_becomes(port, "down") == (503, ["scheduler"])
        thawed.set()
        await health_becomes(port, "ok")

"""A clock that is briefly a year fast holds nothing up once it is right again."""

import asyncio
from collections import Counter
from datetime import UTC, datetime, timedelta

import pytest
import time_machine

from bot.runtime.scheduler import Scheduler
from bot.runtime.sender import meanwhile
from bot.workflows.week import cycle
from tests.engine.exports.made_up import text
from tests.support.inline_worker import InlineWorker
from tests.support.telegram.waiting import until
from tests.support.term import weekly

YEAR = timedelta(days=365)


def gradebook(course):
    names = course.table.students["name"]
    header = ["First name", "Last name", "ID number", "Email address", "Assignment: Lab (Percentage)"]
    return text([header, *([*name.split(), key, "", "70.00 %"] for key, name in names.items())])


async def leap(term, span):
    term.runtime.clock.now += span
    await term.tick()


async def test_files_that_arrive_meanwhile_are_drafted_and_count_for_their_week(term, headway):
    course = term.course("bio")
    tutor = await term.staff(course)
    await term.go_to(course, 3)
    await leap(term, YEAR)
    course.publish(3)
    tutor.upload("grades.csv", gradebook(course).encode())
    await term.tick()
    await leap(term, -YEAR)
    await term.settle()
    assert any(button.label.startswith("Approve") for button in tutor.last.buttons)
    assert "as things stood after week 3" in headway("check", course.folder).out


def test_a_download_added_meanwhile_is_redated_by_the_next_command(term, headway, tmp_path):
    course = term.course("bio")
    course.publish(3)
    (tmp_path / "grades.csv").write_text(gradebook(course))
    with time_machine.travel("2028-02-15 09:00 +0000"):
        assert headway("add", course.folder, "grades.csv").code == 0
    with time_machine.travel("2027-02-15 09:00 +0000"):
        assert headway("draft", course.folder).code == 0
        assert "as things stood after week 3" in headway("check", course.folder).out


async def test_waiting_messages_and_their_reminders_still_go_once(term):
    course = term.course("bio", students=6)
    tutor, students = await term.staff(course), await term.students(course)
    await term.end_week(course, 3)
    await term.press(tutor, "Approve")
    await term.go_to(course, 3, days=1, hour=9)
    term.runtime.clock.now += timedelta(hours=1)
    cycle.look(term.runtime, course.id)  # Queues the week, and sends nothing yet.
    await leap(term, YEAR)
    assert not any(map(weekly, students.values()))
    await leap(term, -YEAR)
    await term.wait(days=2, hours=1)
    owe_an_answer = {row.student_id for row in term.record(course, 3) if row.verdict != "encouragement"}
    assert owe_an_answer
    for who, student in students.items():
        assert (len(weekly(student)), "Just checking" in student.last.text) == (1, who in owe_an_answer)


async def test_a_staff_link_made_meanwhile_does_not_last_a_year(term):
    course = term.course("bio")
    await term.go_to(course, 1)
    await leap(term, YEAR)
    link = term.staff_link(course)
    await leap(term, -YEAR)
    await term.wait(hours=2)
    (visitor := term.person()).open(link)
    await term.exchange()
    assert "expired" in visitor.last.text


@pytest.mark.parametrize("span", [YEAR, timedelta(weeks=2)], ids=str)
async def test_a_clock_that_is_briefly_slow_rewrites_no_record(term, span):
    course = term.course("bio", students=6)
    tutor, students = await term.staff(course), await term.students(course)
    await term.send_week(course, 3, tutor)
    await term.press(students["s001"], "Got it")
    before = term.record(course)
    await leap(term, -span)
    await leap(term, span)
    assert term.record(course) == before


async def test_the_timer_goes_on_through_both_leaps(term, monkeypatch):
    looks = Counter()
    monkeypatch.setattr(cycle, "look", lambda *_: looks.update([datetime.now(UTC).year]))
    with time_machine.travel("2027-02-15 09:00 +0000") as clock:
        async with meanwhile(Scheduler(term.runtime, InlineWorker(), [1], 0.1).run()):
            await asyncio.sleep(0)
            for year, span in ((2028, YEAR), (2027, -YEAR)):
                clock.shift(span)
                looks.clear()
                await until(lambda year=year: looks[year] >= 2, 20, lambda: looks)

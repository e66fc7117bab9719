import pytest

from bot.store.people import CourseRun
from bot.workflows.courses.open import open_course
from bot.workflows.courses.roster import sync_roster
from tests.support.exam_course import ABSENT, MIDTERM_WEEK, SLIPPING, ExamCourse, accept_everything
from tests.support.term import MadeUpCourse, weekly


@pytest.fixture
def course(term):
    made_up = ExamCourse(term.root / "statistics", students=12)
    for week in range(1, MIDTERM_WEEK + 1):
        made_up.add_week(week)
    accept_everything(made_up.folder)
    course = MadeUpCourse(open_course(term.runtime, made_up.folder), made_up.folder, made_up.table)
    sync_roster(term.runtime, course.id)
    term.courses.append(course)
    return course


async def drafted(term, course):
    tutor = await term.staff(course)
    await term.go_to(course, MIDTERM_WEEK)
    await term.settle()
    return tutor


def line(text, start):
    return next(line for line in text.splitlines() if line.startswith(f"• {start}"))


async def test_staff_see_who_missed_or_failed_who_is_silent_and_each_standing(term, course):
    tutor, names = await drafted(term, course), course.table.students["name"]
    digest = tutor.last.text
    assert names[ABSENT] in line(digest, "No mark for Midterm exam") and names[ABSENT] in line(
        digest, "Nothing recorded"
    )
    assert names[SLIPPING] in line(digest, "Did not pass Midterm exam")
    assert "19.7 of 51.1 points so far, and needs 62%" in (await term.say(tutor, f"/student {SLIPPING}")).text


async def test_the_digest_names_mistakes_and_no_extension_is_stored(term, course):
    path = course.folder / "course.toml"
    path.write_text(
        path.read_text().replace("weight = 40,", f"weight = 30, extensions.{ABSENT} = 2027-03-12,", 1)
    )
    assert "add up to 90" in line((await drafted(term, course)).last.text, "Syllabus")
    with term.runtime.reading() as work:
        assert ABSENT not in work.session.get(CourseRun, course.id).settings_text


async def test_a_draft_that_waits_past_a_deadline_is_made_again(term, course):
    students = await term.students(course)
    tutor = await drafted(term, course)
    assert "“Homework 6” is due" in (await term.say(tutor, f"/preview {SLIPPING}")).text
    term.runtime.clock.now = course.calendar.end(MIDTERM_WEEK).replace(day=12, hour=9)
    assert "deadline that this draft names has passed" in (await term.say(tutor, "/approve")).text
    await term.settle()
    await term.say(tutor, "/approve anyway")
    await term.settle()
    (message,) = weekly(students[SLIPPING])
    assert "Homework 6" not in message.text and "“Homework 7” is due" in message.text


async def test_a_message_that_waits_past_a_deadline_that_it_names_is_withheld(term, course):
    on_time = await term.students(course, only=["s001"])
    tutor = await drafted(term, course)
    assert "“Homework 6” is due" in (await term.say(tutor, f"/preview {SLIPPING}")).text
    assert "Homework 6" not in (await term.say(tutor, f"/preview {ABSENT}")).text
    await term.say(tutor, "/approve anyway")
    await term.go_to(course, MIDTERM_WEEK, days=1, hour=10)
    await term.go_to(course, MIDTERM_WEEK, days=4)
    late = await term.students(course, only=[SLIPPING, ABSENT])
    await term.tick()
    assert [len(weekly(user)) for user in (on_time["s001"], late[ABSENT], late[SLIPPING])] == [1, 1, 0]

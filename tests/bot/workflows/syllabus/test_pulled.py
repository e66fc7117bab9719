"""Reminders in a course that is pulled from a platform, and so knows who has handed work in."""

from tests.bot.platforms.conftest import moodle  # noqa: F401
from tests.bot.workflows.platforms.conftest import at, connected
from tests.support.platforms.course import on


async def test_a_reminder_says_what_was_seen_and_when_and_follows_the_platforms_extensions(term, moodle):  # noqa: F811
    course = await connected(term, moodle)
    students = await term.students(course, only=("002601", "002602", "002607"))
    await at(term, course, on(7, 0, 8))
    await term.say(course.tutor, "/approve")

    def reminders(student_id):
        return [one.text for one in students[student_id].messages if one.text.startswith("A reminder")]

    moodle.course.cell("s03", "Lab 3").points = 49
    await at(term, course, on(8, 3, 16, 20))
    await at(term, course, on(8, 3, 17))
    (extended,) = reminders("002607")
    assert "With your extension, “Lab 3” is due on Friday 8 January at 17:00" in extended
    assert "At 16:20 today, our records showed no submission from you" in extended

    # Nothing new is pulled on the day, so the records are days old.
    moodle.course.cell("s01", "Final project").handed_in = on(12, 0, 15)
    await at(term, course, on(12, 1, 9))
    await at(term, course, on(12, 3, 17))
    (final,) = reminders("002602")
    assert "Our records were last updated on Tuesday 2 February" in final and "no submission" not in final
    assert not reminders("002601")

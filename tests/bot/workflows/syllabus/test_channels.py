"""The same, for students who have pages in place of a chat."""

import pytest

from bot.workflows.week.send_by_hand import draft_unless_released, send_now

SYLLABUS = """
[syllabus]
pass_mark = 50
assessments.Essay = { weight = 100, due = 2027-02-04T12:00:00 }
"""


@pytest.mark.parametrize("channel", ["email", "wecom"])
async def test_a_reminder_comes_and_can_be_turned_off_from_its_own_link(campus, channel):
    term, (student, _) = campus.term, campus.enrol(settings=SYLLABUS)
    await campus.join(channel, student)
    await term.go_to(campus.course, 1, days=1)
    await campus.run(send_now, draft_unless_released(term.runtime, campus.course.id, 1))
    await term.settle()
    await term.go_to(campus.course, 1, days=2, hour=17)
    (reminder,) = campus.inbox(student, channel, "A reminder from")
    assert "“Essay” is due on Thursday 4 February at 12:00" in reminder.text

    page = await campus.press(student, channel, "Stop deadline reminders")
    assert "are off" in page.text and "Remind me before deadlines" in page.forms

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


@pytest.mark.parametrize("channel", ["email", "wecom"])
async def test_a_mark_can_be_tried_with_buttons_alone(campus, channel):
    student, _ = campus.enrol(settings=SYLLABUS)
    await campus.join(channel, student)
    await campus.term.settle()
    page = await campus.open((await campus.options(student, channel)).links["My progress"])
    if channel == "email":
        assert "pass mark" not in page.text, "a forwarded mail must not open a student's marks"
        assert "pass mark" not in (await campus.post(page.forms["E-mail me the link"])).text
        page = await campus.open(campus.link(student, channel, "Open my page"))
    for label in ("What if I get…?", "Essay", "70"):
        page = await campus.post(page.forms[label])
    assert "your total would be 70 out of 100" in page.text

"""Confirming new marks, and answering questions, in the chat."""

import pytest

from bot.store.people import CourseRun
from tests.engine.exports.made_up import text
from tests.support.term import weekly


def gradebook(course, items, absent=0):
    students = course.table.students.iloc[: len(course.table.students) - absent]
    header = ["First name", "Last name", "ID number", "Email address"]
    rows = [
        [*name.split(), student_id, email, *[marks[at] for marks in items.values()]]
        for at, (student_id, name, email) in enumerate(students[["name", "email"]].itertuples())
    ]
    return text([[*header, *(f"Assignment: {title} (Real)" for title in items)], *rows]).encode()


LAB, EXAM = [2, *[18] * 10, "-"], [7, *[90] * 11]


@pytest.fixture
async def marked(term, bio):
    """Week 3 has gone out. Week 4 has ended, and a gradebook has just been uploaded."""
    await term.send_week(bio, 3, bio.tutor)
    bio.table.values[:, 3:, [2, 5]] = float("nan")
    bio.publish(4)
    await term.go_to(bio, 4)
    bio.tutor.upload("Grades.csv", gradebook(bio, {"Cell lab": LAB, "Secret exam": EXAM}))
    await term.exchange()
    return bio


async def told(term, course, week=4):
    await term.go_to(course, week, days=1, hour=10)
    await term.tick()
    messages = [weekly(student)[-1].text for student in course.students.values()]
    assert all(f"week {week}" in message for message in messages)
    return "\n".join(messages)


async def test_an_automatic_week_goes_on_time_without_unconfirmed_marks(term, marked):
    filed, asked = marked.tutor.messages[-2:]
    assert len(filed.text) < 600 and "1. Cell lab, out of 20" in asked.text
    await term.settle()
    assert "goes without these new marks, unless you confirm them first: Cell lab" in marked.tutor.last.text
    sent = await told(term, marked)
    assert "Cell lab" not in sent and "Secret exam" not in sent

    await term.say(marked.tutor, "/marks")
    await term.press(marked.tutor, "Yes")
    assert '"Cell lab" = {visible = 5, marking_over = 5}' in (marked.folder / "course.toml").read_text()


async def test_one_item_is_changed_by_button_and_the_rest_take_one_tap(term, marked):
    tutor = marked.tutor
    first = tutor.last
    for label in ("Change something", "Secret exam", "Students can't see it yet"):
        await term.press(tutor, label)
    assert "Secret exam" not in tutor.last.text
    assert "saved nothing" in (await term.press(tutor, "Yes", first)).text
    for label in ("Change something", "Cell lab", "Its maximum"):
        await term.press(tutor, label)
    assert "Cell lab, out of 25," in (await term.say(tutor, "25")).text
    await term.say(tutor, "/marks Cell lab: excused lena fiction")
    await term.press(tutor, "Yes")
    await term.settle()
    sent = await told(term, marked)
    assert "8% on “Cell lab”" in sent and "Secret exam" not in sent and "recorded for “Cell lab”" not in sent


async def test_a_question_is_answered_before_there_is_any_draft(term):
    course = term.course("chem")
    tutor = await term.staff(course)
    tutor.upload("Grades.csv", gradebook(course, {"Lab": ["-"] * 12}, absent=1))
    await term.exchange()
    assert "Have they left?" in (await term.press(tutor, "Answer the questions")).text
    assert "last question" in (await term.press(tutor, "Still enrolled")).text
    assert "stays = true" in (course.folder / "course.toml").read_text()


async def test_marks_that_the_first_release_sent_need_no_yes(term, marked):
    with term.runtime.work() as work:
        work.session.get(CourseRun, marked.id).sent_unconfirmed = {"week": 3, "announced": ["Cell lab"]}
    marked.configure('exports.items."Cell lab".maximum = 20')
    asked = await term.say(marked.tutor, "/marks")
    assert "1. Secret exam" in asked.text and "Cell lab" not in asked.text


async def test_a_student_is_found_without_their_accents(term):
    course = term.course("chem")
    course.table.students.loc["s001", "name"] = "Chloé Søndergård"
    tutor = await term.staff(course)
    await term.end_week(course, 3)
    assert "Chloé Søndergård" in (await term.say(tutor, "/student chloe sondergard")).text


async def test_an_erased_student_is_not_named_among_those_with_no_mark(term, marked, headway):
    name = marked.table.students["name"].iloc[-1]
    assert f"would count as 0 for {name}" in marked.tutor.last.text
    assert headway("forget", marked.folder, "s012", "--yes").code == 0
    asked = await term.say(marked.tutor, "/marks")
    marked.tutor.upload("Grades.csv", gradebook(marked, {"Cell lab": LAB, "Poster": LAB}))
    await term.exchange()
    for shown in (asked, marked.tutor.last):
        assert "would count as 0" in shown.text and name not in shown.text and "s012" not in shown.text

from datetime import date, datetime

import pytest

from engine.course.settings import read_settings
from engine.errors import InputError
from engine.folder.syllabus.changes import SyllabusChange
from tests.support.exam_course import SLIPPING, STRONG
from tests.support.exam_term import ExamTerm


def assessments(stats):
    return read_settings(stats.folder).syllabus.assessments


@pytest.mark.parametrize(
    ("text", "change"),
    [
        ("Quiz 1: Cells: due 2027-03-05 17:00", ("Quiz 1: Cells", "due", "2027-03-05 17:00")),
        ("Essay：Late Until 5 March", ("Essay", "late_until", "5 March")),
        ("Essay: advice Start early: due dates bite", ("Essay", "advice", "Start early: due dates bite")),
        ("Labs: group weight 20", ("Labs", "group_weight", "20")),
        ("Final: exam", ("Final", "exam", "yes")),
        ("Final: minimum none", ("Final", "minimum", "")),
        ("pass mark 40", ("", "pass_mark", "40")),
    ],
)
def test_a_typed_change(text, change):
    assert SyllabusChange.typed(text) == SyllabusChange(*change)


@pytest.mark.parametrize("text", ["Essay", "Essay: weight", "Essay: colour red", "Essay: remove it"])
def test_a_change_that_makes_no_sense_is_refused(text):
    with pytest.raises(InputError, match="Write a change as"):
        SyllabusChange.typed(text)


async def test_staff_complete_the_syllabus_in_the_chat_and_hear_of_mistakes(stats):
    saved = await stats.tell(
        "/syllabus Essay: add\nessay: weight 10\nEssay: due 27 January 17:00\nfinal: minimum 40"
    )
    assert "Essay: 10 points · due Wed 27 Jan, 17:00" in saved and "add up to 110" in saved
    assert assessments(stats)["Final exam"].minimum == 40
    assert "“Essay” is due on Wednesday 27 January at 17:00" in await stats.ask(STRONG, "/due")

    saved = await stats.tell("/syllabus Essay: remove\nfinal: minimum none\nHomework: drop lowest 1")
    assert "No longer in it: Essay" in saved and "drops its lowest 1" in saved and "⚠" not in saved
    assert assessments(stats)["Final exam"].minimum is None

    before = (stats.folder / "course.toml").read_text()
    for change, problem in {
        "pass mark 45\nEsay: weight 5": 'No assessment is called "Esay"',
        "exam: weight 5": "could be",
        "final: weight 140": "not a number from 0 to 100",
        "final: due soon": "not one clear date",
        "final: link moodle": "starts with https://",
        "final: late until 2027-01-30": "late_until is before due",
    }.items():
        assert problem in await stats.tell(f"/syllabus {change}")
    assert (stats.folder / "course.toml").read_text() == before


async def test_the_table_goes_out_and_comes_back_through_the_chat(term, stats):
    await term.say(stats.tutor, "/syllabus")
    table = next(m for m in reversed(stats.tutor.messages) if m.document).document.decode("utf-8-sig")
    rows = [row for row in table.splitlines() if not row.startswith("Homework 9")]
    stats.tutor.upload("syllabus.csv", "\n".join(rows).replace("Final exam,,40", "Final exam,,30").encode())
    await term.exchange()
    assert "add up to 90" in stats.tutor.last.text and "no longer in it: Homework 9" in stats.tutor.last.text
    assert assessments(stats)["Final exam"].weight == 30 and not list(stats.folder.glob("exports/*/*"))

    for content, problem in {
        b"title,weight\nEssay,lots": "row 2, column weight",
        b"student_id,title,due\ns001,Homework 1,2027-02-01": "Read as: not read yet",
    }.items():
        stats.tutor.upload("other.csv", content)
        await term.exchange()
        assert problem in stats.tutor.last.text and len(assessments(stats)) == 11


async def test_an_extension_counts_at_once_for_that_student_alone(stats):
    given = await stats.tell(f"/extend {SLIPPING} homework 1: 2027-02-01 12:00")
    assert "Mon 1 Feb, 12:00" in given
    assert assessments(stats)["Homework 1"].extensions == {SLIPPING: datetime(2027, 2, 1, 12)}
    assert "With your extension, “Homework 1” is due on Monday 1 February at 12:00" in await stats.ask(
        SLIPPING, "/due"
    )
    assert "extension" not in await stats.ask(STRONG, "/due")

    for line, problem in {
        "homework 1: 2027-01-26": "anyway",
        "homework 1: 2028-02-01": "outside the term",
        "homework 1": "Give the student, the work and the new deadline",
    }.items():
        assert problem in await stats.tell(f"/extend {SLIPPING} {line}")
    await stats.tell(f"/extend {STRONG} Homework 1：2 February")
    await stats.tell(f"/extend {SLIPPING} homework 1: none")
    assert assessments(stats)["Homework 1"].extensions == {STRONG: date(2027, 2, 2)}
    assert "I don't have that command" in await stats.ask(STRONG, f"/extend {STRONG} final: 2027-05-01")


async def test_dates_from_last_term_reach_no_student_until_they_are_checked(term):
    stats = ExamTerm(term)
    stats.edit("pass_mark", "unchecked = true\npass_mark")
    await stats.open()
    assert "no dates" in await stats.ask(STRONG, "/due")
    assert "wait until you have checked" in await stats.tell("/reminders")
    await stats.tell("/syllabus")
    await term.press(stats.tutor, "The dates are right")
    assert "Homework 1" in await stats.ask(STRONG, "/due")

import json

from bot.workflows.syllabus.standing import student_work
from engine.course.gradebook import Progress
from tests.support.exam_course import ABSENT, MIDTERM_WEEK, SLIPPING, STRONG

HOMEWORK = 20 / 9


async def test_what_is_due_is_known_before_any_draft(stats):
    due = await stats.ask(STRONG, "/due")
    assert (
        "“Homework 1” is due on Thursday 28 January at 23:59" in due
        and "• Final exam: Friday 16 April" in due
    )
    assert "retake" not in due


async def test_a_mark_reaches_its_student_only_with_a_released_draft(term, stats):
    await stats.send(MIDTERM_WEEK - 1)
    await stats.draft(MIDTERM_WEEK)
    waiting = "".join([await stats.ask(SLIPPING, line) for line in ("/standing", "/due", "/mydata")])
    own = json.loads(stats.students[SLIPPING].last.document)["your_work"]
    assert (
        "Not counted yet: Homework 5, Midterm exam" in waiting
        and "34" not in waiting
        and "retake" not in waiting
    )
    assert [(one["progress"], one["score"]) for one in own if one["title"] == "Midterm exam"] == [
        ("withheld", None)
    ]
    # Without the failed exam, the mean that is needed looks far lower than it is.
    imagined = await stats.ask(SLIPPING, "/whatif 70 final")
    assert "Not counted yet: Homework 5, Midterm exam" in imagined and "34%" not in imagined
    assert all("includes the work that is not counted yet" in reply for reply in (waiting, imagined))
    seen = term.operate(stats.course, student_work, SLIPPING)
    assert [
        (line.progress, line.score, line.failed) for line in seen.lines if line.title == "Midterm exam"
    ] == [(Progress.MARKED, 34, True)]

    await stats.approve(MIDTERM_WEEK)
    standing = await stats.ask(SLIPPING, "/standing")
    assert (
        "Midterm exam: 34%" in standing
        and "19.7 of a possible 48.9" in standing
        and "average 60%" in standing
    )
    assert "You can retake “Midterm exam”" in standing
    absent = await stats.ask(ABSENT, "/standing")
    assert "talk to Dr Lee" not in absent and "average 96%" in absent

    stats.edit("exam = true, advice", "exam = true, hidden = true, advice")
    await term.settle()
    assert "Midterm exam" not in await stats.ask(SLIPPING, "/standing")


async def test_what_if(term, stats):
    await stats.send(MIDTERM_WEEK)
    earned = (78 + 74 + 70 + 55) * HOMEWORK / 100 + 0.4 * 34
    final = f"70% on “Final exam”, you would have {int(10 * (earned + 28)) / 10} of a possible 88.9"
    for line, expected in {
        "/whatif 70 final": final,
        "/whatif final exam 70%": final,
        "What if I get 70 on the final?": final,
        "如果我final考了７０分呢？": final,
        "/whatif 5 on homework 7": "5% on “Homework 7”",
        "/whatif 7 homework 6": "7% on “Homework 6”",
        "/whatif 80 retake": f"you would have {int(10 * (earned + 0.4 * 46)) / 10} of a possible 48.9",
        "/whatif 20 retake": "you would have 19.7 of",
        "/whatif 0 final": "please talk to Dr Lee",
        "/whatif 170 final": "from 0 to 100",
        "/whatif -5 final": "from 0 to 100",
        "/whatif homework 7": "Pick a mark out of 100 for “Homework 7”",
        "/whatif 90 homework 1": "Which one",
        "/whatif": "Which one",
        "What if I get 30 on the final, can I resit?": "passing that on",
        "what if I am ill for the final": "passing that on",
    }.items():
        reply = await stats.ask(SLIPPING, line)
        assert expected in reply, line
    student = stats.students[SLIPPING]
    await stats.ask(SLIPPING, "/standing")
    for label in ("What if I get…?", "Final exam", "70"):
        await term.press(student, label)
    assert final in student.last.text
    await stats.ask(SLIPPING, "/language zh")
    assert "88.9分，你会得到47.7分" in await stats.ask(SLIPPING, "/whatif 70 final")


async def test_a_pass_that_is_out_of_reach_is_never_announced(stats):
    stats.edit("pass_mark = 50", "pass_mark = 95")
    await stats.send(MIDTERM_WEEK)
    standing = await stats.ask(ABSENT, "/standing")
    assert "Please talk to Dr Lee about your options" in standing and "average" not in standing

import csv
import io
import json

import pytest

from engine.folder.made_up import made_up_class, write_table
from tests.engine.exports.made_up import Folder, email, gradebook, log, steady, text
from tests.support.files import stored_in
from tests.support.term import running_term

ODD_NAME = "</script><img src=x onerror=boom()> <3 & {{7*7}}"


def made_up_course(folder, students):
    table = made_up_class(students, 5, seed=2)
    table.students.loc["s001", ["name", "given_name"]] = ODD_NAME
    table.students.loc["s002", "name"] = "José Madeup"
    write_table(table, folder)
    (folder / "course.toml").write_text('name = "Made-up Biology"\nweeks = 10\n')
    return folder


@pytest.fixture
def course(tmp_path):
    return made_up_course(tmp_path / "course", 20)


def test_every_format_has_the_same_messages_and_nothing_is_stored(headway, course, tmp_path):
    before = stored_in(tmp_path)
    rows = json.loads(headway("preview", course, "--format", "json").out)
    assert len(rows) == 20 and list(rows[0]) == ["student_id", "verdict", "text"]
    assert list(csv.DictReader(io.StringIO(headway("preview", course, "--format", "csv").out))) == rows
    readable = headway("preview", course)
    assert all(row["text"] in readable.out for row in rows) and f"Hi {ODD_NAME}," in readable.out
    assert "Nothing was sent" in readable.err
    assert stored_in(tmp_path) == before


def test_one_student_gets_the_text_they_would_in_the_whole_class(headway, course):
    everyone = json.loads(headway("preview", course, "--week", 3, "--format", "json").out)
    one = json.loads(headway("preview", course, "--week", 3, "--student", "s007", "--format", "json").out)
    assert one == [everyone[6]] and "week 3" in one[0]["text"]


@pytest.mark.parametrize(
    ("option", "value"), [("--student", "nobody"), ("--week", "9"), ("--html", "no/page.html")]
)
def test_a_bad_option_gets_one_message(headway, course, option, value):
    result = headway("preview", course, option, value)
    assert (result.code, result.out, result.err.count("\n")) == (2, "", 1)


def test_a_broken_override_stops_everything(headway, course):
    (course / "templates" / "en").mkdir(parents=True)
    (course / "templates" / "en" / "message.txt").write_text(
        "{% block closing %}\n{{ contcat }}\n{% endblock %}"
    )
    result = headway("preview", course)
    assert (result.code, result.out) == (2, "") and "message.txt, line 2" in result.err


def test_every_enrolled_student_of_a_real_course_gets_a_message(headway, shared):
    folder = shared / "data" / "courses" / "oulad-aaa-2014j"
    with (folder / "students.csv").open() as roster:
        enrolled = {row["student_id"] for row in csv.DictReader(roster) if float(row["left_week"] or 99) > 5}
    rows = json.loads(headway("preview", folder, "--week", 5, "--format", "json").out)
    assert {row["student_id"] for row in rows if "\n\nHello,\n\n" in row["text"]} == enrolled


def test_a_baseline_week_says_why_it_has_no_messages(headway, course, tmp_path):
    with (course / "course.toml").open("a") as file:
        file.write("[study]\nbaseline_weeks = 3\narms.a = { treatment = 'feedback', sections = ['A'] }\n")
        file.write("arms.b = { treatment = 'nothing', sections = ['B'] }\n")
    result = headway("preview", course, "--week", 2, "--html", tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text()
    assert "The first messages are about week 4." in result.err
    assert "The first messages are about week 4." in page and "</b> Students" not in page


def test_advice_quotes_what_the_downloads_hold(headway, tmp_path):
    course = Folder(tmp_path / "course").put("log.csv", log(steady([1, 2])))
    comments = ["<p>Label the axes &amp; give units</p>", *[""] * 9]
    marks = {"Lab 1": [35, *[80] * 9], "Assignment: Lab 1 (Feedback)": comments}
    course.put("week-02/g.csv", gradebook(marks))
    rows = [
        ["Email address", "Started", "Completed", "Grade/1.00", "Question 1", "Response 1", "Right answer 1"]
    ]
    taken = ["3 February 2027  1:03 PM"] * 2
    rows += [
        [email(who), *taken, min(who, 1), "What makes ATP?", "B" if who else "A", "B"] for who in range(10)
    ]
    course.put("BIO-Cells-responses.csv", text(rows))
    course.own("explanations.csv", "quiz,question,explanation\nCells,1,Mitochondria do.\n")
    message = headway("preview", course.path, "--student", "001").out
    assert "35% on “Lab 1”. The marker wrote: “Label the axes & give units.”" in message
    assert "0% on “Cells”. Look again at “What makes ATP?” Mitochondria do." in message


async def test_a_message_that_will_not_go_is_marked_with_the_reason(database_url, headway, tmp_path):
    async with running_term(tmp_path) as term:
        course = term.course("bio", students=4)
        tutor = await term.staff(course)
        await term.end_week(course, 3)
        assert "will not be sent" not in headway("preview", course.folder).out
        users = await term.students(course, only=["s001", "s002", "s003"])
        await term.say(tutor, "/skip s001")
        await term.say(users["s002"], "/stop")
    shown = headway("preview", course.folder)
    _, *messages = shown.out.split("=== s00")
    assert "skipped this student" in messages[0] and "stopped the messages" in messages[1]
    assert "will not be sent" not in messages[2] and "can't be reached" in messages[3]
    assert "as things stand: s001, s002, s004." in shown.err
    headway("preview", course.folder, "--html", "page.html")
    page = (tmp_path / "page.html").read_text()
    assert "3 of the messages below will not be sent" in page and page.count("This will not be sent.") == 3

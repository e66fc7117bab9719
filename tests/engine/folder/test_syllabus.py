import io
from datetime import date, datetime

import pytest

from engine.course.settings import read_settings
from engine.course.syllabus import Assessment, Syllabus
from engine.errors import InputError
from engine.folder.syllabus.from_files import proposed_syllabus
from engine.folder.syllabus.table import COLUMNS, read_syllabus_table, save_syllabus, syllabus_rows
from engine.safe_csv import write_csv
from tests.engine.exports.made_up import Folder, day, event, gradebook, log, steady
from tests.engine.standing.made_up import syllabus

SYLLABUS = """
[syllabus]
pass_mark = 50
[syllabus.assessments]
"Lab 1" = { weight = 30, due = 2027-01-29T17:00:00, extensions = { 001 = 2027-02-01 } }
"Midterm exam" = { weight = 70, due = 2027-03-19, exam = true }
"""


@pytest.fixture
def course(tmp_path):
    marks = {"Lab 1": [80] * 10, "Midterm exam": [None] * 10}
    return Folder(tmp_path, SYLLABUS).put("week-02/grades.csv", gradebook(marks))


def mistakes(course):
    return " ".join(remark for remark in course.load().findings.remarks if remark.startswith("Syllabus"))


def upload(course, text, stated=None):
    path = course.own("table.csv", text).path / "table.csv"
    save_syllabus(course.path, *read_syllabus_table(path, read_settings(course.path)), stated or Syllabus())
    return read_settings(course.path)


def test_a_sound_syllabus_has_no_mistakes(course):
    assert mistakes(course) == ""


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        ("weight = 70", "weight = 60", "add up to 90"),
        ('"Midterm exam"', '"Midtrem exam"', 'Did you mean "Midterm exam"?'),
        ('"Midterm exam"', "Midterm", 'Did you mean "Midterm exam"?'),
        ('"Lab 1"', '"Lab 2"', "It lacks Lab 1"),
        ('"Lab 1"', "Essay", '"Essay" was due on 2027-01-29, and matches nothing'),
        ("2027-03-19", "2026-03-19", "2026-03-19, which is outside the term"),
        ("001 =", "zz =", "extension for zz"),
        ("pass_mark = 50", "", "no pass_mark"),
    ],
)
def test_mistakes_are_named(course, old, new, named):
    assert named in mistakes(course.set(SYLLABUS.replace(old, new)))


@pytest.mark.parametrize(
    ("keys", "named"),
    [
        ('due = "next Friday"', "write a day and time"),
        ("due = 2027-02-01T10:00:00Z", "course's own clock"),
        ("due = 2027-02-02, late_until = 2027-02-01", "late_until is before due"),
        ('link = "javascript:alert(1)"', "https://"),
        ("wieght = 3", "Did you mean weight"),
    ],
)
def test_a_bad_value_is_refused_with_its_cause(course, keys, named):
    with pytest.raises(InputError, match=named):
        read_settings(course.set(f"[syllabus.assessments]\nEssay = {{ {keys} }}").path)


def test_staff_overrule_what_the_platform_states_key_by_key():
    stated = Syllabus(pass_mark=40, assessments={"Lab 1": Assessment(weight=10, link="https://example.org")})
    merged = Syllabus(assessments={"lab 1": Assessment(weight=20)}).over(stated)
    assert merged.pass_mark == 40 and merged.assessments == {
        "lab 1": Assessment(weight=20, link="https://example.org")
    }


def test_a_proposal_finds_groups_exams_and_resits(tmp_path):
    titles = ("Homework 1", "Homework 2", "Midterm exam", "Midterm exam retake", "Final project")
    course = Folder(tmp_path).put("week-02/grades.csv", gradebook(dict.fromkeys(titles, [60] * 10))).load()
    proposed = proposed_syllabus(course.syllabus, course.table.gradebook).assessments
    assert {title: (one.group, one.exam, one.resit_of) for title, one in proposed.items()} == {
        "Homework 1": ("Homework", False, None),
        "Homework 2": ("Homework", False, None),
        "Midterm exam": (None, True, None),
        "Midterm exam retake": (None, True, "Midterm exam"),
        "Final project": (None, False, None),
    }


def test_the_printed_table_reads_back_as_it_was(course):
    out = io.StringIO()
    write_csv(out, COLUMNS, syllabus_rows(syllabus(), {}))
    assert upload(course, out.getvalue()).syllabus == syllabus()


def test_a_table_as_people_type_it(course):
    course.top = f"# Ours\n{course.top}"
    settings = upload(
        course.set(SYLLABUS),
        "Title;Weight;Due;Exam;Pass mark;Week;Theme;Link\n"
        "lab 1;12,5%;29.01.2027 17:00;;40;;;\nMidterm exam;87,5;19 March 2027;X;;;;\n;;;;;3;Cells;https://example.org\n",
    )
    lab, exam = settings.syllabus.assessments.values()
    assert (lab.weight, lab.due, lab.extensions) == (
        12.5,
        datetime(2027, 1, 29, 17),
        {"001": date(2027, 2, 1)},
    )
    assert (exam.due, exam.exam, settings.syllabus.pass_mark) == (date(2027, 3, 19), True, 40)
    assert (
        settings.topics[3].link == "https://example.org"
        and "# Ours" in (course.path / "course.toml").read_text()
    )


def test_what_only_repeats_the_platform_goes_on_following_it(course):
    stated = Syllabus(assessments={"Essay": Assessment(due=datetime(2027, 2, 5, 17))})
    saved = upload(course, "title,weight,due\nEssay,100,2027-02-05 17:00\n", stated).syllabus
    assert saved.assessments["Essay"].model_fields_set == {"weight"}


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("name,mark\nAda,3\n", "not a syllabus"),
        ("title,due\nA,03/04/2027\n", "row 2.*ambiguous"),
        ("title,weight\nA,lots\n", "row 2"),
        ("title,weight\nA,1\na,2\n", "row 3.*twice"),
        ("title,link\nA,example\n", "row 2, column link"),
        ("title,group,group_weight\nA,G,10\nB,G,20\n", "row 3: group_weight is 20"),
        ("title,weight\nA,1\n,2\n", "row 3: give a title"),
    ],
)
def test_a_bad_table_is_refused_and_changes_nothing(course, text, named):
    before = (course.path / "course.toml").read_bytes()
    with pytest.raises(InputError, match=named):
        upload(course, text)
    assert (course.path / "course.toml").read_bytes() == before


def test_a_material_that_most_opened_this_week_is_noted_for_the_rest(tmp_path):
    def opened(title, week, students):
        return [
            event(who, day(week, 1), "Course module viewed", f"Page: {title}", "Page") for who in students
        ]

    events = [*opened("Old", 1, range(8)), *opened("New", 2, range(9)), *opened("Optional", 2, range(3))]
    course = Folder(tmp_path).roster().put("log.csv", log([*steady([1, 2]), *events]))
    assert course.details("unopened") == [["010", "New", ""]]


def test_a_hidden_assessments_marks_are_in_nothing_that_students_see(course):
    assert course.column("practical", 1) == [80] * 10
    course.set(SYLLABUS.replace("weight = 30,", "weight = 30, hidden = true,"))
    assert course.column("practical", 1) == [None] * 10 and course.details("mark") == []

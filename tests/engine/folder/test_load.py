from dataclasses import replace

import numpy as np
import pytest

from engine.errors import InputError, NotCoveredError
from engine.exports.tables import students_csv as roster
from engine.folder.load import files_naming, load_roster, load_weeks
from engine.folder.made_up import made_up_class, write_table
from tests.engine.exports.made_up import gradebook, log, steady

HEADER = "student_id,week,quiz\n"


def test_a_written_table_reads_back_and_raises_no_doubt(course):
    table = made_up_class(62, 10, seed=3)
    write_table(table, course.path)
    np.testing.assert_allclose(course.load().table.values, table.values)
    assert not any(known.findings.doubts or known.findings.questions for known in load_weeks(course.path))


def test_the_roster_is_optional_and_the_published_letters_are_signals(course):
    table = course.own("weeks.csv", "Student ID;Week;A;V;q\nb;Week 2;100%;50,5;\na;1;0;;7\n").load().table
    assert table.to_frame().fillna(-1).to_numpy().tolist() == [
        ["a", 1, 0, -1, 7],
        ["a", 2, -1, -1, -1],
        ["b", 1, -1, -1, -1],
        ["b", 2, 1, 50.5, -1],
    ]


def test_a_typed_table_may_hold_words_and_fractions(course):
    course.own("weeks.csv", "student_id,week,attendance,quiz\na,1,Yes,8/10\nb,1,absent,EX\nc,1,1/2,70\n")
    assert (course.column("attendance", 1), course.column("quiz", 1)) == ([1, 0, 0.5], [80, None, 70])


def test_an_id_typed_in_another_case_is_the_same_student(course):
    course.own("weeks.csv", f"{HEADER}ada  ames,2,60\nAda Ames,1,50\nxY,1,70\nXy,1,80\n")
    assert course.load().table.students.index.tolist() == ["Ada Ames", "Xy", "xY"]
    assert course.column("quiz", 2) == [60, None, None]


def test_marks_that_look_like_points_hold_the_draft(course):
    course.own("weeks.csv", f"{HEADER}a,1,8\nb,1,10\nc,1,7\n")
    assert (list(course.questions()), course.column("quiz", 1)) == (["scale:quiz"], [None] * 3)
    course.answer("scale:quiz")
    assert (course.questions(), course.column("quiz", 1)) == ({}, [80, 100, 70])


def test_the_roster_reads_before_there_is_any_data(course):
    course.own(
        "students.csv",
        "Student ID,First name,Last name,Passed,wecom_id,room\n007,Ada,Example,Yes,0042,01\nNA,,,,,\n",
    )
    students = load_roster(course.path)
    assert students.index.tolist() == ["007", "NA"]
    assert students.loc["007", ["name", "given_name", "passed", "wecom_id", "room"]].tolist() == [
        "Ada Example",
        "Ada",
        1,
        "0042",
        "01",
    ]
    with pytest.raises(NotCoveredError):
        course.load()


def test_blank_rows_for_weeks_to_come_cover_nothing(course):
    with pytest.raises(NotCoveredError, match="end at week 1"):
        course.own("weeks.csv", f"{HEADER}a,1,5\na,2,\n").load(2)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("weeks.csv", "student_id,quiz\na,5\n", "has no week column"),
        ("weeks.csv", "who,week,quiz\na,1,5\n", "has no student_id column"),
        ("weeks.csv", "student_id,week\na,1\n", "has no signal"),
        ("weeks.csv", "student_id,week,quizz\na,1,5\n", "Call the column quiz"),
        ("weeks.csv", f"{HEADER}a,1,140\n", 'row 2, column quiz: "140" is not between 0 and 100'),
        ("weeks.csv", f"{HEADER}a,1,A\n", '"A" is not a number'),
        ("weeks.csv", f"{HEADER}a,1,late\n", '"late" is not a number'),
        ("weeks.csv", f"{HEADER}a,1,0.85\n", "look like shares of 1"),
        ("weeks.csv", f"{HEADER}a,1,5\na,2,5\na,1,6\n", "rows 2 and 4: student a has week 1 twice"),
        ("weeks.csv", f"{HEADER}a,11,5\n", "row 2, column week.*1 to 10"),
        ("weeks.csv", f"{HEADER}a,1,5\nz,1,5\n", "row 3: student z is not in the class"),
        ("weeks.csv", f"{HEADER},1,5\n", "row 2: student_id is empty"),
        ("students.csv", "student_id\na\na\n", "rows 2 and 3: student a is there twice"),
        ("students.csv", "student_id,passed\na,maybe\n", 'row 2, column passed: "maybe"'),
    ],
)
def test_bad_input_is_named_with_its_place(course, name, content, message):
    course.own("students.csv", "student_id\na\n").own("weeks.csv", f"{HEADER}a,1,5\n").own(name, content)
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        course.load()


def test_too_large_a_class_is_refused(course, monkeypatch):
    monkeypatch.setattr(roster, "MAX_STUDENTS", 9)
    with pytest.raises(InputError, match="10 students, over the limit of 9"):
        load_roster(course.roster().path)


def spoilt(course, students, last_week):
    table = made_up_class(62, 5, seed=3)
    values = table.values.copy()
    values[students, -1] = values[students, -2] if last_week == "copied" else last_week
    write_table(replace(table, values=values), course.path)
    return course.load().findings


@pytest.mark.parametrize(("choice", "setting"), [(0, "breaks = [5]"), (1, "quiet_weeks = [5]")])
def test_a_class_gone_quiet_is_asked_about(course, choice, setting):
    assert "list it under breaks" in spoilt(course, slice(5, None), 0).doubts[0]
    course.answer("break:5", choice)
    assert setting in (course.path / "course.toml").read_text()
    assert course.load().findings.doubts == ()


@pytest.mark.parametrize(
    ("students", "last_week", "doubt"),
    [
        (slice(30, None), np.nan, "for only 30 of 62 students"),
        (slice(33, None), 0, "Nobody in section B"),
        (slice(None), "copied", "look copied"),
    ],
)
def test_a_partial_or_stale_week_is_doubted(course, students, last_week, doubt):
    assert doubt in spoilt(course, students, last_week).doubts[0]


def test_erasure_finds_every_file_that_names_a_student(course):
    course.roster().put("week-01/g.csv", gradebook({"Lab": [70] * 10})).put(
        "log.csv", log(steady([1], range(5)))
    )
    course.put("notes.txt", "Spoke to Jun Nobody today.")
    assert {path.name for path in files_naming(course.path, "010")} == {"students.csv", "g.csv", "notes.txt"}
    assert {path.name for path in files_naming(course.path, "001", "002")} == {
        "students.csv",
        "g.csv",
        "log.csv",
    }
    assert files_naming(course.path, "70") == []

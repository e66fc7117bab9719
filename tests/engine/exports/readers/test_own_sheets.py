"""Teachers' sheets, and the mappings that are proposed for other tables."""

import tomllib
from datetime import UTC

import pytest

from engine.folder.uploads import add_upload
from tests.engine.exports.made_up import day
from tests.engine.exports.readers.reading import cells, export_of, reading


def test_every_column_of_a_sheet_is_accounted_for():
    export = export_of(
        "Name,Surname,Birthdate,Lab group,Project (out of 20),Essay\n"
        "Ada,Example,12.12.1996,3,18,B+\nMean,,,,18,\n"
    )
    assert (cells(export), export.people["name"].tolist()) == (
        {"Project": [18], "Essay": ["B+"]},
        ["Ada Example"],
    )
    assert export.notes == ("columns not used: Birthdate, Lab group",)
    assert export.left_out == ("row 3 not read, as no student is named",)


def test_slips_of_typing_and_of_spreadsheets_change_nothing():
    rows = "7001.0,Ada\xa0Example\0,１８．５,Merit\n7002,Bo Sample,1.6E+01,MERIT\n"
    rows += "7003,Chen Madeup,8,Merit\n```\n"
    export = export_of(f"Student ID,Name,Lab (out of 20),Essay\n{rows}")
    assert cells(export) == {"Lab": [18.5, 16, 8], "Essay": ["Merit"] * 3}
    assert export.people.loc[0, ["id", "name"]].tolist() == ["7001", "Ada Example"]


def test_a_title_block_is_not_taken_for_the_header():
    export = export_of("Name,Biology\n\nName,Email,Lab 1,Lab 2\nAda Example,a@x.org,4,5\n")
    assert cells(export) == {"Lab 1": [4], "Lab 2": [5]}


def test_a_roster_with_lab_times_is_still_a_roster():
    found = reading("student_id,name,Lab\n001,Ada Example,Monday\n002,Bo Sample,Friday\n")
    assert (found.downloads[0].export.kind, found.questions) == ("roster", ())


def test_a_column_of_marks_added_to_a_download_is_named():
    export = export_of("First name,Last name,Assignment: Lab (Real),Oral\nAda,Example,4,7\n")
    assert export.left_out == ("columns that look like marks, and were not read: Oral",)


def test_rows_under_the_header_may_give_dates_and_maxima():
    export = export_of('Last Name,First Name,Cells\nDate,,"Jan 27, 2027"\nPoints,,25\nExample,Max,18\n')
    assert (cells(export), export.items[0].maximum, len(export.people)) == ({"Cells": [18]}, 25, 1)
    assert export_of("Name,Lab\nMax,18\nAda,9\n").people["name"].tolist() == ["Max", "Ada"]


def test_two_marks_for_one_student_are_named_and_neither_is_used():
    found = reading(
        "Email,HW1 (out of 20),HW2 (out of 20)\na@x.org,18,5\nb@x.org,16,5\na@x.org,9,5\nc@x.org,1,1\n"
    )
    assert cells(found.downloads[0].export) == {"HW1": ["SUBMITTED", 16, "SUBMITTED", 1], "HW2": [5, 5, 5, 1]}
    assert "a@x.org has 18 and 9 for HW1" in found.doubts[0]


def test_a_row_that_lacks_a_cell_is_named_and_not_guessed_at():
    header = "Email,HW1 (out of 20),Quiz 1 (out of 10)\na@x.org,18,9\n"
    export = export_of(f"{header}b@x.org,3\n")
    assert cells(export) == {"HW1": [18], "Quiz 1": [9]}
    assert export.left_out[0].startswith("row 3 not read, as there are fewer cells than headers (b@x.org)")
    assert cells(export_of(f"{header}b@x.org,3\nc@x.org,4\n"))["HW1"] == [18, 3, 4]


LOG = "Event.context,user,timecreated,Event.name\n" + "".join(
    f"Page: Cells,{who},{day(1, offset)},Course module viewed\n"
    for who in ("001", "002", "002")
    for offset in (0, 6)
)
JOURNAL = "I realised that next time I should plan my work much earlier."


@pytest.mark.parametrize(
    ("content", "signal", "values"),
    [
        (LOG, "content_views", [2, 4]),
        ("Learner,Cells (/10),Genes,Age\n001,5,,19\n002,8,,20\n", "practical", [50, 80]),
        ("Learner,Score,Max points,Views\n001,5,10,3\n002,8,10,4\n", "practical", [50, 80]),
        (
            "Student ID,Date,Task,Mark,Out of\n001,2027-01-27,Lab,5,10\n002,2027-01-27,Lab,8,10\n",
            "practical",
            [50, 80],
        ),
        ("First name,Last name,26/01/2027,28 Jan\nAda,Example,P,A\nBo,Sample,1,1\n", "attendance", [0.5, 1]),
        ("Student,Week 1,Week 2\n001,present,\n002,absent,\n", "attendance", [1, 0]),
        ("Who,Day,Status\n001,2027-01-26,present\n002,2027-01-26,absent\n", "attendance", [1, 0]),
    ],
    ids=range(7),
)
def test_a_proposed_mapping_is_not_used_until_it_is_accepted(course, content, signal, values):
    course.roster(2).own("weeks.csv", "student_id,week,quiz\n001,1,50\n").put("week-01/mine.csv", content)
    assert course.column(signal, 1) == [None, None]
    course.answer("unknown:week-01/mine.csv")
    assert (course.column(signal, 1), "unknown:week-01/mine.csv" in course.questions()) == (values, False)


def test_a_journal_is_proposed_as_one():
    (question,) = reading(f"Email,Week,Entry\na@x.org,1,{JOURNAL}\n", "journal.csv").questions
    assert question.choices[0].value == [{"student": "Email", "week": "Week", "journal": "Entry"}]


def test_a_mapping_is_remembered_for_later_files_of_any_name(course):
    course.roster(2).own("weeks.csv", "student_id,week,quiz\n001,1,50\n")
    report = add_upload(
        course.path, "a.csv", b"Student ID,Name,L1\n001,Ada,5\n002,Bo,8\n", day(2).replace(tzinfo=UTC)
    )
    assert report.kind == "not read yet"
    course.answer(f"unknown:{report.name}")
    later = b"Student ID,Name,L1,L2\n001,Ada,5,6\n002,Bo,8,7\n"
    assert add_upload(course.path, "b.csv", later, day(3).replace(tzinfo=UTC)).kind == "mapped table"
    assert [work.title for work in course.load().table.gradebook.works] == ["L1", "L2"]


@pytest.mark.parametrize(
    "before", ["", '[[exports.mappings]]\nfile = "x"\nstudent = "a"\nitems = ["b"]\n', "exports = {}\n"]
)
def test_files_of_one_shape_get_one_question_whose_answer_joins_other_mappings(course, before):
    course.set(before).roster(2).own("weeks.csv", "student_id,week,quiz\n001,1,50\n").put("a.csv", LOG).put(
        "b.csv", LOG
    )
    assert list(course.questions()) == ["unknown:a.csv"]
    course.answer("unknown:a.csv")
    mappings = tomllib.loads((course.path / "course.toml").read_text())["exports"]["mappings"]
    assert (len(mappings), course.questions()) == (1 + ("mappings" in before), {})


def test_marks_in_a_roster_do_not_vanish():
    roster = "student_id,name,L1\n001,Ada Example,5\n002,Bo Sample,8\n"
    found = reading(roster)
    assert (found.downloads[0].export.kind, found.questions[0].choices[0].value[0]["items"]) == (
        "roster",
        ["L1"],
    )
    assert reading(roster, settings='[exports.files."file.csv"]\nclass_list = true').questions == ()
    assert reading("ID,Name,Grade\n001,Ada Example,5\n").downloads == ()


def test_a_list_with_unknown_columns_is_proposed_as_one():
    content = "Name,Email,Hobby\nAda Example,a@x.org,chess\n"
    assert reading(content).questions[0].choices[0].label == "Yes, a class list"
    assert export_of(content, settings='[exports.files."file.csv"]\nclass_list = true').kind == "class list"

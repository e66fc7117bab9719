import json
from datetime import date, datetime

import pytest

from engine.course.settings import read_settings
from engine.folder.load import load_course
from tests.engine.exports.made_up import Folder, gradebook

MARKS = {"Lab 1": [80] * 10, "Midterm exam": [None] * 10}
TABLE = """title,weight,due,link,pass_mark
Lab 1,25,2027-01-29 17:00,https://example.org,50
Midterm exam,75,2027-03-19,,
"""


@pytest.fixture
def course(tmp_path):
    return Folder(tmp_path / "course").put("week-02/grades.csv", gradebook(MARKS)).own("table.csv", TABLE)


def test_from_a_proposal_to_a_standing(headway, course):
    proposal = headway("syllabus", course.path)
    assert "Midterm exam  yes" in proposal.out and "only proposed" in proposal.err
    refused = headway("standing", course.path)
    assert refused.code == 2 and "no weights" in refused.err

    assert "only proposed" not in headway("syllabus", course.path, "--from", course.path / "table.csv").err
    unconfirmed = headway("standing", course.path, "--format", "json")
    assert json.loads(unconfirmed.out)[0]["decided"] == 0 and "confirmation" in unconfirmed.err
    course.confirm()
    rows = json.loads(headway("standing", course.path, "--format", "json").out)
    assert len(rows) == 10 and rows[0] == {"student_id": "001", "earned": 20, "decided": 25, "needed": 40}


def test_rollover_moves_the_dates_and_asks_staff_to_look(headway, course, tmp_path):
    headway("syllabus", course.path, "--from", course.path / "table.csv")
    assert headway("rollover", course.path, tmp_path / "next", "--start", "2027-09-06").code == 0
    moved = read_settings(tmp_path / "next").syllabus
    assert [one.due for one in moved.assessments.values()] == [datetime(2027, 9, 10, 17), date(2027, 10, 29)]

    (tmp_path / "next" / "weeks.csv").write_text("student_id,week,clicks\ns1,1,5\n")
    assert [question.key for question in load_course(tmp_path / "next").findings.questions] == ["syllabus"]
    assert headway("answer", tmp_path / "next", "syllabus", "a").code == 0
    assert not load_course(tmp_path / "next").findings.questions


def test_changes_at_the_terminal(headway, course, tmp_path):
    changes = ["lab 1: group Labs", "Labs: group weight 25", "midterm: weight 70", "midterm: due 2027-03-19"]
    done = headway("syllabus", course.path, *(word for change in changes for word in ("--set", change)))
    assert done.code == 0 and "add up to 95" in done.err
    headway("rollover", course.path, tmp_path / "next", "--start", "2027-09-06")
    assert "--checked" in headway("syllabus", tmp_path / "next").err
    headway("syllabus", tmp_path / "next", "--checked")
    syllabus = read_settings(tmp_path / "next").syllabus
    assert (syllabus.unchecked, syllabus.groups["Labs"].weight) == (False, 25)

"""Whichever came later, an upload or a change to the folder's own table, is right."""

import os
import shutil
from datetime import UTC

import pytest

from engine.folder.corrections import COPIES
from engine.folder.load import load_roster
from engine.folder.uploads import add_upload
from tests.engine.exports.made_up import day


def weeks(a, b, more=""):
    return f"student_id,week,quiz\na,1,{a}\nb,1,{b}\n{more}"


def upload(course, name, content, week=2):
    add_upload(course.path, name, content.encode(), day(week).replace(tzinfo=UTC))


@pytest.mark.parametrize("before", [None, weeks(17, 60), weeks("", 60), weeks(40, 60)])
def test_a_correction_in_the_folder_beats_an_earlier_upload(course, before):
    if before:
        course.own("weeks.csv", before)
    upload(course, "weeks.csv", weeks(17, 80))
    assert course.column("quiz", 1) == [17, 80]
    assert course.own("weeks.csv", weeks(71, 80)).column("quiz", 1) == [71, 80]
    upload(course, "weeks.csv", weeks(72, 80), week=3)
    assert course.column("quiz", 1) == [72, 80]


def test_a_new_row_in_the_folder_does_not_undo_an_upload(course):
    upload(course.own("weeks.csv", weeks(17, 60)), "weeks.csv", weeks(71, 60))
    assert course.own("weeks.csv", weeks(17, "", "a,2,55\n")).column("quiz", 1) == [71, None]


def test_the_same_goes_for_the_roster(course):
    header = "student_id,name,email\n"
    course.own("students.csv", f"{header}a,Ada,a@example.org\nb,Bo,\nc,Chen,c@example.org\nd,Dara,\n")
    upload(
        course,
        "students.csv",
        f"{header}a,Ada,typo@example.org\nb,Bo,b@example.org\nc,Chen,c@example.org\nd,Dara,\n",
    )
    course.own("students.csv", f"{header}a,Ada,ada@example.org\nb,Bo,\nc,Chen,\n")
    assert load_roster(course.path)["email"].to_dict() == {
        "a": "ada@example.org",
        "b": "b@example.org",
        "c": "",
    }


def test_staff_are_asked_where_no_copy_shows_which_came_later(course):
    upload(course, "weeks.csv", weeks(17, 80))
    shutil.rmtree(next(course.path.rglob(COPIES)))
    os.utime(next(course.path.rglob("weeks.csv")), (0, 0))
    (key,) = course.own("weeks.csv", weeks(71, 80)).questions()
    course.answer(key)
    assert (course.column("quiz", 1), course.questions()) == ([71, 80], {})

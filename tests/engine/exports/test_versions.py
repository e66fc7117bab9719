"""Several columns that are one piece of work."""

import pytest

from engine.exports.marks.versions import common_name
from tests.engine.exports.made_up import gradebook

ENGLISH, SPANISH = "Homework 1 (English)", "Homework 1 (Spanish)"
BOTH = {
    ENGLISH: [95, 90, 85, 0, 0, None, None, 70, 75, None],
    SPANISH: [None, 0, None, 95, 80, 85, 60, None, None, None],
}
BEST = [95, 90, 85, 95, 80, 85, 60, 70, 75, 0]


def percentages(marks):
    return gradebook(
        {
            f"Assignment: {title} (Percentage)": [cell if cell is None else f"{cell} %" for cell in cells]
            for title, cells in marks.items()
        }
    )


def titles(course):
    return course.told().table.details["title"].tolist()


def test_versions_are_noticed_though_a_few_opened_both(course):
    course.set("[exports]\nnever_hides_marks = true").put("week-01/g.csv", percentages(BOTH))
    assert (titles(course), course.waiting()["Homework 1"].versions) == ([], (ENGLISH, SPANISH))
    assert course.confirm().column("practical", 1) == BEST


@pytest.mark.parametrize(
    "items",
    [
        f'"{ENGLISH}".counts_as = "Homework 1"\n"{SPANISH}".counts_as = "Homework 1"',
        f'"{ENGLISH}".counts_as = "{SPANISH}"',
        '"Homework # (English)".counts_as = "Homework # (Spanish)"',
    ],
)
def test_each_student_is_told_of_the_version_that_they_did(course, items):
    course.set(f"[exports.items]\n{items}").put("week-01/g.csv", percentages(BOTH)).confirm()
    assert course.column("practical", 1) == BEST
    assert titles(course) == [*[ENGLISH] * 3, *[SPANISH] * 4, *[ENGLISH] * 2, "Homework 1"]


def test_missing_work_is_named_as_the_student_knows_it(course):
    first = {"Homework 1": [80] * 6 + [None] * 4, "Kodutöö 1": [None] * 6 + [70] * 4}
    second = {"Homework 2": [None] + [80] * 5 + [None] * 4, "Kodutöö 2": [None] * 7 + [70] * 3}
    course.put("week-01/g.csv", percentages(first)).confirm().put(
        "week-02/g.csv", percentages(first | second)
    )
    assert course.details("no_mark") == [["001", "Homework 2", ""], ["007", "Kodutöö 2", ""]]


def test_staff_can_part_and_join_columns(course):
    course.put("week-01/g.csv", percentages(BOTH)).confirm("Homework 1: separate")
    assert (len(course.told().table.gradebook.works), course.waiting()) == (2, {})
    course.confirm(f"{SPANISH}: counts as {ENGLISH}")
    assert len(course.told().table.gradebook.works) == 1


def test_work_that_most_students_do_both_of_is_not_taken_for_versions(course):
    marks = {
        "Lab 1 (report)": [80] * 8 + [None] * 2,
        "Lab 1 (code)": [None] + [70] * 8 + [None],
        "Lab 2": [60] * 10,
    }
    assert len(course.put("week-01/g.csv", percentages(marks)).waiting()) == 3


def test_a_version_that_is_not_marked_yet_blames_nobody(course):
    course.set(f'[exports.items]\n"{SPANISH}".counts_as = "{ENGLISH}"')
    course.put("week-01/g.csv", percentages({ENGLISH: [80] * 8 + [None] * 2, SPANISH: [None] * 10}))
    assert not course.confirm().details("no_mark")


@pytest.mark.parametrize(
    ("names", "common"),
    [
        (["Essay EN", "Essay ES"], "Essay"),
        (["Quiz 1 version A", "Quiz 1 version B"], "Quiz 1"),
        (["Exam", "Exam resit"], "Exam"),
        (["作业1（中文）", "作业1（英文）"], "作业1"),
        (["Test EN 1", "Test DE 1"], ""),
        (["Homework 1", "Kodutöö 1"], ""),
    ],
)
def test_the_common_name_is_what_the_titles_share(names, common):
    assert common_name(names) == common

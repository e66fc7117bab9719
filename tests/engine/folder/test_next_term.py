import tomllib

import tomlkit

from engine.folder.load import load_roster
from engine.folder.next_term import drop_term_answers
from tests.engine.exports.made_up import gradebook

LAST_TERM = """
[exports]
never_hides_marks = false
quiet_weeks = [3]
staff = ["Zed Stranger"]
aliases = { "user 7" = "s1" }
out_of = { "quiz week 4" = 10 }
confirmed = { "Lab 1" = { visible = 1 }, "Lab #" = { visible = 1 } }
scales.Poster = { steps = { Fail = 0, Pass = 100 } }

[exports.items."Lab 1"]
maximum = 20  # from the handbook
released = true
excused = ["s1"]
section = "Tuesday"

[exports.students.s1]
left_week = 4

[exports.items.Essay]
marking_finished = true
hidden_from = ["s2"]

[exports.files."grades.csv"]
use = false

[syllabus.assessments]
Essay = { weight = 10, extensions = { s2 = 2027-03-12 } }
"""


def test_only_what_belongs_to_the_course_is_carried():
    drop_term_answers(document := tomlkit.parse(LAST_TERM))
    assert tomllib.loads(text := tomlkit.dumps(document)) == {
        "exports": {
            "never_hides_marks": False,
            "scales": {"Poster": {"steps": {"Fail": 0, "Pass": 100}}},
            "items": {"Lab 1": {"maximum": 20}},
        },
        "syllabus": {"assessments": {"Essay": {"weight": 10}}},
    }
    assert "# from the handbook" in text


def test_the_outcome_column_says_who_passed(course):
    course.set('[exports]\noutcome = "Overall"').put("g.csv", gradebook({"Overall": [30, 80, 55]}))
    assert load_roster(course.path)["passed"].tolist() == [0, 1, 1]

"""The gradebooks of Blackboard, Brightspace, Canvas, Gradescope and Open edX."""

import json
import re

import pytest

from engine.exports.export import Group, Scale
from tests.engine.exports.made_up import text
from tests.engine.exports.readers.reading import cells, export_of, inactive, reading


@pytest.mark.parametrize(
    "header",
    [
        ["Sobrenome", "Nome", "Nome do usuário", "Lab [Total de pontos: 10 Pontuação] |41"],
        ["Apellidos", "Nombre", "Nombre de usuario", "Lab [Puntos totales: 10 Puntuación] |41"],
        ["Soyadı", "Ad", "Kullanıcı Adı", "Lab [Toplam Puan: 10] |41"],
    ],
)
def test_blackboard_is_known_by_its_shape(header):
    export = export_of(text([header, ["Example", "Ada", "ada", "9,00"]], "\t"))
    assert (cells(export), export.items[0].maximum) == ({"Lab": [9]}, 10)
    assert export.people[["name", "login"]].to_numpy().tolist() == [["Ada Example", "ada"]]


def test_blackboard_states_schemas_columns_worth_nothing_and_who_is_unavailable():
    titles = ["Exam [Total Pts: 100 Seven steps] |1", "So far [Total Pts: 0 Percentage] |2"]
    rows = [
        ["Example", "Ada", "ada", "Yes", "6,4", "90.00"],
        ["Sample", "Bo", "bo", "No", "Needs Grading", ""],
    ]
    export = export_of(text([["Last Name", "First Name", "Username", "Availability", *titles], *rows]))
    assert (cells(export), export.items[0].scale) == (
        {"Exam": ["6,4", "SUBMITTED"]},
        Scale(name="Seven steps"),
    )
    assert inactive(export) == [("Bo Sample", "unavailable")]


def test_blackboard_with_plain_headers_is_no_roster():
    export = export_of(
        "Last Name,Username,Student ID,Last Access,Availability,L1\nExample,ada,70001,2027-01-27,Yes,90\n"
    )
    assert (export.kind, cells(export)) == ("Blackboard gradebook", {"L1": [90]})


def test_brightspace_states_sections_words_weights_and_its_demo_student():
    header = [
        "OrgDefinedId",
        "Last Name",
        "First Name",
        "Sections",
        "Essay Grade Symbol <SelectBox MaxPoints:20>",
    ]
    header += [
        "Lab Points Grade <Numeric MaxPoints:8 Weight:25 Category:Lab work CategoryWeight:40>",
        "Lab Scheme Symbol",
    ]
    rows = [
        ["#1", "Example", "Ada", "S1", "Merit", 6, "B", "#"],
        ["#", "Student", "Demo", "", "", "", "", "#"],
    ]
    export = export_of(text([[*header, "End-of-Line Indicator"], *rows]))
    assert cells(export) == {"Essay": ["Merit", "MISSING"], "Lab": [6, "MISSING"]}
    assert (export.items[1].weight, export.groups, export.left_out) == (10, (Group("Lab work", 40),), ())
    assert export.people[["section", "staff"]].to_numpy().tolist() == [["S1", False], ["", True]]


def test_titles_and_maxima_that_look_like_something_else():
    export = export_of(
        "Student,ID,SIS Login ID,Plant ID (7)\n    Points Possible,,,20\nAda Example,1,ada,18\n"
    )
    assert (cells(export), export.items[0].maximum) == ({"Plant ID": [18]}, 20)
    export = export_of('Username,"Project [Total Pts: 1,000 Score] |1"\nada,950\n')
    assert export.items[0].maximum == 1000


def test_canvas_needs_no_column_of_ids():
    export = export_of("Student,SIS Login ID,Section,Lab\n    Points Possible,,,20\nAda Example,ada,,18\n")
    assert (cells(export), export.items[0].maximum) == ({"Lab": [18]}, 20)


def test_a_translated_canvas_gradebook():
    header = "Estudiante,ID,ID de usuario de SIS,ID de inicio de sesión de SIS,Sección,Lab (7),Puntaje actual"
    export = export_of(
        f'{header}\n    Puntos posibles,,,,,20,(solo lectura)\n"Example, Ada",5,001,ada,A,18,90\n'
    )
    assert (cells(export), export.items[0].maximum, export.left_out) == ({"Lab": [18]}, 20, ())
    assert export.people.loc[0, ["id", "login", "name"]].tolist() == ["001", "ada", "Ada Example"]


def test_a_canvas_quiz_that_the_current_total_leaves_out_awaits_marking():
    rows = [
        [
            "Student",
            "ID",
            "SIS Login ID",
            "Lab (1)",
            "Quiz (2)",
            "Unposted Current Score",
            "Unposted Final Score",
        ],
        ["    Points Possible", "", "", 10, 40, "(read only)", "(read only)"],
        ["Ada Example", 1, "ada", 9, 10, 90, 38],
        ["Bo Sample", 2, "bo", 9, 10, 38, 38],
        ["Chen Madeup", 3, "chen", 9, 10, 90, 90],
    ]
    assert cells(export_of(text(rows))) == {"Lab": [9, 9, 9], "Quiz": ["SUBMITTED", 10, 10]}


def test_an_essay_with_no_points_that_is_not_counted_incorrect_awaits_marking():
    header = ["name", "id", "submitted", "12: Why?", "30.0", "n correct", "n incorrect", "score"]
    rows = [
        [f"Made Up{wrong}", wrong, "2027-01-27 10:00:00 UTC", "Because", 0, 1 - wrong, wrong, 0]
        for wrong in (0, 1)
    ]
    assert cells(export_of(text([header, *rows]), "Cells.csv")) == {"Cells": ["SUBMITTED", 0]}


@pytest.mark.parametrize("marks", ["a.csv", "z.csv"])
def test_the_canvas_roster_names_the_class(course, marks):
    roster = (
        "Student Name,Student ID,Student SIS ID,Email,Section Name\nAda Example,88,001,a@example.org,BIO 1\n"
    )
    course.put("week-01/roster.csv", roster).put(
        f"week-01/{marks}", f"Email,{marks} (out of 20)\na@example.org,18\n"
    )
    assert course.load().table.students[["name", "section"]].to_numpy().tolist() == [["Ada Example", "BIO 1"]]


def test_gradescope_for_a_course():
    header = ["Name", "SID", "HW1", "HW1 - Max Points", "HW1 - Submission Time", "HW1 - Lateness (H:M:S)"]
    when = "2027-01-27 17:20:33 -0700"
    rows = [
        ["Ada Example", 1, 18, 20, when, "00:00:00"],
        ["Bo Sample", 2, "", 20, when, ""],
        ["Chen Madeup", 3, "", 20, "", ""],
    ]
    export = export_of(text([header, *rows]))
    assert (cells(export), export.items[0].maximum) == ({"HW1": [18, "SUBMITTED", "MISSING"]}, 20)


def test_gradescope_for_one_assignment():
    header = "Name,SID,Total Score,Max Points,Status,Submission ID,View Count,1: Cells (15.0 pts)"
    rows = "Ada Example,1,18,20.0,Graded,555,0,13\nBo Sample,2,4,20.0,Ungraded,556,0,4\n"
    rows += "Chen Madeup,3,,20.0,Missing\n"
    export = export_of(f"{header}\n{rows}", "Lab_1_scores.csv")
    assert (cells(export), export.left_out) == ({"Lab 1": [18, "SUBMITTED", "MISSING"]}, ())


def test_open_edx_scores_are_shares_of_one():
    header = "Student ID,Email,Username,Grade,Homework 1: Cell test,Homework (Avg),Final Exam,"
    header += "Enrollment Track,Enrollment Status"
    rows = "9,a@example.org,ada,0.5,0.75,0.75,Not Attempted,audit,enrolled\n"
    rows += "10,b@example.org,bo,0,1.0,1,Not Available,audit,unenrolled\n"
    export = export_of(f"{header}\n{rows}")
    assert cells(export) == {"Homework 1: Cell test": [75, 100], "Final Exam": ["MISSING", "EXCUSED"]}
    assert (export.items[1].signal, export.items[0].course_total, inactive(export)) == (
        "practical",
        True,
        [("", "unenrolled")],
    )


def statements(more):
    quiz = {
        "id": "q1",
        "definition": {"type": "http://adlnet.gov/expapi/activities/assessment", "name": {"en": "Cells"}},
    }
    scored = {
        "actor": {"mbox": "mailto:s0@example.org"},
        "verb": {"id": "http://adlnet.gov/expapi/verbs/completed"},
        "object": {"id": "q1/1", "definition": {"type": "http://adlnet.gov/expapi/activities/attempt"}},
        "context": {"contextActivities": {"parent": quiz}},
        "result": {"score": {"scaled": 0.9}},
        "timestamp": "2027-01-27T10:00:00Z",
    }
    return json.dumps({"statements": [scored, scored | {"verb": {"id": "http://x/launched"}}], "more": more})


def test_xapi_says_what_it_left_out_and_whether_there_is_more():
    export = export_of(statements("/next"), "a.json")
    assert (cells(export), export.partial, export.left_out) == (
        {"Cells": [90]},
        True,
        ("statements not read: 1 launched",),
    )
    assert not export_of(statements("/next") + statements(""), "a.json").partial


def test_a_page_of_statements_holds_the_draft_until_the_last_one_comes(course):
    course.roster(2).put("week-01/1.json", statements("/next"))
    assert (course.column("quiz", 1), len(course.load().findings.doubts)) == ([90, None], 1)
    assert course.put("week-01/2.json", statements("")).load().findings.doubts == ()


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.zip", b"PK\x03\x04", "Unpack it"),
        ("a.xls", "<html><table></table></html>", "web page"),
        ("a.csv", "Colour,Size\nred,1\n", r"None of its columns \(Colour, Size\) is headed as a student's"),
        ("a.csv", "Email,Mood\na@example.org,fine\na@example.org,well\n", "hold no marks"),
    ],
)
def test_a_refusal_names_its_cause(name, content, cause):
    unread = reading(content, name).unread
    assert unread.kind == "not recognised" and re.search(cause, unread.notes[0])

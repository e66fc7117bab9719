from dataclasses import replace
from datetime import date, datetime

import numpy as np
import pytest

from engine.course.gradebook import Progress
from engine.course.settings import CourseSettings
from engine.feedback.plan import plan_week
from engine.feedback.week import Audience, Told
from engine.prediction.model import shipped_model
from tests.engine.feedback.conftest import class_with_ada
from tests.engine.feedback.test_messages import override
from tests.engine.standing.made_up import EXAMS, gradebook, syllabus

CHEER = ("well", "Nice", "good signs", "good base", "effort", "build on", "taking part", "looking up")
TOLD = {"s00": [Told(7, "encouragement", ())]}


@pytest.fixture
def week_8(ada):
    """Ada's plan for Tuesday 23 March. The others have 75 for whatever she has a cell for."""

    def run(marks, text=EXAMS, verdicts=None, details=(), series=None, **options):
        table = class_with_ada(details=details, **series or {"clicks": [40] * 8})
        table = replace(
            table, gradebook=gradebook({title: [mark, *[75] * 11] for title, mark in marks.items()})
        )
        return ada(
            table, verdicts, **{"weeks": 16, "start": date(2027, 1, 25), "syllabus": syllabus(text)} | options
        )

    return run


def steps(student):
    return [line[2:] for line in student.text.splitlines() if line.startswith("• ")]


def test_the_most_valuable_step_comes_first(week_8):
    student = week_8({"Homework 1": 80, "Homework 2": Progress.NO_MARK, "Midterm": 30})
    assert "You scored 30% on “Midterm”." in student.text
    assert (
        steps(student)[0] == "You can retake “Midterm” on Friday 30 April at 12:15. It is 40% of your grade."
    )
    assert steps(student)[1].startswith(
        "“Homework 3” is due on Thursday 25 March. It counts toward “Homework”"
    )


def test_a_late_window_is_offered_to_those_who_missed_the_deadline(week_8):
    late = "If you haven't done “Homework 2” yet, it is still accepted until Friday 26 March at 12:00."
    assert late in week_8({"Homework 2": Progress.NO_MARK, "Midterm": 80}).text
    assert "Homework 2" not in week_8({"Homework 2": Progress.HANDED_IN, "Midterm": 80}).text


def test_closed_work_is_never_suggested(week_8):
    details = [(8, "practical", "no_mark", "Homework 1", np.nan, "")]
    text = week_8(
        {"Homework 1": Progress.NO_MARK}, details=details, series={"practical": [80] * 7 + [0]}
    ).text
    assert "No mark is recorded for “Homework 1”. If that looks wrong" in text
    assert not any(words in text for words in ("still can", "accepted late", "your options"))


@pytest.mark.parametrize("language", ["en", "zh"])
def test_out_of_reach_is_for_staff_and_the_student_is_asked_to_talk(week_8, language):
    text = "\n".join(line for line in EXAMS.splitlines() if "Retake" not in line)
    student = week_8(
        {"Homework 1": 0, "Homework 2": 0, "Homework 3": 0, "Midterm": 10}, text, language=language
    )
    assert student.handover == "out_of_reach" and student.verdict == "warning"
    assert not any(words in student.text for words in ("pass", "reach", "points", "及格", "总成绩中"))
    assert {"en": "talk", "zh": "商量"}[language] in student.text
    assert {"en": "out of reach", "zh": "无法及格"}[language] in student.reasons[0].text


def test_a_failed_exam_is_not_passed_over_by_a_first_message_that_comes_later(ada):
    text = "\n".join(line for line in EXAMS.splitlines() if "Retake" not in line)
    table = replace(class_with_ada(clicks=[40] * 10), gradebook=gradebook({"Midterm": [45, *[75] * 11]}))
    course = {"weeks": 16, "start": date(2027, 1, 25), "syllabus": syllabus(text)}
    first = ada(table, None, **course).text
    assert "Your mark for “Midterm” is under the pass mark." in first and "45%" not in first
    assert "45%" in ada(table, None, history=TOLD, **course).text
    assert "Midterm" not in ada(table, None, history={"s00": [Told(9, "warning", ())]}, **course).text


def test_no_target_is_given_that_a_minimum_would_make_misleading(week_8):
    text = week_8(
        {"Homework 1": 70, "Homework 2": 70, "Homework 3": 70, "Midterm": 60}, verdicts="unsure"
    ).text
    assert "38 of a possible 60 points" in text and "average" not in text


def test_without_a_pass_mark_none_is_named(week_8):
    student = week_8({"Midterm": 30}, EXAMS.replace("pass_mark = 50", ""))
    assert "pass mark" not in student.text and "30%" in student.text and student.standing.needed is None


def test_the_published_feedback_does_not_look_ahead(week_8):
    assert "Homework 3" not in week_8({"Midterm": 30}, recipe="paper").text


def test_a_message_that_goes_out_late_names_nothing_that_has_closed():
    settings = CourseSettings(name="Biology", weeks=16, start=date(2027, 1, 25), syllabus=syllabus())
    arguments = class_with_ada(clicks=[40] * 8), settings, shipped_model(), {}, Audience()
    on_time, late = plan_week(*arguments), plan_week(*arguments, now=datetime(2027, 3, 26, 13))
    assert on_time.good_until == datetime(2027, 3, 25, 23, 59, 59) and "Homework" in on_time.students[0].text
    assert late.good_until == datetime(2027, 5, 14, 9) and "Homework" not in late.students[0].text


@pytest.mark.parametrize("last", [("no_mark", np.nan), ("mark", 30)])
def test_without_a_syllabus_a_missed_or_failed_exam_is_named_and_not_cheered(ada, last):
    details = [(8, "quiz", last[0], "Midterm", last[1], ""), (8, "quiz", "mark", "Quiz 8", 100, "")]
    text = ada(class_with_ada(quiz=[90] * 7 + [65], clicks=[40] * 8, details=details), "encouragement").text
    assert "“Midterm”" in text and not any(words in text for words in CHEER)


def test_a_mark_is_quoted_once(ada):
    details = [(2, "quiz", "mark", "Quiz 1", 45, ""), (2, "practical", "mark", "Lab 1", 90, "")]
    table = class_with_ada(
        quiz=[None, 45, None], practical=[None, 90, None], clicks=[40] * 3, details=details
    )
    assert all(mark in ada(table.up_to(2)).text and mark not in ada(table).text for mark in ("45%", "90%"))


def test_a_word_is_said_as_a_word_and_work_not_handed_in_as_that(ada):
    details = [(2, "practical", "mark", "Poster", 20, ""), (2, "quiz", "not_handed_in", "Quiz 1", np.nan, "")]
    table = class_with_ada(practical=[80, 20], quiz=[80, 0], details=details)
    table.details.loc[0, "word"] = "Not yet"
    text = ada(table).text
    assert "“Poster” is “Not yet”" in text and "nothing handed in for “Quiz 1”" in text and "%" not in text


def test_an_unopened_material_and_the_weeks_topic_are_named(ada):
    details = [(2, "content_views", "unopened", "Mitosis notes", np.nan, "https://example.org/notes")]
    topics = {3: {"theme": "Meiosis", "advice": "Start with the diagram", "link": "https://example.org/3"}}
    assert steps(ada(class_with_ada(clicks=[40, 40], details=details), "unsure", topics=topics)) == [
        "The course site has no record of you opening “Mitosis notes”, so make time for that. https://example.org/notes",
        "This week's topic is “Meiosis”. Start with the diagram. https://example.org/3",
    ]


def test_with_nothing_useful_to_say_a_message_is_brief(ada):
    assert len(ada(class_with_ada(clicks=[40] * 4), "encouragement").text.split("\n\n")) == 4


def test_a_courses_older_wording_still_works(ada, week_8, tmp_path):
    frame = "{% block message %}{{ opening }}\n\n{{ steps[0] }}\n\n{{ closing }}{% endblock %}"
    wording = override(tmp_path / "frame", "en/message.txt", frame)
    assert "no particular step" in ada(class_with_ada(clicks=[40] * 4), "encouragement", wording=wording).text
    assert "30% on “Midterm”" in week_8({"Midterm": 30}, wording=wording).text
    wording = override(tmp_path / "tip", "en/message.txt", "{% block general_step %}Read on.{% endblock %}")
    assert "\n\nRead on.\n\n" in ada(class_with_ada(clicks=[40] * 4), "encouragement", wording=wording).text


@pytest.mark.parametrize("language", ["en", "zh"])
def test_the_longest_syllabus_makes_no_long_message(ada, language):
    keys = f'weight = 20, exam = true, minimum = 40, link = "https://{"x" * 290}", advice = "{"很" * 200}"'
    titles = [f"{number}{'很' * 300}" for number in range(5)]
    lines = (
        f'"{title}" = {{ {keys}, due = 2027-03-{day} }}'
        for title, day in zip(titles, (18, 19, 24, 25, 26), strict=True)
    )
    table = replace(
        class_with_ada(clicks=[40] * 8), gradebook=gradebook({title: [45] * 12 for title in titles[:2]})
    )
    course = {
        "start": date(2027, 1, 25),
        "syllabus": syllabus("pass_mark = 50\n[assessments]\n" + "\n".join(lines)),
    }
    text = ada(table, language=language, name="很" * 120, contact="很" * 200, **course).text
    assert len(text.encode()) <= 1500 and "24" in text


@pytest.mark.parametrize("language", ["en", "zh"])
def test_three_weeks_running_is_not_called_every_week(ada, language):
    table = class_with_ada(content_views=[0] * 5 + [20] * 6, clicks=[0] * 5 + [40] * 6)
    for week in range(8, 12):
        text = ada(table.up_to(week), "encouragement", language=language).text
        assert "每周" not in text and "week after week" not in text


@pytest.mark.parametrize(("week", "handover"), [(8, ""), (2, "silent")])
def test_work_that_waits_for_its_mark_breaks_a_silence_only_if_it_is_recent(ada, week, handover):
    book = gradebook({"Essay": [Progress.HANDED_IN] * 12}, week)
    assert ada(replace(class_with_ada(clicks=[40, 40] + [0] * 6), gradebook=book)).handover == handover


def test_weights_typed_as_fractions_are_not_told(week_8):
    text = week_8({"Midterm": 30}, EXAMS.replace("weight = ", "weight = 0.")).text
    assert "You can retake “Midterm”" in text and "of your grade" not in text


@pytest.mark.parametrize(("mark", "praised"), [(80, True), (30, False), (Progress.NO_MARK, False)])
def test_without_a_syllabus_an_old_missed_or_failed_exam_rules_out_doing_well(ada, mark, praised):
    table = class_with_ada(practical=[90] * 8)
    table = replace(table, gradebook=gradebook({"Midterm": [mark, *[75] * 11]}, marked_in=3))
    opening = ada(table, ["encouragement"] * 8).text.split("\n\n")[2].split(".")[0]
    assert any(words in opening for words in ("well", "Nice", "effort")) == praised

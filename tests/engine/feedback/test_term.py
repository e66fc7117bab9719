"""Whole terms, with every date, mark and total in every message checked against what really happened."""

import math
import re
from collections import Counter
from datetime import datetime, time, timedelta

import numpy as np
import pytest

from engine.folder.made_up_marks import FINAL, MIDTERM, RETAKE
from tests.engine.feedback.statements import says_moment, statements
from tests.support.exam_course import ABSENT, MIDTERM_WEEK, SLIPPING, START, STRONG, ExamCourse

PRAISE = re.compile(
    r"doing well|going well|keeping up well|Nice work|looking up|right direction|好转|不错|很好"
)


@pytest.fixture(scope="module")
def term(tmp_path_factory):
    course = ExamCourse(tmp_path_factory.mktemp("exams"))
    return course.truth, {known.table.week: plans for known, plans in course.play(("en", "zh"))}


def messages(term, language):
    """Each with its week, its send time, and the student's marks for the work that was due by then."""
    truth, weeks = term
    for week, plans in weeks.items():
        monday = datetime.combine(START + timedelta(weeks=week), time())
        marked = [title for title, due in truth.due.items() if due < monday]
        for student in plans[language].students:
            yield (
                week,
                monday + timedelta(days=1, hours=10),
                student,
                truth.marks.loc[student.student_id, marked],
            )


def points(marks):
    weights = {title: 40 if title == MIDTERM else 20 / 9 for title in marks.index if title != RETAKE}
    best = marks.fillna(0).to_dict()
    best[MIDTERM] = max(best.get(MIDTERM, 0), best.get(RETAKE, 0))
    return sum(weight * best[title] / 100 for title, weight in weights.items()), sum(weights.values())


@pytest.mark.parametrize("language", ["en", "zh"])
def test_every_date_mark_and_total_is_true(term, language):
    truth, kinds, quoted = term[0], Counter(), Counter()
    for _, sent, student, marks in messages(term, language):
        earned, decided = points(marks)
        assert (student.standing.earned, student.standing.decided) == pytest.approx((earned, decided))
        for kind, said in statements(student.text):
            kinds[kind] += 1
            title = said.get("title")
            if kind == "task":
                assert says_moment(said, truth.due[title]) and truth.due[title] > sent
                assert float(said["worth"]) == (40 if title in (MIDTERM, FINAL) else 2.2)
                assert title in (MIDTERM, FINAL) or f'"{title}"' in next(
                    line for line in truth.syllabus().splitlines() if f'{said["link"]}"' in line
                )
            elif kind == "resit":
                assert says_moment(said, truth.due[RETAKE]) and truth.due[RETAKE] > sent
                assert (title, said["worth"]) == (MIDTERM, "40") and not marks[MIDTERM] >= 50
            elif kind == "mark":
                assert float(said["value"]) == marks[title]
                quoted[student.student_id, title] += 1
            elif kind == "missing":
                assert np.isnan(marks[title])
            elif kind == "points":
                assert 0 <= earned + 1e-6 - float(said["earned"]) < 0.1 and float(said["decided"]) == round(
                    decided, 1
                )
            else:
                assert (kind, said["bar"]) == ("needed", "50")
                assert int(said["needed"]) == math.ceil(100 * (50 - earned) / (100 - decided) - 1e-6) <= 100
        if earned < decided / 2:
            assert student.verdict != "encouragement" and not PRAISE.search(student.text)
    assert (
        set(kinds) == {"task", "resit", "mark", "missing", "points", "needed"} and max(quoted.values()) == 1
    )


@pytest.mark.parametrize("language", ["en", "zh"])
def test_every_message_names_a_step_and_each_deadline_is_named_in_time(term, language):
    due = term[0].due
    for _, sent, student, _ in messages(term, language):
        named = {said["title"] for kind, said in statements(student.text) if kind in ("task", "resit")}
        coming = {title for title in due if title != RETAKE and sent < due[title] < sent + timedelta(weeks=1)}
        assert named and (student.handover or coming <= named), student.text


@pytest.mark.parametrize("language", ["en", "zh"])
def test_a_missed_or_failed_midterm_is_told_with_its_retake_and_listed_for_staff(term, language):
    midterm = term[0].marks[MIDTERM]
    plan = term[1][MIDTERM_WEEK][language]
    for student in plan.students:
        kinds = {kind for kind, said in statements(student.text) if said.get("title") == MIDTERM}
        mark = midterm[student.student_id]
        assert kinds == ({"mark"} if mark >= 50 else {"mark", "resit"} if mark < 50 else {"missing", "resit"})
        assert mark >= 50 or not PRAISE.search(student.text)
    (work,) = plan.newly_marked
    assert (work.title, work.missed, work.failed) == (
        MIDTERM,
        *(tuple(midterm.index[who]) for who in (midterm.isna(), midterm < 50)),
    )


def test_three_students_terms(term):
    weeks = [{student.student_id: student for student in plans["en"].students} for plans in term[1].values()]
    assert {week[STRONG].verdict for week in weeks[1:]} == {"encouragement"}
    assert [week[SLIPPING].verdict for week in weeks].index("warning") == MIDTERM_WEEK - 1
    assert [week[ABSENT].handover for week in weeks] == [""] * 4 + ["silent"] * 7
    assert all(not week[ABSENT].advice and "Dr Lee" in week[ABSENT].text for week in weeks[4:])
    assert "Midterm exam: 34%" in [reason.text for reason in weeks[MIDTERM_WEEK - 1][SLIPPING].reasons]

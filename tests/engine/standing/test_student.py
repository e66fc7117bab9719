import json
import subprocess
import sys
from datetime import datetime

import numpy as np
import pytest

from engine.course.gradebook import Progress
from engine.course.titles import titles_meant
from engine.standing.student import Record, Result, Student, records
from tests.engine.standing.made_up import EXAMS, NOW, ledger, standing, syllabus

MARKS = {"Homework 1": 80, "Midterm": 30}


def student(marks=MARKS, text=EXAMS, now=NOW, exact=True):
    (record,) = records(ledger(marks), np.array([exact]))
    return Student("s1", Record.from_json(json.loads(json.dumps(record))), syllabus(text), now)


def test_a_stored_record_gives_the_classs_arithmetic():
    assert student().standing() == standing(MARKS) and student(exact=False).standing() is None


def test_what_if():
    assert student().what_if({"Final": 70}).earned == pytest.approx(8 + 12 + 28)
    assert student().what_if({"Retake": 20}).earned == student().standing().earned == 20
    assert student().what_if({"Retake": 60}).earned == 32
    assert student().what_if({"Final": 35}).under_minimum


def test_what_is_due_comes_soonest_first():
    assert [(task.title, task.kind, task.deadline, task.timed) for task in student().due()] == [
        ("Homework 3", "due", datetime(2027, 3, 25, 23, 59, 59), False),
        ("Homework 2", "late", datetime(2027, 3, 26, 12), True),
        ("Retake", "resit", datetime(2027, 4, 30, 12, 15), True),
        ("Final", "exam", datetime(2027, 5, 14, 9), True),
    ]


def test_nothing_is_due_that_is_closed_done_excused_or_passed():
    marks = {"Homework 3": Progress.HANDED_IN, "Midterm": 50, "Final": Progress.EXCUSED}
    assert student(marks, now=datetime(2027, 3, 26, 12)).due() == []


def test_an_extension_given_after_the_draft_counts_at_once():
    text = EXAMS.replace(
        "due = 2027-02-09T23:59:00", "due = 2027-02-09T23:59:00, extensions.s1 = 2027-03-24T09:00:00"
    )
    extended = student({"Homework 1": Progress.NO_MARK}, text)
    first = extended.due()[0]
    assert (first.title, first.extended, extended.standing().decided) == ("Homework 1", True, 0)


@pytest.mark.parametrize(
    ("words", "count"),
    [("final", 1), ("homework  2", 1), ("homework", 3), ("lab", 0), ("2", 0), ("homework 20", 0)],
)
def test_an_assessment_is_found_by_a_word(words, count):
    assert len(titles_meant(list(syllabus().assessments), words)) == count


def test_it_loads_neither_pandas_nor_torch():
    code = "import sys, engine.standing.student, engine.feedback.deadlines; print(*sys.modules)"
    assert not {"pandas", "torch"} & set(
        subprocess.check_output([sys.executable, "-c", code], text=True).split()
    )


@pytest.mark.parametrize(
    ("more", "progress", "missed"),
    [
        ("", Progress.NOTHING_SEEN, True),
        (", unlisted_extensions = true", Progress.NOTHING_SEEN, False),
        (", unlisted_extensions = true", Progress.NO_MARK, True),
        (", unlisted_extensions = true, extensions.s1 = 2027-03-10", Progress.NOTHING_SEEN, True),
    ],
)
def test_work_that_may_have_an_unseen_extension_is_missed_only_once_marking_is_over(more, progress, missed):
    quiz = syllabus(f"assessments.Quiz = {{ weight = 100, due = 2027-03-01{more} }}")
    own = Student("s1", Record((Result("Quiz", progress),)), quiz, NOW, {"Quiz": NOW})
    assert own.ledger.missed.tolist() == [[missed]]

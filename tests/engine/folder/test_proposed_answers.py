"""Accepting whatever is proposed loses no student and no mark, and leaves a course that loads."""

import random

import numpy as np
import pytest

from engine.course.confirmation import Acceptance
from engine.course.gradebook import Progress
from engine.folder.answering import answer_marks, record
from engine.folder.contents import read_contents
from engine.folder.load import survey
from tests.engine.exports.made_up import NAMES, day, event, gradebook, log, steady, text

TITLES = ("Lab {}", 'Essay "{}" v1.2', "Task #{}", "作业{}", "Exam", "Quiz {} [part a]")
SETTINGS = (
    "",
    "[exports]\nitems = { 'lab 1' = { optional = true } }",
    "[exports.items.'LAB 1']\nweek = 1\n[topics.1]\n[exports]\nstaff = []",
)


def muddled_course(course, chance):
    """Namesakes, strangers, partial gradebooks, versions, scales and unknown maxima, at random."""
    names = [("Wei", "Li"), ("Wei", "Li"), *NAMES[2:]] if chance.random() < 0.5 else NAMES
    course.set(chance.choice(SETTINGS))
    columns, last = {}, chance.randint(1, 3)
    for week in range(1, last + 1):
        for title in (title.format(week) for title in chance.sample(TITLES, 2)):
            pool = chance.choice(
                [range(1, 11), range(40, 111), ["Pass", "Fail", "Odd"], ["A", "B-", "F"], [2.7, 3.3, 4]]
            )
            marks = [None if chance.random() < 0.15 else chance.choice(pool) for _ in names]
            if chance.random() < 0.3 and title != "Exam":
                columns[f"Assignment: {title} (DE) (Real)"] = [None] * 6 + marks[6:]
                marks = marks[:6] + [None] * 4
            columns.setdefault(f"Assignment: {title} (Real)", marks)
        who = range(chance.choice([10, 10, 5]) if week > 1 else 10)
        part = {title: marks[: len(who)] for title, marks in columns.items()}
        course.put(f"week-0{week}/g.csv", gradebook(part, who, names=names))
    rows = steady(range(1, last + 1), range(2, chance.choice([9, 10])))
    rows += [event(name, day(1, 2)) for name in chance.sample(["Wei Li", "Jun Nobodi", "Zed Stranger"], 2)]
    course.put("log.csv", log([[*row[:6], "Something happened.", *row[7:]] for row in rows]))
    if chance.random() < 0.3:
        figures = [[f"00{at}", 1, chance.randint(5, 10)] for at in range(1, 6)]
        course.own("weeks.csv", text([["student_id", "week", "quiz"], *figures]))


@pytest.mark.parametrize("seed", range(12))
def test_no_proposed_answer_loses_data_or_breaks_the_course(course, seed):
    muddled_course(course, random.Random(seed))
    first = found = survey(read_contents(course.path))
    for _ in range(20):
        if found.findings.questions:
            found = record(found, found.findings.questions[0].choices[:1])
        elif found.findings.confirmation.items:
            proposed, found = found.table, answer_marks(found, Acceptance.YES)
            assert np.array_equal(course.told().table.values, proposed.values, equal_nan=True)
    told = course.told()
    assert not told.findings.questions and not told.findings.confirmation.items
    assert told.table.students.index.equals(first.table.students.index) and told.table.enrolled.all()
    marked = first.table.gradebook.progress == Progress.MARKED
    assert (told.table.gradebook.progress == Progress.MARKED).sum() >= marked.sum() > 0
    assert not (np.isnan(told.table.values) & (first.table.values > 0)).any()

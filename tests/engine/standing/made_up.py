"""Small syllabuses and gradebooks, written out by hand."""

import tomllib
from dataclasses import replace
from datetime import datetime

import numpy as np

from engine.course.gradebook import Gradebook, Progress, Work
from engine.course.syllabus import Syllabus
from engine.standing.ledger import Ledger

NOW = datetime(2027, 3, 23, 10)
EXAMS = """
pass_mark = 50
groups.Homework = { weight = 20, drop_lowest = 1 }
[assessments]
"Homework 1" = { group = "Homework", due = 2027-02-09T23:59:00 }
"Homework 2" = { group = "Homework", due = 2027-03-16T23:59:00, late_until = 2027-03-26T12:00:00 }
"Homework 3" = { group = "Homework", due = 2027-03-25, link = "https://example.org/3" }
Midterm = { weight = 40, due = 2027-03-19T12:15:00, exam = true }
Retake = { resit_of = "Midterm", due = 2027-04-30T12:15:00, exam = true }
Final = { weight = 40, due = 2027-05-14T09:00:00, exam = true, minimum = 40 }
"""


def syllabus(text=EXAMS):
    return Syllabus.model_validate(tomllib.loads(text))


def gradebook(columns, marked_in=8):
    """By title, each student's mark or `Progress`. None is nothing seen."""
    works = tuple(Work(title, week=marked_in) for title in columns)
    book = Gradebook.blank(len(next(iter(columns.values()))), works)
    for column, cells in enumerate(columns.values()):
        for row, cell in enumerate(cells):
            if isinstance(cell, Progress):
                book.progress[row, column] = cell
            elif cell is not None:
                book.progress[row, column], book.score[row, column] = Progress.MARKED, cell
    return replace(book, marked_in=np.where(book.progress >= Progress.MARKED, marked_in, 0))


def ledger(marks, text=EXAMS, now=NOW):
    """Of one student, s1."""
    return Ledger.of(syllabus(text), gradebook({title: [mark] for title, mark in marks.items()}), ["s1"], now)


def standing(marks, text=EXAMS, now=NOW):
    return ledger(marks, text, now).standings.listed(np.array([True]))[0]

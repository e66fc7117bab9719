"""A made-up course of homework (20%), a midterm (40%) and a final (40%), played as its staff would."""

from dataclasses import replace
from datetime import date, datetime, time, timedelta

import numpy as np

from engine.course.confirmation import Acceptance
from engine.course.signals import POSITION
from engine.feedback.plan import plan_week
from engine.feedback.week import Audience, Told
from engine.folder.answering import answer_marks
from engine.folder.answers import answer
from engine.folder.load import load_course
from engine.folder.made_up import made_up_class, write_table
from engine.folder.made_up_marks import MadeUpMarks
from engine.prediction.model import shipped_model

START, WEEKS, MIDTERM_WEEK = date(2027, 1, 25), 12, 6
STRONG, SLIPPING, ABSENT = "s001", "s002", "s003"
SETTINGS = f"""\
name = "Made-up Statistics"
id = "made-up-statistics"
weeks = {WEEKS}
start = {START}
timezone = "Europe/Dublin"
contact = "Dr Lee"
"""


class ExamCourse:
    def __init__(self, folder, students=40, seed=3):
        self.folder = folder
        table = made_up_class(students, WEEKS, seed)
        values = table.values.copy()
        values[
            :, :, [POSITION[name] for name in ("attendance", "video", "discussion", "reflection", "quiz")]
        ] = np.nan
        values[1, 4:] = (values[1, 4:] * np.linspace(0.6, 0.2, WEEKS - 4)[:, None]).round()
        values[2, 1:] *= 0
        self.truth = MadeUpMarks.of(replace(table, values=values), START, MIDTERM_WEEK, seed)
        marks = self.truth.marks
        marks.loc[STRONG] = [92, 88, 95, 90, 85, 97, 91, 89, 94, 87, np.nan, 90]
        marks.loc[SLIPPING] = [78, 74, 70, 55, np.nan, 45, np.nan, 52, 60, 34, 58, 51]
        marks.loc[ABSENT] = [55, *[np.nan] * 11]
        values[:, :, POSITION["practical"]] = np.nan
        self.table = replace(table, values=values)
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "course.toml").write_text(f"{SETTINGS}\n{self.truth.syllabus()}", encoding="utf-8")

    def add_week(self, week):
        write_table(self.table.up_to(week), self.folder)
        self.truth.write_gradebook(self.folder, week, datetime.combine(START + timedelta(weeks=week), time()))

    def play(self, languages=("en",)):
        return play(self.folder, self.add_week, range(1, WEEKS), languages)


def accept_everything(folder):
    """Says yes to every question and to the new marks, and returns the course as students hear of it."""
    while questions := (course := load_course(folder, assume_yes=True)).findings.questions:
        answer(folder, questions[0].choices[0])
    if course.findings.confirmation.items:
        answer_marks(course, Acceptance.YES, [])
    return load_course(folder)


def play(folder, add_week, weeks, languages):
    """Each week's course and its plans by language, with every message counted as delivered."""
    history = {}
    for week in weeks:
        add_week(week)
        course = accept_everything(folder)
        assert course.table.week == week
        plans = {
            language: plan_week(
                course.table,
                course.settings.model_copy(update={"language": language}),
                shipped_model(),
                history,
                Audience(),
            )
            for language in languages
        }
        for student in plans[languages[0]].students:
            history.setdefault(student.student_id, []).append(Told(week, student.verdict, student.advice))
        yield course, plans

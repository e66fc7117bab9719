"""A syllabus and gradebooks for a made-up class: weekly homework, a midterm with a retake, and a final."""

from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
import tomlkit

from engine.course.signals import POSITION
from engine.course.table import WeeklyTable
from engine.folder.new import EXPORTS_FOLDER

MIDTERM, RETAKE, FINAL = "Midterm exam", "Midterm retake", "Final exam"
PASS_MARK = 50
THURSDAY, FRIDAY = 3, 4


@dataclass(frozen=True, eq=False)
class MadeUpMarks:
    students: pd.DataFrame
    due: dict[str, datetime]
    marks: pd.DataFrame
    """Students by titles, out of 100. NaN is not done."""

    @classmethod
    def of(cls, table: WeeklyTable, start: date, midterm_week: int, seed: int) -> Self:
        """Homework is the class's practical marks. The exams lie around each student's grade."""
        random, students = np.random.default_rng(seed), table.students

        def at(week: int, day: int, clock: time) -> datetime:
            return datetime.combine(start + timedelta(weeks=week - 1, days=day), clock)

        def exam(week: int, bonus: int = 0) -> np.ndarray:
            score = 1.3 * students["grade"].to_numpy() - 19 + bonus + random.normal(0, 8, len(students))
            came = (table.values[:, week - 1, POSITION["clicks"]] > 0) & (random.random(len(score)) > 0.04)
            return np.where(came, score.clip(5, 100).round(), np.nan)

        due, marks = {}, {}
        weeks = [week for week in range(1, table.week - 1) if week != midterm_week]
        for number, week in enumerate(weeks, 1):
            due[f"Homework {number}"] = at(week, THURSDAY, time(23, 59))
            score = table.values[:, week - 1, POSITION["practical"]]
            marks[f"Homework {number}"] = np.where(score > 0, score, np.nan)
        for title, week in ((MIDTERM, midterm_week), (RETAKE, table.week - 1), (FINAL, table.week)):
            due[title], marks[title] = at(week, FRIDAY, time(12, 15)), exam(week, 8 * (title == RETAKE))
        marks[RETAKE][marks[MIDTERM] >= PASS_MARK] = np.nan
        return cls(students, due, pd.DataFrame(marks, students.index))

    def syllabus(self) -> str:
        """As it stands in course.toml."""
        lines = [
            "[syllabus]",
            f"pass_mark = {PASS_MARK}",
            "groups.Homework = { weight = 20 }",
            "",
            "[syllabus.assessments]",
        ]
        for number, (title, due) in enumerate(sorted(self.due.items(), key=lambda pair: pair[1]), 1):
            keys = tomlkit.inline_table()
            if title == RETAKE:
                keys.update(resit_of=MIDTERM, due=due, exam=True)
            elif title in (MIDTERM, FINAL):
                keys.update(weight=40, due=due, exam=True, advice="Last year's paper is the best practice.")
            else:
                keys.update(group="Homework", due=due, link=f"https://moodle.example.org/{number}")
            lines.append(tomlkit.dumps({title: keys}).strip())
        return "\n".join(lines) + "\n"

    def confirmed(self, start: date) -> str:
        """Staff's word in course.toml that each piece is marked and shown in the week that it is due."""
        weeks = {title: (due.date() - start).days // 7 + 1 for title, due in self.due.items()}
        lines = (
            f'"{title}" = {{ visible = {week}, marking_over = {week} }}\n' for title, week in weeks.items()
        )
        return f"[exports.confirmed]\n{''.join(lines)}"

    def write_gradebook(self, folder: Path, week: int, ends: datetime) -> None:
        """Moodle's download at the end of a week, with everything marked that was due by then."""
        names = self.students["name"].str.partition(" ")
        book = pd.DataFrame({"First name": names[0], "Last name": names[2], "ID number": self.students.index})
        book["Email address"] = self.students["email"]
        for title, due in self.due.items():
            shown = self.marks[title].map("{:.2f} %".format, na_action="ignore") if due < ends else np.nan
            book[f"Assignment: {title} (Percentage)"] = shown
        path = folder / EXPORTS_FOLDER / f"week-{week:02}" / "Grades.csv"
        path.parent.mkdir(parents=True, exist_ok=True)
        book.to_csv(path, index=False, na_rep="-")

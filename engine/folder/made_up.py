"""A made-up class, for the demo, the tests and the benchmarks. No row describes a real person."""

from pathlib import Path

import numpy as np
import pandas as pd

from engine.course.signals import NAMES
from engine.course.table import WeeklyTable, complete_roster

GIVEN = ("Ada", "Bo", "Chen", "Dara", "Eli", "Femi", "Gita", "Hugo", "Ines", "Jun", "Kai", "Lena", "Mo")
FAMILY = ("Example", "Sample", "Madeup", "Demo", "Fiction", "Mock", "Pretend")


def made_up_class(students: int, weeks: int, seed: int, fail_rate: float = 0.2) -> WeeklyTable:
    """A finished term with all nine signals.

    Ability is fixed and effort wanders, so some students slip and some recover. Each student also has
    a habit of their own in each signal, and every habit bears on the grade.
    """
    random = np.random.default_rng(seed)
    ability = random.normal(size=(students, 1))
    effort = 0.5 * ability + random.normal(0, 0.7, (students, 1))
    effort = effort + random.normal(0, 0.25, (students, weeks)).cumsum(axis=1)
    habit = dict(zip(NAMES, random.normal(0, 0.6, (len(NAMES), students, 1)), strict=True))

    def drive(signal: str) -> np.ndarray:
        return np.asarray(effort + habit[signal] + random.normal(0, 0.5, effort.shape))

    def mark(signal: str) -> np.ndarray:
        score = 70 + 9 * ability + 9 * drive(signal)
        return np.asarray(np.clip(score, 5, 100).round() * (drive(signal) > -2))

    views = random.poisson(np.exp(2.3 + 0.5 * drive("content_views")) * (effort > -2))
    forum = random.poisson(np.exp(0.9 + 0.6 * drive("forum_activity")) * (effort > -2))
    signals = {
        "attendance": drive("attendance") > -1.4,
        "video": np.clip(75 + 24 * drive("video"), 0, 100).round(),
        "practical": mark("practical"),
        "discussion": np.clip(0.5 + 0.22 * drive("discussion"), 0, 1).round(2) * (forum > 0),
        "reflection": np.digitize(drive("reflection"), [-0.8, 0.7]),
        "quiz": mark("quiz"),
        "content_views": views,
        "forum_activity": forum,
        "clicks": views + forum + random.poisson(0.8 * views),
    }
    merit = 0.6 * ability[:, 0] + effort.mean(axis=1) + 0.35 * sum(habit.values(), np.zeros((1, 1)))[:, 0]
    merit += random.normal(0, 0.45, students)
    grade = np.clip(50 + 10 * (merit - np.quantile(merit, fail_rate)), 0, 100).round(1)
    given = [GIVEN[number % len(GIVEN)] for number in range(students)]
    round_size = len(GIVEN) * len(FAMILY)
    roster = pd.DataFrame(
        {
            "name": [
                f"{first} {FAMILY[number % len(FAMILY)]} {number // round_size or ''}".strip()
                for number, first in enumerate(given)
            ],
            "given_name": given,
            "email": [f"s{number + 1:03}@example.org" for number in range(students)],
            "section": np.where(np.arange(students) < round(students * 33 / 62), "A", "B"),
            "gender": random.choice(["F", "M"], students),
            "passed": (grade >= 50).astype(float),
            "grade": grade,
        },
        index=[f"s{number + 1:03}" for number in range(students)],
    )
    values = np.stack([signals[name] for name in NAMES], axis=-1).astype(float)
    return WeeklyTable(complete_roster(roster), values)


def write_table(table: WeeklyTable, folder: Path) -> None:
    """Write students.csv and weeks.csv into a course folder."""
    folder.mkdir(parents=True, exist_ok=True)
    roster = table.students.drop(columns="held").replace("", np.nan).dropna(axis=1, how="all")
    roster.to_csv(folder / "students.csv", float_format="%g")
    table.to_frame().to_csv(folder / "weeks.csv", index=False, float_format="%g")

"""A made-up course as it is kept in week 16: with each week's download of the whole log and the gradebook."""

from dataclasses import dataclass
from datetime import datetime, time, timedelta
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from engine.course.settings import read_settings
from engine.course.signals import POSITION
from engine.course.table import WeeklyTable
from engine.folder.made_up import made_up_class
from engine.folder.made_up_marks import MadeUpMarks
from tests.support.serving import write_settings

WEEKS, MIDTERM_WEEK = 16, 8
EVENTS = 20
"""For each student and week, on average."""
HEADER = "Time,User full name,Affected user,Event context,Component,Event name,Description,Origin,IP address"
VIEWED = (("File", "resource"), ("Page", "page"), ("Forum", "forum"), ("Quiz", "quiz"), ("URL", "url"))
NEW_EACH_WEEK = 15
"""Activities."""


@dataclass(frozen=True)
class LateCourse:
    folder: Path
    students: int
    seed: int
    weeks: int = WEEKS
    """That have ended."""

    def write(self, kept: int) -> None:
        """The folder with the downloads of the first weeks. It has a syllabus, and no students.csv."""
        write_settings(self.folder, self.weeks, self.folder.name, 'approval = "required"', WEEKS + 1)
        with (self.folder / "course.toml").open("a") as settings:
            print(self.marks.syllabus(), self.marks.confirmed(self.start.date()), sep="\n", file=settings)
        for week in range(1, kept + 1):
            self.download(week, self.folder)

    def download(self, week: int, root: Path) -> tuple[Path, Path]:
        """Write the log and the gradebook as they are at the end of a week, under root/exports."""
        ends = self.start + timedelta(weeks=week)
        self.marks.write_gradebook(root, week, ends)
        folder = root / "exports" / f"week-{week:02}"
        log = folder / f"logs_{ends:%Y%m%d-%H%M}.csv"
        lines = self.log["line"][self.log["at"] < ends]
        log.write_text(f"{HEADER}\n{''.join(lines)}", encoding="utf-8-sig")
        return log, folder / "Grades.csv"

    @cached_property
    def start(self) -> datetime:
        return datetime.combine(read_settings(self.folder).start, time())

    @cached_property
    def table(self) -> WeeklyTable:
        return made_up_class(self.students, WEEKS + 1, self.seed)

    @cached_property
    def marks(self) -> MadeUpMarks:
        return MadeUpMarks.of(self.table, self.start.date(), MIDTERM_WEEK, self.seed)

    @cached_property
    def log(self) -> pd.DataFrame:
        """Each event's time and line, newest first. Students view things, and hand their homework in."""
        random = np.random.default_rng(self.seed)
        clicks = self.table.values[:, : self.weeks, POSITION["clicks"]]
        counts = random.poisson(clicks * EVENTS / clicks.mean())
        student, week = np.divmod(np.repeat(np.arange(counts.size), counts.ravel()), self.weeks)
        at = self.start + pd.to_timedelta(week * 604_800 + random.integers(0, 604_800, len(week)), "s")
        module = np.abs((week + 1) * NEW_EACH_WEEK - random.geometric(1 / NEW_EACH_WEEK, len(week)))
        events = [
            (moment, who, *_viewing(number))
            for moment, who, number in zip(at, student, module.tolist(), strict=True)
        ]
        for number, (title, due) in enumerate(self.marks.due.items(), 1000):
            about = f"has submitted the submission for the assignment with course module id '{number}'."
            handing_in = (f"Assignment: {title}", "Assignment", "A submission has been submitted.", about)
            for who in np.flatnonzero(self.marks.marks[title].notna()):
                events.append((due - timedelta(seconds=int(random.integers(200_000))), who, *handing_in))
        log = pd.DataFrame(events, columns=["at", "who", "context", "component", "event", "about"])
        log = log.sort_values("at", ascending=False, kind="stable")
        account = (log["who"] + 1).astype(str)
        cells = log[["context", "component", "event"]].assign(
            about="The user with id '" + account + "' " + log["about"], origin="web", ip="192.0.2.1"
        )
        cells.insert(0, "affected", "-")
        cells.insert(0, "name", self.table.students["name"].to_numpy()[log["who"]])
        cells.insert(0, "time", log["at"].dt.strftime("%d/%m/%y, %H:%M:%S").str.lstrip("0"))
        text = cells.to_csv(header=False, index=False)
        return log[["at"]].assign(line=text.splitlines(keepends=True))


def _viewing(module: int) -> tuple[str, str, str, str]:
    component, activity = VIEWED[module % len(VIEWED)]
    about = f"viewed the '{activity}' activity with course module id '{module}'."
    return f"{component}: Topic {module}", component, "Course module viewed", about

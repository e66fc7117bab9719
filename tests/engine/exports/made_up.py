"""Made-up downloads, in the platforms' layouts. No row describes a real person."""

import csv
import io
from datetime import datetime, timedelta

import numpy as np

from engine.course.confirmation import Acceptance, Change
from engine.course.signals import POSITION
from engine.folder.answering import answer_marks
from engine.folder.answers import answer
from engine.folder.load import load_course

START = datetime(2027, 1, 25)
NAMES = [
    ("Ada", "Example"),
    ("Bo", "Sample"),
    ("Chen", "Madeup"),
    ("Dara", "Demo"),
    ("Eli", "Fiction"),
    ("Femi", "Mock"),
    ("Gita", "Pretend"),
    ("Hugo", "Invented"),
    ("Inés", "Unreal"),
    ("Jun", "Nobody"),
]
IDS = [f"{number:03}" for number in range(1, 11)]
LOG_HEADER = (
    "Time,User full name,Affected user,Event context,Component,Event name,Description,Origin,IP address"
)


def day(week, offset=0, hour=10):
    return START + timedelta(weeks=week - 1, days=offset, hours=hour)


def email(who):
    return f"s{who}@example.org"


def text(rows, separator=","):
    out = io.StringIO()
    csv.writer(out, delimiter=separator, lineterminator="\n").writerows(rows)
    return out.getvalue()


def gradebook(items, who=None, taken=None, names=NAMES):
    """Moodle's. A title without its own suffix is shown as a percentage."""
    who = range(len(next(iter(items.values()), names))) if who is None else who
    titles = [title if title.endswith(")") else f"Assignment: {title} (Percentage)" for title in items]
    rows = [["First name", "Last name", "ID number", "Email address", *titles, "Course total (Real)"]]
    for row, student in enumerate(who):
        marks = [
            "-" if marks[row] is None else marks[row] if title.endswith(")") else f"{marks[row]:.2f} %"
            for title, marks in items.items()
        ]
        rows.append([*names[student], f"{student + 1:03}", email(student), *marks, "-"])
    if taken:
        stamp = int((taken - datetime(1970, 1, 1)).total_seconds())
        rows = [[*rows[0], "Last downloaded from this course"], *([*row, stamp] for row in rows[1:])]
    return text(rows)


def event(who, at, name="Course viewed", context="Course: Made-up", component="System", number=None):
    full_name = who if isinstance(who, str) else " ".join(NAMES[who])
    number = number or (900 if isinstance(who, str) else 100 + who)
    description = f"The user with id '{number}' did something."
    return [
        f"{at.day}/{at:%m/%y, %H:%M:%S}",
        full_name,
        "-",
        context,
        component,
        name,
        description,
        "web",
        "",
    ]


def log(events):
    return f"{LOG_HEADER}\n{text(events)}"


def steady(weeks, who=range(10)):
    """Everyone clicks on each week's first and last day."""
    return [event(student, day(week, offset)) for week in weeks for student in who for offset in (0, 6)]


def canvas(items, names=NAMES[:4], policy=None, totals=None):
    """`items` maps a header to its maximum and marks; `totals` are posted and unposted scores."""
    totals = totals or [(50, 50)] * len(names)
    rows = [
        [
            "Student",
            "ID",
            "SIS User ID",
            "SIS Login ID",
            "Section",
            *items,
            "Current Score",
            "Unposted Current Score",
        ]
    ]
    rows += [[""] * 5 + policy + ["", ""]] if policy else []
    rows.append(["    Points Possible", *[""] * 4, *(top for top, _ in items.values()), *["(read only)"] * 2])
    for at, (given, family) in enumerate(names):
        marks = [marks[at] for _, marks in items.values()]
        rows.append([f"{family}, {given}", 500 + at, IDS[at], given.lower(), "A", *marks, *totals[at]])
    return text([*rows, ["Student, Test", 999, "", "a1b2", "A", *[""] * len(items), "", ""]])


class Folder:
    """A course folder that starts on START."""

    def __init__(self, path, settings="", weeks=10):
        self.path = path
        path.mkdir(parents=True, exist_ok=True)
        self.top = f'name = "Made-up"\nweeks = {weeks}\nstart = {START.date()}\ntimezone = "Europe/Dublin"\n'
        self.set(settings)

    def set(self, settings):
        (self.path / "course.toml").write_text(self.top + settings, encoding="utf-8")
        return self

    def put(self, name, content, encoding="utf-8"):
        path = self.path / "exports" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return self

    def own(self, name, content):
        (self.path / name).write_text(content, encoding="utf-8")
        return self

    def roster(self, count=10, sections=None):
        rows = [
            [IDS[at], " ".join(NAMES[at]), email(at), sections[at] if sections else ""] for at in range(count)
        ]
        return self.own("students.csv", text([["student_id", "name", "email", "section"], *rows]))

    def load(self, week=None):
        """As staff see it: with what a yes to the new marks would give."""
        return load_course(self.path, week, assume_yes=True)

    def told(self, week=None):
        """As students hear of it."""
        return load_course(self.path, week)

    def waiting(self):
        return {item.title: item for item in self.told().findings.confirmation.items}

    def confirm(self, *changes, reply=Acceptance.YES):
        answer_marks(self.load(), reply, [Change.typed(change) for change in changes])
        return self

    def column(self, signal, week, known_after=None):
        """One week's values, with None for blank."""
        values = self.load(known_after).table.values[:, week - 1, POSITION[signal]]
        return [None if np.isnan(value) else round(float(value), 2) for value in values]

    def questions(self):
        return {question.key: question for question in self.load().findings.questions}

    def answer(self, key, choice=0):
        answer(self.path, self.questions()[key].choices[choice])

    def notes(self):
        return "\n".join(
            f"{file.kind}: {'; '.join((*file.notes, *file.attention, *file.items))}"
            for file in self.load().findings.files
        )

    def details(self, kind):
        rows = self.load().table.details
        return rows[rows["kind"] == kind][["student_id", "title", "text"]].to_numpy().tolist()

"""The made-up course on a real Moodle, from its untouched downloads, against Moodle's own totals."""

import csv
import math
import shutil
from datetime import datetime, timedelta

import numpy as np

from engine.course.confirmation import Edit
from engine.folder.answers import answer
from engine.standing.checks import ledger_of, platform_totals
from tests.engine.feedback.statements import says_moment, statements
from tests.support.exam_course import play

MONDAY = datetime(2026, 11, 16, 8)
GROUPS = {"Labs": 40, "Quizzes": 20, "Written work": 40}
WORK = {
    "Lab 1": ("Labs", datetime(2026, 11, 20, 17)),
    "Lab 2": ("Labs", datetime(2026, 11, 27, 17)),
    "Cells quiz": ("Quizzes", datetime(2026, 11, 29, 23, 59)),
    "Poster": ("Written work", datetime(2026, 12, 4, 17)),
    "Essay": ("Written work", datetime(2026, 12, 11, 17)),
    "Lab 3": ("Labs", datetime(2026, 12, 18, 17)),
    "Lab 4": ("Labs", datetime(2026, 12, 25, 17)),
    "Genetics check": ("Quizzes", datetime(2026, 12, 27, 23, 59)),
    "Final project": ("Written work", datetime(2027, 2, 5, 17)),
}
EXTENDED = {
    ("002607", "Lab 3"): datetime(2027, 1, 8, 17),
    ("002607", "Genetics check"): datetime(2027, 1, 10, 23, 59),
    ("s12@example.org", "Lab 3"): datetime(2027, 1, 6, 17),
}
EXCUSED = {"Lab 1": ["002609", "002611"], "Lab 2": ["002611"], "Cells quiz": ["002611"]}
LATE_JOINER = "002611"
MAXIMA = {"Lab 1": 20, "Lab 2": 20, "Lab 3": 50, "Lab 4": 20, "Cells quiz": 10, "Genetics check": 10}
STEPS = {"Not yet": 0, "Competent": 50, "Excellent": 100}


def moodle_term(shared, folder, excused, weeks):
    source = shared / "data" / "moodle-5" / "exports"
    (folder / "course.toml").write_text(
        f'name = "Biology"\nweeks = 12\nstart = {MONDAY.date()}\ntimezone = "America/Chicago"\n'
    )
    edits = [Edit(("syllabus", "pass_mark"), 50), Edit(("syllabus", "groups", "Labs", "drop_lowest"), 1)]
    edits += [Edit(("syllabus", "groups", name, "weight"), weight) for name, weight in GROUPS.items()]
    for title, (group, due) in WORK.items():
        extensions = {who: until for (who, work), until in EXTENDED.items() if work == title}
        keys = {"group": group, "due": due, "hidden": title == "Lab 4", "extensions": extensions}
        edits.append(Edit(("syllabus", "assessments", title), keys))
    answer(folder, *edits)
    header, *events = csv.reader(next((source / "log").glob("*.csv")).read_text("utf-8-sig").splitlines())

    def add_week(week):
        into, taken = folder / "exports" / f"week-{week:02}", MONDAY + timedelta(weeks=week)
        into.mkdir(parents=True)
        for title, students in excused.items():
            enrolled = [who for who in students if who != LATE_JOINER or week >= 3]
            answer(folder, Edit(("exports", "items", title, "excused"), enrolled))
        shutil.copyfile(source / "weekly" / into.name / "BIO101 Grades.xlsx", into / "BIO101 Grades.xlsx")
        so_far = [row for row in events if datetime.strptime(row[0], "%d/%m/%y, %H:%M:%S") <= taken]
        with (into / f"logs_BIO101_{taken:%Y%m%d-%H%M}.csv").open("w", newline="", encoding="utf-8") as out:
            csv.writer(out).writerows([header, *so_far])

    return list(play(folder, add_week, range(1, weeks + 1), ("en", "zh")))


def true_marks(shared):
    """By id and title, out of 100, from the last download."""
    path = next((shared / "data" / "moodle-5" / "exports" / "gradebook-with-suspended").glob("*.csv"))
    marks = {}
    for row in csv.DictReader(path.read_text("utf-8-sig").splitlines()):
        for title in WORK:
            cell = next(cell for header, cell in row.items() if f": {title} (" in header)
            if cell != "-":
                mark = STEPS[cell] if cell in STEPS else 100 * float(cell) / MAXIMA.get(title, 100)
                marks[row["ID number"] or row["Email address"], title] = mark
    return marks


def total(marks, who, rest):
    """With `rest` for each mark that is not given."""
    points = 0
    for group, weight in GROUPS.items():
        titles = [title for title in WORK if WORK[title][0] == group and who not in EXCUSED.get(title, ())]
        points += (
            weight * np.mean(sorted(marks.get(title, rest) for title in titles)[group == "Labs" :]) / 100
        )
    return points


def test_every_total_is_moodles_and_every_message_is_true(shared, tmp_path):
    truth, compared, steps, written = true_marks(shared), 0, 0, 0
    for course, plans in moodle_term(shared, tmp_path, EXCUSED, 6):
        week, ledger = course.table.week, ledger_of(course.table, course.settings)
        gaps = np.abs(platform_totals(ledger) - ledger.book.platform_total).min(axis=0)
        if week < 6:
            assert (gaps[~np.isnan(gaps)] < 0.01).all()
            compared += (~np.isnan(gaps)).sum()
        assert not any(remark.startswith("Syllabus") for remark in course.findings.remarks)
        sent = MONDAY + timedelta(weeks=week, days=1, hours=2)
        for student in (*plans["en"].students, *plans["zh"].students):
            who, said = student.student_id, statements(student.text)
            assert "Lab 4" not in student.text and "HIDDEN ITEM" not in student.text
            missed = {title: 0 for title in WORK if (who, title) not in truth}
            known = {result.title for result in student.record.results if result.progress >= 5}
            marks = {title: truth.get((who, title), missed.get(title)) for title in known}
            written, steps = written + 1, steps + any(kind == "task" for kind, _ in said)
            for kind, parts in said:
                title = parts.get("title")
                if kind == "task":
                    due = EXTENDED.get((who, title), WORK[title][1])
                    assert says_moment(parts, due) and due > sent
                    alone = {"Labs": 40, "Quizzes": 20 if who == LATE_JOINER else 10, "Written work": 13.3}
                    assert parts["worth"] is None or float(parts["worth"]) == alone[WORK[title][0]]
                elif kind == "mark":
                    assert title != "Poster" and float(parts["value"]) == round(truth[who, title], 1)
                elif kind == "word":
                    assert STEPS[parts["word"]] == truth[who, title]
                elif kind == "missing":
                    assert (who, title) not in truth and (who, title) not in EXTENDED
                elif kind == "points":
                    assert float(parts["earned"]) == math.floor(10 * total(marks, who, 0) + 1e-6) / 10
                    assert float(parts["decided"]) == round(total(dict.fromkeys(marks, 100), who, 0), 1)
                elif kind == "needed":
                    needed = int(parts["needed"])
                    assert total(marks, who, needed - 1) < 50 <= total(marks, who, needed) + 1e-6
    assert compared >= 40 and steps >= 0.9 * written


def test_staff_are_warned_of_an_excusal_that_the_download_does_not_show(shared, tmp_path):
    course, plans = moodle_term(shared, tmp_path, {}, 3)[-1]
    disagrees, joined = (remark for remark in course.findings.remarks if remark.startswith("Syllabus"))
    assert "disagrees with these weights for 002609," in disagrees and "002611 joined after" in joined
    unsure = [student for student in plans["en"].students if not student.record.exact]
    assert [student.student_id for student in unsure] == ["002609", "002611"]
    assert not any("points" in student.text for student in unsure)

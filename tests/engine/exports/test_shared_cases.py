"""Small made-up courses in real layouts, and untouched downloads from a real Moodle. Skipped without them."""

import shutil
from datetime import datetime

import numpy as np
import pytest

from engine.course.signals import POSITION
from engine.folder.answers import answer
from engine.folder.contents import read_contents
from engine.folder.load import survey
from tests.engine.exports.readers.reading import cells, export_of

LAB, QUIZ = [90, 80, 40, 100, 70, 60, 85, 50], [90, 70, 30, 100, 80, 50, 60, 40]
OUT_OF_25 = [72, 64, 32, 80, 56, 48, 68, 40]
MEETING = {"attendance": [1, 1, 0, 1, 1, 1, 1, 0]}
CASES = {
    "attendance-description": {"attendance": [1, 1, 0, None, None, 1, 1, 1]},
    "attendance-suspended": {"attendance": [1] * 6},
    "attendance-zero-point-set": {"attendance": [1, 1, 0, 1, 1, 1, 1, 1]},
    "blackboard-portuguese": {"practical": QUIZ},
    "blackboard-zero-point-percentage": {"quiz": QUIZ},
    "brightspace-demo-student": {"practical": LAB},
    "canvas-class-roster": {"practical": LAB},
    "canvas-no-id": {"practical": LAB},
    "canvas-pending-essay": {"quiz": [None] * 10},
    "google-classroom": {"practical": OUT_OF_25, "quiz": QUIZ},
    "gradescope-course": {"practical": LAB, "quiz": QUIZ},
    "gradescope-one-assignment": {"practical": LAB},
    "log-one-per-activity": {"clicks": [4] * 8},
    "log-renamed-columns": {"clicks": [2] * 8},
    "moodle-french-suspended": {"quiz": QUIZ[:7]},
    "moodle-german-percent-only": {"practical": LAB},
    "moodle-german-points-and-percent": {"practical": OUT_OF_25},
    "moodle-mexican-spanish": {"practical": LAB, "quiz": QUIZ},
    "moodle-worksheet-french": {"practical": LAB},
    "sheet-birthdate": {"practical": LAB},
    "sheet-duplicate-student": {"practical": [None, *LAB[1:]]},
    "sheet-second-tab": {"quiz": [90, 80, 75, 100, 70, 60, 85, 95]},
    "sheet-short-row": {"practical": [90, 80, None, *LAB[3:]]},
    "teams-2022-summary": MEETING,
    "teams-action-list": MEETING,
    "teams-action-list-pt": MEETING,
    "teams-polish": MEETING,
    "xapi-more-page": {"quiz": [90] * 8 + [None] * 2},
    "xapi-single-parent": {"quiz": [90] * 10},
    "zoom-restarted": {"attendance": [0, 1, 1, 1, 1, 1, 1, 1]},
    "zoom-unique-users": MEETING,
    "zoom-unique-users-bare": MEETING,
}


def accepted(shared, name, tmp_path):
    """The course, once what is proposed about its files has been accepted."""
    if not (source := shared / "cases" / name).is_dir():
        pytest.skip(f"the case {name} is not here")
    folder = shutil.copytree(source, tmp_path / name, copy_function=shutil.copyfile)
    folder.chmod(0o700)
    for question in read_contents(folder).findings.questions.values():
        answer(folder, question.choices[0])
    return survey(read_contents(folder))


@pytest.mark.parametrize("name", CASES)
def test_a_case_gives_its_right_reading(shared, tmp_path, name):
    table = accepted(shared, name, tmp_path).table
    for signal, expected in CASES[name].items():
        values = table.values[table.enrolled[:, 0], 0, POSITION[signal]]
        np.testing.assert_allclose(values, np.array(expected, float))


@pytest.mark.parametrize(("name", "student"), [("gbk", "冯昊"), ("mac-csv", "José García")])
def test_names_in_older_encodings(shared, tmp_path, name, student):
    assert accepted(shared, name, tmp_path).table.students.loc["s1", "name"] == student


def downloads(shared, pattern):
    paths = sorted((shared / "data/moodle-5/exports").glob(pattern))
    return [export_of(path.read_bytes(), path.name) for path in paths if path.is_file()]


def test_every_download_of_the_real_moodle_is_recognised_with_nothing_left_out(shared):
    for export in downloads(shared, "**/*"):
        assert export.kind.startswith(("Moodle", "class list"))
        assert all("no student is named" in note for note in export.left_out)


def test_the_real_moodles_marks(shared):
    for export in downloads(shared, "gradebook-[crw]*/*"):
        ben = [marks[0] for marks in cells(export).values()]
        assert ben == [60, 70, 66, 65, 75, 66.67, "Competent", 61, "MISSING"]
    (essay,), (lab,) = downloads(shared, "worksheets/*Essay*"), downloads(shared, "worksheets/*Lab 3*")
    assert cells(essay)["Essay"][:6] == ["UNRELEASED", 61, 72, "MISSING", 91, "UNRELEASED"]
    assert lab.marks["due"].dropna().tolist() == [datetime(2027, 1, 8, 17), datetime(2027, 1, 6, 17)]
    (quiz,) = downloads(shared, "quiz-responses/*Cells*")
    assert quiz.answers["question"].nunique() == 4


def test_all_the_real_moodles_downloads_together(shared, course):
    course.top = 'name = "Biology"\nweeks = 12\nstart = 2026-11-16\ntimezone = "America/Chicago"\n'
    course.set('[exports.aliases]\n"user 7" = "002605"\n"user 8" = "002606"')
    for folder in (
        "worksheets",
        "log",
        "completion",
        "participants",
        "quiz-responses",
        "gradebook-with-suspended",
    ):
        for path in (shared / "data/moodle-5/exports" / folder).glob("*.csv"):
            course.put(f"week-06/{path.name}", path.read_bytes())
    loaded = course.load()
    values = loaded.table.values
    assert loaded.findings.questions == ()
    assert values[:9, 0, POSITION["practical"]].tolist() == [90, 60, 80, 45, 95, 35, 75, 70, 20]
    assert values[:9, 1, POSITION["quiz"]].tolist() == [100, 75, 75, 25, 100, 25, 75, 75, 100]
    assert values[4:6, :, POSITION["clicks"]].tolist() == [[20, 26, 20, 21, 19, 24], [10, 20, 10, 11, 10, 14]]
    assert loaded.table.students.index[~loaded.table.enrolled[:, -1]].tolist() == ["002610"]

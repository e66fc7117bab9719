"""Real downloads, read as their README says."""

import pandas as pd
import pytest

from engine.folder.contents import read_contents
from engine.folder.load import item_scores, load_course, survey


@pytest.fixture
def real(shared, course):
    def load(pattern, start):
        course.top = f'name = "Public"\nweeks = 16\nstart = {start}\n'
        for path in (shared / "data/exports").glob(pattern):
            course.put(path.name, path.read_bytes())
        return course.set("")

    return load


def test_the_dublin_log_gives_the_dublin_table(real, shared):
    order = ["student_id", "week"]
    read = real("dublin/log.csv", "2018-01-22").load().table.to_frame().set_index(order).sort_index()
    expected = load_course(shared / "data/courses/dublin").table.to_frame().set_index(order).sort_index()
    # The published table counts the reading of announcements as forum activity too.
    announcements = expected.pop("forum_activity") - read.pop("forum_activity")
    assert announcements.min() == 0 and 0 < announcements.sum() <= 258
    pd.testing.assert_frame_equal(read, expected)


@pytest.mark.parametrize(
    ("pattern", "start", "students", "said"),
    [
        ("dublin/grades.csv", "2018-01-22", 113, "not items (2): Total CA, Overall"),
        ("canvas/*", "2020-01-06", 4, "not items (12)"),
        ("blackboard/*", "2020-01-06", 5, "Quiz 3: quiz, out of 10"),
        ("moodle/gradebook_de.csv", "2024-04-01", 3, "Teil 1: practical, out of 8 (to be confirmed)"),
        (
            "moodle/gradebook_en*",
            "2022-01-31",
            200,
            "Final Exam: quiz, no week yet, no marks yet",
        ),
        ("moodle/assignment*", "2022-01-31", 200, "out of 100, week 2, 200 handed in"),
        ("moodle/quiz*", "2021-02-08", 282, "460 attempts, 421 of them finished"),
        ("moodle/log_en.csv", "2023-01-16", 1, "20 events, 13 of them by nobody"),
        ("zoom/*", "2021-11-15", 26, "31 connections by 27 people"),
        ("xapi/openedx*", "2020-07-13", 1, "video, in percent, week 1"),
    ],
)
def test_each_file_is_understood(real, pattern, start, students, said):
    found = survey(read_contents(real(pattern, start).path))
    assert len(found.table.students) == students
    assert said in "\n".join(note for file in found.findings.files for note in (*file.notes, *file.items))


@pytest.mark.parametrize(
    ("pattern", "student", "item", "score"),
    [
        ("canvas/*", "A22222222", "Midterm Exam", 93.75),
        ("blackboard/*", "jmcgurk", "Quiz 3", 0),
        ("moodle/quiz*", "joshua.el_025@example.com", "quiz_grades_old_headers", 55.56),
        ("xapi/moodle*", "1", "test_quiz_name", 50),
    ],
)
def test_marks_are_as_published(real, pattern, student, item, score):
    assert item_scores(real(pattern, "2021-02-08").path).loc[student, item] == pytest.approx(score, abs=0.01)

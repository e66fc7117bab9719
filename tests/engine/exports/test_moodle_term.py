"""A made-up course on a real Moodle 5.0, read week by week from its untouched downloads."""

import numpy as np
import pytest

from engine.course.gradebook import Progress
from tests.engine.exports.made_up import Folder

OUT_OF = {
    "Lab 1": 20,
    "Lab 2": 20,
    "Cells quiz": 10,
    "Essay": 100,
    "Lab 3": 50,
    "Lab 4": 20,
    "Genetics check": 10,
}
WEEKS = {
    "Lab 1": 1,
    "Lab 2": 2,
    "Cells quiz": 2,
    "Poster": 3,
    "Essay": 4,
    "Lab 3": 5,
    "Lab 4": 6,
    "Genetics check": 6,
}
# What each student can see. "-" is no mark once marking is over, and "." is nothing to be told.
TRUTH = {
    "s01": "18 19 10 Excellent . 46 . 10",
    "s02": "12 14 7.5 Competent 61 33 . 6.67",
    "s03": "16 15 7.5 Competent 72 . . .",
    "s04": "9 - 2.5 Not_yet - - . -",
    "s05": "19 18 10 Excellent 91 47 . 10",
    "s06": "7 8 2.5 Not_yet . 18 . 0",
    "s07": "15 16 7.5 Competent 70 . . .",
    "s08": "14 . 7.5 Competent 64 35 . 6.67",
    "s09": ". 17 10 Excellent 79 42 . 10",
    "s11": ". . . Competent 66 36 . 6.67",
    "s12": "13 12 5 Competent 58 . . .",
}
# What the teacher knows, and no download shows.
CHANGES = {
    1: ["Lab 1: excused 002609"],
    2: ["Lab 2: hidden from 002608"],
    6: [
        "Lab 4: hidden",
        "Genetics check: excused 002607, s12@example.org",
        "Genetics check: marking over",
        "Lab 3: marking over",
    ],
}


@pytest.fixture
def downloads(shared):
    return shared / "data/moodle-5/exports"


@pytest.fixture
def bio(tmp_path):
    course = Folder(tmp_path / "bio")
    course.top = 'name = "BIO101"\nweeks = 12\nstart = 2026-11-16\ntimezone = "America/Chicago"\n'
    return course.set("")


def add(course, downloads, pattern):
    for path in downloads.glob(pattern):
        course.put(f"{path.parent.name}/{path.name}", path.read_bytes())


def told(course):
    """Each student's row, as in TRUTH."""
    table = course.told().table
    book, rows = table.gradebook, {}
    for at in np.flatnonzero(table.enrolled[:, -1]):
        cells = []
        for title in WEEKS:
            cell = at, book.find(title)
            if book.progress[cell] == Progress.MARKED:
                cells.append(
                    book.word[cell].replace(" ", "_") or f"{book.score[cell] * OUT_OF[title] / 100:.3g}"
                )
            else:
                cells.append("-" if book.progress[cell] == Progress.NO_MARK else ".")
        rows[table.students["email"].iloc[at][:3]] = " ".join(cells)
    return rows


def test_each_week_tells_only_what_is_confirmed_and_ends_at_the_truth(bio, downloads):
    for week in range(1, 7):
        add(bio, downloads, f"weekly/week-0{week}/*")
        if week == 6:
            for pattern in ("worksheets/*", "log/*.csv", "quiz-grades/*"):
                add(bio, downloads, pattern)
        new = {title for title, due in WEEKS.items() if due == week}
        assert new <= set(bio.waiting())
        if week < 6:
            assert not new & set(bio.told().table.details["title"])
        assert "Lab 4" not in set(bio.told().table.details["title"])
        while questions := bio.questions():
            bio.answer(next(iter(questions)))
        bio.confirm(*CHANGES.get(week, ()))
    assert told(bio) == TRUTH
    table = bio.told().table
    assert {work.title: work.week for work in table.gradebook.works if work.title in WEEKS} == WEEKS
    assert table.students.loc["002610", "left_week"] == 4 and table.students.loc["002611", "joined_week"] == 3
    assert not table.details["text"].str.contains("HIDDEN|UNRELEASED").any()


@pytest.mark.parametrize(
    "form", ["default", "percentage-only", "letter-only", "real-percentage-letter-feedback"]
)
def test_no_form_of_the_gradebook_tells_anything_unconfirmed(bio, downloads, form):
    add(bio, downloads, f"gradebook-{form}/*.csv")
    table = bio.told().table
    assert table.details.empty and np.isnan(table.values).all() and set(bio.waiting()) == set(WEEKS)


def test_the_maxima_that_the_default_gradebook_lacks_are_proposed_rightly(bio, downloads):
    add(bio, downloads, "gradebook-default/*.csv")
    assert {title: item.maximum for title, item in bio.waiting().items()} == OUT_OF | {"Poster": None}

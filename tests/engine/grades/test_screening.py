import numpy as np
import pandas as pd
import pytest

from engine.errors import InputError
from engine.grades.screening import Requests, screen
from engine.grades.table import read_features, read_grade_table
from tests.support.made_up_grades import made_up_grades

NOISE = np.random.default_rng(0).normal(size=60)


@pytest.fixture
def frame():
    return made_up_grades(60, 1)


@pytest.fixture
def screened(tmp_path):
    def read(frame, **requests):
        frame.to_csv(tmp_path / "class.csv")
        return screen(read_grade_table(tmp_path / "class.csv", "grade", None, ()), Requests(**requests))

    return read


@pytest.mark.parametrize("header", ["User,Name,Surname", "Code,Name,Surname"])
def test_students_who_share_a_given_name_are_told_apart(tmp_path, header):
    (path := tmp_path / "class.csv").write_text(f"{header},grade\nu1,Ada,Example,5\nu2,Ada,Sample,6\n")
    assert read_grade_table(path, "grade", None, ()).features.index.nunique() == 2


@pytest.mark.parametrize(
    ("name", "make", "reason"),
    [
        ("out of 20", lambda f: (f.grade / 5).round(), "target"),
        ("moderated", lambda f: f.grade + NOISE, "target"),
        ("place", lambda f: f.grade.rank(ascending=False), "target"),
        ("passed", lambda f: (f.grade >= 60).astype(int), "target"),
        ("copy with gaps", lambda f: f.grade.where(NOISE > 0), "target"),
        ("letter", lambda f: np.where(f.grade > 70, "A", "B"), "text"),
        ("last seen", lambda f: [f"{n % 28 + 1}.03.2026" for n in range(60)], "text"),
        ("ID number", lambda f: (NOISE * 1e4).round(), "id"),
        ("MoodleID", lambda f: (NOISE * 1e4).round(), "id"),
        ("line", lambda f: np.arange(60), "serial"),
        ("card", lambda f: 20260000 + (NOISE * 1e3).round(), "serial"),
        ("Age", lambda f: (22 + NOISE).round(), "demographic"),
        ("term", lambda f: 2026, "constant"),
        ("notes", lambda f: "", "constant"),
        ("resit", lambda f: f.grade.where(NOISE > 1.3), "sparse"),
        ("midterm", lambda f: f.grade + 5 * NOISE, None),
        ("paid", lambda f: (NOISE > 0).astype(int), None),
        ("seconds", lambda f: (1e5 * np.exp(NOISE)).round(), None),
        ("rare click", lambda f: (f.grade == f.grade.max()).astype(int), None),
    ],
)
def test_a_column_that_should_not_be_learnt_from_is_named(frame, screened, name, make, reason):
    result = screened(frame.assign(**{name: make(frame)}))
    assert result.columns_left_out.get(name) == reason
    assert len(result.sample.columns) == (12 if reason else 13)


def test_keep_overrules_a_guess(frame, screened):
    assert "age" in screened(frame.assign(age=NOISE), keep=("Age",)).sample.columns


def test_a_grade_made_from_the_columns_is_noticed(frame, screened):
    assert not screened(frame).made_of_parts
    assert screened(frame.assign(grade=(0.4 * frame.homework + 0.6 * frame.tests).round(1))).made_of_parts


def test_idle_and_low_students_are_dropped_only_on_request_and_counted(frame, screened):
    frame.loc[frame.index[:3], frame.columns.difference(["grade", "psychological_quality"])] = 0
    frame.loc[frame.index[2:6], "grade"] = 4
    frame.loc[frame.index[6], "grade"] = np.nan
    kept = screened(frame)
    assert (kept.sample.students, kept.inactive, kept.rows_left_out) == (59, 3, {"no_grade": 1})
    dropped = screened(frame, drop_inactive=True, drop_below=10)
    assert dropped.sample.students == 53
    assert dropped.rows_left_out == {"no_grade": 1, "inactive": 3, "low_grade": 3}


def test_repeated_students_are_one_student(frame, screened):
    twice = pd.concat([frame, frame[:10].assign(grade=50)])
    assert (len(screened(twice).sample.grades), screened(twice).sample.students) == (70, 60)


def test_a_row_of_averages_is_not_a_student(frame, screened):
    frame = frame.astype(float)
    frame.loc["Average"] = frame.mean()
    assert screened(frame).sample.students == 60


@pytest.mark.parametrize("mark", [",", "."])
def test_counts_may_have_thousands_separators(frame, screened, mark):
    counts = frame.pages * 30
    sample = screened(frame.assign(pages=[f"{count:,}".replace(",", mark) for count in counts])).sample
    assert list(sample.inputs[:, sample.columns.index("pages")]) == list(counts)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda f: f.assign(posts=["l2", *f.posts[1:]]), 'row 2, column posts: "l2" is not a number'),
        (lambda f: f.assign(posts=["1e99", *f.posts[1:]]), "row 2, column posts: the number is too large"),
        (lambda f: f.rename(columns={"grade": "grades"}), "Did you mean grades"),
        (lambda f: f[:19], "19 students .* too few"),
        (lambda f: f.assign(grade=70), "everyone has the same grade"),
        (lambda f: f[["grade"]].assign(again=f.grade), "no column to forecast grade from"),
    ],
)
def test_bad_tables_are_refused_with_the_cause(frame, screened, change, message):
    with pytest.raises(InputError, match=message):
        screened(change(frame))


FIRST = ["Ada", "Jean-Luc", "Zoë"] * 20
LAST = ["Quill" + "a" * (n // 3) for n in range(60)]


@pytest.mark.parametrize(
    ("columns", "students", "first"),
    [
        ({"Name": FIRST, "Surname": LAST}, 60, "Ada Quill"),
        ({"First name": FIRST, "Last name": LAST[:30] * 2}, 30, "Ada Quill"),
        ({"Name": FIRST}, 60, "2"),
        (
            {"Name": [f"{first} {last}" for first, last in zip(FIRST, LAST[:30] * 2, strict=True)]},
            30,
            "Ada Quill",
        ),
        ({"姓名": [f"李{chr(0x5A1C + n)}" for n in range(30)] * 2}, 30, "李娜"),
        ({"Student": [f"s{n}" for n in range(30)] * 2}, 30, "s0"),
    ],
)
def test_with_no_id_only_a_full_name_makes_two_rows_one_student(frame, tmp_path, columns, students, first):
    frame.assign(**columns).to_csv(tmp_path / "class.csv", index=False)
    table = read_grade_table(tmp_path / "class.csv", "grade", None, ())
    assert screen(table, Requests()).sample.students == students
    assert read_features(tmp_path / "class.csv", ["visits"], None).index[0] == first

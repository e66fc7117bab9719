from datetime import UTC

import pytest

from engine.errors import InputError
from engine.folder.load import load_roster
from engine.folder.uploads import add_upload
from tests.engine.exports.made_up import NAMES, day, event, gradebook, log, steady
from tests.support.files import stored_in

BOOK = gradebook({"Lab": [70] * 10})


def upload(course, content, week=2, offset=0, name="file.csv"):
    return add_upload(course.path, name, content.encode(), day(week, offset).replace(tzinfo=UTC))


def files(course):
    return {path: content for path, content in stored_in(course.path).items() if content is not None}


def test_an_upload_is_dated_by_its_arrival_and_a_repeat_adds_nothing(course):
    assert upload(course, BOOK, week=3).kind == "Moodle gradebook"
    assert course.column("practical", 2) == [70] * 10
    before = files(course)
    assert upload(course, BOOK, week=3, offset=1, name="again.csv").notes == (
        "the course has this file already",
    )
    assert files(course) == before


def test_the_same_marks_count_as_fresh_only_if_the_name_has_a_later_date(course):
    upload(course, BOOK)
    upload(course, BOOK, week=3)
    assert course.load().table.week == 1
    upload(course, BOOK, week=3, name="2027-02-08T0900_Grades.csv")
    assert course.load(2).findings.doubts == ()


def test_a_late_upload_still_serves_the_week_that_was_waiting(course):
    upload(course.set("[exports.items.Lab]\nweek = 1"), BOOK, offset=5)
    assert course.column("practical", 1, known_after=1) == [70] * 10


@pytest.mark.parametrize(
    "name", ["../../x.csv", "..\\x.csv", "/x.csv", "..", ".hidden.csv", "a" * 400 + ".csv"]
)
def test_any_name_stays_inside_and_overwrites_nothing(course, name):
    upload(course, BOOK, name=name)
    upload(course, gradebook({"Lab": [80] * 10}), name=name)
    assert len(list(course.path.glob("exports/uploaded-*/*"))) == 2
    assert course.column("practical", 1) == [80] * 10


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a,b\n1,2\n", "no kind of file"),
        (log([]), "names nobody"),
        ("student_id,week,quiz\n001,1,140\n", '^file.csv, row 2, column quiz: "140"'),
        ("student_id,week,quiz\n999,1,40\n", "999 is not in the class"),
        (log([event(f"Stranger {n}", day(1), number=n + 1) for n in range(5)]), "another course's"),
    ],
    ids=range(5),
)
def test_a_bad_upload_changes_nothing(course, content, message):
    before = files(course.roster())
    with pytest.raises(InputError, match=message):
        upload(course, content)
    assert files(course) == before


def test_later_tables_and_rosters_correct_earlier_ones(course):
    course.roster(2).own("weeks.csv", "student_id,week,quiz,video\n001,1,10,5\n002,1,0,5\n")
    upload(course, "student_id,week,quiz,video\n001,1,20,\n002,1,,\n")
    upload(course, "student_id,name,left_week\n002,,4\n003,New Comer,\n")
    assert (course.column("quiz", 1), course.column("video", 1)) == ([20, None, None], [5, 5, None])
    students = load_roster(course.path)
    assert students["name"].tolist() == ["Ada Example", "Bo Sample", "New Comer"]
    assert students.loc["002", "left_week"] == 4


def test_a_backtest_does_not_see_a_later_correction(course):
    upload(course, "student_id,week,quiz\na,1,10\n")
    upload(course, "student_id,week,quiz\na,1,90\na,2,50\nTotal,3,140\n", week=3)
    assert (course.column("quiz", 1), course.column("quiz", 1, known_after=1)) == ([90], [10])


def test_ids_stay_as_more_files_arrive(course):
    upload(course, log(steady([1])))
    before = load_roster(course.path).index.tolist()
    upload(
        course,
        "First name,Last name,Email address\n"
        + "".join(f"{a},{b},s{n}@example.org\n" for n, (a, b) in enumerate(NAMES)),
    )
    upload(course, BOOK)
    assert (load_roster(course.path).index.tolist(), course.questions()) == (before, {})


@pytest.mark.parametrize("own", [gradebook({"Lab": [70] * 10}), log(steady([1]))], ids=["gradebook", "log"])
def test_another_class_is_refused_where_there_is_no_roster(course, own):
    others = "First name,Last name,ID number,Quiz: Z (Real)\n" + "".join(f"X,Y{n},z{n},1\n" for n in range(5))
    before = stored_in(course.put("week-01/own.csv", own).path)
    with pytest.raises(InputError, match="another course's file"):
        upload(course, others)
    assert stored_in(course.path) == before

import pytest

from engine.errors import InputError
from engine.folder.load import load_roster
from engine.folder.uploads import keep_ids
from tests.engine.exports.made_up import IDS, NAMES, day, event, gradebook, log, steady, text

ALL = [70] * 10
TWINS = [("Wei", "Li"), ("Wei", "Li"), *NAMES[2:]]


@pytest.mark.parametrize("written", ["Inés Unreal", "UNREAL, Ines", "unreal  inés", "009"])
def test_a_name_matches_in_either_order(course, written):
    course.roster().put("log.csv", log([event(written, day(1, offset)) for offset in (0, 6)]))
    assert course.column("clicks", 1)[8] == 2


def test_a_chinese_name_matches_with_or_without_its_space(course):
    course.put("week-01/g.csv", gradebook({"Lab": [70]}, names=[("小芳", "王")]))
    course.put("log.csv", log([event("小芳 王", day(1)), event("王小芳", day(1, 6), number=900)]))
    assert course.load().table.students.loc["001", ["name", "given_name"]].tolist() == ["王小芳", "小芳"]
    assert course.column("clicks", 1)[0] >= 1


def test_namesakes_stay_blank_until_staff_say_who_is_who(course):
    twins = [event("Wei Li", day(1), number=7), *[event("Wei Li", day(1), number=8)] * 3]
    course.put("week-01/g.csv", gradebook({"Lab": ALL}, names=TWINS)).put(
        "log.csv", log(steady([1], range(2, 10)) + twins)
    )
    assert course.column("clicks", 1)[:3] == [None, None, 2]
    assert "could be Wei Li (001) or Wei Li (002)" in course.questions()["who:user 8"].text
    course.answer("who:user 8", 1)
    assert (course.column("clicks", 1)[:2], course.questions()) == ([3, 1], {})


def test_a_teacher_with_a_students_name_is_not_taken_for_them(course):
    teacher = event("Ada Example", day(1), "Log report viewed", number=2)
    course.roster().put("log.csv", log([*steady([1], range(1, 10)), teacher]))
    assert course.column("clicks", 1)[0] is None


def test_namesakes_with_nothing_between_them_are_refused(course):
    course.put("week-01/marks.csv", "Name,Lab (out of 10)\n" + "".join(f"{a} {b},5\n" for a, b in TWINS))
    with pytest.raises(InputError, match="two rows are named Wei Li"):
        course.load()


def test_two_students_with_one_address_stay_two_and_get_no_mail(course):
    course.put(
        "g.csv",
        "First name,Last name,Email address\nAl,Mock,a.mock@example.org\nAnn,Mock,a.mock@example.org\n",
    )
    assert load_roster(course.path)["email"].to_dict() == {"Al Mock": "", "Ann Mock": ""}


def test_a_near_name_is_asked_about_and_not_counted_as_idle(course):
    course.roster().put("log.csv", log([*steady([1], range(1, 10)), event("Adaline Example", day(1))]))
    assert course.column("clicks", 1)[0] is None
    course.answer("who:user 900")
    assert course.column("clicks", 1)[0] == 1


def test_staff_and_stand_ins_are_left_out_of_a_class_built_from_a_log(course):
    staff = [event("Tess Teacher", day(1), "Log report viewed"), event("Tess Teacher as Bo Sample", day(1))]
    course.set('[exports]\nstaff = ["Madeup, Chen"]').put("log.csv", log(steady([1], range(3)) + staff))
    assert load_roster(course.path)["name"].tolist() == ["Ada Example", "Bo Sample"]
    assert course.column("clicks", 1) == [2, 2]


def test_a_late_joiner_is_not_blamed_for_earlier_weeks(course):
    course.put("week-01/g.csv", gradebook({"Lab": ALL[:9]})).put(
        "week-02/g.csv", gradebook({"Lab": [*ALL[:9], None]})
    )
    table = course.put("log.csv", log(steady([1, 2], range(9)))).load().table
    assert table.enrolled[9].tolist() == [False, True]
    assert [course.column(*cell)[9] for cell in (("practical", 1), ("clicks", 1), ("clicks", 2))] == [
        None
    ] * 3


def test_someone_missing_from_the_newest_gradebook_is_held_and_asked_about(course):
    course.put("week-01/g.csv", gradebook({"Lab": ALL})).put("week-02/g.csv", gradebook({"Lab": ALL[:9]}))
    assert course.load().table.students["held"].tolist() == [False] * 9 + [True]
    assert not course.load(1).table.students["held"].any()
    course.answer("left:010")
    assert course.load().table.students.loc["010", ["left_week", "held"]].tolist() == [2, False]


def test_half_a_gradebook_is_doubted_and_nobody_is_held(course):
    found = (
        course.put("week-01/g.csv", gradebook({"Lab": ALL}))
        .put("week-02/g.csv", gradebook({"Lab": ALL[:5]}))
        .load()
    )
    assert "lacks 5 of the 10 students" in found.findings.doubts[0]
    assert not found.table.students["held"].any()


@pytest.mark.parametrize("with_roster", [True, False])
def test_another_courses_gradebook_is_doubted_and_not_used(course, with_roster):
    others = [
        ["First name", "Last name", "ID number", "Quiz: Z (Real)"],
        *(["X", f"Y{n}", f"z{n}", 1] for n in range(5)),
    ]
    (course.roster() if with_roster else course).put("week-01/g.csv", gradebook({"Lab": ALL}))
    found = course.put("week-02/other.csv", text(others)).load()
    assert (found.table.students.index.tolist(), found.table.week) == (IDS, 1)
    assert "another course's" in found.findings.doubts[0]


def test_kept_ids_outlast_a_better_list_and_a_replaced_file(course):
    course.put("log.csv", log(steady([1])))
    before = load_roster(course.path).index.tolist()
    keep_ids(course.path)
    course.put("week-01/g.csv", gradebook({"Lab": ALL[:9]}))
    students = course.load().table.students
    assert (students.index.tolist(), students["held"].sum()) == (before, 1)
    assert students.loc["100", "email"] == "s0@example.org"
    assert course.column("practical", 1)[0] == 70


def test_ids_match_without_their_leading_zeros_unless_both_exist(course):
    course.own("students.csv", "student_id\n007\n7\n008\n").own(
        "weeks.csv", "student_id,week,quiz\n7,1,1\n8,1,2\n"
    )
    assert course.column("quiz", 1) == [None, 1, 2]


@pytest.mark.parametrize(("choice", "clicks"), [(0, 1), (1, 0)])
def test_a_student_in_no_log_may_be_there_under_quite_another_name(course, choice, clicks):
    course.roster().put("log.csv", log([*steady([1], range(1, 10)), event("Zoe Otherwise", day(1))]))
    assert course.column("clicks", 1)[:2] == [None, 2]
    assert "Is that Ada Example (001)" in course.questions()["who:user 900"].text
    course.answer("who:user 900", choice)
    assert (course.column("clicks", 1)[0], course.questions()) == (clicks, {})


def test_many_strangers_in_a_log_take_one_answer(course):
    strangers = [event(f"Zoe Otherwise{n}", day(1), number=900 + n) for n in range(20)]
    course.roster().put("log.csv", log(steady([1], range(1, 10)) + strangers))
    course.answer("who:user 900", -1)
    assert (course.column("clicks", 1)[0], course.questions()) == (0, {})


def test_a_stranger_is_not_asked_about_when_the_silent_student_is_in_an_earlier_log(course):
    course.roster().put("1.csv", log(steady([1])))
    course.put("2.csv", log([*steady([2], range(1, 10)), event("Zoe Otherwise", day(2))]))
    assert (course.column("clicks", 2)[0], course.questions()) == (0, {})

"""Who must not be told that they missed work, or be given another student's marks."""

from datetime import timedelta

import pytest

from engine.course.gradebook import Progress
from engine.folder.load import load_roster
from tests.engine.exports.made_up import IDS, NAMES, day, email, event, gradebook, log, steady, text

ALL = [50, 55, 60, 65, 70, 75, 80, 85, 90, 95]
ONE_GAP = [*ALL[:9], None]


def handed_in(who):
    return [event(one, day(1, 3), "A submission has been submitted.", "Assignment: Lab") for one in who]


def test_a_zero_for_work_that_never_came_is_not_a_mark(course):
    course.put("week-01/g.csv", gradebook({"Lab": [0, 0, *ALL[2:]]}))
    course.put("log.csv", log(steady([1]) + handed_in(range(1, 10))))
    assert [row[0] for row in course.details("not_handed_in")] == ["001"]
    book = course.load().table.gradebook
    assert book.progress[:2, 0].tolist() == [Progress.NO_MARK, Progress.MARKED]
    assert book.works[0].submissions_as_of == day(1, 6) and course.column("practical", 1)[:2] == [0, 0]


def test_a_log_that_lacks_marked_work_does_not_say_who_never_handed_in(course):
    course.put("week-01/g.csv", gradebook({"Lab": [0, *ALL[1:]]}))
    course.put("log.csv", log(steady([1]) + handed_in([2, 5, 8])))
    assert not course.details("not_handed_in")


@pytest.mark.parametrize(("days", "value"), [(30, None), (10, None), (2, 0)])
def test_an_extension_is_not_a_missed_deadline(course, days, value):
    own = f"{day(1) + timedelta(days):%Y-%m-%dT%H:%M:%S}"
    course.set(f"[syllabus.assessments]\nLab = {{ due = {day(1):%Y-%m-%d}, extensions = {{ 010 = {own} }} }}")
    assert course.put("week-02/g.csv", gradebook({"Lab": ONE_GAP})).column("practical", 1)[9] == value


def test_nobody_has_missed_work_that_is_not_due(course):
    course.set(f"[syllabus.assessments]\nLab.due = {day(3):%Y-%m-%d}")
    book = course.put("week-01/g.csv", gradebook({"Lab": ONE_GAP})).confirm().told().table.gradebook
    assert (book.works[0].week, book.progress[9, 0]) == (3, Progress.NOTHING_SEEN)


def test_an_unmarked_section_is_not_blamed_even_when_marking_is_said_to_be_over(course):
    course.roster(sections="AAAAAAABBB").put("week-01/g.csv", gradebook({"Lab": ALL[:3] + [None] * 7}))
    assert course.confirm("Lab: marking over").column("practical", 1)[3:] == [0] * 4 + [None] * 3


def with_suspended(suspended):
    rows = [
        [*NAMES[at], IDS[at], email(at), "Yes" * (at in suspended), f"{ALL[at]} %" if at < 9 else "-"]
        for at in range(10)
    ]
    header = [
        "First name",
        "Last name",
        "ID number",
        "Email address",
        "Suspended",
        "Assignment: Lab (Percentage)",
    ]
    return text([header, *rows])


def test_a_suspended_student_has_left_until_a_later_gradebook_has_them_back(course):
    course.put("week-01/g.csv", with_suspended([])).put("week-02/g.csv", with_suspended([9]))
    assert (course.load().table.enrolled[9].tolist(), course.questions()) == ([True, False], {})
    assert load_roster(course.path)["left_week"].iloc[9] == 2
    assert course.put("week-03/g.csv", with_suspended([])).load().table.enrolled[9, -1]


def test_a_tutor_in_the_gradebook_is_held_and_asked_about(course):
    grading = event(9, day(1, 4), "The submission has been graded.", "Assignment: Lab")
    course.put("week-01/g.csv", gradebook({"Lab": ONE_GAP})).put("log.csv", log([*steady([1]), grading]))
    assert not course.load().table.enrolled[9, 0] and not course.details("no_mark")
    course.answer("teaches:010")
    assert not course.load().table.enrolled[9, 0] and not course.questions()


def test_not_being_able_to_tell_namesakes_apart_keeps_both(course):
    names = [("Wei", "Li"), ("Wei", "Li"), *NAMES[2:]]
    course.put("week-01/g.csv", gradebook({"Lab": ALL}, names=names))
    nameless = [[*row[:6], "Something happened.", *row[7:]] for row in (event("Wei Li", day(1, 2)),)]
    course.put("log.csv", log(steady([1], range(2, 10)) + nameless)).answer("who:Wei Li")
    assert (course.column("practical", 1), course.column("clicks", 1)[:3]) == (ALL, [None, None, 2])
    assert not course.questions()


@pytest.mark.parametrize("roster", [False, True])
@pytest.mark.parametrize("emails", [False, True])
def test_ids_that_were_filled_down_give_nobody_anothers_marks(course, roster, emails):
    def book(who, ids, marks):
        header = [
            "First name",
            "Last name",
            "ID number",
            "Email address",
            *(f"Assignment: {title} (Percentage)" for title in marks),
        ]
        return text(
            [
                header,
                *(
                    [*NAMES[at], IDS[own], email(at) * emails, *[f"{ALL[at]} %"] * len(marks)]
                    for at, own in zip(who, ids, strict=True)
                ),
            ]
        )

    if roster:
        course.roster(5)
    course.put("week-01/g.csv", book(range(5), range(5), ["Lab 1"]))
    course.put("week-02/g.csv", book([0, 2, 3, 4], range(4), ["Lab 1", "Lab 2"]))
    assert (course.column("practical", 1), course.column("practical", 2)) == (ALL[:5], [50, *[None] * 4])
    course.answer("ids:week-02/g.csv")
    assert course.column("practical", 2) == [50, None, 60, 65, 70] and set(course.questions()) == {"left:002"}


def test_a_new_surname_or_address_is_the_same_student(course):
    course.put("week-01/g.csv", gradebook({"Lab": ALL}))
    renamed = gradebook({"Lab": ALL}, names=[("Ada", "Married"), *NAMES[1:]]).replace(
        email(0), "new@example.org"
    )
    assert not course.put("week-02/g.csv", renamed).questions()


def test_a_lasting_silence_never_becomes_the_norm(course):
    for last in range(3, 9):
        rows = [
            [who, week, 20 + at + week if week < 3 else 0]
            for week in range(1, last + 1)
            for at, who in enumerate(IDS)
        ]
        findings = course.own("weeks.csv", text([["student_id", "week", "clicks"], *rows])).load().findings
        assert f"Nobody in the class shows any clicks in week {last}, against 100%" in findings.doubts[0]
        course.set(f"[exports]\nquiet_weeks = {list(range(3, last + 1))}")

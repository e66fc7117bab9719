"""Marks that are words, letters or steps, and points where percentages are expected."""

import pytest

from tests.engine.exports.made_up import IDS, canvas, gradebook, text

POSTER = ["Excellent", "Competent", "Not yet", "Competent"]


def cells(course):
    book = course.told().table.gradebook
    return list(zip(book.word[:, -1].tolist(), book.score[:, -1].round(1).tolist(), strict=True))


def test_words_get_values_and_a_pass_once(course):
    course.put("week-01/g.csv", gradebook({"Assignment: Poster (Real)": POSTER}))
    assert course.waiting()["Poster"].scale.passing == "Competent"
    course.confirm("Poster: steps Not yet, Competent, Excellent")
    assert cells(course)[:3] == [("Excellent", 100), ("Competent", 50), ("Not yet", 0)]
    # A pass is not borderline, and a fail is not work left undone.
    assert course.column("practical", 1) == [100, 65, 20, 65]
    assert course.told().table.details["word"].tolist() == POSTER
    both = {"Assignment: Poster (Real)": POSTER, "Assignment: Talk (Real)": POSTER[::-1]}
    assert not course.put("week-02/g.csv", gradebook(both)).waiting()["Talk"].guesses


def test_a_chart_shows_a_step_at_what_it_is_worth(course):
    marks = {"Assignment: Poster (Real)": POSTER, "Assignment: Lab (Real)": [90, 70, 40, "-"]}
    course.put("week-01/g.csv", gradebook(marks))
    course.confirm("Poster: steps Not yet, Competent, Excellent", "Lab: out of 100")
    assert course.column("practical", 1)[:3] == [95, 67.5, 30]
    assert course.told().table.as_marked("practical")[:3, 0].tolist() == [95, 60, 20]


def test_a_word_with_no_value_is_blank_and_a_new_word_is_asked_about(course):
    words = ["Pass", "Fail", "No Record", "Pass"]
    course.put("week-01/g.csv", gradebook({"Assignment: Skills (Real)": words})).confirm()
    assert (course.column("practical", 1), course.waiting()) == ([100, 20, None, 100], {})
    course.put("week-02/g.csv", gradebook({"Assignment: Skills (Real)": [*words[:3], "Superb"]}))
    assert "Superb" in course.waiting()["Skills"].scale.blank


def test_staff_order_the_words_that_headway_does_not_know(course):
    course.put("week-01/g.csv", gradebook({"Assignment: Talk (Real)": ["Gold", "Tin", "Silver"]}))
    assert course.column("practical", 1) == [None] * 3
    course.confirm("Talk: steps Tin = 10, Silver = 72,5, Gold = 90", "Talk: pass Silver")
    assert cells(course) == [("Gold", 90), ("Tin", 10), ("Silver", 72.5)]


def test_letters_keep_their_usual_worth(course):
    course.put("week-01/g.csv", canvas({"Essay (1)": (100, ["A-", "C", "F", "B+"])})).confirm()
    assert cells(course) == [("A-", 91), ("C", 75), ("F", 30), ("B+", 88)]


@pytest.mark.parametrize(
    "book",
    [
        canvas({"Essay (1)": (100, [2.7, 4, 1, 3.3])}),
        gradebook({"Assignment: Essay (Real)": [2.7, 4, 1, 3.3]}),
    ],
)
def test_grade_points_are_not_percentages(course, book):
    course.set("[exports]\nnever_hides_marks = true").put("week-01/g.csv", book)
    assert course.told().table.signals == ()
    assert cells(course.confirm())[:2] == [("2.7", 67.5), ("4", 100)]


def test_a_scale_may_run_downwards(course):
    course.put("week-01/g.csv", gradebook({"Assignment: Klausur (Real)": [1.0, 4.0, 5.0, 2.5]}))
    course.confirm("Klausur: steps 5 = 0; 4 = 50; 1 = 100", "Klausur: pass 4")
    assert cells(course) == [("1", 100), ("4", 50), ("5", 0), ("2.5", 75)]


def test_steps_shown_as_percentages_are_doubted_and_can_be_named(course):
    course.put("week-01/g.csv", gradebook({"Poster": [50, 100, 0, 50, 50]}))
    assert course.waiting()["Poster"].scale.passing == "50%"
    course.confirm("Poster: steps Not yet, Competent, Excellent")
    assert cells(course)[:3] == [("Competent", 50), ("Excellent", 100), ("Not yet", 0)]


def weeks_csv(*weeks):
    rows = (
        [who, week, mark]
        for week, marks in enumerate(weeks, 1)
        for who, mark in zip(IDS, marks, strict=False)
    )
    return text([["student_id", "week", "quiz"], *rows])


@pytest.mark.parametrize(("points", "top"), [([10, 8, 7, 9, 6], 10), ([40, 32, 28, 36, 24], 40)])
def test_one_week_in_points_is_asked_about_and_blank_meanwhile(course, points, top):
    course.own("weeks.csv", weeks_csv([76, 92, 65, 70, 88], [74, 78, 60, 81, 90], points))
    assert (course.column("quiz", 2)[0], course.column("quiz", 3)) == (74, [None] * 5)
    assert course.questions()["scale:quiz week 3"].choices[0].value == top
    course.answer("scale:quiz week 3")
    assert (course.column("quiz", 3), course.questions()) == ([100, 80, 70, 90, 60], {})
    course.own("weeks.csv", weeks_csv([76, 92, 65, 70, 88], [74, 78, 60, 81, 90], [100, 80, 70, 90, 61]))
    assert course.column("quiz", 3) == [100, 80, 70, 90, 61]

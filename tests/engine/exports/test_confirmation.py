"""The one confirmation for new marks."""

import random
from dataclasses import replace

import numpy as np
import pytest

from engine.course.confirmation import Acceptance, Change
from engine.course.gradebook import Progress
from engine.errors import InputError
from engine.folder.confirmation_text import item_text, question_text
from engine.wording import Wording
from tests.engine.exports.made_up import canvas, gradebook, log, steady

ALL = [50, 55, 60, 65, 70, 75, 80, 85, 90, 95]
ONE_GAP = [*ALL[:9], None]


def titles_told(course):
    return set(course.told().table.details["title"])


def test_nothing_of_an_item_reaches_a_student_before_a_yes(course):
    course.put("log.csv", log(steady([1])))
    without = course.told().table
    comments = {"Assignment: Lab (Feedback)": ["Not to be seen yet"] * 10}
    course.put("week-01/g.csv", gradebook({"Lab": ONE_GAP, **comments}))
    told = course.told()
    assert told.table.details.empty and told.table.signals == without.signals
    assert told.table.gradebook.progress[:, 0].tolist() == [Progress.WITHHELD] * 9 + [Progress.NOTHING_SEEN]
    assert np.isnan(told.table.gradebook.score).all()
    assert (told.findings.newly_marked, told.findings.questions, told.findings.doubts) == (("Lab",), (), ())

    proposed = course.load().table
    confirmed = course.confirm().told()
    assert np.array_equal(confirmed.table.values, proposed.values, equal_nan=True)
    assert confirmed.table.details.equals(proposed.details) and not confirmed.findings.newly_marked
    assert confirmed.table.gradebook.progress[-2:, 0].tolist() == [Progress.MARKED, Progress.NO_MARK]


def test_an_item_is_put_in_a_sentence(course):
    english, spanish = [110, 110, 95, 80, 70, 60, None, None, None, None], [None] * 6 + [99, 88, 77, None]
    marks = {"Quiz: Homework 3 (English) (Real)": english, "Quiz: Homework 3 (Spanish) (Real)": spanish}
    item = course.put("week-01/g.csv", gradebook(marks)).waiting()["Homework 3"]
    assert item_text(item, Wording().say) == (
        "Homework 3, 2 versions (Homework 3 (English), Homework 3 (Spanish)), out of 110 (a guess: the "
        "highest mark is 110), week 1. 9 marked, 1 with no mark. Marking is over, and students can see it."
    )
    assert "9 人已评分，1 人没有成绩。评分已结束" in item_text(
        item, lambda phrase, **values: Wording().say(phrase, "zh", **values)
    )


def test_a_hidden_item_is_asked_about_again_and_stays_hidden_until_staff_say(course):
    book = gradebook({"Lab 1": ALL, "Lab 2": ONE_GAP})
    course.put("week-01/g.csv", book).confirm("2: hidden")
    assert (titles_told(course), course.waiting()) == ({"Lab 1"}, {})
    assert not course.put("week-02/g.csv", book).waiting()["Lab 2"].visible
    assert titles_told(course.confirm()) == {"Lab 1"}
    assert titles_told(course.confirm("Lab 2: visible")) == {"Lab 1", "Lab 2"}
    assert course.told().table.gradebook.marked_in[0].tolist() == [1, 2]


def test_a_yes_to_one_lab_does_not_reveal_the_next(course):
    course.put("week-01/g.csv", gradebook({"Lab 1": ALL})).confirm()
    course.put("week-02/g.csv", gradebook({"Lab 1": ALL, "Lab 2": ALL, "Lab 1 resit": [90] + [None] * 9}))
    told = course.told().table
    assert set(told.details["title"]) == {"Lab 1"} and told.gradebook.score[0, 0] == 50
    assert course.waiting()["Lab 1"].columns == ("Lab 1 resit",)


def test_the_end_of_marking_is_confirmed_too(course):
    course.put("week-01/g.csv", gradebook({"Exam": ALL[:4] + [None] * 6}))
    assert not course.waiting()["Exam"].marking_over
    course.confirm().put("week-02/g.csv", gradebook({"Exam": ALL[:8] + [None] * 2}))
    assert course.waiting()["Exam"].marking_over and set(course.told().table.details["kind"]) == {"mark"}
    assert not course.confirm("Exam: still marking").waiting() and not course.details("no_mark")
    assert len(course.confirm("Exam: marking over").details("no_mark")) == 2
    assert set(course.told(1).table.details["kind"]) == {"mark"}


def test_staff_can_say_that_marking_is_over_when_few_have_a_mark(course):
    course.put("week-01/g.csv", gradebook({"Exam": ALL[:4] + [None] * 6})).confirm("Exam: marking over")
    assert (course.told().table.details["kind"] == "no_mark").sum() == 6


@pytest.mark.parametrize(
    ("change", "week", "values"),
    [
        ("Lab: out of 40", 2, [20, 25, 50, 0]),
        ("lab : OUT OF 62,5", 2, [12.8, 16, 32, 0]),
        ("Lab: week 1", 1, [40, 50, 100, 0]),
        ("Lab: optional", 2, [40, 50, 100, None]),
        ("Lab: excused 004", 2, [40, 50, 100, None]),
        ("Lab: hidden from 001, 002", 2, [None, None, 100, 0]),
        ("Lab: leave out", 2, [None] * 4),
    ],
)
def test_anything_can_be_changed(course, change, week, values):
    course.put("week-02/g.csv", gradebook({"Assignment: Lab (Real)": [8, 10, 20, None]})).confirm(change)
    assert (course.column("practical", week), course.waiting()) == (values, {})


@pytest.mark.parametrize(
    "change",
    ["Lab", "Lab: out of", "Lab: out of 0", "Lab: out of nan", "Lab: week 1.5", "Other: hidden", "7: hidden",
     "Lab: excused 099", "Lab: counts as Lab", "Lab: pass Merit", "Lab: steps A",
     "Lab: steps A = 1, B = 500"],
)  # fmt: skip
def test_a_bad_change_keeps_nothing_of_the_answer(course, change):
    course.put("week-01/g.csv", gradebook({"Lab": ALL, "Essay": ALL}))
    before = (course.path / "course.toml").read_bytes()
    with pytest.raises(InputError):
        course.confirm("Essay: hidden", change)
    assert (course.path / "course.toml").read_bytes() == before


@pytest.mark.parametrize(("aspect", "said"), [("hidden from", "hidden from"), ("excused", "excused")])
def test_naming_another_student_keeps_the_first_and_both_are_counted(course, aspect, said):
    course.put("week-02/g.csv", gradebook({"Assignment: Lab (Real)": [8, 10, 20, None]}))
    for who in ("001", "002"):
        course.confirm(f"Lab: {aspect} {who}")
    assert course.column("practical", 2)[:3] == [None, None, 100]
    assert f"{said} 2 students." in item_text(course.load().findings.confirmation.find("Lab"), Wording().say)
    course.confirm(f"Lab: {aspect} nobody")
    assert course.column("practical", 2)[:3] == [40, 50, 100]


def test_a_title_may_hold_a_colon_or_a_word_of_a_change():
    assert Change.typed("Lab: week 2: hidden") == Change("Lab: week 2", "hidden")


def test_the_key_changes_with_what_is_asked(course):
    first = course.put("week-01/g.csv", gradebook({"Lab 1": ALL})).told().findings.confirmation.key
    assert course.load().findings.confirmation.key == first
    course.put("week-01/g.csv", gradebook({"Lab 1": ALL, "Lab 2": ALL}))
    assert course.told().findings.confirmation.key != first


def homework_term(course, weeks):
    """Twelve homeworks out of 110, one a week, each in two versions. Two students open the wrong one."""
    names, marks, chance = (
        [(f"Kid{chr(97 + at % 26)}{chr(97 + at // 26)}", "Madeup") for at in range(40)],
        {},
        random.Random(1),
    )
    for week in range(1, weeks + 1):
        scores = [None if chance.random() < 0.1 else min(110, chance.randint(60, 125)) for _ in names]
        english = [score if at < 28 else 0 if at < 30 else None for at, score in enumerate(scores)]
        marks[f"Quiz: Homework {week} (Real)"] = english
        marks[f"Quiz: Kodutöö {week} (Real)"] = [
            score if at >= 28 else None for at, score in enumerate(scores)
        ]
        yield course.put(f"week-{week:02}/g.csv", gradebook(marks, names=names)), scores


@pytest.mark.parametrize(
    ("reply", "asked"), [(Acceptance.YES, 5), (Acceptance.ALIKE, 1), (Acceptance.NEVER_HIDES, 1)]
)
def test_answers_are_carried_to_like_items(course, reply, asked):
    confirmations = []
    for week, (_, scores) in enumerate(homework_term(course, 5), 1):
        findings = course.told().findings
        assert not findings.questions
        if findings.confirmation.items:
            confirmations.append(findings.confirmation)
            course.confirm(reply=reply)
        told = course.told().table.values[:, week - 1, 5]
        assert told.tolist() == pytest.approx([(score or 0) / 1.1 for score in scores])
    assert len(confirmations) == asked
    assert not any(item.guesses for later in confirmations[1:] for item in later.items)
    assert (course.path / "course.toml").read_text().count("\n[") <= 4


def test_a_carried_maximum_that_does_not_fit_is_asked_about(course):
    labs = {"Assignment: Lab 1 (Real)": [12, 19, 16]}
    course.put("week-01/g.csv", gradebook(labs)).confirm(reply=Acceptance.NEVER_HIDES)
    labs |= {
        f"Assignment: Lab {at} (Real)": marks
        for at, marks in ((2, [9, 18, 7]), (3, [33, 47, 18]), (4, [4, 5, 3]))
    }
    course.put("week-02/g.csv", gradebook(labs))
    assert {title: item.maximum for title, item in course.waiting().items()} == {"Lab 3": 50, "Lab 4": 5}
    assert course.confirm().told().table.gradebook.score[0].tolist() == [60, 45, 66, 80]


def test_totals_that_show_hidden_marks_outweigh_an_earlier_never(course):
    course.set("[exports]\nnever_hides_marks = true")
    items = {"Lab (1)": (10, [5, 6, 7, 8]), "Exam (2)": (10, [1, 2, 3, 4])}
    assert titles_told(course.put("week-01/g.csv", canvas(items))) == {"Lab", "Exam"}
    course.put("week-01/g.csv", canvas(items, policy=["", "Manual Posting"], totals=[(50, 30)] * 4))
    assert course.told().findings.confirmation.files_hide_marks and not titles_told(course)
    assert titles_told(course.confirm()) == {"Lab"}


def test_a_yes_sends_no_mark_when_the_totals_show_hidden_ones_but_not_which(course):
    items = {"Lab (1)": (10, [5, 6, 7, 8]), "Exam (2)": (10, [1, 2, 3, 4])}
    course.put("week-01/g.csv", canvas(items, totals=[(50, 30)] * 4))
    assert not titles_told(course.confirm())


def test_still_marking_is_not_overruled_by_what_was_said_of_a_like_item(course):
    marks = {"Lab 1": ALL, "Lab 2": ALL[:6] + [None] * 4}
    course.put("week-01/g.csv", gradebook({"Lab 1": ALL})).confirm()
    course.put("week-02/g.csv", gradebook(marks)).confirm("Lab 2: still marking")
    course.put("week-03/g.csv", gradebook(marks | {"Lab 3": ALL}))
    assert "no_mark" not in set(course.told().table.details["kind"])
    assert course.waiting()["Lab 2"].marking_over
    assert (course.confirm().told().table.details["kind"] == "no_mark").sum() == 4


def test_the_question_names_who_would_get_a_zero_and_warns_of_hidden_marks(course):
    course.put("week-01/g.csv", gradebook({"Lab": ONE_GAP}))
    confirmation = course.load().findings.confirmation
    text = question_text(confirmation, Wording().say)
    assert f"Lab would count as 0 for {list(confirmation.names.values())[-1]}." in text
    assert "hidden marks and comments" in text
    assert "hidden" not in question_text(replace(confirmation, never_hides=True), Wording().say)

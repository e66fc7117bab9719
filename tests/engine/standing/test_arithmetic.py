from datetime import datetime
from itertools import combinations

import numpy as np
import pytest

from engine.course.gradebook import Progress
from engine.course.syllabus import Assessment, Group, Syllabus
from engine.standing.arithmetic import Marks, work_out
from engine.standing.scheme import Scheme
from tests.engine.standing.made_up import EXAMS, standing, syllabus

PLAIN = "pass_mark = 50\n[assessments]\nEssay.weight = 20\nMidterm.weight = 40\nFinal.weight = 40"
JUNE = datetime(2027, 6, 1)


@pytest.mark.parametrize(
    ("marks", "expected"),
    [
        ({"Essay": None}, (0, 0, 50)),
        ({"Essay": 80, "Midterm": 30}, (28, 60, 55)),
        ({"Essay": 80, "Midterm": Progress.NO_MARK}, (16, 60, 85)),
        ({"Essay": 80, "Midterm": Progress.WITHHELD}, (16, 20, 42.5)),
        ({"Essay": 80, "Midterm": Progress.HANDED_IN}, (16, 20, 42.5)),
        ({"Essay": Progress.EXCUSED, "Midterm": 30}, (15, 50, 70)),
        ({"Essay": 100, "Midterm": 75}, (50, 60, 0)),
        ({"Essay": 10, "Midterm": 10}, (6, 60, 110)),
        ({"Essay": 40, "Midterm": 40, "Final": 40}, (40, 100, None)),
    ],
)
def test_points_and_the_mean_needed(marks, expected):
    found = standing(marks, PLAIN)
    assert (found.earned, found.decided, found.needed) == pytest.approx(expected)
    assert found.out_of_reach == (expected[2] is None or expected[2] > 100)


def test_the_lowest_mark_is_dropped_even_from_what_is_needed():
    found = standing({"Homework 1": 20, "Homework 2": 80, "Midterm": 40})
    # Homework 3 would replace the 20: 8 + 16 + 0.1x + 0.4x = 50.
    assert (found.earned, found.decided, found.needed) == pytest.approx((26, 60, 52))


def test_the_better_sitting_counts():
    assert (
        standing({"Midterm": 30, "Retake": 60}).earned == standing({"Midterm": 60, "Retake": 30}).earned == 24
    )


def test_a_pass_is_in_reach_while_a_resit_can_bring_it():
    marks = {"Homework 1": 0, "Homework 2": 0, "Homework 3": 0, "Midterm": 10}
    assert standing(marks).needed == 115 and not standing(marks).out_of_reach
    assert standing(marks, now=JUNE).out_of_reach


def test_a_minimum_holds_whatever_the_total():
    found = standing({"Homework 1": 100, "Homework 2": 100, "Midterm": 100, "Final": 39})
    assert found.earned > 75 and found.under_minimum and found.out_of_reach


def test_no_mark_is_not_zero_while_the_work_is_still_accepted():
    marks = {"Homework 2": Progress.NO_MARK}
    assert (standing(marks).decided, standing(marks, now=JUNE).decided) == (0, 10)


def test_a_hidden_assessments_mark_is_not_used():
    assert (
        standing({"Midterm": 80}, EXAMS.replace("weight = 40,", "weight = 40, hidden = true,", 1)).decided
        == 0
    )


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [
        ("weight = 20", "weight = 10", "add up to 90"),
        ('resit_of = "Midterm"', 'resit_of = "Mid"', "no first sitting"),
        (
            'group = "Homework", due = 2027-03-25',
            'group = "HW", due = 2027-03-25',
            '"HW", which the syllabus lacks',
        ),
        (
            'group = "Homework", due = 2027-03-25',
            'group = "Homework", weight = 30',
            "weight of 20, and its members 30",
        ),
        ("drop_lowest = 1", "drop_lowest = 3", "drops 3 of 3"),
        ("[assessments]", "groups.Labs = { weight = 5 }\n[assessments]", "no assessment is in it"),
    ],
)
def test_faulty_weights_are_named_and_give_no_standing(old, new, fault):
    text = EXAMS.replace(old, new)
    assert fault in " ".join(Scheme.of(syllabus(text)).faults) and standing({"Midterm": 60}, text) is None


def test_thirds_add_up():
    text = "[assessments]\n" + "\n".join(f"{title} = {{ weight = 33.3 }}" for title in "ABC")
    assert standing({"A": 60, "B": 60, "C": 60}, text).earned == 60


@pytest.mark.parametrize("seed", range(6))
def test_against_trying_every_way_to_drop_and_a_better_mark_never_lowers_a_standing(seed):
    random = np.random.default_rng(seed)
    points, dropped = random.dirichlet(np.ones(6)) * 100, 1 + seed % 2
    assessments = {f"W{n}": Assessment(weight=w, group="G" if n < 5 else None) for n, w in enumerate(points)}
    scheme = Scheme.of(Syllabus(groups={"G": Group(drop_lowest=dropped)}, assessments=assessments))
    score = np.where(random.random((200, 6)) < 0.3, np.nan, random.integers(0, 101, (200, 6)))

    def total(marks):
        kept = (list(columns) for columns in combinations(range(5), 5 - dropped))
        best = np.max([marks[:, own] @ points[own] / points[own].sum() for own in kept], axis=0)
        return (best * points[:5].sum() + marks[:, 5] * points[5]) / 100

    def worked_out(marks):
        return work_out(scheme, Marks(marks, np.ones(marks.shape, bool), np.zeros(marks.shape, bool)), 55)

    found = worked_out(score)
    assert found.earned == pytest.approx(total(np.nan_to_num(score)))
    aiming = np.isfinite(found.needed) & (found.needed > 0)
    assert total(np.where(np.isnan(score), found.needed[:, None], score)[aiming]) == pytest.approx(55)

    better = worked_out(
        np.minimum(score + random.integers(0, 40, score.shape) * (random.random(score.shape) < 0.3), 100)
    )
    assert (better.earned >= found.earned - 1e-9).all() and (better.needed <= found.needed + 1e-6).all()
    assert (better.decided == found.decided).all() and not (better.out_of_reach & ~found.out_of_reach).any()

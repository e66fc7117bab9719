import re
from dataclasses import replace

import numpy as np
import pytest

from engine.course.settings import CourseSettings
from engine.feedback.clusters import cluster_numbers
from engine.feedback.week import Audience
from engine.folder.made_up import made_up_class
from tests.engine.feedback.conftest import class_with_ada

FORBIDDEN = re.compile(
    r"\b(fail|pass|risk|rank|cluster|probab|average|classmate|click|nan\b|None\b(?! of))|\{|\|"
    r"|及格|风险|排名|概率|平均|分组",
    re.IGNORECASE,
)


def patchy_class(students, weeks, seed):
    table = made_up_class(students, weeks, seed, fail_rate=0.4)
    luck = np.random.default_rng(seed).random(table.values.shape)
    return replace(table, values=np.where(luck < 0.3, np.nan, np.where(luck < 0.4, 0, table.values)))


@pytest.mark.parametrize("recipe", ["default", "paper"])
@pytest.mark.parametrize("language", ["en", "zh"])
@pytest.mark.parametrize("week", [1, 4, 5, 8])
def test_every_message_is_short_and_says_nothing_forbidden(plan, recipe, language, week):
    table = patchy_class(80, week, seed=week)
    planned = plan(table, recipe=recipe, language=language, weeks=8, breaks=[4], contact="Dr Lee")
    assert len(planned.students) == 80
    for student in planned.students:
        assert len(student.text.split()) < 120 and len(student.text.encode()) <= 1500
        assert not FORBIDDEN.search(student.text), student.text
        assert "Dr Lee" in student.text.split("\n\n")[-1]
        assert recipe == "paper" or student.text.count("•") <= 3 >= len(student.advice)


@pytest.mark.parametrize("recipe", ["default", "paper"])
@pytest.mark.parametrize("students", [1, 2, 3, 4, 5])
def test_a_tiny_class_gets_messages(plan, students, recipe):
    planned = plan(patchy_class(students, 4, seed=students), recipe=recipe)
    assert all(student.text and student.cluster for student in planned.students)
    assert sum(cluster.size for cluster in planned.clusters) == students


def test_a_class_with_no_values_yet_gets_messages(plan):
    table = class_with_ada(quiz=[1, 1])
    table.values[:] = np.nan
    assert all(student.text and not student.advice for student in plan(table).students)


def test_row_order_and_outcomes_change_nothing(plan):
    table = patchy_class(70, 6, seed=2)
    shuffled = table.only(np.random.default_rng(1).permutation(70))
    shuffled = replace(shuffled, students=shuffled.students.assign(passed=np.nan, grade=np.nan))
    first, second = plan(table), plan(shuffled)
    assert list(first.students) == sorted(second.students, key=lambda student: student.student_id)
    assert (first.clusters, first.dendrogram) == (second.clusters, second.dendrogram)


def test_predict_and_the_plan_number_clusters_alike(plan):
    table = patchy_class(50, 5, seed=4)
    numbers = cluster_numbers(table, CourseSettings(name="Biology", weeks=12))
    assert [student.cluster for student in plan(table).students] == numbers.tolist()


def test_students_outside_the_audience_are_only_scored(plan):
    table = made_up_class(50, 5, seed=6)
    inside = frozenset(table.students.index[:30])
    planned, alone = plan(table, audience=Audience(inside)), plan(table.only(np.arange(30)))
    for student in planned.students[30:]:
        assert 0 < student.risk < 1
        assert (student.text, student.cluster, student.reasons, student.advice) == ("", None, (), ())
    assert [cluster.profile for cluster in planned.clusters] == [
        cluster.profile for cluster in alone.clusters
    ]
    assert {label for label, _, _ in planned.dendrogram.leaves} == inside


def test_an_empty_audience_gets_nothing(plan):
    planned = plan(made_up_class(8, 3, seed=1), audience=Audience(frozenset()))
    assert not planned.clusters and not any(student.text for student in planned.students)


@pytest.mark.parametrize("roster", [{"left_week": 3}, {"joined_week": 4}, {"held": True}])
def test_only_enrolled_students_are_in_the_plan(plan, roster):
    planned = plan(class_with_ada(quiz=[0, 0, 0], roster=roster))
    assert [student.student_id for student in planned.students] == [f"s{n:02}" for n in range(1, 12)]


def test_a_student_reads_their_own_language_and_staff_the_courses(plan):
    planned = plan(class_with_ada(quiz=[0, 0, 0]), "warning", audience=Audience(languages={"s00": "zh"}))
    assert "Ada同学" in planned.students[0].text and "Hello," in planned.students[1].text
    assert [reason.text for reason in planned.students[0].reasons] == [
        "Quizzes: no mark recorded in weeks 1 to 3"
    ]


def test_profiles_say_what_sets_a_cluster_apart(plan):
    assert plan(class_with_ada(quiz=[20, 20])).clusters[1].profile == (
        "Lower than the class on quizzes (20% against 75%)."
    )
    assert [cluster.profile for cluster in plan(class_with_ada(quiz=[80, 80])).clusters] == [
        "The whole class."
    ]


def test_the_published_feedback_has_two_verdicts_and_all_eligible_advice(plan):
    table = made_up_class(40, 4, seed=7)
    table.values[0] = 0
    planned = plan(table, recipe="paper")
    assert {student.verdict for student in planned.students} <= {"warning", "encouragement"}
    assert len(planned.students[0].advice) == planned.students[0].text.count("•") == 9

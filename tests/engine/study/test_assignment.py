"""Rosters here are made up."""

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from engine.course.study_settings import StudySettings
from engine.errors import InputError
from engine.folder.made_up import made_up_class
from engine.study.assignment import assign
from engine.study.statistics.balance import balance

ROSTER = made_up_class(62, 2, seed=1).students
THREE = {name: {"treatment": name} for name in ("feedback", "neutral", "nothing")}
SECTIONS = {
    "fed": {"treatment": "feedback", "sections": "a"},
    "not": {"treatment": "nothing", "sections": ["B", 3]},
}


def at_random(seed=1, stratify=("section", "Gender")):
    return StudySettings(assignment="individual", arms=THREE, seed=seed, stratify=stratify)


def test_sections_give_arms_and_other_sections_get_none():
    roster = ROSTER.head(4).assign(section=["A", "b ", "3", "Z"])
    assert assign(StudySettings(arms=SECTIONS), roster, {}) == {"s001": "fed", "s002": "not", "s003": "not"}


def test_a_section_move_does_not_move_the_arm():
    assert assign(StudySettings(arms=SECTIONS), ROSTER.head(2), {"s001": "not"}) == {"s002": "fed"}


def test_the_rosters_arm_may_be_blank_but_not_misspelt():
    roster = ROSTER.head(3).assign(arm=["Feedback", "", "control"])
    assert assign(StudySettings(), roster, {}) == {"s001": "feedback", "s003": "control"}
    with pytest.raises(InputError, match='s002 the arm "contorl"'):
        assign(StudySettings(), roster.assign(arm=["feedback", "contorl", ""]), {})


@given(st.integers(0, 10**6), st.integers(3, 62), st.integers(0, 20))
def test_lots_are_even_within_each_stratum_also_for_late_joiners(seed, size, late):
    roster = ROSTER.head(size)
    arms = assign(at_random(seed), roster.head(size - min(late, size)), {})
    for present in range(len(arms) + 1, size + 1, 7):
        arms |= assign(at_random(seed), roster.head(present), arms)
    arms |= assign(at_random(seed), roster, arms)
    counts = pd.crosstab([roster["section"], roster["gender"]], pd.Series(arms)).reindex(
        columns=list(THREE), fill_value=0
    )
    assert len(arms) == size
    assert (counts.max(axis=1) - counts.min(axis=1)).max() <= 1
    assert late or counts.sum().max() - counts.sum().min() <= 1


def test_lots_depend_on_the_seed_and_not_on_the_order_of_rows():
    arms = assign(at_random(), ROSTER, {})
    assert arms == assign(at_random(), ROSTER.iloc[::-1], {})
    assert arms != assign(at_random(seed=2), ROSTER, {})


def test_each_student_is_as_likely_to_be_in_each_arm():
    drawn = pd.DataFrame([assign(at_random(seed, ()), ROSTER.head(4), {}) for seed in range(300)])
    assert drawn.apply(pd.Series.value_counts).stack().between(70, 130).all()


def test_a_mark_is_stratified_in_thirds():
    roster = ROSTER.head(54).assign(pre=range(54))
    arms = pd.Series(assign(at_random(stratify="pre"), roster, {}))
    assert (pd.crosstab(roster["pre"] // 18, arms) == 6).all(axis=None)
    with pytest.raises(InputError, match="stratify names year"):
        assign(at_random(stratify="year"), roster, {})


def test_balance_gives_means_shares_and_standardised_differences():
    traits = pd.DataFrame(
        {"pre": [1.0, 3, 3, 5], "gender": ["F", "f", "M", ""], "age": ["20", "", "22", "22"]}
    )
    rows = balance(traits, pd.Series(["a", "a", "b", "b"]), ["a", "b"]).cells
    assert rows[1] == ["Pre-test", "mean", "2.00", "4.00", "1.41"]
    assert rows[3][:4] == ["Gender", "% F", "100.00", "0.00"]
    assert rows[5][:4] == ["Age", "mean", "20.00", "22.00"]


@pytest.mark.parametrize(
    ("design", "message"),
    [
        ({"arms": {"only": {"treatment": "feedback"}}}, "at least 2"),
        ({"arms": SECTIONS | {"third": {"treatment": "neutral", "sections": "A"}}}, "in two arms"),
        ({"arms": SECTIONS | {"third": {"treatment": "neutral"}}}, "give the arm third its sections"),
        ({"arms": SECTIONS, "assignment": "individual"}, "names sections"),
        ({"stratify": "gender"}, "stratify needs"),
        ({"post": {}}, "name a file"),
    ],
)
def test_a_design_that_contradicts_itself_is_refused(design, message):
    with pytest.raises(ValidationError, match=message):
        StudySettings(**design)

import json

import pytest
from statsmodels.stats.power import TTestIndPower

from engine.folder.made_up import made_up_class, write_table


def power(headway, *arguments):
    result = headway("study", "power", *arguments, "--format", "json")
    return json.loads(result.out), result.err


def course(folder, first, second, sections):
    table = made_up_class(120, 2, seed=1)
    table.students["section"] = list(sections) * (120 // len(sections))
    write_table(table, folder)
    (folder / "course.toml").write_text(
        f'name = "Made up"\nweeks = 10\n[study.arms]\n'
        f'b = {{treatment = "nothing", sections = {list(second)}}}\n'
        f'a = {{treatment = "feedback", sections = {list(first)}}}\n'
    )
    return folder


def test_with_no_covariate_it_is_the_t_tests_figure(headway):
    rows, _ = power(headway, "--sizes", 300, 200, "--sd", 10)
    assert rows[0]["effect_sd"] == pytest.approx(
        TTestIndPower().solve_power(None, 300, 0.05, 0.8, 2 / 3), rel=0.003
    )
    assert rows[2]["effect_points"] == pytest.approx(10 * rows[0]["effect_sd"] * 0.75**0.5)


def test_a_course_needs_only_its_roster_and_nothing_is_stored(headway, tmp_path):
    rows, remarks = power(
        headway, course(tmp_path / "c", "A", "B", "AAB"), "--analysed", 0.5, "--correlation", 0.5
    )
    assert [(row["arm"], row["n"], row["n_versus"]) for row in rows] == [("a", 40, 20)]
    assert "can't be told apart" in remarks
    assert not (tmp_path / "headway.db").exists()


def test_several_whole_classes_detect_less_than_their_students_suggest(headway, tmp_path):
    rows, _ = power(headway, course(tmp_path / "c", "ABC", "DEF", "ABCDEF"))
    assert all(row["effect_sd_by_class"] > 1.5 * row["effect_sd"] for row in rows)


def test_three_arms_are_held_to_the_adjusted_level_of_their_analysis(headway, tmp_path):
    folder = course(tmp_path / "c", "A", "B", "ABC")
    with (folder / "course.toml").open("a") as settings:
        settings.write('c = {treatment = "neutral", sections = ["C"]}\n')
    rows, remarks = power(headway, folder)
    two_arms, _ = power(headway, "--sizes", 40, 40, "--alpha", 0.05 / 3)
    assert rows[0]["effect_sd"] == pytest.approx(two_arms[0]["effect_sd"])
    assert "at 0.05 that is adjusted, as the analysis is, for the 3 pairs" in remarks


@pytest.mark.parametrize("arguments", [(), ("--sizes", 1, 50), ("--sizes", 9, 9, "--power", "nan")])
def test_an_impossible_question_is_refused(headway, arguments):
    assert headway("study", "power", *arguments).code == 2

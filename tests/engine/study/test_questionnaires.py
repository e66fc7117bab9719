"""Answers here are made up, but for the published set."""

import json

import pytest

from engine.course.study_settings import Survey
from engine.errors import InputError
from engine.study.instrument import find_instrument, read_instrument
from engine.study.questionnaires import read_answers, score
from engine.study.schedule import instrument_of

LOAD = read_instrument(find_instrument("cognitive_load"))


def write(path, text):
    path.write_text(text)
    return path


def test_reproduces_the_published_alphas(headway, shared, tmp_path):
    backwards = {"A1", "C4", "C5", "E1", "E2", "O2", "O5"}
    items = "".join(
        f'[[items]]\nid = "{item}"\nsubscale = "{item[0]}"\nreversed = {str(item in backwards).lower()}\n'
        for item in (f"{trait}{number}" for trait in "ACENO" for number in range(1, 6))
    )
    definition = write(tmp_path / "bfi.toml", "points = 6\ntotal = false\n" + items)
    result = headway(
        "study",
        "score",
        definition,
        shared / "data/statistics/bfi.csv",
        "--id",
        "rownames",
        "--format",
        "json",
    )
    alphas = {row["scale"]: round(row["alpha"], 2) for row in json.loads(result.out)}
    assert alphas == {"A": 0.70, "C": 0.73, "E": 0.76, "N": 0.81, "O": 0.60}


def test_alpha_and_scores_of_a_file_with_two_rounds(headway, tmp_path):
    rows = "a,5,1,1\nb,5,2,3\nc,5,3,2\na,10,4,4\nb,10,4,4\nc,10,4,4\n"
    answers = write(tmp_path / "a.csv", "student_id,week,effort,load\n" + rows)
    found = json.loads(headway("study", "score", "cognitive_load", answers, "--format", "json").out)
    assert [(row["week"], row["alpha"]) for row in found] == [(5, pytest.approx(2 / 3)), (10, None)]
    each = headway("study", "score", "cognitive_load", answers, "--students", "--format", "csv").out
    assert each.splitlines()[:3] == ["student_id,week,total", "a,5,2.0", "b,5,5.0"]


def test_reversed_items_subscales_and_a_few_skipped(headway, tmp_path):
    text = headway("study", "questionnaire", "psychological_quality").out
    instrument = read_instrument(
        write(tmp_path / "own.toml", text.replace("reversed = false", "reversed = true", 1))
    )
    rows = [
        "student_id," + ",".join(instrument.ids),
        "a" + ",5" * 27,
        "b,," + "4," * 25 + "4",
        "c,,," + "4," * 24 + "4",
    ]
    scores = score(read_answers(write(tmp_path / "a.csv", "\n".join(rows)), instrument), instrument)
    assert scores.loc["a"].to_dict() == {"total": 131, "cognition": 41, "personality": 45, "adaptability": 45}
    assert scores.loc["b", "cognition"] == 36
    assert scores.loc["c"].isna().to_dict() == {
        "total": False,
        "cognition": True,
        "personality": False,
        "adaptability": False,
    }


def test_ids_get_back_the_zeros_that_a_spreadsheet_dropped(tmp_path):
    answers = write(tmp_path / "a.csv", "ID,Effort,Load\n123,1,2\nAB1,3,4\n7,5,6\n")
    assert list(read_answers(answers, LOAD, ["00123", "ab1", "07", "007"]).index) == ["00123", "ab1", "7"]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("a,0,1", "row 2, column effort"),
        ("a,1,10", "not from 1 to 9"),
        ("a,1,1\na,2,2", "row 3"),
        (",1,1", "no student_id"),
    ],
)
def test_bad_answers_are_refused_by_row(tmp_path, rows, message):
    with pytest.raises(InputError, match=message):
        read_answers(write(tmp_path / "a.csv", "student_id,effort,load\n" + rows), LOAD)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('points = 5\nitems = [{id = "a"}, {id = "b", reverse = true}]', "item 2 reverse"),
        ('points = 5\nitems = [{id = "a"}, {id = "A"}]', "same id"),
        ("points = ", "TOML"),
    ],
)
def test_a_bad_definition_is_refused_by_place(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read_instrument(write(tmp_path / "own.toml", text))


def test_items_with_no_words_can_be_scored_but_not_asked(tmp_path):
    assert instrument_of(tmp_path, "psychological_quality", Survey(weeks=[1], send=False)).points == 5
    with pytest.raises(InputError, match="q1 has no text"):
        instrument_of(tmp_path, "psychological_quality", Survey(weeks=[1]))

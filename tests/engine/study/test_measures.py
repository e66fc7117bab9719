"""Marks here are made up."""

import math

import pytest

from engine.course.study_settings import Measure
from engine.errors import InputError
from engine.study.measures import NotTakenError, read_measure


def marks(folder, text, **settings):
    (folder / "tests.csv").write_text(text)
    return read_measure(
        folder, "post", Measure(file="tests.csv", **settings), ["a", "b", "c"]
    ).by_student.to_dict()


def test_coursework_is_forty_percent_and_the_exam_sixty(tmp_path):
    found = marks(tmp_path, "student_id,Coursework,Exam\na,50,100\nb,80,\n")
    assert found["a"] == 80 and math.isnan(found["b"])


def test_named_columns_with_other_weights_and_an_excused_item(tmp_path):
    text = "student_id,Essay 1,Essay 2,Final\na,40,60,100\nb,,60,0\n"
    assert marks(tmp_path, text, coursework=["essay 1", "Essay 2"], exam="Final", coursework_weight=0.5) == {
        "a": 75,
        "b": 30,
    }


def test_a_test_not_yet_taken_is_told_apart_from_a_wrong_file(tmp_path):
    with pytest.raises(NotTakenError, match="no column post"):
        marks(tmp_path, "student_id,pre\na,50\n")
    with pytest.raises(InputError, match="none of its student ids") as wrong:
        marks(tmp_path, "student_id,post\nx,50\n")
    assert not isinstance(wrong.value, NotTakenError)


def test_named_gradebook_items_are_taken_out_of_a_hundred(tmp_path):
    (tmp_path / "course.toml").write_text('name = "Made up"\nweeks = 10\nstart = 2027-01-25\n')
    (tmp_path / "exports").mkdir()
    (tmp_path / "exports/grades.csv").write_text(
        "Student,ID,SIS User ID,SIS Login ID,Section,Essay (11),Final exam (12)\n"
        "    Points Possible,,,,,20,50\n"
        '"Example, Ada",1,a,ada,A,10,50\n"Sample, Bo",2,b,bo,B,20,\n"Demo, Chen",3,c,chen,B,20,25\n'
    )
    found = read_measure(tmp_path, "post", Measure(coursework="essay", exam="Final exam"), []).by_student
    assert found.dropna().to_dict() == {"a": 80, "c": 70}
    with pytest.raises(NotTakenError, match="It has: Essay, Final exam"):
        read_measure(tmp_path, "post", Measure(exam="Finals"), [])

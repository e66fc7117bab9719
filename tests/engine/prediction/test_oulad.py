import shutil

import numpy as np
import pytest

from engine.course.signals import POSITION
from engine.errors import InputError
from engine.folder.load import load_course
from engine.prediction.oulad import convert

RUN = "code_module,code_presentation"
VISITS = f"{RUN},id_student,id_site,date,sum_click\n"
MADE_UP = {
    "courses": f"{RUN},module_presentation_length\nZZZ,2013J,94\n",
    "studentInfo": f"{RUN},id_student,gender,age_band,disability,final_result\n"
    "ZZZ,2013J,1,F,0-35,N,Distinction\nZZZ,2013J,2,M,35-55,Y,Withdrawn\n",
    "studentRegistration": f"{RUN},id_student,date_unregistration\nZZZ,2013J,1,?\nZZZ,2013J,2,35\n",
    "assessments": f"{RUN},id_assessment,assessment_type,date\n"
    "ZZZ,2013J,7,TMA,20\nZZZ,2013J,8,CMA,60\nZZZ,2013J,9,Exam,?\n",
    "studentAssessment": "id_assessment,id_student,date_submitted,score\n"
    "7,1,34,80\n7,2,35,70\n8,1,50,90\n9,1,94,10\n",
    "vle": f"{RUN},id_site,activity_type\nZZZ,2013J,1,oucontent\nZZZ,2013J,2,forumng\nZZZ,2013J,3,homepage\n",
    "studentVle": VISITS
    + "".join(f"ZZZ,2013J,1,{site},{day},5\n" for site, day in [(1, -9), (1, 4), (1, 4), (2, 5), (3, 5)]),
}


@pytest.fixture
def source(tmp_path):
    for name, text in MADE_UP.items():
        (tmp_path / f"{name}.csv").write_text(text)
    return tmp_path


def test_the_official_files_become_a_course_folder(source, tmp_path):
    (folder,) = convert(source, tmp_path / "out")
    table = load_course(folder).table
    assert folder.name == "oulad-zzz-2013j"
    assert table.students["passed"].tolist() == [1, 0]
    assert table.enrolled.tolist() == [[True] * 4, [True, True, False, False]]
    assert table.values[:, 1, POSITION["practical"]].tolist() == [80, 0]
    assert table.values[0, 2, POSITION["quiz"]] == 90
    assert table.values[0, :2, -3:].tolist() == [[2, 0, 2], [0, 1, 2]]


def test_real_weeks_can_be_asked_for(source, tmp_path):
    (folder,) = convert(source, tmp_path / "out", days=7)
    assert load_course(folder).settings.weeks == 14


def test_nothing_is_written_over_and_a_wrong_file_is_named(source, tmp_path):
    convert(source, tmp_path / "out")
    with pytest.raises(InputError, match="exists already"):
        convert(source, tmp_path / "out")
    (source / "vle.csv").write_text("a,b\n1,2\n")
    with pytest.raises(InputError, match=r"vle\.csv is not OULAD's"):
        convert(source, tmp_path / "other")
    assert not (tmp_path / "other").exists()


def test_marks_and_outcomes_match_the_courses_that_the_model_was_trained_on(shared, tmp_path):
    source = shutil.copytree(shared / "data/oulad", tmp_path / "source", copy_function=shutil.copyfile)
    source.chmod(0o700)
    (source / "studentVle.csv").write_text(VISITS)
    for folder in convert(source, tmp_path / "out"):
        ours, theirs = (load_course(path).table for path in (folder, shared / "data/courses" / folder.name))
        theirs = theirs.only(theirs.students.index.get_indexer(ours.students.index))
        assert ours.students[["left_week", "passed"]].equals(theirs.students[["left_week", "passed"]])
        marks = [table.values[..., POSITION["practical"]][table.enrolled] for table in (ours, theirs)]
        np.testing.assert_allclose(*marks, atol=0.06)

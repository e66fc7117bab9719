from datetime import datetime

from engine.course.confirmation import Edit
from engine.folder.answers import answer


def test_a_pull_states_deadlines_and_links_under_what_staff_set(pulled):
    pulled.pull()
    stated = pulled.load().syllabus.assessments
    assert stated["Final project"].due == datetime(2027, 2, 5, 17) and stated["Final project"].link
    assert "Lab 4" not in stated or stated["Lab 4"].hidden

    answer(pulled.folder, Edit(("syllabus", "assessments", "final project", "due"), datetime(2027, 2, 6, 9)))
    own = pulled.load().syllabus.assessments["final project"]
    assert (own.due, own.link) == (datetime(2027, 2, 6, 9), stated["Final project"].link)

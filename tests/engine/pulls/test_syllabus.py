from datetime import datetime

from engine.course.confirmation import Edit
from engine.folder.answers import answer
from engine.standing.scheme import Scheme


def test_a_pull_states_deadlines_and_links_under_what_staff_set(pulled):
    pulled.pull()
    stated = pulled.load().syllabus.assessments
    assert stated["Final project"].due == datetime(2027, 2, 5, 17) and stated["Final project"].link

    answer(pulled.folder, Edit(("syllabus", "assessments", "final project", "due"), datetime(2027, 2, 6, 9)))
    own = pulled.load().syllabus.assessments["final project"]
    assert (own.due, own.link) == (datetime(2027, 2, 6, 9), stated["Final project"].link)


def test_staff_can_change_a_stated_groups_weight(from_moodle):
    from_moodle.pull()
    weights = {"Quizzes": 30, "Written work": 30}
    answer(
        from_moodle.folder, *(Edit(("syllabus", "groups", name, "weight"), weights[name]) for name in weights)
    )
    scheme = Scheme.of(from_moodle.load().syllabus)
    assert scheme.complete and scheme.points[scheme.titles.index("Cells quiz")] == 15

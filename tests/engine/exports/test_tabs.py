import pytest

from tests.engine.exports.readers.reading import reading, workbook

HEADER = ["Student ID", "Exam (out of 20)"]
FIRST = [HEADER, ["001", 18], ["002", 8]]


def test_each_tab_is_read_or_named():
    tabs = {"Notes": [["Read me"]], "A": FIRST, "B": [HEADER, ["003", 10]], "Old": FIRST}
    tabs |= {"Staff": [["Name", "Email"], ["Tess Teacher", "t@example.org"]]}
    found = reading(workbook(tabs, hidden=["Old"]), "marks.xlsx")
    assert [one.export.notes[0] for one in found.downloads] == ['tab "A"', 'tab "B"']
    assert found.downloads[0].export.left_out == (
        'tab "Notes" not read: it is no kind of table that Headway knows',
        'tab "Old" not read: it is hidden',
        'tab "Staff" not read: it only lists people',
    )


@pytest.mark.parametrize(("choice", "marks"), [(0, [90, 75, 95]), (2, [90, 40, None])])
def test_a_second_tab_for_the_same_students_is_asked_about(course, choice, marks):
    resits = [["Student ID", "Exam (out of 100)"], ["001", 20], ["002", 75], ["003", 95]]
    course.roster(3).put("week-01/exam.xlsx", workbook({"First": FIRST, "Resit": resits}))
    assert course.column("quiz", 1) == [90, 40, None]
    course.answer("tab:Resit", choice)
    assert course.column("quiz", 1) == marks


def test_a_series_of_tabs_is_proposed_as_separate_work(course):
    course.roster(2).put(
        "week-02/exam.xlsx", workbook({"Week 1": FIRST, "Week 2": [HEADER, ["001", 5], ["002", 9]]})
    )
    course.answer("tab:Week 2")
    assert [work.title for work in course.load().table.gradebook.works] == ["Exam", "Week 2: Exam"]

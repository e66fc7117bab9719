import pytest

from engine.errors import InputError, NotCoveredError
from engine.folder.load import item_scores, load_weeks
from tests.engine.exports.made_up import canvas, day, event, gradebook, log, steady

ALL = [50, 55, 60, 65, 70, 75, 80, 85, 90, 95]
ONE_GAP = [*ALL[:9], None]


def test_an_item_belongs_to_the_first_snapshot_that_marks_it(course):
    course.put("week-01/g.csv", gradebook({"Lab 1": ALL, "Lab 2": [None] * 10}))
    course.put("Grades-20270208-0900.csv", gradebook({"Lab 1": ALL, "Lab 2": ALL[::-1]}))
    assert (course.column("practical", 1), course.column("practical", 2)) == (ALL, ALL[::-1])
    findings = course.load().findings
    assert (findings.newly_marked, findings.doubts, findings.questions) == (("Lab 1", "Lab 2"), (), ())


def test_content_dates_a_snapshot_before_its_name_and_folder_do(course):
    course.put("week-01/g 2027-02-08.csv", gradebook({"Lab": ALL}, taken=day(4)))
    assert course.load().table.week == 3


def test_course_toml_beats_own_dates_which_beat_the_snapshot(course):
    handed_in = [
        event(who, day(2, 3), "A submission has been submitted.", "Assignment: Lab") for who in range(10)
    ]
    course.put("week-04/g.csv", gradebook({"Lab": ALL})).put("log.csv", log(steady(range(1, 5)) + handed_in))
    assert course.column("practical", 2) == ALL
    assert course.set("[exports.items.lab]\nweek = 3").column("practical", 3) == ALL


def test_a_later_mark_corrects_but_a_backtest_reads_what_was_known(course):
    course.put("week-01/g.csv", gradebook({"Lab": ONE_GAP})).put(
        "week-02/g.csv", gradebook({"Lab": [99, *ALL[1:]]})
    )
    assert course.column("practical", 1) == [99, *ALL[1:]]
    assert course.column("practical", 1, known_after=1) == [*ALL[:9], 0]
    assert [known.table.values[0, 0, 2] for known in load_weeks(course.confirm().path)] == [50, 99]


def test_one_sections_file_never_erases_anothers(course):
    course.put("week-01/a.csv", gradebook({"Lab": ALL[:5]})).put(
        "week-01/b.csv", gradebook({"Lab": ALL[5:]}, range(5, 10))
    )
    course.put("week-02/all.csv", gradebook({"Lab": ALL[:5] + [None] * 5}))
    assert course.column("practical", 1) == ALL


def test_a_gap_counts_only_once_marking_is_finished(course):
    course.put("week-01/g.csv", gradebook({"Lab": ALL[:6] + [None] * 4}))
    assert course.column("practical", 1)[6:] == [None] * 4
    course.put("week-02/g.csv", gradebook({"Lab": ALL[:6] + [None] * 4}))
    assert course.column("practical", 1)[6:] == [0] * 4
    assert course.details("no_mark")[0] == ["007", "Lab", ""]
    assert course.set("[exports.items.Lab]\nmarking_finished = false").column("practical", 1)[9] is None
    assert course.set("[exports.items.Lab]\noptional = true").column("practical", 1)[9] is None


def test_a_submission_in_any_file_keeps_a_gap_blank(course):
    handed_in = event(9, day(1, 3), "A submission has been submitted.", "Assignment: Lab")
    course.put("week-01/g.csv", gradebook({"Lab": ONE_GAP})).put("log.csv", log([*steady([1]), handed_in]))
    assert course.column("practical", 1) == ONE_GAP


def test_a_section_that_has_no_marks_is_not_blamed(course):
    course.roster(sections="AAAAAAAABB").put(
        "week-01/g.csv", gradebook({"Lab": [*ALL[:7], None, None, None]})
    )
    assert course.column("practical", 1)[7:] == [0, None, None]


def test_an_item_may_be_set_for_one_section(course):
    course.roster(sections="AAAAABBBBB").put("week-01/g.csv", gradebook({"Lab": ONE_GAP}))
    assert course.set('[exports.items.Lab]\nsection = "A"').column("practical", 1)[9] is None
    with pytest.raises(InputError, match="The sections are: A, B"):
        course.set('[exports.items.Lab]\nsection = "C"').load()


def test_columns_that_complement_each_other_accuse_nobody(course):
    course.put(
        "week-01/g.csv", gradebook({"Essay EN": [*ALL[:8], None, None], "Essay DE": [None] * 8 + ALL[8:]})
    )
    assert course.column("practical", 1) == ALL
    assert course.waiting()["Essay"].versions == ("Essay EN", "Essay DE")
    course.confirm()
    assert (course.column("practical", 1), course.questions(), course.details("no_mark")) == (ALL, {}, [])


def test_the_best_of_a_resit_counts(course):
    course.put("week-01/g.csv", gradebook({"Essay": ALL, "Essay resit": [80, 10] + [None] * 8}))
    course.confirm()
    assert course.column("practical", 1) == [80, *ALL[1:]]


def test_an_unknown_maximum_is_asked_and_blank_meanwhile(course):
    course.put("week-01/g.csv", gradebook({"Quiz: One (Real)": [8, 9, 4]}))
    assert (course.told().table.signals, course.waiting()["One"].maximum) == ((), 10)
    course.confirm()
    assert course.column("quiz", 1) == [80, 90, 40]
    too_low = "[exports]\nnever_hides_marks = true\nitems.One.maximum = 5"
    assert course.set(too_low).waiting()["One"].maximum == 10


def test_an_undated_gradebook_gets_a_question_not_a_guess(course):
    course.put("g.csv", gradebook({"Lab": ALL}))
    with pytest.raises(NotCoveredError, match='In which week was "Lab" due'):
        course.load()
    assert course.set("[exports.items.Lab]\nweek = 2").column("practical", 2) == ALL


def test_undated_gradebooks_that_disagree_are_asked_about(course):
    course.set("[exports.items.Lab]\nweek = 1").put("a.csv", gradebook({"Lab": ALL}))
    course.put("b.csv", gradebook({"Lab": [99, *ALL[1:]]}))
    assert course.column("practical", 1) == [None, *ALL[1:]]
    assert [key[:5] for key in course.questions()] == ["date:"]


def test_a_rename_is_asked_about_and_not_counted_twice(course):
    course.put("week-01/g.csv", gradebook({"Lab": ALL})).put("week-02/g.csv", gradebook({"Cells lab": ALL}))
    assert course.column("practical", 2) == [None] * 10
    course.answer("rename:Cells lab")
    assert (course.column("practical", 1), course.column("practical", 2)) == (ALL, [None] * 10)
    assert course.details("mark")[0][1] == "Cells lab"


def test_an_id_settles_a_rename(course):
    course.put("week-01/g.csv", canvas({"Lab (7)": (10, [1, 2, 3, 4])}))
    course.put("week-02/g.csv", canvas({"Cells (7)": (10, [1, 2, 3, 5])}))
    assert (course.column("practical", 1), course.questions()) == ([10, 20, 30, 50], {})


def test_a_total_under_any_name_is_no_item(course):
    first, second = [3, 9, 4, 7, 1, 8, 2, 6, 5, 10], [5, 1, 8, 8, 2, 9, 4, 3, 7, 6]
    both = [one + 2 * other for one, other in zip(first, second, strict=True)]
    course.put(
        "week-01/g.csv",
        gradebook({"Quiz: A (Real)": first, "Quiz: B (Real)": second, "Coursework (Real)": both}),
    )
    assert set(course.waiting()) == {"A", "B"}


def test_item_scores_has_totals_and_leaves_gaps_blank(course):
    scores = item_scores(course.put("g.csv", canvas({"Exam (1)": (20, [5, 10, 20, ""])})).path)
    assert scores["Exam"].fillna(-1).to_dict() == {"001": 25, "002": 50, "003": 100, "004": -1}
    assert scores["Current Score"].tolist() == [50] * 4


def test_a_stale_gradebook_is_doubted(course):
    course.put("week-01/g.csv", gradebook({"Lab": ALL})).put("log.csv", log(steady([1, 2])))
    assert "from before the end of week 2" in course.load().findings.doubts[0]
    assert course.load(1).findings.doubts == ()


def test_a_teachers_own_figure_overrides_and_is_not_contradicted(course):
    course.put("week-01/g.csv", gradebook({"Lab": ONE_GAP})).own("weeks.csv", "student_id,week,W\n10,1,77\n")
    assert (course.column("practical", 1), course.details("no_mark")) == ([*ALL[:9], 77], [])


def test_a_student_can_be_excused_where_the_gradebook_cannot_say_so(course):
    course.put("week-01/g.csv", gradebook({"Lab": [None, None, *ALL[2:]]}))
    assert course.set('[exports.items.Lab]\nexcused = ["001"]').column("practical", 1)[:2] == [None, 0]
    with pytest.raises(InputError, match="names 01x, who is no student"):
        course.set('[exports.items.Lab]\nexcused = ["01x"]').load()


def test_check_lists_an_item_once_and_asks_for_no_file_that_it_has(course):
    for week in (1, 2):
        course.put(f"week-0{week}/g.csv", gradebook({"Lab": [None] * 10, "Essay": [None] * 10}))
    assert course.notes().count("Lab: practical") == 1
    asked = " ".join(course.load().findings.downloads)
    assert "For clicks" in asked and "For practical" not in asked


def test_titles_part_the_weeks_of_a_late_first_gradebook(course):
    marks = {"Week 1 lab": [20] * 10, "第2周作业": [None, *[50] * 9], "Week 9 essay": [80] * 10}
    course.put("week-03/g.csv", gradebook(marks))
    assert [course.column("practical", week)[0] for week in (1, 2, 3)] == [20, 0, 80]

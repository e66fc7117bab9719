import shutil
from datetime import datetime

import numpy as np
import pytest

from bot.workflows.week.planning import preview_week
from engine.course.gradebook import Progress
from engine.course.signals import POSITION
from engine.folder.load import load_course
from engine.folder.new import create_course
from tests.engine.pulls.conftest import pulled_from
from tests.support.platforms.course import START, ZONE, on


def activity(course, student):
    values = course.table.values[course.table.students.index.get_loc(student), :, POSITION["clicks"]]
    return [None if np.isnan(value) else value for value in values]


def test_one_pull_gives_a_week_with_nothing_to_ask(pulled):
    pulled.pull()
    course = pulled.load()
    assert course.table.week == 6 and not (course.findings.questions or course.findings.doubts)
    assert [file.name for file in course.findings.files] == ["pulls"]
    # Only whether anyone has more time for a Moodle quiz is beyond the API.
    waiting = [item.title for item in course.findings.confirmation.items]
    assert set(waiting) <= ({"Cells quiz", "Genetics check"} if "view.php" in pulled.server.url else set())
    assert {
        cell: pulled.cell(*cell)[0]
        for cell in (
            ("002608", "Lab 2"),
            ("002604", "Lab 2"),
            ("002607", "Lab 3"),
            ("002607", "Genetics check"),
        )
    } == {
        ("002608", "Lab 2"): Progress.WITHHELD,
        ("002604", "Lab 2"): Progress.NO_MARK,
        ("002607", "Lab 3"): Progress.NOTHING_SEEN,
        ("002607", "Genetics check"): Progress.NOTHING_SEEN,
    }
    assert pulled.cell("002611", "Lab 1")[0] is Progress.NOT_SET, "it was due before they joined"
    details = course.table.details
    assert (
        "Check your units: 3 < 5." in details["text"].tolist()
        and "Lab 4" not in details["title"][details["kind"] == "mark"].tolist()
    )
    assert details["word"][details["title"] == "Poster"].isin(["Not yet", "Competent", "Excellent"]).all()
    assert not course.table.enrolled[course.table.students["name"] == "Ivan Petrov", -1].any()


def test_wrong_answers_come_with_the_platforms_explanations(pulled):
    pulled.server.course.cell("s07", "Cells quiz").handed_in = on(2, 5)
    pulled.pull(on(3, 0, 8))
    details = pulled.load().table.details
    wrong = details[(details["kind"] == "wrong_answer") & (details["student_id"] == "002607")]
    assert wrong[["title", "text"]].to_numpy().tolist() == [
        ["Plant cells have a wall.", "The wall is made of cellulose."]
    ]


def test_a_later_pull_takes_back_a_mark_and_a_backtest_still_sees_it(pulled):
    course = pulled.server.course
    pulled.pull(on(6, 0, 8))
    course.cell("s02", "Lab 1").hidden, course.cell("s02", "Lab 2").points = True, None
    pulled.pull(on(6, 3))
    pulled.pull(on(7, 0, 8))
    assert [pulled.cell("002602", title)[0] for title in ("Lab 1", "Lab 2")] == [
        Progress.WITHHELD,
        Progress.HANDED_IN,
    ]
    assert pulled.cell("002602", "Lab 1", week=5) == (Progress.MARKED, 60)


@pytest.mark.parametrize("change", ["deleted", "hidden"])
def test_work_that_is_deleted_or_hidden_is_no_longer_asked_of_anyone(pulled, change):
    course = pulled.server.course
    pulled.pull(on(6, 0, 8))
    for title in ("Lab 2", "Final project"):
        course.piece(title).visible = False
        course.work = [work for work in course.work if work.visible or change == "hidden"]
    pulled.pull(on(7, 0, 8))
    loaded = pulled.load()
    assert "Lab 2" not in loaded.table.details["title"].tolist()
    project = loaded.syllabus.assessments.get("Final project")
    assert project is None or not (project.due or project.link)


def test_students_join_leave_and_come_back_without_a_question(pulled):
    course = pulled.server.course
    jo, kiran = course.students.pop(10), course.student("s12")
    pulled.pull(on(3, 0, 1))
    course.students.append(jo)
    course.students.remove(kiran)
    course.student("s02").suspended = True
    pulled.pull(on(5, 2))
    course.student("s02").suspended = False
    pulled.pull(on(7, 0, 8))
    loaded = pulled.load()
    weeks = loaded.table.students.set_index("name")[["joined_week", "left_week"]].fillna(0)
    assert weeks.loc[["Jo Mensah", "Kiran Rao", "Ben Carter"]].to_numpy().tolist() == [[3, 0], [0, 5], [0, 0]]
    assert not loaded.findings.questions


def test_daily_pulls_give_the_days_active(from_moodle):
    for day in range(15):
        from_moodle.pull(on(1, day, 0, 10))
    from_moodle.pull(on(7, 0, 8))
    course = from_moodle.load()
    assert course.table.sources["clicks"] == "days"
    assert activity(course, "002601")[:2] == [4, 4] and activity(from_moodle.load(2), "002601") == [4, 4]
    assert activity(course, "002604") == [3, 2, 1, 1, 0, 0]


def test_days_active_are_worded_as_days(from_moodle):
    course = from_moodle.server.course
    course.work, course.pages, course.threads = [], {}, {}
    for day in range(21, 43):
        from_moodle.pull(on(1, day, 0, 10))
    plans = {plan.student_id: plan for plan in preview_week(from_moodle.folder).plan.students}
    assert "on at least 4 days in week 6" in plans["002601"].text
    assert "Days active: none in weeks 5 and 6" in [reason.text for reason in plans["002604"].reasons]


def test_a_deadline_that_moodle_may_have_overridden_is_not_stated_flatly(from_moodle):
    from_moodle.server.course.piece("Genetics check").due = on(7, 3, 17)
    from_moodle.pull()
    text = next(
        plan.text for plan in preview_week(from_moodle.folder).plan.students if plan.student_id == "002607"
    )
    (quiz,) = (line for line in text.splitlines() if "“Genetics check” is due" in line)
    assert "If you've been given a later date" in quiz and text.count("a later date") == 1


def test_a_deadline_that_was_far_off_at_an_earlier_pull_needs_no_confirming_once_it_has_passed(from_moodle):
    from_moodle.pull(on(1))
    from_moodle.pull(on(7, 0, 8))
    assert "Lab 3" not in [item.title for item in from_moodle.load().findings.confirmation.items]
    assert from_moodle.cell("002604", "Lab 3")[0] is Progress.NO_MARK


def test_a_week_in_which_someone_was_not_seen_is_blank_unless_they_are_known_to_have_stayed_away(from_moodle):
    from_moodle.server.course.student("s04").visits += [on(5, 3, 12), on(7, 0, 7)]
    from_moodle.pull()
    assert activity(from_moodle.load(), "002604")[4:] == [None, None]


def test_canvas_gives_page_views_or_else_days(canvas, tmp_path):
    pulled = pulled_from(canvas, tmp_path / "course")
    pulled.pull()
    assert (
        activity(pulled.load(), "002604") == [18, 12, 6, 6, 0, 0]
        and "clicks" not in pulled.load().table.sources
    )
    canvas.denied = {"activity"}
    pulled.pull()
    assert pulled.load().table.sources["clicks"] == "days"
    assert "Analytics" in pulled.load().findings.files[0].attention[-1]


def test_a_log_is_used_while_it_spans_the_week(from_moodle, shared):
    shutil.copy(
        shared / "data/moodle-5/exports/log/logs_BIO101_20261228-0801.csv", from_moodle.folder / "exports"
    )
    from_moodle.pull()
    course = from_moodle.load()
    assert "clicks" not in course.table.sources and min(activity(course, "002601")) > 7
    assert not course.findings.questions
    from_moodle.pull(on(8, 0, 1))
    course = from_moodle.load()
    assert activity(course, "002601") == [4, 4, 4, 4, 4, 4, 0] and "log" not in str(course.findings.doubts)


def test_the_same_marks_by_download_and_by_pull(from_moodle, shared, tmp_path):
    create_course(folder := tmp_path / "downloaded", "Biology", 12, START, ZONE.key)
    downloads = shared / "data/moodle-5/exports/gradebook-real-percentage-letter-feedback"
    shutil.copy(next(downloads.glob("*.csv")), folder / "exports")
    from_moodle.pull()
    by_file, by_pull = load_course(folder, assume_yes=True).table, from_moodle.load().table
    compared, only_in_the_file = 0, set()
    for student in by_file.students.index:
        for work in by_pull.gradebook.works:
            if work.signal == "video":
                continue
            file_score, score = (
                table.gradebook.score[table.students.index.get_loc(student), table.gradebook.find(work.title)]
                for table in (by_file, by_pull)
            )
            if np.isnan(score) and not np.isnan(file_score):
                only_in_the_file.add(work.title if work.title == "Lab 4" else (student, work.title))
            elif not np.isnan(score):
                compared += 1
                assert score == pytest.approx(file_score, abs=0.05), (student, work.title)
    assert compared == 60
    assert only_in_the_file == {"Lab 4", ("002608", "Lab 2"), ("002609", "Lab 1")}, "hidden, and excluded"


def test_the_syllabus_is_filled_in_under_what_staff_have_set(from_moodle):
    with (from_moodle.folder / "course.toml").open("a") as settings:
        settings.write('[syllabus.assessments."Lab 1"]\ndue = 2026-11-21T09:00:00\n')
    from_moodle.pull()
    syllabus = from_moodle.load().syllabus
    assert (syllabus.groups["Labs"].weight, syllabus.groups["Labs"].drop_lowest) == (40, 1)
    assert [syllabus.assessments[title].due for title in ("Lab 1", "Lab 2")] == [
        datetime(2026, 11, 21, 9),
        datetime(2026, 11, 27, 17),
    ]
    assert syllabus.assessments["Lab 1"].link.endswith("/mod/assign/view.php?id=16")

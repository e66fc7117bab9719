from datetime import timedelta

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.errors import NotCoveredError
from engine.folder.load import event_counts
from tests.engine.exports.made_up import LOG_HEADER, Folder, day, event, gradebook, log, steady, text


def test_identical_rows_count_but_overlapping_downloads_do_not(course):
    twice = [event(0, day(2, 1))] * 2
    course.put("a.csv", log(steady([1, 2]) + twice)).put("b.csv", log(twice + steady([2, 3])))
    assert [course.column("clicks", week)[0] for week in (1, 2, 3)] == [2, 4, 2]


def test_events_become_views_forum_activity_and_the_published_counts(course):
    events = [
        event(0, day(1), "Course module viewed", "File: Week 1 slides", "File"),
        event(0, day(1), "Course module viewed", "Assignment: Lab", "Assignment"),
        event(0, day(1), "Post created", "Forum: Talk", "Forum"),
        event(0, day(2), "Post created", "Forum: Talk", "Forum"),
    ]
    course.put("log.csv", log(steady([1, 2]) + events))
    assert [course.column(name, 1)[0] for name in ("clicks", "content_views", "forum_activity")] == [5, 1, 1]
    counts = event_counts(course.path, 1).iloc[0].to_dict()
    assert counts == {"visits": 2, "pages": 1, "review_slides": 1, "tasks": 1, "posts": 1}


def test_a_translated_log_is_read_by_its_descriptions(course):
    header = "Hora,Nombre completo del usuario,Contexto del evento,Componente,Nombre evento,Descripción"
    row = "Ada,Archivo: Tema,Archivo,Módulo visto,The user with id '5' viewed the 'resource' activity."
    course.put("log.csv", f'{header}\n"25/01/27, 09:00",{row}\n"31/01/27, 09:00",{row}\n', "cp1252")
    assert course.column("content_views", 1) == [2]


def test_a_week_is_covered_only_when_the_log_reaches_its_end(course):
    course.put("log.csv", log([*steady([1]), event(0, day(2, 3))]))
    with pytest.raises(NotCoveredError, match="end at week 1"):
        course.load(2)
    assert course.put("logs_X_20270208-0900.csv", log([event(0, day(2, 3))])).load().table.week == 2


def test_an_old_log_uploaded_late_does_not_cover_the_days_between(course):
    busy = [event(0, day(1) + timedelta(minutes=40 * step)) for step in range(370)]
    assert course.put("uploaded-20270208T090000Z/log.csv", log(busy)).load().table.week == 1


def test_weeks_that_no_log_spans_are_blank_and_a_stale_log_is_doubted(course):
    course.put("a.csv", log(steady([1]))).put("b.csv", log(steady([3]))).put("week-04/g.csv", gradebook({}))
    assert [course.column("clicks", week)[0] for week in (1, 2, 3)] == [2, None, 2]
    course.put("week-04/g.csv", gradebook({"Lab": [70] * 10}))
    assert course.load().findings.doubts == (
        "The course log does not span all of week 4. Download it again, for all days.",
    )


def test_last_years_log_is_doubted(course):
    old = [event(who, day(-50)) for who in range(10)]
    assert (
        "long before start"
        in course.put("a.csv", log(steady([1]))).put("old.csv", log(old)).load().findings.doubts[0]
    )


def test_an_ambiguous_date_is_asked_about(tmp_path):
    course = Folder(tmp_path, weeks=20).roster().own("weeks.csv", "student_id,week,quiz\n001,11,50\n")
    course.put("log.csv", f'{LOG_HEADER}\n"03/04/27, 09:00",Ada Example,-,C,System,Course viewed,,web,\n')
    question = course.questions()["date_order:Moodle log"]
    assert '"03/04/27, 09:00"' in question.text
    assert "date_order" in question.text
    course.answer(question.key)
    assert "on 3 Apr 2027" in course.notes()


def test_canvas_activity_counts_views_once_across_downloads(course):
    header = ["studentName", "globalStudentId", "contentType", "contentName", "pageviewCount", "startDate"]
    rows = [
        ["Ada Example", 112240000000000500, "course.pages.page", "P", 3, day(1, n).date()] for n in (0, 6)
    ]
    course.roster(2).put("a.csv", text([header, *rows])).put("b.csv", text([header, rows[1]]))
    assert course.column("content_views", 1) == [6, 0]


EVENTS = st.lists(st.tuples(st.integers(0, 4), st.integers(1, 3), st.integers(0, 6)), max_size=20)
MARKS = st.lists(st.none() | st.integers(0, 100), min_size=5, max_size=5)


@settings(max_examples=12)
@given(EVENTS, MARKS, MARKS, st.randoms(use_true_random=False))
def test_row_order_file_order_and_repeated_downloads_change_nothing(
    tmp_path_factory, clicks, first, second, random
):
    events = steady([1, 2, 3], range(5)) + [event(who, day(week, offset)) for who, week, offset in clicks]
    files = [
        log(events),
        gradebook({"Lab": first}, taken=day(2)),
        gradebook({"Lab": second, "Essay": first}, taken=day(4)),
    ]
    tidy, messy = Folder(tmp_path_factory.mktemp("tidy")), Folder(tmp_path_factory.mktemp("messy"))
    for number, content in enumerate(files):
        tidy.put(f"{number}.csv", content)
    for number, content in enumerate(random.sample([*files, *random.choices(files, k=2)], 5)):
        header, *rows = content.splitlines()
        messy.put(f"{number}.csv", "\n".join([header, *random.sample(rows, len(rows))]))
    one, other = tidy.load(), messy.load()
    pd.testing.assert_frame_equal(one.table.to_frame(), other.table.to_frame())
    pd.testing.assert_frame_equal(one.table.details, other.table.details)
    assert one.findings.questions == other.findings.questions

"""Whole terms of made-up classes, from invitation to the last acknowledgement."""

import json
from datetime import timedelta

from engine.folder.made_up import made_up_class
from tests.support.term import running_term, weekly


async def test_two_courses_go_through_ten_weeks_and_each_student_gets_the_previewed_text_once(
    database_url, tmp_path, headway
):
    async with running_term(tmp_path) as term:
        bio = term.course("bio", students=8, settings="breaks = [5]")
        art = term.course("art", students=6, seed=2, zone="Asia/Shanghai", settings='language = "zh"')
        tutors = {bio.id: await term.staff(bio), art.id: await term.staff(art)}
        classes = {bio.id: await term.students(bio), art.id: await term.students(art)}
        previewed = {}
        for week in range(1, 12):
            for course in (art, bio):
                await term.end_week(course, min(week, 10)) if week <= 10 else await term.go_to(course, week)
                digest = tutors[course.id].last
                if week == 1 or "held itself" in digest.text or "自动暂缓" in digest.text:
                    await term.press(tutors[course.id], 0, digest)
                    if week > 1:
                        await term.press(tutors[course.id], 0, tutors[course.id].last)
                if week < 10 and (course, week) != (bio, 5):
                    rows = json.loads(headway("preview", course.folder, "--format", "json").out)
                    previewed[course.id, week] = {row["student_id"]: row["text"] for row in rows}
            for course in (art, bio):
                await term.go_to(course, week, days=1, hour=10)
                student = classes[course.id]["s001"]
                if (course.id, week) in previewed:
                    await term.press(student, 0, weekly(student)[-1])

        for course, weeks in ((bio, [1, 2, 3, 4, 6, 7, 8, 9]), (art, range(1, 10))):
            for student_id, student in classes[course.id].items():
                assert [m.text for m in weekly(student)] == [
                    previewed[course.id, w][student_id] for w in weeks
                ]
            record = term.record(course)
            assert {row.state for row in record} == {"sent"}
            assert [(row.student_id, row.week) for row in record if row.acknowledged_at] == [
                ("s001", week) for week in weeks
            ]
            for row in record:
                due = course.calendar.end(row.week) + timedelta(days=1, hours=10)
                assert abs(row.sent_at - due) <= timedelta(hours=1)
        assert not any("Made-up art" in message.text for message in tutors[bio.id].messages)


async def test_names_and_notes_arrive_as_typed(term):
    name = "<3 & {{7*7}}"
    table = made_up_class(6, 10, 1)
    table.students.loc["s001", ["name", "given_name"]] = name
    course = term.course("bio", table=table)
    tutor, students = await term.staff(course), await term.students(course)
    await term.end_week(course, 3)
    await term.say(tutor, "/note s001 <b>{% raw %} *x* & y")
    await term.say(tutor, "/approve")
    await term.go_to(course, 3, days=1, hour=10)
    (message,) = weekly(students["s001"])
    assert name in message.text
    assert "<b>{% raw %} *x* & y" in message.text
    assert name in students["s001"].messages[0].text

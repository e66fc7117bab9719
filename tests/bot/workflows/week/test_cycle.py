from dataclasses import replace
from datetime import date, time

import pytest
from sqlmodel import select

from bot.store.people import Enrolment
from bot.workflows.week import cycle
from bot.workflows.week.drafting import draft_week
from engine.errors import InputError
from engine.folder.made_up import made_up_class
from tests.support.term import running_term, weekly


def got(course):
    return {len(weekly(student)) for student in course.students.values()}


def digests(course, week):
    return [
        m
        for m in course.tutor.messages
        if m.text.startswith(f"Made-up bio · week {week}") and "neutral" in m.text
    ]


def correct(course, week):
    course.table.values[0, 0, 5] -= 1
    course.publish(week)


@pytest.fixture
async def trusted(term, bio):
    """Week 3 was approved and sent, and week 4 is drafted."""
    await term.send_week(bio, 3, bio.tutor)
    await term.end_week(bio, 4)
    return bio


async def test_the_first_draft_waits_for_a_yes_with_one_nudge(term, bio):
    for days in (1, 2, 3):
        await term.go_to(bio, 3, days=days, hour=11)
    assert got(bio) == {0}
    assert sum("still waiting for you" in message.text for message in bio.tutor.messages) == 1
    await term.press(bio.tutor, "Approve")
    await term.tick()
    assert got(bio) == {1}


async def test_later_drafts_go_on_time_and_not_before(term, trusted):
    await term.go_to(trusted, 4, days=1, hour=9, minute=59)
    assert got(trusted) == {1}
    await term.wait(minutes=1)
    await term.wait(minutes=1)
    assert got(trusted) == {2}


async def test_required_approval_always_waits(term, trusted):
    trusted.configure('approval = "required"')
    await term.settle()
    await term.go_to(trusted, 4, days=2)
    assert got(trusted) == {1}


async def test_new_data_keeps_a_hold_a_skip_and_a_note(term, trusted):
    for text in ("/skip s002", "/note s001 See me", "/hold"):
        await term.say(trusted.tutor, text)
    correct(trusted, 4)
    await term.settle()
    await term.go_to(trusted, 4, days=2)
    assert got(trusted) == {1} and len(digests(trusted, 4)) == 2
    await term.say(trusted.tutor, "/approve")
    await term.tick()
    assert "See me" in weekly(trusted.students["s001"])[1].text
    assert len(weekly(trusted.students["s002"])) == 1


async def test_new_data_voids_an_approval_and_its_button(term, bio):
    old = bio.tutor.last
    await term.press(bio.tutor, "Approve")
    correct(bio, 3)
    await term.settle()
    assert "haven't approved" in (await term.press(bio.tutor, "Approve", old)).text
    await term.go_to(bio, 3, days=1, hour=10)
    assert got(bio) == {0}


async def test_a_change_that_alters_no_message_keeps_the_approval(term, bio):
    await term.press(bio.tutor, "Approve")
    bio.configure("# only a comment")
    await term.settle()
    await term.go_to(bio, 3, days=1, hour=10)
    assert got(bio) == {1} and len(digests(bio, 3)) == 1


async def test_late_data_restarts_the_review_and_files_close_together_make_one_draft(term, trusted):
    await term.go_to(trusted, 4, days=1, hour=9, minute=58)
    for _ in range(3):
        correct(trusted, 4)
        await term.wait(minutes=1)
    await term.wait(minutes=3)
    assert got(trusted) == {1} and len(digests(trusted, 4)) == 2
    await term.wait(hours=3, minutes=59)
    assert got(trusted) == {1}
    await term.wait(minutes=1)
    assert got(trusted) == {2}


async def test_without_fresh_files_staff_are_reminded_and_nothing_is_sent(term, bio):
    await term.send_week(bio, 3, bio.tutor)
    for days in range(5):
        await term.go_to(bio, 4, days=days, hour=11)
    assert sum("fresh downloads" in message.text for message in bio.tutor.messages) == 2
    assert got(bio) == {1}


async def test_files_that_fall_short_of_the_week_get_an_answer(term, bio):
    await term.go_to(bio, 4)
    correct(bio, 3)
    await term.settle()
    assert "can't draft week 4 from these files yet" in bio.tutor.last.text


async def test_a_class_gone_quiet_asks_whether_it_was_a_break(term, bio):
    await term.send_week(bio, 3, bio.tutor)
    bio.table.values[:, 3] = 0
    await term.end_week(bio, 4)
    assert "held itself" in digests(bio, 4)[0].text
    question = bio.tutor.last
    assert "break" in question.text
    await term.go_to(bio, 4, days=1, hour=15)
    assert "Not approved yet" in (await term.say(bio.tutor, "/approve")).text
    await term.press(bio.tutor, 0, question)
    await term.settle()
    await term.go_to(bio, 4, days=3)
    assert "breaks = [4]" in (bio.folder / "course.toml").read_text()
    assert got(bio) == {1}


async def test_a_jump_in_warnings_holds_the_draft(term):
    table = made_up_class(20, 10, 1)
    table.values[:] = [1, 95, 85, 0.8, 2, 85, 12, 4, 30]
    table.values[:8, 2:] = 0
    course = term.course("bio", table=table)
    course.tutor, course.students = await term.staff(course), await term.students(course)
    await term.send_week(course, 2, course.tutor)
    await term.end_week(course, 6)
    await term.go_to(course, 6, days=2)
    assert "Warnings have jumped from 0 in week 2 to 8" in digests(course, 6)[0].text
    assert got(course) == {1}


async def test_the_digest_names_the_new_the_silent_and_the_unreachable(term):
    table = made_up_class(20, 10, 1)
    table.values[:] = [1, 95, 85, 0.8, 2, 85, 12, 4, 30]
    table.values[:3] = 0
    course = term.course("bio", table=table)
    course.tutor = await term.staff(course)
    students = await term.students(course, only=["s001", "s002"])
    for week in (3, 4):
        await term.send_week(course, week, course.tutor)
        await term.press(students["s002"], "Got it")
    await term.end_week(course, 5)
    assert "Newly warned" in digests(course, 3)[0].text
    text = digests(course, 5)[0].text
    assert "Warned twice, no answer: Ada Example\n" in text
    assert "can't be reached: Chen Madeup\n" in text
    assert "Newly warned" not in text


@pytest.mark.parametrize(
    ("file", "content", "said"),
    [
        ("templates/en/student.txt", "\n{% block note %}{% if %}{% endblock %}", "student.txt, line 2"),
        ("course.toml", "name = ", "course.toml"),
        ("weeks.csv", "student_id,week,quiz\ns001,1,140\n", "140"),
    ],
)
async def test_a_broken_folder_is_reported_once_and_stops_an_approved_draft(term, bio, file, content, said):
    await term.press(bio.tutor, "Approve")
    (bio.folder / file).parent.mkdir(parents=True, exist_ok=True)
    (bio.folder / file).write_text(content)
    await term.settle()
    await term.go_to(bio, 3, days=1, hour=10)
    assert sum(said in message.text for message in bio.tutor.messages) == 1
    assert got(bio) == {0}
    assert "Done." in (await term.say(bio.students["s001"], "/stop")).text


async def test_a_crash_is_reported_and_tried_again_later(term, bio):
    bio.publish(4)
    await term.go_to(bio, 4)
    cycle.report_failure(term.runtime, bio.id, MemoryError())
    await term.settle()
    assert "MemoryError" in bio.tutor.last.text and not digests(bio, 4)
    await term.wait(minutes=31)
    assert digests(bio, 4)


async def test_one_reminder_goes_to_those_who_have_not_answered(term, bio):
    await term.send_week(bio, 3, bio.tutor)
    record = term.record(bio)
    answers, silent, *_ = (row.student_id for row in record if row.verdict != "encouragement")
    encouraged = next(row.student_id for row in record if row.verdict == "encouragement")
    await term.press(bio.students[answers], "Got it")
    for days in (2, 3, 4, 5):
        await term.go_to(bio, 3, days=days, hour=11)
    reminders = [
        sum("Just checking" in m.text for m in bio.students[key].messages)
        for key in (answers, silent, encouraged)
    ]
    assert reminders == [0, 1, 0]
    await term.press(bio.students[silent], "Got it")
    assert next(row for row in term.record(bio) if row.student_id == silent).acknowledged_at == term.now


async def test_an_approval_at_night_waits_for_the_morning(term, bio):
    await term.go_to(bio, 3, days=1, hour=23)
    assert "Wed 17 Feb, 08:00" in (await term.say(bio.tutor, "/approve")).text
    await term.go_to(bio, 3, days=2, hour=7, minute=59)
    assert got(bio) == {0}
    await term.wait(minutes=1)
    assert got(bio) == {1}


async def test_after_downtime_only_the_current_week_is_caught_up(term, trusted):
    trusted.publish(6)
    await term.go_to(trusted, 6, days=3)
    await term.settle()
    assert got(trusted) == {1}
    await term.wait(hours=4)
    assert {row.week for row in term.record(trusted) if row.state == "sent"} == {3, 6}


async def test_a_pause_stops_everything_until_resumed(term, trusted):
    await term.say(trusted.tutor, "/pause")
    await term.go_to(trusted, 4, days=2)
    assert got(trusted) == {1}
    await term.say(trusted.tutor, "/resume")
    await term.tick()
    assert got(trusted) == {2}


async def test_a_student_who_leaves_after_the_draft_gets_nothing(term, trusted):
    trusted.table.students.loc["s001", "left_week"] = 5
    trusted.publish(4)
    await term.settle()
    await term.go_to(trusted, 4, days=1, hour=10)
    assert len(weekly(trusted.students["s001"])) == 1
    assert len(weekly(trusted.students["s002"])) == 2


async def test_a_roster_that_changes_ids_keeps_links_and_sends_no_second_copy(term, bio):
    await term.send_week(bio, 3, bio.tutor)
    bio.table.students.index = "new-" + bio.table.students.index
    bio.publish(3)
    await term.settle()
    await term.send_week(bio, 4, bio.tutor)
    assert got(bio) == {2}


@pytest.mark.parametrize(
    ("start", "local"), [(date(2027, 3, 1), time(3, 30)), (date(2027, 10, 4), time(2, 30))]
)
async def test_a_send_time_inside_a_change_of_the_clocks_happens_once(term, start, local):
    settings = 'send_day = "sunday"\nsend_time = "02:30"\nquiet_hours = ["12:00", "13:00"]'
    course = term.course("bio", students=5, zone="Europe/Berlin", start=start, settings=settings)
    await term.go_to(course, 0)
    course.tutor, course.students = await term.staff(course), await term.students(course)
    await term.end_week(course, 3)
    await term.say(course.tutor, "/approve")
    await term.go_to(course, 3, days=6, hour=1)
    for _ in range(8):
        await term.wait(minutes=30)
    assert got(course) == {1}
    assert term.record(course)[0].sent_at.astimezone(course.calendar.zone).time() == local


async def test_a_rehearsal_shows_staff_the_messages_and_leaves_no_trace(tmp_path):
    async with running_term(tmp_path, preview=True) as term:
        course = term.course("bio")
        course.tutor, course.students = await term.staff(course), await term.students(course)
        heard = [len(student.messages) for student in course.students.values()]
        await term.send_week(course, 3, course.tutor)
        assert "would have gone out now" in course.tutor.last.text
        await term.go_to(course, 3, days=4)
        assert [len(student.messages) for student in course.students.values()] == heard
        assert term.record(course) == []

        term.runtime = replace(term.runtime, preview=False)
        await term.wait(hours=1)
        await term.wait(hours=5)
        assert got(course) == {0}
        assert {row.state for row in term.record(course)} == {"drafted"}


async def test_a_rehearsal_of_a_study_gives_nobody_an_arm_and_hides_the_control_arm(tmp_path):
    study = (
        '[study.arms]\nfeedback = { treatment = "feedback", sections = ["A"] }\n'
        'control = { treatment = "nothing", sections = ["B"] }'
    )
    async with running_term(tmp_path, preview=True) as term:
        course = term.course("bio", settings=study)
        tutor = await term.staff(course)
        await term.end_week(course, 3)
        assert "risk of not passing" in (await term.say(tutor, "/student s001")).text
        assert "shows no risk" in (await term.say(tutor, "/student s012")).text
        for preview, arms in ((True, {None}), (False, {None, "feedback", "control"})):
            term.runtime = replace(term.runtime, preview=preview)
            await term.tick()
            with term.runtime.reading() as work:
                assert set(work.session.exec(select(Enrolment.arm))) == arms


async def test_a_course_with_no_files_is_read_once_and_staff_are_asked_for_them(term):
    course = term.course("bio")
    tutor = await term.staff(course)
    (course.folder / "students.csv").unlink()
    await term.settle()
    await term.go_to(course, 1, hour=11)
    assert cycle.look(term.runtime, course.id) is None
    assert "fresh downloads" in tutor.last.text


async def test_a_week_drafted_early_by_hand_takes_no_hold_and_is_announced_when_due(term, trusted):
    trusted.publish(5)
    await term.settle()
    draft_week(term.runtime, trusted.id, 5)
    await term.tick()
    assert not digests(trusted, 5)
    assert "Week 4" in (await term.say(trusted.tutor, "/hold")).text
    await term.go_to(trusted, 5, days=1, hour=10)
    assert "unless you hold it" in digests(trusted, 5)[0].text
    assert got(trusted) == {1}
    await term.wait(hours=4)
    assert got(trusted) == {2}


async def test_an_approval_on_the_weeks_last_night_promises_nothing(term, bio):
    await term.go_to(bio, 3, days=6, hour=22)
    assert "won't be sent automatically" in (await term.say(bio.tutor, "/approve")).text


def test_a_send_time_that_could_never_be_kept_is_refused(term):
    with pytest.raises(InputError, match="earlier send_day"):
        term.course("bio", settings='send_day = "sunday"\nsend_time = "22:00"')

import re
from datetime import date, datetime, time, timedelta

import pytest
from sqlmodel import select

from bot.store.messages import Message, Purpose
from bot.store.people import CourseRun
from bot.workflows.backup.create import back_up
from bot.workflows.backup.restore import restore
from bot.workflows.study.gathering import _weeks
from bot.workflows.syllabus.editing import extend_deadline
from bot.workflows.syllabus.standing import student_work
from bot.workflows.week import cycle
from engine.folder.made_up_marks import MIDTERM, PASS_MARK, RETAKE
from tests.bot.workflows.study.conftest import ARMS
from tests.support.exam_course import ABSENT, SLIPPING, STRONG, WEEKS
from tests.support.exam_term import ExamTerm
from tests.support.term import running_term, weekly

WEDNESDAY, THURSDAY = "2027-02-03", "2027-02-04"
"""Of week 2. Homework 2 is due on the Thursday at 23:59."""


@pytest.fixture
async def running(stats):
    await stats.send(1)
    return stats


def titles(text):
    return re.findall(r"“(.+?)” (?:is due|is on|on) ", text)


async def test_every_reminder_of_a_term_agrees_with_the_truth(term):
    stats = await ExamTerm(term, students=6).open()
    chinese = list(stats.students)[-1]
    await stats.ask(chinese, "/language zh")
    await stats.tell(f"/extend {SLIPPING} Homework 3: 2027-02-15 09:00")
    day, arrived = stats.course.calendar.start, {who: [] for who in stats.students}
    for number in range(7 * (WEEKS + 1)):
        week, weekday = divmod(number, 7)
        if 1 <= week < WEEKS and weekday < 2:
            await (stats.approve(week) if weekday else stats.draft(week))
        for hour in (11, 17):
            await stats.at(now := datetime.fromisoformat(f"{day + timedelta(days=number)} {hour}:00"))
            for who, got in arrived.items():
                got += [(now, text) for text in stats.reminders(who)[len(got) :]]

    for who, got in arrived.items():
        due = stats.truth.due | ({"Homework 3": datetime(2027, 2, 15, 9)} if who == SLIPPING else {})
        del due["Homework 1"]  # It was due before the first approval.
        if stats.truth.marks.loc[who, MIDTERM] >= PASS_MARK:
            del due[RETAKE]
        expected = sorted(due.items(), key=lambda pair: pair[1])
        assert [now for now, _ in got] == [
            (at - timedelta(days=1)).replace(hour=17, minute=0) for _, at in expected
        ]
        for (_, text), (title, at) in zip(got, expected, strict=True):
            worth = "2.2%" if title.startswith("Homework") else "40%"
            assert set(re.findall("“(.+?)”", text)) - {"Homework"} == {MIDTERM if title == RETAKE else title}
            assert re.findall(r"[\d.]+%", text) == [worth]
            if who == chinese:
                assert f"{at.month}月{at.day}日（周{'一二三四五六日'[at.weekday()]}）{at:%H:%M}" in text
                continue
            assert f"{at:%A} {at.day} {at:%B} at {at:%H:%M}" in text
            # A gradebook can't show who has handed work in, so no reminder says that they haven't.
            assert "no submission" not in text
            assert ("If you've already done it" in text) == title.startswith("Homework")
            assert ("extension" in text) == (who == SLIPPING and title == "Homework 3")
    with term.runtime.reading() as work:
        rows = work.session.exec(
            select(Message.purpose, Message.enrolment_id, Message.week, Message.verdict)
        ).all()
    nudged = {(who, week) for purpose, who, week, _ in rows if purpose == Purpose.REMINDER}
    assert nudged == {(who, week) for _, who, week, verdict in rows if verdict not in (None, "encouragement")}
    assert any(verdict == "encouragement" for *_, verdict in rows) and nudged


async def test_deadlines_of_one_day_share_a_reminder_and_a_missed_one_goes_in_the_morning(term, running):
    stats = running
    dates = {"Quiz": "2027-02-05 00:30", "Essay": "2027-02-05", "Lab": f"{THURSDAY} 08:30"}
    await stats.tell(
        "/syllabus " + "".join(f"{name}: add\n{name}: due {due}\n" for name, due in dates.items())
    )
    await stats.tell("/pause")
    await stats.at(f"{WEDNESDAY} 17:00")
    await stats.at(f"{WEDNESDAY} 22:00")
    await stats.tell("/resume")
    await term.settle()
    assert not stats.reminders(STRONG)
    for moment in (f"{THURSDAY} 08:00", f"{THURSDAY} 17:00", "2027-02-05 08:00"):
        await stats.at(moment)
    (only,) = stats.reminders(STRONG)
    assert titles(only) == ["Homework 2", "Quiz", "Essay"]


async def test_one_that_waits_in_the_outbox_follows_the_news(database_url, term, running):
    stats, calendar = running, running.course.calendar
    term.runtime.clock.now = calendar.moment(date.fromisoformat(WEDNESDAY), time(17))

    assert cycle.look(term.runtime, stats.course.id) is None
    assert len(stats.stored_reminders()) == 6

    term.operate(stats.course, extend_deadline, SLIPPING, "Homework 2", "2027-02-07")()
    cycle.look(term.runtime, stats.course.id)
    term.runtime.clock.now += cycle.SETTLE
    cycle.look(term.runtime, stats.course.id)
    await stats.ask(ABSENT, "/reminders off")
    await term.settle()
    assert [len(stats.reminders(who)) for who in (STRONG, SLIPPING, ABSENT)] == [1, 0, 0]


async def test_none_goes_twice_across_a_restore(term, running):
    stats, archive = running, term.root.parent / f"{term.root.name}.zip"
    back_up(term.runtime, archive)
    await stats.at(f"{WEDNESDAY} 17:00")
    await stats.at(f"{WEDNESDAY} 18:00")
    restore(term.runtime, archive, term.root, replace=True)
    await stats.tell("/resume")
    await term.settle()
    for moment in (f"{WEDNESDAY} 19:00", f"{THURSDAY} 08:00", f"{THURSDAY} 17:00", "2027-02-10 17:00"):
        await stats.at(moment)
    assert list(map(titles, stats.reminders(STRONG))) == [["Homework 2"], ["Homework 3"]]


async def test_staff_preview_them_and_turn_them_off_and_a_skipped_student_is_left_alone(term, stats):
    before = await stats.tell("/reminders")
    assert (
        "once you have approved" in before
        and "Homework 1: 6 students" in before
        and "A reminder from" in before
    )
    await stats.draft(1)
    await stats.tell(f"/skip {ABSENT}")
    await stats.approve(1)
    await stats.at(f"{WEDNESDAY} 17:00")
    assert [len(stats.reminders(who)) for who in (STRONG, ABSENT)] == [1, 0]

    assert "are off" in (await term.press(stats.tutor, "Turn reminders off")).text
    await term.settle()
    await stats.at("2027-02-10 17:00")
    assert len(stats.reminders(STRONG)) == 1 and "isn't sending" in await stats.ask(STRONG, "/reminders")


async def test_those_who_agreed_to_a_weekly_message_are_offered_them(term):
    stats = ExamTerm(term)
    (own := stats.folder / "templates/en/student.txt").parent.mkdir(parents=True)
    own.write_text("{% block consent %}May we write once a week?{% endblock %}")
    await stats.open()
    await stats.send(1)
    await term.press(stats.students[STRONG], "Remind me before deadlines")
    await stats.at(f"{WEDNESDAY} 17:00")
    assert [len(stats.reminders(who)) for who in (STRONG, SLIPPING)] == [1, 0]

    await term.press(stats.students[STRONG], "Stop deadline reminders")
    await stats.send(2)
    await stats.at("2027-02-10 17:00")
    assert len(stats.reminders(STRONG)) == 1
    assert [len(weekly(stats.students[who])[-1].buttons) for who in (STRONG, SLIPPING)] == [3, 4]


async def test_a_rehearsal_sends_none(tmp_path):
    async with running_term(tmp_path, preview=True) as term:
        stats = await ExamTerm(term).open()
        await stats.send(1)
        await stats.at(f"{WEDNESDAY} 17:00")
        assert not stats.stored_reminders() and "rehearsal" in await stats.tell("/reminders")
        assert "no marks to count" in await stats.ask(STRONG, "/standing")


async def test_a_control_arm_gets_none_and_can_ask_nothing(term):
    stats = ExamTerm(term)
    stats.edit("[syllabus]", f"[study]{ARMS.replace('nothing', 'neutral')}\n[syllabus]")
    await stats.open()
    await stats.send(1)
    await stats.at(f"{WEDNESDAY} 17:00")
    sections = stats.made_up.table.students["section"]
    assert set(sections) == {"A", "B"}
    for who, section in sections.items():
        replies = [await stats.ask(who, line) for line in ("/due", "/standing", "/whatif 70 final")]
        assert ["Homework" in text or "Final" in text for text in replies] == [section == "A"] * 3
        assert len(stats.reminders(who)) == (section == "A")
        assert (term.operate(stats.course, student_work, who) is not None) == (section == "A")
    with term.runtime.reading() as work:
        weeks = _weeks(work.session, work.session.get(CourseRun, stats.course.id))
    assert (
        dict(zip(weeks["student_id"], weeks["deadline_reminders"], strict=True))
        == (sections == "A").astype(int).to_dict()
    )

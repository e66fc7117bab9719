"""What students get, and the record shows, when a service ran on after its backup and was then restored."""

from datetime import timedelta

import pytest
from sqlmodel import select, update

from bot.channels.telegram.inbox import store_updates
from bot.store.messages import Message, State
from bot.store.people import CourseRun, Enrolment
from bot.store.study import consents_to_research
from bot.workflows.backup.create import back_up
from bot.workflows.backup.restore import restore
from bot.workflows.courses.open import open_course
from bot.workflows.courses.roster import sync_roster
from bot.workflows.joining.staff import remove_member, team
from bot.workflows.joining.student_links import reissue
from bot.workflows.study.consent import record_consent
from bot.workflows.week.send_by_hand import draft_unless_released, send_now
from engine.errors import InputError
from tests.support.console import link_for, signed_in
from tests.support.term import weekly

STUDY = """
[study]
baseline_weeks = 1
arms.feedback = { treatment = "feedback", sections = ["A"] }
arms.control = { treatment = "nothing", sections = ["B"] }
questionnaires.cognitive_load = { weeks = [3] }
"""


def send_by_hand(term, course, week, force):
    week = draft_unless_released(term.runtime, open_course(term.runtime, course.folder), week)
    return term.operate(course, send_now, week, force=force)


class Story:
    """A class in which all but the last student have joined."""

    def __init__(self, term):
        self.term, self.archive = term, term.root.parent / "backup.zip"

    async def begin(self):
        self.course = self.term.course("bio", students=5)
        self.tutor = await self.term.staff(self.course)
        *early, self.late_id = self.term.links(self.course)
        self.students = await self.term.students(self.course, early)
        self.first_id, self.first = next(iter(self.students.items()))
        return self

    def back_up(self):
        back_up(self.term.runtime, self.archive)

    def restore(self, **options):
        return restore(self.term.runtime, self.archive, self.term.root, replace=True, **options)

    async def resume(self):
        await self.term.say(self.tutor, "/resume")
        await self.term.settle()

    async def send_week(self, week):
        await self.term.send_week(self.course, week, self.tutor)

    def states(self, week):
        return {row.student_id: row.state for row in self.term.record(self.course, week)}

    def received(self):
        return [len(user.messages) for user in self.students.values()]


@pytest.fixture
async def story(term):
    return await Story(term).begin()


async def test_staff_of_a_chinese_course_are_told_of_a_restore_in_chinese(term):
    story = Story(term)
    tutor = await term.staff(term.course("bio", students=5, settings='language = "zh"'))
    story.back_up()
    story.restore()
    await term.tick()
    assert "备份中还原" in tutor.last.text
    assert tutor.last.text.endswith("如要继续：/resume")


async def test_a_restore_ends_every_console_session_and_link(story):
    browser = await signed_in(story.term.runtime, story.course)
    unused = link_for(story.term.runtime, browser.address)
    story.back_up()
    story.restore()
    assert "/sign-in?" in (await browser.open("this_week")).url
    assert (await browser.open(unused)).status == 410


async def test_a_week_that_had_no_draft_is_unknown_until_pressed_or_resent(database_url, term):
    story = await Story(term).begin()
    await story.send_week(2)
    story.back_up()
    await story.send_week(3)
    before = story.received()

    assert story.restore().courses[0].lost_weeks == [3]
    await term.tick()
    assert "paused" in story.tutor.last.text and "erased" in story.tutor.last.text
    assert list(story.states(3).values()) == ["unknown"] * 5
    second = list(story.students.values())[1]
    assert "out of date" in (await resend(story, 1)).text
    story.first.press(weekly(story.first)[-1], 0)
    await story.resume()
    assert story.states(3)[story.first_id] == "sent"

    # The files come again, the week is drafted again, and the time for reminders passes.
    await term.end_week(story.course, 3)
    await term.go_to(story.course, 3, days=5, hour=12)
    assert send_by_hand(term, story.course, 3, force=True).lost
    await term.tick()
    assert story.received() == before
    assert sorted(story.states(3).values()) == ["sent", *["unknown"] * 4]
    assert "may have gone out" in (await term.say(story.tutor, "/status")).text

    await resend(story, 1)
    assert len(second.messages) == before[1] + 1 and "week 3" in second.last.text
    await story.send_week(4)
    assert [len(weekly(user)) for user in story.students.values()] == [3, 4, 3, 3]


async def resend(story, place):
    term = story.term
    with term.runtime.reading() as work:
        staff = work.session.exec(select(Enrolment.id).where(Enrolment.role == "staff")).one()
    student = term.record(story.course, 3)[place].enrolment_id
    story.tutor.press_data(f"resend:{staff}:§{student}")
    await term.exchange()
    return story.tutor.last


async def test_a_week_that_was_drafted_is_not_sent_again(story, term):
    await term.end_week(story.course, 2)
    story.back_up()
    await story.send_week(2)
    before = story.received()
    story.restore()
    await story.resume()
    await term.say(story.tutor, "/approve")
    await term.go_to(story.course, 2, days=5, hour=12)
    assert story.received() == before
    assert set(story.states(2).values()) == {"unknown"}


async def test_what_was_queued_or_in_flight_is_unknown(story, term):
    story.course.publish(2)
    await term.go_to(story.course, 2)
    send_by_hand(term, story.course, 2, force=True)
    with term.runtime.work() as work:
        flying = work.session.exec(select(Message).where(Message.week == 2)).first()
        flying.state = State.SENDING
        work.session.flush()
        number = flying.id
    story.back_up()
    with term.runtime.work() as work:
        work.session.exec(update(Message).where(Message.id == number).values(state=State.QUEUED))
    await term.exchange()
    before = story.received()

    assert story.restore().unknown == 5
    await story.resume()
    await term.go_to(story.course, 2, days=4)
    assert story.received() == before
    assert set(story.states(2).values()) == {"unknown"}


async def test_joining_again_brings_no_second_copy_and_no_second_reminder(story, term):
    await story.send_week(2)
    link = term.links(story.course)[story.late_id]
    story.back_up()
    (late,) = (await term.students(story.course, [story.late_id])).values()
    await term.go_to(story.course, 2, days=3, hour=12)
    before = story.received()

    story.restore()
    await story.resume()
    late.open(link)
    await term.exchange()
    late.press(late.last, 0)
    await term.wait(hours=1)
    assert (len(weekly(late)), story.states(2)[story.late_id]) == (1, "unknown")
    assert story.received() == before


async def test_a_week_sent_by_hand_before_its_time_holds_itself(story, term):
    await story.send_week(2)
    await term.end_week(story.course, 3)
    await term.say(story.tutor, "/approve")
    story.back_up()
    send_by_hand(term, story.course, 3, force=True)
    await term.exchange()
    before = story.received()

    story.restore()
    await story.resume()
    await term.go_to(story.course, 3, days=2)
    assert story.received() == before
    with pytest.raises(InputError, match="restored from a backup"):
        send_by_hand(term, story.course, 3, force=False)
    story.first.press(weekly(story.first)[-1], 0)
    await term.exchange()
    assert story.states(3)[story.first_id] == "sent"


async def test_a_week_that_fell_due_after_a_known_stop_is_sent(story, term):
    await story.send_week(2)
    story.back_up()
    stopped_at = term.now + timedelta(hours=1)
    term.runtime.clock.now += timedelta(days=7)
    assert story.restore(stopped_at=stopped_at).courses[0].lost_weeks == []
    await story.resume()
    story.course.publish(3)
    await term.settle()
    await term.say(story.tutor, "/approve")
    await term.tick()
    assert [len(weekly(user)) for user in story.students.values()] == [2] * 4


async def test_a_waiting_resume_is_dropped_and_a_waiting_stop_is_kept(story, term):
    story.tutor.say("/resume")
    story.first.say("/stop")
    updates = await term.channels["telegram"].bot.get_updates()
    store_updates(term.runtime, [each.to_dict() for each in updates])
    story.back_up()
    story.restore()
    await term.exchange()
    with term.runtime.reading() as work:
        assert work.session.get(CourseRun, story.course.id).paused
        assert (
            work.session.exec(select(Enrolment).where(Enrolment.student_id == story.first_id))
            .one()
            .stopped_at
        )


async def test_a_questionnaire_that_opened_meanwhile_is_not_asked_again(term):
    course = term.course("bio", students=4, settings=STUDY)
    (course.folder / "students.csv").write_text("student_id,section\na,A\nb,A\nc,B\nd,B\n")
    sync_roster(term.runtime, course.id)
    tutor, students = await term.staff(course), await term.students(course)
    with term.runtime.work() as work:
        for student in work.session.exec(select(Enrolment).where(Enrolment.role == "student")).all():
            record_consent(work, student, True, version="made-up")
    archive = term.root.parent / "backup.zip"
    back_up(term.runtime, archive)
    quiet = [len(user.messages) for user in students.values()]
    await term.go_to(course, 2, days=4, hour=11)
    await term.settle()
    before = [len(user.messages) for user in students.values()]
    assert before == [count + 1 for count in quiet]

    restore(term.runtime, archive, term.root, replace=True)
    await term.say(tutor, "/resume")
    assert {row.student_id for row in term.record(course, 2)} == {"a", "b"}
    for _ in range(6):
        await term.wait(days=1)
    assert [len(user.messages) for user in students.values()] == before


async def test_whoever_withdrew_after_the_backup_stays_withdrawn(story, term):
    def enrolled(work):
        return {each.student_id: each for each in work.session.exec(select(Enrolment))}

    def answer_research(agreed):
        with term.runtime.work() as work:
            record_consent(work, enrolled(work)["s003"], agreed, version="made-up")

    answer_research(True)
    story.back_up()
    await term.wait(hours=1)
    await term.say(story.students["s001"], "/stop")
    await term.say(story.students["s002"], "/forget")
    await term.press(story.students["s002"], "Yes, erase my data")
    answer_research(False)

    assert story.restore().courses[0].withdrawn == 3
    await story.resume()
    await story.send_week(2)
    assert [len(weekly(user)) for user in story.students.values()] == [0, 0, 1, 1]
    with term.runtime.reading() as work:
        assert "s002" not in enrolled(work)
        assert not consents_to_research(work.session, enrolled(work)["s003"].id)


async def test_access_that_was_taken_away_after_the_backup_does_not_come_back(story, term):
    colleague = await term.staff(story.course)
    story.back_up()
    await term.wait(hours=1)
    term.operate(story.course, reissue, "s001")
    term.operate(story.course, remove_member, term.operate(story.course, team).members[-1].id)

    story.restore()
    await story.resume()
    await story.send_week(2)
    assert [len(weekly(user)) for user in story.students.values()] == [0, 1, 1, 1]
    assert len(term.operate(story.course, team).members) == 1
    assert (await term.say(colleague, "/atrisk")).text == (await term.say(term.person(), "/atrisk")).text


async def test_an_older_database_undoes_nothing_in_a_newer_backup(story, term, tmp_path):
    await term.say(story.first, "/stop")
    back_up(term.runtime, older := tmp_path / "older.zip")
    await term.wait(hours=1)
    await term.say(story.first, "/resume")
    story.back_up()
    restore(term.runtime, older, term.root, replace=True)
    assert story.restore().courses[0].withdrawn == 0

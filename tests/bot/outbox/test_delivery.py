import asyncio
from collections import Counter
from dataclasses import replace
from datetime import timedelta

import pytest
from sqlalchemy.exc import OperationalError

from bot.channels.channel import (
    BlockedError,
    NotSentError,
    Pace,
    RejectedError,
    UnknownOutcomeError,
    UnreachableError,
)
from bot.channels.memory import MemoryChannel
from bot.letter import Attachment, Letter
from bot.outbox import delivery as outbox
from bot.outbox import routing
from bot.outbox.claims import LEASE, claim
from bot.outbox.delivery import Outbox, deliver_due
from bot.outbox.queue import enqueue
from bot.store.messages import Attempt, Message, Purpose
from bot.store.people import CourseRun, Enrolment
from tests.support.cohort import Cohort, join


class Scripted(MemoryChannel):
    """Sends one at a time. Each send first meets the next step: an error to raise, or something to do."""

    pace = Pace(per_second=1000)

    def __init__(self, *steps):
        super().__init__()
        self.steps = list(steps)

    @property
    def texts(self):
        return [each.letter.text for each in self.delivered]

    async def send(self, address, message, letter):
        step = self.steps.pop(0) if self.steps else None
        if isinstance(step, Exception):
            raise step
        if step:
            await step()
        return await super().send(address, message, letter)


async def deliver(runtime, *steps, **others):
    channel = Scripted(*steps)
    await deliver_due(runtime, {"telegram": channel, **others}, paced=False)
    return channel


def doing(action, *arguments, then=None, **values):
    async def step():
        action(*arguments, **values)
        if then:
            raise then

    return step


def week_for(runtime, size, **options):
    cohort = Cohort(runtime, size, **options)
    cohort.queue_week()
    return cohort


async def test_two_outboxes_at_once_send_each_message_once(runtime):
    cohort = week_for(runtime, 40)
    channel = MemoryChannel()
    await asyncio.gather(*(deliver_due(runtime, {"telegram": channel}, paced=False) for _ in range(2)))
    cohort.queue_week()
    await deliver_due(runtime, {"telegram": channel}, paced=False)
    assert sorted(each.message.enrolment_id for each in channel.delivered) == cohort.students
    assert {(each.state, each.sent_at) for each in cohort.rows()} == {("sent", runtime.clock())}
    assert [attempt.outcome for attempt in cohort.rows(Attempt)] == ["sent"] * 40


async def test_each_failure_affects_its_own_message_only(runtime):
    cohort = week_for(runtime, 5)
    await deliver(runtime, UnknownOutcomeError("?"), RejectedError("no"), BlockedError("no"), KeyError())
    assert cohort.states() == ["unknown", "failed", "failed", "unknown", "sent"]
    blocked = [bool(cohort.address(student).blocked_at) for student in cohort.students]
    assert blocked == [False, False, True, False, False]
    runtime.clock.now += timedelta(hours=2)
    assert (await deliver(runtime)).texts == []


async def test_what_did_not_leave_is_retried_later_each_time_and_keeps_its_place(runtime):
    cohort = Cohort(runtime, 2)
    for student, text in zip([0, 0, 1], ["first", "second", "other"], strict=True):
        cohort.reply(cohort.students[student], text)
    assert (await deliver(runtime, NotSentError("busy"))).texts == ["other"]
    for seconds in (15, 30):
        assert cohort.rows()[0].not_before == runtime.clock() + timedelta(seconds=seconds)
        runtime.clock.now += timedelta(seconds=seconds)
        channel = await deliver(runtime, NotSentError("busy") if seconds == 15 else None)
    assert channel.texts == ["first", "second"]


async def test_a_block_moves_on_to_the_next_address(runtime):
    cohort = week_for(runtime, 1, channels=("telegram", "email"))
    join(runtime, cohort.students, "email")
    await deliver(runtime, BlockedError("no"), email=(mail := MemoryChannel()))
    assert len(mail.delivered) == 1
    assert [(each.state, each.channel) for each in cohort.rows()] == [("sent", "email")]


async def test_a_channel_that_is_not_set_up_is_passed_over_or_waited_for(runtime):
    cohort = week_for(runtime, 2, channels=("email", "telegram"))
    join(runtime, cohort.students[:1])
    await deliver(runtime)
    assert [(each.state, each.reason) for each in cohort.rows()] == [("sent", ""), ("queued", "no_channel")]


async def test_a_dead_channel_keeps_its_messages_and_holds_up_no_other(runtime):
    dead = week_for(runtime, 3)
    week_for(runtime, 2, channels=("email",), code="by-mail")
    with pytest.raises(UnreachableError, match="down"):
        await deliver(runtime, *[UnreachableError("down")] * 99, email=MemoryChannel())
    assert dead.states() == ["queued"] * 3 + ["sent"] * 2
    assert len((await deliver(runtime)).texts) == 3


async def test_a_run_of_unknown_outcomes_stops_short_of_the_whole_class(runtime):
    cohort = week_for(runtime, 30)
    with pytest.raises(UnreachableError):
        await deliver(runtime, *[UnknownOutcomeError("502")] * 99)
    assert Counter(cohort.states()) == {"unknown": 7, "queued": 23}


async def test_the_gate_is_asked_at_the_moment_of_sending(runtime):
    cohort = week_for(runtime, 2)
    await deliver(runtime, doing(cohort.change, Enrolment, cohort.students[1], stopped_at=runtime.clock()))
    assert [(each.state, each.reason) for each in cohort.rows()] == [("sent", ""), ("withheld", "stopped")]


async def test_a_reply_goes_ahead_of_the_bulk(runtime):
    cohort = week_for(runtime, 3)
    cohort.reply(cohort.students[-1], "Here you are.")
    assert (await deliver(runtime)).texts[0] == "Here you are."


async def test_a_class_that_has_not_joined_is_withheld_without_asking_for_each(runtime, monkeypatch):
    cohort = week_for(runtime, 1200, joined=False)
    join(runtime, cohort.students[-1:])
    cohort.change(Enrolment, cohort.students[0], left_week=1)
    asked, gate = set(), routing.may_receive
    monkeypatch.setattr(
        routing, "may_receive", lambda work, who, *a, **k: asked.add(who.id) or gate(work, who, *a, **k)
    )
    await deliver(runtime)
    assert Counter(each.reason or each.state for each in cohort.rows()) == {
        "not_joined": 1198,
        "left": 1,
        "sent": 1,
    }
    assert len(asked) == 2


async def test_messages_wait_out_the_night_and_a_pause_but_replies_do_not(runtime):
    runtime.clock.now += timedelta(hours=10)
    cohort = week_for(runtime, 30)
    cohort.reply(cohort.students[0], "At once.")
    assert (await deliver(runtime)).texts == ["At once."]
    runtime.clock.now += timedelta(hours=10)
    cohort.change(CourseRun, cohort.course_id, paused=True)
    assert (await deliver(runtime)).texts == []
    cohort.change(CourseRun, cohort.course_id, paused=False)
    runtime.clock.now += timedelta(minutes=1)
    assert len((await deliver(runtime)).texts) == 30


async def test_an_invitation_goes_to_its_own_address_but_not_in_a_rehearsal(runtime):
    cohort = week_for(runtime, 1)
    join(runtime, cohort.students, "email")
    address_id = cohort.address(cohort.students[0], "email").id
    with runtime.work() as work:
        student = work.session.get_one(Enrolment, cohort.students[0])
        enqueue(work, "invite", Purpose.INVITATION, Letter("Join"), enrolment=student, address_id=address_id)
    mail = Scripted()
    assert (await deliver(replace(runtime, preview=True), email=mail)).texts == mail.texts == []
    runtime.clock.now += timedelta(minutes=1)
    assert "Join" not in (await deliver(runtime, email=mail)).texts
    assert mail.texts == ["Join"]


async def test_a_stale_message_expires_unsent(runtime):
    cohort = week_for(runtime, 2)
    later = runtime.clock() + timedelta(days=6)
    await deliver(runtime, doing(setattr, runtime.clock, "now", later))
    assert cohort.states() == ["sent", "expired"]


async def test_a_claim_that_was_never_settled_becomes_unknown_when_it_expires(runtime):
    cohort = week_for(runtime, 1)
    with runtime.work() as work:
        for message, address in routing.route(work, routing.due_ids(work, 1), ["telegram"]):
            claim(work, message, address, MemoryChannel())
    assert (await deliver(runtime)).texts == []
    assert cohort.states() == ["sending"]
    runtime.clock.now += LEASE
    assert (await deliver(runtime)).texts == []
    assert cohort.states() == [cohort.rows(Attempt)[0].outcome] == ["unknown"]


@pytest.mark.parametrize("error", [UnknownOutcomeError("timed out"), NotSentError("busy")])
async def test_a_press_that_settles_a_send_under_way_stands(runtime, error):
    cohort = week_for(runtime, 1)
    await deliver(runtime, doing(cohort.change, Message, cohort.rows()[0].id, state="sent", then=error))
    assert cohort.states() == ["sent"]


async def test_a_student_erased_during_a_send_stops_nothing(runtime):
    cohort = week_for(runtime, 2)

    def erase():
        with runtime.work() as work:
            work.session.delete(work.session.get_one(Enrolment, cohort.students[0]))

    await deliver(runtime, doing(erase))
    assert cohort.states() == ["sent"]


async def test_an_outcome_is_kept_until_the_database_takes_it(runtime, monkeypatch):
    cohort = week_for(runtime, 1)
    settle = outbox.settle

    def fail_once(*_):
        monkeypatch.setattr(outbox, "settle", settle)
        raise OperationalError("", None, OSError())

    monkeypatch.setattr(outbox, "settle", fail_once)
    assert len((await deliver(runtime)).texts) == 1
    assert cohort.states() == ["sent"]


async def test_replies_are_wiped_once_settled_and_dropped_when_old(runtime):
    cohort = week_for(runtime, 1)
    cohort.reply(cohort.students[0], Letter("Ada is at risk", attachment=Attachment("list.csv", b"Ada")))
    await deliver(runtime)
    weekly, reply = cohort.rows()
    assert (reply.text, reply.attachment, bool(weekly.text)) == ("", None, True)
    runtime.clock.now += timedelta(days=8)
    await deliver(runtime)
    assert [each.id for each in cohort.rows()] == [weekly.id]


@pytest.mark.parametrize(("seconds", "state"), [(0.3, "sent"), (600, "unknown")])
async def test_stopping_starts_nothing_and_records_what_was_under_way(runtime, monkeypatch, seconds, state):
    monkeypatch.setattr(outbox, "STOP_SECONDS", 5 if state == "sent" else 0.05)
    cohort, stop = week_for(runtime, 2), asyncio.Event()

    async def slowly():
        stop.set()
        await asyncio.sleep(seconds)

    await Outbox(runtime, {"telegram": Scripted(slowly)}, paced=False).run(stop)
    assert cohort.states() == [state, "queued"]


async def test_delivering_one_course_leaves_the_others(runtime):
    first, second = week_for(runtime, 1), week_for(runtime, 1, code="second")
    await deliver_due(runtime, {"telegram": MemoryChannel()}, paced=False, course_id=second.course_id)
    assert first.states() == ["queued", "sent"]

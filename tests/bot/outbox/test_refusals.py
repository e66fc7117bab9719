"""Telling one message's refusal from the channel's fault."""

import asyncio
from datetime import timedelta

import pytest

from bot.channels.channel import DeclinedError, ShutOutError, UnreachableError, WaitError
from bot.outbox.condition import TRIES_ALONE, Condition
from bot.outbox.delivery import Outbox, deliver_due
from bot.outbox.faults import channel_faults
from tests.bot.outbox.test_delivery import Scripted, deliver, week_for
from tests.support.cohort import Cohort

NO = DeclinedError("No.")


def causes(runtime):
    with runtime.reading() as work:
        return [fault.cause for fault in channel_faults(work).values()]


async def test_a_fault_that_begins_in_mid_class_costs_nobody_their_message(runtime):
    cohort = week_for(runtime, 9)
    with pytest.raises(UnreachableError):
        await deliver(runtime, None, None, *[NO] * 99)
    assert cohort.states() == ["sent"] * 2 + ["queued"] * 7
    assert causes(runtime) == ["No. This has struck several recipients in a row."]
    assert len((await deliver(runtime)).texts) == 7
    assert causes(runtime) == []


async def test_a_fault_that_only_a_send_shows_is_forgotten_after_an_idle_day(runtime):
    week_for(runtime, 1)
    with pytest.raises(UnreachableError):
        await deliver(runtime, WaitError(900, "Limit."))
    assert causes(runtime) == ["Limit."]
    runtime.clock.now += timedelta(hours=25)
    assert causes(runtime) == []


async def test_a_recipient_whose_refusal_looks_like_the_channels_holds_up_nobody(runtime):
    cohort = week_for(runtime, 5)

    class Choosy(Scripted):
        async def send(self, address, message, letter):
            if message.enrolment_id == cohort.students[0]:
                raise ShutOutError("No relaying.")
            return await super().send(address, message, letter)

    with pytest.raises(UnreachableError):
        await deliver_due(runtime, {"telegram": Choosy()}, paced=False)
    assert cohort.states() == ["queued"] + ["sent"] * 4


async def test_a_lone_message_fails_only_once_it_has_been_refused_several_times(runtime):
    cohort = Cohort(runtime, 1)
    cohort.reply(cohort.students[0], "Alone")
    await deliver(runtime, NO)
    assert cohort.states() == ["queued"]
    channel, stop = Scripted(*[NO] * 99), asyncio.Event()
    sending = asyncio.create_task(Outbox(runtime, {"telegram": channel}, paced=False).run(stop))
    while cohort.states() != ["failed"]:
        runtime.clock.now += timedelta(minutes=1)
        await asyncio.sleep(0.05)
    stop.set()
    await sending
    assert 99 - len(channel.steps) == TRIES_ALONE


def test_short_waits_that_never_end_are_a_fault():
    condition = Condition("wecom", paced=True)
    troubles = []
    for now in (0, 60, 120):
        condition.after_check(WaitError(60), now)
        troubles.append(bool(condition.trouble))
    assert troubles == [False, False, True]

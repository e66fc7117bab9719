"""What every channel promises, through the real outbox and the real client libraries."""

import logging
from dataclasses import replace
from datetime import timedelta

import pytest
from pydantic import SecretStr

from bot.channels.channel import MisconfiguredError, UnreachableError
from bot.channels.email import transport as smtp
from bot.channels.registry import open_channels
from bot.channels.telegram import transport as telegram
from bot.channels.wecom import transport as wecom
from bot.outbox.delivery import deliver_due
from tests.support.campus import CHANNELS
from tests.support.wecom import SECRET

pytestmark = pytest.mark.parametrize("channel", CHANNELS)
TRY_LATER = {"telegram": 429, "email": 451, "wecom": -1}


@pytest.fixture
def impatient(monkeypatch):
    for module in (smtp, telegram, wecom):
        monkeypatch.setattr(module, "READ_SECONDS", 1.0)


async def test_a_student_hears_once_after_agreeing_and_not_after_stopping(campus, channel):
    ada, bob = campus.enrol()
    words = "Made-up <3 & {{7*7}} &amp; 你好 😀\n.\nFrom here on"
    assert (await campus.send(ada, words)).state == "withheld"
    await campus.join(channel, ada, bob)
    sent = await campus.send(ada, words)
    assert (sent.state, sent.channel) == ("sent", channel)
    assert [len(campus.inbox(each, channel, words)) for each in (ada, bob)] == [1, 0]

    await campus.send(bob)
    await campus.press(ada, channel, "Got it")
    first = campus.term.now
    campus.runtime.clock.now += timedelta(minutes=5)
    await campus.press(ada, channel, "Got it")
    assert [campus.stored(each).acknowledged_at for each in (ada, bob)] == [first, None]

    if channel == "telegram":
        await campus.term.say(ada.phone, "/stop")
    else:
        await campus.post((await campus.options(ada, channel)).forms["Stop the messages"])
    assert (await campus.send(ada, "Second week", week=2)).reason == "stopped"
    assert not campus.inbox(ada, channel, "Second week")


async def test_the_first_choice_carries_a_message_until_it_is_blocked(campus, channel):
    order = (CHANNELS * 2)[CHANNELS.index(channel) :][:3]
    ada, bob = campus.enrol(channels=order)
    await campus.join(order[2], ada)
    await campus.join(channel, ada, bob)
    await campus.send(ada, "First week")
    assert [len(campus.inbox(ada, each, "First week")) for each in order] == [1, 0, 0]

    for student in (ada, bob):
        campus.block(student, channel)
        await campus.send(student, "Second week", week=2)
    assert [len(campus.inbox(ada, each, "Second week")) for each in order] == [0, 0, 1]
    assert (campus.stored(bob, 2).state, campus.stored(bob, 2).reason) == ("failed", "blocked")


async def test_a_message_whose_reply_never_comes_is_unknown_until_its_student_answers(
    impatient, campus, channel
):
    ada, _ = campus.enrol()
    await campus.join(channel, ada)
    campus.servers[channel].fail("withhold")
    assert (await campus.send(ada)).state == "unknown"
    campus.runtime.clock.now += timedelta(hours=5)
    await campus.term.exchange()
    assert len(campus.inbox(ada, channel, "Made-up feedback")) == 1
    await campus.press(ada, channel, "Got it")
    assert campus.stored(ada).state == "sent"


async def test_an_outage_loses_nothing_and_logs_no_secret_or_address(campus, channel, caplog):
    caplog.set_level(logging.DEBUG, "bot")
    caplog.set_level(logging.INFO)
    ada, _ = campus.enrol()
    await campus.join(channel, ada)
    campus.queue(ada)
    with campus.servers[channel].outage(), pytest.raises(UnreachableError) as error:
        await deliver_due(campus.runtime, campus.term.channels, paced=False)
    assert campus.stored(ada).state == "queued"
    await campus.term.exchange()
    assert len(campus.inbox(ada, channel, "Made-up feedback")) == 1
    # The mail server logs in this process too.
    said = " ".join(
        [str(error.value), *(each.getMessage() for each in caplog.records if each.name != "mail.log")]
    )
    assert not [
        word for word in (SECRET, "made-up-access", campus.term.server.token, "@example.edu") if word in said
    ]


async def test_wrong_credentials_name_the_setting_and_keep_the_message(campus, channel):
    ada, _ = campus.enrol()
    await campus.join(channel, ada)
    campus.queue(ada)
    setting, value = {
        "telegram": ("telegram_token", "1:mistyped"),
        "email": ("smtp_url", f"smtp://headway:mistyped@127.0.0.1:{campus.mail.port}"),
        "wecom": ("wecom_secret", "mistyped"),
    }[channel]
    runtime = replace(
        campus.runtime, config=campus.runtime.config.model_copy(update={setting: SecretStr(value)})
    )
    async with open_channels(runtime) as channels:
        with pytest.raises(MisconfiguredError, match=f"HEADWAY_{setting.upper()}") as error:
            await channels[channel].check()
        with pytest.raises(UnreachableError):
            await deliver_due(runtime, channels, paced=False)
    assert "mistyped" not in str(error.value)
    assert campus.stored(ada).state == "queued"


async def test_a_run_with_faults_sends_nothing_twice_and_loses_nothing_silently(campus, channel):
    students = campus.enrol(4)
    await campus.join(channel, *students)
    weeks = [(student, week) for week in range(1, 7) for student in students]
    for student, week in weeks:
        campus.queue(student, f"Made-up week {week}.", week)
    server = campus.servers[channel]
    server.fail(TRY_LATER[channel])
    server.fail("reset_before")
    server.fail("reset_after")
    server.fail_randomly({"reset_before": 0.04, "reset_after": 0.04}, seed=1)
    await campus.term.exchange()
    campus.runtime.clock.now += timedelta(minutes=20)
    await campus.term.exchange()
    outcomes = {
        (campus.stored(student, week).state, len(campus.inbox(student, channel, f"Made-up week {week}.")))
        for student, week in weeks
    }
    assert outcomes == {("sent", 1), ("unknown", 0), ("unknown", 1)}

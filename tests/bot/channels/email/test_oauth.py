"""Logging in by OAuth2, and the pace that each provider gets."""

import logging
import re

import pytest
import typer

from bot.channels.channel import UnreachableError
from bot.channels.registry import open_channels, read_config
from bot.outbox.delivery import deliver_due
from bot.runtime.bootstrap import new_runtime
from bot.store.work import SetClock
from tests.support.campus import ORIGIN
from tests.support.cohort import Cohort
from tests.support.oauth import REFRESH_TOKEN, TokenServer
from tests.support.runtimes import NOON
from tests.support.smtp import MailServer


@pytest.fixture
def tokens():
    with TokenServer() as tokens:
        yield tokens


@pytest.fixture
def mail(tokens):
    with MailServer(bearer=("headway@example.edu", tokens.valid)) as mail:
        yield mail


@pytest.fixture
def configure(mail, monkeypatch):
    def configure(settings):
        for name, value in (mail.environment | {"HEADWAY_PUBLIC_URL": ORIGIN} | settings).items():
            monkeypatch.setenv(name, value)
        return new_runtime(read_config(), SetClock(NOON))

    return configure


def queued_week(runtime):
    cohort = Cohort(runtime, 4, channels=("email",), handle="{}@example.edu".format)
    cohort.queue_week()
    return cohort


@pytest.mark.parametrize("provider", ["microsoft", "google"])
async def test_one_token_serves_until_it_is_withdrawn(configure, tokens, mail, provider):
    runtime = configure(getattr(tokens, provider))
    cohort = queued_week(runtime)
    async with open_channels(runtime) as channels:
        await deliver_due(runtime, channels, paced=False)
        assert (len(mail.messages), tokens.issued) == (4, 1)
        tokens.valid.clear()
        cohort.queue_week(3)
        await deliver_due(runtime, channels, paced=False)
    assert (len(mail.messages), tokens.issued) == (8, 2)


async def test_a_token_is_renewed_before_its_time_is_up(configure, tokens):
    tokens.token_life = 60
    async with open_channels(configure(tokens.google)) as channels:
        for _ in range(2):
            await channels["email"].check()
    assert tokens.issued == 2


@pytest.mark.parametrize(
    ("provider", "name", "value", "cause"),
    [
        ("microsoft", "OAUTH_CLIENT_SECRET", "mistyped", r"invalid_client AADSTS7000215\).*may have expired"),
        ("microsoft", "OAUTH_CLIENT_SECRET", "", "needs both"),
        ("microsoft", "OAUTH_TENANT", "", "needs one of two"),
        ("microsoft", "FROM", "other@example.edu", r"refuses the user or token \(535.*SMTP.SendAsApp"),
        ("google", "OAUTH_REFRESH_TOKEN", "mistyped", "invalid_grant.*headway mail-login"),
    ],
)
async def test_a_failed_login_names_its_cause_and_no_secret(
    configure, tokens, caplog, provider, name, value, cause
):
    caplog.set_level(logging.INFO, "bot")
    runtime = configure(getattr(tokens, provider) | {f"HEADWAY_SMTP_{name}": value})
    cohort = queued_week(runtime)
    async with open_channels(runtime) as channels:
        with pytest.raises(UnreachableError, match=cause) as error:
            await deliver_due(runtime, channels, paced=False)
    assert cohort.states() == ["queued"] * 4
    assert not re.search("mistyped|made-up", f"{error.value} {caplog.text}")


def test_the_command_prints_a_gmail_token_that_works(headway, configure, tokens, monkeypatch, capsys):
    def browse(*_, **__):
        return tokens.allow(re.search(r"https://accounts\.google\.com\S+", capsys.readouterr().err)[0])

    configure(tokens.client)
    monkeypatch.setattr(typer, "prompt", browse)
    assert headway("mail-login").out == f"HEADWAY_SMTP_OAUTH_REFRESH_TOKEN={REFRESH_TOKEN}\n"
    configure(tokens.google)
    assert "The server accepts us" in headway("doctor").out


def test_the_command_takes_no_answer_to_another_login(headway, configure, tokens, monkeypatch):
    assert "HEADWAY_SMTP_OAUTH_CLIENT_ID" in headway("mail-login").err
    configure(tokens.client)
    monkeypatch.setattr(typer, "prompt", lambda *_, **__: "http://127.0.0.1:9004/?state=other&code=x")
    result = headway("mail-login")
    assert (result.code, "not the answer to this login" in result.err, tokens.issued) == (2, True, 0)


@pytest.mark.parametrize(
    ("host", "setting", "per_minute"),
    [
        ("SMTP.office365.com", "", 30),
        ("smtp.gmail.com", "", 60),
        ("mail.example.edu", "", 600),
        ("smtp.office365.com", "20", 20),
    ],
)
async def test_the_pace_suits_the_provider(configure, host, setting, per_minute):
    """Building a channel contacts nobody."""
    runtime = configure({"HEADWAY_SMTP_URL": f"smtp://{host}", "HEADWAY_SMTP_PER_MINUTE": setting})
    async with open_channels(runtime) as channels:
        assert channels["email"].pace.per_second * 60 == pytest.approx(per_minute)

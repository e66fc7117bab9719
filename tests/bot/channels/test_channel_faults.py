"""A channel's fault is charged to the channel, and never to its recipients."""

import asyncio
import contextlib
import json
import ssl
from collections import Counter
from dataclasses import replace
from datetime import timedelta

import httpx
import pytest
from pydantic import SecretStr

from bot.channels.channel import MisconfiguredError, UnreachableError
from bot.channels.registry import open_channels, read_config
from bot.outbox.delivery import deliver_due
from bot.runtime.bootstrap import new_runtime
from bot.store.people import STAFF, Address, Enrolment
from tests.bot.runtime.test_service import serving
from tests.support.campus import ORIGIN
from tests.support.cohort import Cohort, chat_of, join
from tests.support.serving import Site, free_port
from tests.support.smtp import MailServer
from tests.support.wecom import FakeWeCom

SIZE = 8
HANDLES = {"telegram": chat_of, "email": "{}@example.edu".format, "wecom": str}
SENDER_REJECTED = "550 5.1.0 <headway@example.edu>: Sender address rejected: User unknown"
FAULTS = [
    ("email", ("recipient_reply", SENDER_REJECTED), "refuses the sender"),
    ("email", ("recipient_reply", "550 Sender verify failed"), "refuses the sender"),
    ("email", ("sender_reply", "553 5.7.1 Not owned by user"), "HEADWAY_SMTP_FROM"),
    ("email", ("sender_reply", "550 5.7.30 Basic authentication is not supported"), "OAuth2"),
    ("email", ("recipient_reply", "554 5.7.1 Relay access denied"), "will not relay"),
    ("email", ("recipient_reply", "550 Relaying denied"), "will not relay"),
    ("email", ("recipient_reply", "550 5.7.1 Daily SMTP relay limit exceeded"), "sending limit"),
    ("email", ("body_reply", "550 5.4.5 Daily user sending limit exceeded"), "sending limit"),
    (
        "email",
        ("body_reply", "554 5.2.0 STOREDRV.Submission.Exception:SubmissionQuotaExceeded"),
        "sending limit",
    ),
    ("email", ("body_reply", "554 5.2.2 mailbox full; STOREDRV.Submission.Exception"), "sender's mailbox"),
    ("email", ("body_reply", "554 5.2.252 SendAsDenied"), "refuses the sender"),
    ("email", ("recipient_reply", "550 Administrative prohibition"), "550. This has struck several"),
    ("email", ("body_reply", "554 5.7.0 Made-up trouble"), "554 5.7.0. This has struck several"),
    ("email", ("body_reply", "451 4.3.0 Made-up trouble"), "451 4.3.0. This has struck several"),
    ("telegram", "proxy_403", "proxy, answers 403"),
    ("telegram", "proxy_407", "proxy, answers 407"),
    ("telegram", "logged_out", "Logged out"),
    ("telegram", "unheard_of", "This has struck several"),
    ("wecom", 50003, "application is enabled"),
    ("wecom", 48002, "may send messages"),
    ("wecom", 403, "proxy, answers 403"),
    ("wecom", 99999, "99999. This has struck several"),
    ("wecom", "unlicenseduser", "visible range and licences. This has struck several"),
]


@pytest.fixture
def servers(server, monkeypatch):
    with MailServer() as mail, FakeWeCom() as wecom:
        for name, value in (mail.environment | wecom.environment | {"HEADWAY_PUBLIC_URL": ORIGIN}).items():
            monkeypatch.setenv(name, value)
        yield {"telegram": server, "email": mail, "wecom": wecom}


@pytest.fixture
def runtime(servers, online):
    return online


def queued_week(runtime, servers, channel):
    cohort = Cohort(runtime, SIZE, channels=(channel,), handle=HANDLES[channel])
    for student in cohort.students:
        servers["telegram"].user(chat_of(student), started=True)
    cohort.queue_week()
    return cohort


async def deliver(runtime):
    async with open_channels(runtime) as channels:
        await deliver_due(runtime, channels, paced=False)


@contextlib.contextmanager
def broken(server, fault):
    if isinstance(fault, tuple):
        setattr(server, *fault)
        yield
        setattr(server, fault[0], None)
    else:
        server.fail(fault, times=1000)
        yield
        server.heal()


@pytest.mark.parametrize(("channel", "fault", "cause"), FAULTS)
async def test_the_class_is_kept_whole_and_hears_once_when_the_fault_ends(
    runtime, servers, channel, fault, cause
):
    cohort = queued_week(runtime, servers, channel)
    with broken(servers[channel], fault), pytest.raises(UnreachableError, match=cause) as error:
        await deliver(runtime)
    assert "@" not in str(error.value)
    assert cohort.states() == ["queued"] * SIZE
    assert not any(address.blocked_at for address in cohort.rows(Address))
    await deliver(runtime)
    cohort.queue_week(3)
    await deliver(runtime)
    assert cohort.states() == ["sent"] * 2 * SIZE
    texts = Counter(message.text for message in servers[channel].messages)
    assert list(texts.values()) == [1] * 2 * SIZE


@pytest.mark.parametrize("place", [0, -1])
@pytest.mark.parametrize(("channel", "fault"), [("telegram", "unheard_of"), ("email", 554), ("wecom", 99999)])
async def test_an_unknown_refusal_of_one_recipient_fails_only_theirs(runtime, servers, channel, fault, place):
    cohort = queued_week(runtime, servers, channel)
    whose = {"chat" if channel == "telegram" else "to": HANDLES[channel](cohort.students[place])}
    servers[channel].fail(fault, times=1000, **whose)
    await deliver(runtime)
    assert (cohort.states()[place], cohort.states().count("sent")) == ("failed", SIZE - 1)
    assert not any(address.blocked_at for address in cohort.rows(Address))


async def test_many_missing_mailboxes_in_a_row_are_no_fault_of_the_channel(runtime, servers):
    cohort = queued_week(runtime, servers, "email")
    for student in cohort.students[:-1]:
        servers["email"].block(HANDLES["email"](student))
    await deliver(runtime)
    assert cohort.states() == ["failed"] * (SIZE - 1) + ["sent"]


async def test_a_wrong_wecom_secret_is_offered_once_an_hour_across_restarts(runtime, servers):
    cohort = queued_week(runtime, servers, "wecom")
    wrong = replace(runtime, config=runtime.config.model_copy(update={"wecom_secret": SecretStr("mistyped")}))
    for minutes, offered in ((0, 1), (1, 1), (58, 1), (2, 2), (1, 2)):
        runtime.clock.now += timedelta(minutes=minutes)
        with pytest.raises(UnreachableError, match="HEADWAY_WECOM_SECRET"):
            await deliver(wrong)
        assert servers["wecom"].wrong_secrets == offered
    await deliver(runtime)
    assert cohort.states() == ["sent"] * SIZE


def test_doctor_does_not_offer_a_refused_wecom_secret_again(headway, servers, monkeypatch):
    monkeypatch.setenv("HEADWAY_WECOM_SECRET", "mistyped")
    Cohort(new_runtime(read_config()), 1)
    for _ in range(3):
        assert "HEADWAY_WECOM_SECRET" in headway("doctor").out
    assert servers["wecom"].wrong_secrets == 1


async def test_a_check_finds_what_wecom_says_only_to_a_call_with_a_token(runtime, servers):
    servers["wecom"].application_error = 60020
    async with open_channels(runtime) as channels:
        with pytest.raises(MisconfiguredError, match="trusted IPs"):
            await channels["wecom"].check()


@pytest.mark.parametrize("where", ["environment", ".env"])
async def test_a_private_authority_is_trusted_beside_the_public_ones(
    servers, certificate, monkeypatch, tmp_path, where
):
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)
    if where == ".env":
        (tmp_path / ".env").write_text(f"SSL_CERT_FILE='{certificate[0]}'")
    else:
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate[0]))
    contexts, make = [], httpx.AsyncHTTPTransport.__init__

    def note(transport, verify, **options):
        make(transport, verify, **options)
        contexts.append(transport._pool._ssl_context)

    monkeypatch.setattr(httpx.AsyncHTTPTransport, "__init__", note)
    async with open_channels(new_runtime(read_config())):
        pass
    public = set(httpx.create_ssl_context(trust_env=False).get_ca_certs(binary_form=True))
    wanted = public | {ssl.PEM_cert_to_DER_cert(certificate[0].read_text())}
    assert len(contexts) >= 3
    assert all(wanted <= set(context.get_ca_certs(binary_form=True)) for context in contexts)


def test_a_missing_authority_file_is_named(headway, servers, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", "absent.pem")
    assert "SSL_CERT_FILE: absent.pem" in headway("doctor").out


@pytest.fixture
def site(tmp_path, servers):
    settings = servers["telegram"].environment | servers["email"].environment
    with Site(tmp_path, settings | {"HEADWAY_PUBLIC_URL": ORIGIN}) as site:
        yield site


async def health_when(port, status):
    async with httpx.AsyncClient(trust_env=False) as client, asyncio.timeout(30):
        while True:
            with contextlib.suppress(httpx.ConnectError):
                if (health := (await client.get(f"http://127.0.0.1:{port}/health")).json())[
                    "status"
                ] == status:
                    return health
            await asyncio.sleep(0.05)


@pytest.mark.parametrize(
    ("fault", "waiting"),
    [(("recipient_reply", SENDER_REJECTED), 0), (("body_reply", "554 5.2.252 No"), SIZE)],
)
async def test_staff_and_the_operator_are_told_the_cause_until_it_ends(
    headway, site, servers, caplog, fault, waiting
):
    async def run(*arguments):
        return await asyncio.to_thread(headway, *arguments)

    cause, port, telegram = "The mail server refuses the sender", free_port(), servers["telegram"]
    cohort = site.cohort(SIZE, channels=("email",), handle=HANDLES["email"])
    with site.runtime.work() as work:
        work.session.add(member := Enrolment(course_id=cohort.course_id, role=STAFF, name="Tutor"))
    join(site.runtime, [member.id])
    tutor = telegram.user(chat_of(member.id), started=True)
    if waiting:
        cohort.queue_week()
    async with contextlib.AsyncExitStack() as stack:
        with broken(servers["email"], fault):
            await stack.enter_async_context(serving(site, listen=str(port), paced=True))
            notice = await tutor.receive("sending by e-mail stopped working")
            assert cause in notice.text
            health = await health_when(port, "degraded")
            assert (health["failing"], cause in health["causes"]["email"]) == (["email"], True)
            tutor.say("/status")
            assert cause in (await tutor.receive("has not worked since")).text
            assert cause in (await run("status", site.course)).err
            checks = json.loads((await run("doctor", "--format", "json")).out)
            assert [each["result"] for each in checks if cause in each["finding"]] == ["fault"]
        await health_when(port, "ok")
        await telegram.until(lambda: len(servers["email"].messages) == waiting)
        assert cause not in (await run("status", site.course)).err
    assert sum(f"messages are kept: {cause}" in line for line in caplog.messages) == 1
    assert sum("stopped working" in message.text for message in tutor.messages) == 1

from dataclasses import replace
from datetime import date

import pytest
from pydantic import SecretStr

from bot.channels.channel import UnreachableError
from bot.channels.email import transport as smtp
from bot.channels.registry import open_channels, read_config
from bot.letter import Attachment, Letter
from bot.outbox.delivery import deliver_due
from bot.outbox.queue import enqueue
from bot.store.messages import Purpose
from bot.store.people import Address
from bot.workflows.courses.open import open_course
from bot.workflows.joining.staff import add_staff_mail, team
from engine.errors import InputError
from tests.support.campus import ORIGIN
from tests.support.smtp import MailServer


@pytest.fixture
async def ada(campus):
    student, _ = campus.enrol(channels=["email"])
    await campus.join("email", student)
    return student


async def deliver_through(campus, url):
    config = campus.runtime.config.model_copy(update={"smtp_url": SecretStr(url)})
    async with open_channels(replace(campus.runtime, config=config)) as channels:
        await deliver_due(campus.runtime, channels, paced=False)


async def test_no_name_can_add_a_header_or_markup(campus, ada):
    path = campus.course.folder / "course.toml"
    name = r"生物\r\nBcc: x@example.edu =?utf-8?q?=0ACc:_y?= \u2028<i>"
    path.write_text(path.read_text().replace("Made-up bio", name), encoding="utf-8")
    open_course(campus.runtime, campus.course.folder)
    await campus.send(ada, '<a href="https://example.org">Ada</a>')
    mail = campus.mail.messages[-1]
    assert mail.parsed["Subject"] == "生物 Bcc: x@example.edu = ?utf-8?q?=0ACc:_y?= <i>: week 1"
    assert not {"Bcc", "Cc"} & set(mail.parsed)
    assert "<i>" not in mail.html
    assert "Ada" not in mail.links
    assert mail.raw.isascii()
    long_lines = [line.decode() for line in mail.raw.splitlines() if len(line) > 90]
    assert long_lines == [f"List-Unsubscribe: <{mail.links['Unsubscribe']}>"]


@pytest.mark.parametrize(
    ("reply", "state", "blocked"),
    [
        ("550 5.1.1 No such user", "failed", True),
        ("550 Mailbox unavailable", "failed", True),
        ("550 5.1.1 <sender@example.edu>: User unknown in relay recipient table", "failed", True),
        ("552 5.2.2 Mailbox full", "failed", False),
        ("450 4.2.0 Greylisted", "queued", False),
    ],
)
async def test_only_a_missing_mailbox_counts_as_a_block(campus, ada, reply, state, blocked):
    campus.mail.recipient_reply = reply
    message = await campus.send(ada)
    with campus.runtime.reading() as work:
        assert (message.state, bool(work.session.get(Address, message.address_id).blocked_at)) == (
            state,
            blocked,
        )


async def test_a_connection_is_used_again_and_replaced_once_dropped(campus, ada):
    before = campus.mail.connections
    for week in (3, 4, 5):
        campus.queue(ada, week=week)
    await campus.term.exchange()
    assert campus.mail.connections == before + 1
    with campus.mail.outage():
        pass
    await campus.send_again("email", campus.stored(ada, 5))
    assert len(campus.inbox(ada, "email", "Made-up feedback")) == 4


@pytest.mark.parametrize(("scheme", "mode"), [("smtp", "starttls"), ("smtps", "tls")])
async def test_a_remote_server_must_prove_who_it_is(campus, ada, certificate, monkeypatch, scheme, mode):
    monkeypatch.setattr(smtp, "on_loopback", lambda _: False)
    campus.queue(ada)
    with MailServer(**{mode: certificate[1]}, login=("me@example.edu", "p/ss@")) as server:
        url = f"{scheme}://me@example.edu:p%2Fss@@127.0.0.1:{server.port}"
        with pytest.raises(UnreachableError, match="certificate"):
            await deliver_through(campus, url)
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate[0]))
        await deliver_through(campus, url)
        assert [mail.encrypted for mail in server.messages] == [True]


async def test_nothing_goes_to_a_remote_server_that_offers_no_encryption(campus, ada, monkeypatch):
    monkeypatch.setattr(smtp, "on_loopback", lambda _: False)
    campus.queue(ada)
    with pytest.raises(UnreachableError, match="STARTTLS"):
        await deliver_through(campus, f"smtp://127.0.0.1:{campus.mail.port}")
    assert not campus.inbox(ada, "email", "Made-up feedback")


async def test_a_notices_file_is_attached(campus):
    campus.enrol()
    await campus.run(add_staff_mail, "tutor@example.edu")
    letter = Letter("Made-up", attachment=Attachment("名单.csv", "名\n".encode()))
    await campus.run(
        lambda actor: enqueue(actor.work, "sheet", Purpose.NOTICE, letter, enrolment=team(actor).members[0])
    )
    (file,) = campus.mail.messages[-1].parsed.iter_attachments()
    assert (file.get_filename(), file.get_payload(decode=True)) == letter.attachment


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("SMTP_URL", "mail.example.edu:587"),
        ("SMTP_URL", "smtp://me:hidden/word@mail.example.edu"),
        ("SMTP_URL", "smtp://me:hidden#word@mail.example.edu"),
        ("SMTP_FROM", "a@example.edu, b@example.edu"),
        ("SMTP_FROM", "Headway\nBcc: <b@example.edu>"),
        ("PUBLIC_URL", "http://headway.example.edu"),
        ("PUBLIC_URL", "headway.example.edu"),
        ("WECOM_API_URL", "http://127.0.0.1.example.edu"),
    ],
)
def test_a_bad_setting_is_named_but_not_quoted(monkeypatch, name, value):
    monkeypatch.setenv(f"HEADWAY_{name}", value)
    with pytest.raises(InputError, match=f"HEADWAY_{name}: write") as error:
        read_config()
    assert "hidden" not in str(error.value)


def test_the_command_line_invites_a_class_with_no_telegram(headway, tmp_path, monkeypatch):
    (tmp_path / "students.csv").write_text("student_id,email\ns1,ada@example.edu\ns2,gone@example.edu\ns3,\n")
    (tmp_path / "course.toml").write_text(
        f'name = "Made-up"\nid = "x"\nweeks = 9\nstart = {date.today()}\n'
        'timezone = "UTC"\nchannels = ["email"]'
    )
    with MailServer() as server:
        server.block("gone@example.edu")
        for name, value in (server.environment | {"HEADWAY_PUBLIC_URL": ORIGIN}).items():
            monkeypatch.setenv(name, value)
        said = headway("invite", tmp_path, "--email").err
        assert [mail.to for mail in server.messages] == ["ada@example.edu"]
    assert "is blank: s3" in said
    assert "Not delivered: s2" in said

import asyncio
import json
from pathlib import Path

import pytest

from bot.channels.registry import read_config
from bot.runtime.bootstrap import new_runtime
from bot.store.presence import Presence
from bot.store.snapshot import snapshot_file
from bot.workflows.doctor import examine
from tests.support.smtp import MailServer
from tests.support.wecom import FakeWeCom

SETTINGS = 'name = "Made-up"\nid = "bio"\nweeks = 10\nstart = 2099-01-26\ntimezone = "Europe/Dublin"\n'


@pytest.fixture
def doctor(headway):
    """Examines a course with these settings, and gives the exit code and each subject's line."""

    def run(settings=SETTINGS):
        Path("bio").mkdir(exist_ok=True)
        Path("bio/course.toml").write_text(settings)
        done = headway("doctor", "bio", "--format", "json")
        assert "hush" not in done.out + done.err
        return done.code, {
            row["subject"]: f"{row['result']}: {row['finding']}" for row in json.loads(done.out)
        }

    return run


def test_a_new_installation_passes_and_is_left_as_it_was(doctor, server, tmp_path):
    code, lines = doctor()
    assert code == 0
    assert f"@{server.username}" in lines["telegram"]
    assert "Tuesdays at 10:00, Europe/Dublin" in lines["bio schedule"]
    assert "Week 1 is due on Tue 03 Feb 2099 at 10:00 GMT" in lines["bio next send"]
    assert {request.method for request in server.requests} == {"getMe", "getWebhookInfo"}
    assert not (tmp_path / "headway.db").exists()


@pytest.mark.parametrize(
    ("name", "value", "subject", "remedy"),
    [
        ("TELEGRAM_TOKEN", "", "telegram", "HEADWAY_TELEGRAM_TOKEN"),
        ("TELEGRAM_TOKEN", "hush", "telegram", "BotFather"),
        ("TELEGRAM_TOKEN", "123456:hush", "telegram", "BotFather"),
        ("DATABASE_URL", "mysql://a:hush@127.0.0.1/x", "database", "HEADWAY_DATABASE_URL"),
        ("DATABASE_URL", "sqlite:///bio/course.toml", "database", "not a database"),
        ("SMTP_FROM", "headway@example.edu", "email", "HEADWAY_SMTP_URL"),
    ],
)
def test_a_wrong_setting_is_one_fault_with_its_remedy(
    doctor, server, monkeypatch, name, value, subject, remedy
):
    monkeypatch.setenv(f"HEADWAY_{name}", value)
    code, lines = doctor()
    assert code == 1
    assert [key for key, line in lines.items() if line.startswith("fault")] == [subject]
    assert remedy in lines[subject]


@pytest.mark.parametrize(
    ("settings", "remedy"),
    [
        ('name = "Made-up"\nweeks = 10\n', "add id, start, timezone"),
        (SETTINGS + 'history = ["../gone"]', "history names"),
        (SETTINGS + 'channels = ["wecom"]', "HEADWAY_WECOM_SECRET"),
    ],
)
def test_a_course_that_could_not_send_is_a_fault(doctor, server, settings, remedy):
    code, lines = doctor(settings)
    assert code == 1
    assert any(line.startswith("fault") and remedy in line for line in lines.values())


def test_a_damaged_or_exposed_database_is_a_fault(doctor, server, tmp_path):
    file = tmp_path / "headway.db"
    with snapshot_file(file):
        file.chmod(0o644)
    assert "chmod 600" in doctor()[1]["database"]
    new_runtime(read_config()).database.dispose()
    content = file.read_bytes()
    file.write_bytes(content[:-8192] + b"\xff" * 8192)
    assert "damaged" in doctor()[1]["database"]


def test_nothing_is_said_of_people_or_drafts_when_the_database_cannot_be_read(doctor, server, monkeypatch):
    monkeypatch.setenv("HEADWAY_DATABASE_URL", "sqlite:///bio/course.toml")
    assert set(doctor()[1]) == {"telegram", "database", "bio files", "bio schedule"}


def test_the_advice_on_inviting_suits_the_courses_channels(doctor, server):
    assert doctor()[1]["bio people"].endswith("headway invite bio --instructor")
    assert doctor(SETTINGS + 'channels = ["email"]')[1]["bio people"].endswith("bio --staff-email ADDRESS")


def test_a_rehearsal_is_not_taken_for_the_real_service(doctor, server, database_url):
    with Presence(new_runtime(read_config(), preview=True)):
        assert doctor()[1]["service"].startswith("note: Rehearsing")
    assert doctor()[1]["service"].startswith("note: Not running")


def test_mail_and_wecom_are_tried_without_sending(doctor, monkeypatch, tmp_path):
    settings = SETTINGS + 'channels = ["email", "wecom"]'
    with MailServer() as mail, FakeWeCom() as wecom:
        given = {**mail.environment, **wecom.environment, "HEADWAY_PUBLIC_URL": "https://headway.example.edu"}
        for name, value in given.items():
            monkeypatch.setenv(name, str(value))
        code, lines = doctor(settings)
        assert (code, "telegram" in lines, mail.messages, wecom.messages) == (0, False, [], [])
        monkeypatch.setenv("HEADWAY_WECOM_SECRET", "hush")
        with mail.outage():
            code, lines = doctor(settings)
    assert (code, lines["email"][:5], lines["wecom"][:5]) == (1, "fault", "fault")
    assert not (tmp_path / "headway.db").exists()


async def test_the_next_send_follows_the_draft(database_url, term):
    async def findings():
        return {check.subject: check.finding for check in await asyncio.to_thread(examine, term.runtime, [])}

    course = term.course("bio", students=5)
    tutor = await term.staff(course)
    assert "1 of the staff and 0 of the students" in (await findings())["bio people"]
    await term.end_week(course, 2)
    assert "Week 2 waits for approval" in (await findings())["bio next send"]
    await term.say(tutor, "/approve")
    assert "Week 2 goes out on Tue 09 Feb 2027 at 10:00" in (await findings())["bio next send"]
    await term.say(tutor, "/pause")
    assert "headway resume" in (await findings())["bio next send"]

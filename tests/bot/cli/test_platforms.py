import io
import os
import sys
from datetime import UTC, datetime, timedelta

import pytest
import time_machine

from engine.course.settings import read_settings
from tests.bot.channels.conftest import certificate  # noqa: F401
from tests.bot.platforms.conftest import canvas, moodle, platform  # noqa: F401
from tests.support.platforms.course import MONDAY_AFTER_WEEK_6, START, ZONE, on
from tests.support.serving import Serve, write_settings
from tests.support.telegram.waiting import wait_until

# ruff: noqa: F811


@pytest.fixture
def monday():
    with time_machine.travel(MONDAY_AFTER_WEEK_6.timestamp()):
        yield


@pytest.fixture
def start(headway, monkeypatch, monday):
    def run(server, *options):
        monkeypatch.setenv("HEADWAY_PLATFORM_TOKEN", server.token)
        return headway("init", "biology", "--from", server.url, *options)

    return run


def test_init_takes_the_name_and_the_term_from_the_platform(start, headway, platform, tmp_path):
    made = start(platform, *(["--timezone", ZONE.key] if "view.php" in platform.url else []))
    settings = read_settings(tmp_path / "biology")
    assert (settings.name, settings.start, settings.weeks) == ("Introductory Biology", START, 12)
    assert (made.code, settings.timezone, settings.platform) == (0, ZONE.key, platform.url)
    assert "11 students, 9 assessments" in made.out and platform.token not in made.out + made.err
    assert "Nothing has changed" in headway("pull", "biology").out
    assert "Hi Farah" in headway("preview", "biology").out


@pytest.mark.parametrize(
    ("options", "said"), [([], "--timezone"), (["--timezone", "Chicago"], "no time zone")]
)
def test_moodles_time_zone_is_never_guessed(start, moodle, tmp_path, options, said):
    refused = start(moodle, *options)
    assert refused.code == 2 and said in refused.err and not (tmp_path / "biology").exists()


def test_a_first_pull_that_fails_says_how_to_go_on(start, canvas, tmp_path):
    canvas.denied = {"all_submissions"}
    refused = start(canvas)
    assert refused.code == 2 and "view all grades" in refused.err and "headway connect" in refused.err
    assert read_settings(tmp_path / "biology").platform is None


def test_connect_asks_for_a_moodle_login_and_fills_in_the_start(
    headway, moodle, monkeypatch, monday, tmp_path
):
    headway("init", "biology", "--timezone", ZONE.key)
    for typed, code, said in (
        ("", 2, "HEADWAY_PLATFORM_TOKEN"),
        ("tess\nwrong\n", 2, "username and password"),
    ):
        monkeypatch.setattr(sys, "stdin", io.StringIO(typed))
        result = headway("connect", "biology", moodle.url)
        assert result.code == code and said in result.err
    monkeypatch.setattr(sys, "stdin", io.StringIO(f"tess\n{moodle.password}\n"))
    assert headway("connect", "biology", moodle.url).code == 0
    assert read_settings(tmp_path / "biology").start == START
    assert not [
        path
        for path in tmp_path.rglob("*.*")
        if path.is_file() and moodle.password.encode() in path.read_bytes()
    ]


def test_connect_goes_through_oauth_where_there_is_a_developer_key(
    headway, canvas, monkeypatch, capsys, monday
):
    def paste(*_, **__):
        return canvas.authorise(
            next(line for line in capsys.readouterr().err.splitlines() if "oauth2" in line)
        )

    for name, value in canvas.environment.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr("typer.prompt", paste)
    headway("init", "biology")
    assert headway("connect", "biology", canvas.url).code == 0
    canvas.let_an_hour_pass()
    assert headway("pull", "biology").code == 0


def test_a_site_with_its_own_authority_is_trusted_only_once_that_is_named(
    start, canvas, certificate, monkeypatch
):
    authority, context = certificate
    canvas.use_tls(context)
    assert "is not trusted" in start(canvas).err and not canvas.requests
    monkeypatch.setenv("SSL_CERT_FILE", str(authority))
    assert start(canvas).code == 0


def test_draft_and_send_pull_first_but_send_keeps_to_what_was_read(
    start, headway, canvas, server, monkeypatch
):
    start(canvas)
    canvas.course.cell("s03", "Lab 3").points = 49
    monkeypatch.setenv("HEADWAY_TELEGRAM_TOKEN", server.token)
    monkeypatch.setenv("HEADWAY_TELEGRAM_API_URL", server.url)
    assert headway("draft", "biology").code == 0
    canvas.course.cell("s03", "Lab 3").points = 20
    assert headway("send", "biology").code == 0
    assert "98%" in headway("preview", "biology").out
    with time_machine.travel(on(8, 1, 10).timestamp()):
        assert "Canvas: 11 students" in headway("send", "biology").err


def test_doctor_shows_a_dead_token_and_disconnect_removes_it(start, headway, canvas):
    start(canvas)
    assert "Canvas answers" in headway("doctor", "biology").out
    canvas.token = "another"
    assert headway("pull", "biology").code == 2
    report = headway("doctor", "biology", "--format", "csv")
    assert [
        line for line in report.out.splitlines() if line.startswith("fault") and "accept the token" in line
    ]
    assert "removed" in headway("disconnect", "biology").out
    assert "not connected" in headway("pull", "biology").err
    assert "Hi Farah" in headway("preview", "biology").out


def test_forget_takes_a_student_out_of_the_pulls(start, headway, canvas, tmp_path):
    start(canvas)
    forgotten = headway("forget", "biology", "002604", "--yes")
    headway("pull", "biology")
    assert forgotten.code == 0 and "still name them. Edit" not in forgotten.err
    assert not [path for path in (tmp_path / "biology").rglob("*.*") if b"Diego" in path.read_bytes()]


def test_a_purge_disconnects_and_leaves_the_pulls_to_staff(start, headway, canvas):
    start(canvas)
    assert headway("study", "purge", "biology", "--yes").out.split()[-1].endswith("pulls")
    assert "not connected" in headway("pull", "biology").err


def test_next_term_is_not_connected_to_this_terms_page(start, headway, canvas, tmp_path):
    start(canvas)
    assert headway("rollover", "biology", "next").code == 0
    assert read_settings(tmp_path / "next").platform is None


def test_serve_pulls_in_a_worker(headway, canvas, server, tmp_path, monkeypatch):
    write_settings(folder := tmp_path / "biology", ended_weeks=0)
    monkeypatch.setenv("HEADWAY_PLATFORM_TOKEN", canvas.token)
    with time_machine.travel(datetime.now(UTC) - timedelta(days=1)):
        assert headway("connect", folder, canvas.url).code == 0
    canvas.course.cell("s03", "Lab 3").points = 49
    telegram = {"HEADWAY_TELEGRAM_TOKEN": server.token, "HEADWAY_TELEGRAM_API_URL": server.url}
    service = Serve([folder], os.environ | telegram, tmp_path / "log")
    try:
        wait_until(lambda: len(list(folder.glob("pulls/*.json"))) == 2, 120, lambda: service.log)
    finally:
        service.stop()
    assert canvas.token not in service.log

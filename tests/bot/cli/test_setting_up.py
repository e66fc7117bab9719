"""Choosing channels, inviting teachers, and a course that has nothing to do with Telegram."""

import io
import re
import shlex
from pathlib import Path

import pytest

from engine.course.settings import read_settings
from tests.support.smtp import MailServer

DOCS = Path(__file__).parents[3] / "docs"
TERM = ("--start", "2027-01-25", "--timezone", "UTC")


@pytest.fixture
def mail(monkeypatch):
    with MailServer() as server:
        for name, value in (server.environment | {"HEADWAY_PUBLIC_URL": "http://127.0.0.1:9"}).items():
            monkeypatch.setenv(name, value)
        yield server


class Keyboard(io.StringIO):
    def isatty(self):
        return True


def channels_of(name):
    return read_settings(Path(name)).channels


def test_init_takes_channels_from_its_option_or_asks_at_a_terminal(headway, monkeypatch):
    assert headway("init", "a", "--channels", "E-mail, wecom").code == 0
    assert channels_of("a") == ("email", "wecom")
    refused = headway("init", "b", "--channels", "fax")
    assert refused.code == 2 and "--channels email" in refused.err and not Path("b").exists()
    monkeypatch.setattr("sys.stdin", Keyboard("wecom\n"))
    assert "How will students get their messages?" in headway("init", "c").err
    assert channels_of("c") == ("wecom",)


def test_a_script_that_names_no_channel_gets_the_first_that_is_set_up(headway, mail, monkeypatch):
    headway("init", "by-mail")
    monkeypatch.setenv("HEADWAY_TELEGRAM_TOKEN", "1:made-up")
    headway("init", "by-chat")
    assert (channels_of("by-mail"), channels_of("by-chat")) == (("email",), ("telegram",))


def test_the_recipe_for_email_works_as_it_is_written_and_never_speaks_of_telegram(headway, mail):
    section = (DOCS / "channels.md").read_text().partition("## A course with no Telegram")[2]
    lines = re.search(r"```sh\n(.*?)```", section, re.DOTALL)[1].splitlines()
    Path("students.csv").write_text("student_id,name,email\ns1,Ada Made-up,ada@example.edu\n")
    assert lines.pop() == "headway serve biology"
    more = ["--researcher", "--researcher-email rae@example.edu", ""]
    for line in (*lines, *(f"headway invite biology {option}" for option in more), "headway doctor"):
        done = headway(*shlex.split(line)[1:])
        assert done.code == 0 and "telegram" not in (done.out + done.err).lower(), line
    assert "Yes, by e-mail" in mail.received("ada@example.edu")[0].links
    assert "rae@example.edu (researcher" in headway("staff", "biology").out


def test_mailing_a_course_that_is_left_on_telegram_says_how_to_do_without(headway, mail):
    headway("init", "c", "--channels", "telegram", *TERM)
    assert 'channels = ["email"]' in headway("invite", "c", "--email").err


def test_teachers_are_invited_listed_examined_and_removed(headway, monkeypatch, tmp_path):
    assert "/console/sign-in/" in headway("teachers", "--invite", "Tess@example.edu").out
    assert "not one e-mail address" in headway("teachers", "--invite", "tess").err
    assert headway("teachers", "--format", "csv").out.splitlines()[1].startswith("tess@example.edu,")
    assert "can't be mailed a link" in headway("doctor", "--format", "csv").out
    monkeypatch.setenv("HEADWAY_COURSES_FOLDER", str(tmp_path / "headway.db" / "courses"))
    assert "No course can be made" in headway("doctor", "--format", "csv").out
    assert [headway("teachers", "--remove", "tess@example.edu").code for _ in range(2)] == [0, 2]

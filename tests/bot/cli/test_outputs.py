"""Every output option writes privately, wholly, and never over an input. The class is made up."""

import errno
import os
import stat
from pathlib import Path

import pytest

from tests.support.term import running_term

COMMANDS = {
    "mail merge": ("invite", "bio", "--mail-merge"),
    "slips": ("invite", "bio", "--slips"),
    "report": ("report", "bio", "--out"),
    "clusters": ("clusters", "bio", "--chart"),
    "preview": ("preview", "bio", "--html"),
}
SLOW_COMMANDS = [
    ("student", "bio", "s0", "--chart"),
    ("backtest", "bio", "--html"),
    ("pretrain", "bio", "--out"),
    ("finetune", "bio", "--out"),
    ("grades", "fit", "bio", "--out"),
    ("grades", "fit", "bio", "--html"),
]


@pytest.fixture
async def course(tmp_path, monkeypatch, headway):
    async with running_term(tmp_path) as term:
        monkeypatch.setenv("HEADWAY_TELEGRAM_TOKEN", term.server.token)
        monkeypatch.setenv("HEADWAY_TELEGRAM_API_URL", term.server.url)
        course = term.course("bio")
        await term.end_week(course, 3)
        yield course.folder


def files_of(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_outputs_are_private_even_over_a_readable_file(course, headway):
    for name, command in COMMANDS.items():
        Path(name).write_text("old")
        Path(name).chmod(0o644)
        for path in (Path(name), Path(f"new {name}")):
            assert headway(*command, path).code == 0
            assert (stat.S_IMODE(path.stat().st_mode), path.stat().st_size > 100) == (0o600, True), name


def test_no_output_replaces_or_becomes_an_input(course, headway):
    with (course / "course.toml").open("a") as settings:
        settings.write('[grades]\npsychological_quality = "answers.csv"\n')
    (course / "exports").mkdir()
    Path("link.csv").symlink_to(course / "students.csv")
    Path(".env").write_text("# secrets\n")
    Path("earlier.zip").write_text("a backup")
    own = ["students.csv", "weeks.csv", "course.toml", "Students.XLSX", "exports/new.csv", "answers.csv"]
    places = [
        *(f"bio/{name}" for name in own),
        "link.csv",
        "headway.db",
        "headway.db-wal",
        ".env",
        "earlier.zip",
    ]
    before = files_of(course)
    for command in [*COMMANDS.values(), *SLOW_COMMANDS]:
        for place in places:
            refused = headway(*command, place)
            assert (refused.code, "overwrite your data" in refused.err) == (2, True), (command, place)
    assert files_of(course) == before
    assert headway("backup", "bio/exports").code == 2


def test_another_course_and_a_linked_roster_are_safe_too(course, headway):
    assert headway("init", "other").code == 0
    (course / "students.csv").rename("roster.csv")
    (course / "students.csv").symlink_to("../roster.csv")
    for place in ("other/students.csv", "roster.csv"):
        assert "overwrite your data" in headway("report", "bio", "--out", place).err


def test_a_refused_output_revokes_no_link(course, headway):
    before = headway("invite", "bio", "--format", "csv").out
    student = before.splitlines()[1].partition(",")[0]
    assert headway("invite", "bio", "--reissue", student, "--slips", "missing/slips.html").code == 2
    assert "two outputs" in headway("invite", "bio", "--slips", "x", "--mail-merge", "x").err
    assert headway("invite", "bio", "--format", "csv").out == before


def test_a_failed_write_leaves_the_earlier_file(course, headway, monkeypatch):
    def fail(_):
        raise OSError(errno.EIO, "Input/output error", "report.csv")

    Path("report.csv").write_text("earlier")
    monkeypatch.setattr(os, "fsync", fail)
    assert headway("report", "bio", "--out", "report.csv").code != 0
    assert Path("report.csv").read_text() == "earlier"
    assert not list(Path().glob(".headway-*"))


def test_a_pipe_is_written_to_and_not_replaced(course, headway):
    os.mkfifo("pipe")
    with os.fdopen(os.open("pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as pipe:
        assert headway("report", "bio", "--out", "pipe").code == 0
        assert b"student_id" in pipe.read()

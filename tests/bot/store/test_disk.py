"""A full disk is named as such, and loses nothing. The disk is a real one, in a private mount namespace."""

import contextlib
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

from bot.store.disk import LEAST_ROOM
from engine.folder.made_up import made_up_class, write_table
from tests.engine.exports.made_up import gradebook
from tests.support import serving
from tests.support.serving import Site, write_settings
from tests.support.telegram.fixture import server  # noqa: F401
from tests.support.telegram.waiting import wait_until

# ruff: noqa: F811


class SmallDisk:
    """A mount that only the processes started through `enter` see."""

    def __init__(self, holder, folder):
        self.enter = ("nsenter", f"--target={holder.pid}", "--user", "--mount", "--preserve-credentials")
        self.folder = folder
        self.from_outside = Path(f"/proc/{holder.pid}/root{folder}")

    def fill(self):
        with contextlib.suppress(OSError), (self.from_outside / "filler").open("ab", buffering=0) as filler:
            while True:
                filler.write(bytes(2**16))

    def free(self):
        (self.from_outside / "filler").unlink()


@pytest.fixture
def disk(tmp_path, monkeypatch):
    (folder := tmp_path / "disk").mkdir()
    mount = f'mount -t tmpfs -o size={2 * LEAST_ROOM} tmpfs "$0" && echo mounted && read _'
    if sys.platform != "linux":
        pytest.skip("a private mount needs Linux")
    with subprocess.Popen(
        ["unshare", "-rm", "sh", "-c", mount, folder], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as holder:
        if not holder.stdout.readline():
            pytest.skip("this machine allows no private mount")
        disk = SmallDisk(holder, folder)

        monkeypatch.setattr(serving, "HEADWAY", (*disk.enter, f"--wd={tmp_path}", *serving.HEADWAY))
        yield disk


@pytest.fixture
def site(tmp_path, disk, server):
    with Site(tmp_path, server.environment, f"sqlite:///{disk.folder}/headway.db") as site:
        site.course = disk.folder / "course"
        write_table(made_up_class(6, 4, seed=1), disk.from_outside / "course")
        write_settings(disk.from_outside / "course", 4)
        yield site


def test_commands_name_it_and_work_once_there_is_room(site, disk):
    (site.folder / "grades.csv").write_text(gradebook({"Lab": [70] * 6}).replace(",00", ",s00"))
    commands = [("resume", site.course), ("add", site.course, "grades.csv"), ("backup", disk.folder)]
    commands.append(("init", disk.folder / "new"))
    assert site.run("pause", site.course).returncode == 0
    disk.fill()
    for command in commands:
        done = site.run(*command)
        assert (done.returncode, "is full" in done.stderr, "Traceback" in done.stderr) == (1, True, False), (
            done
        )
    found = site.run("doctor", site.course)
    assert (found.returncode, found.stdout.count("is full"), "damaged" in found.stdout) == (1, 2, False)
    disk.free()
    done = [site.run(*command) for command in commands]
    assert [each.returncode for each in done] == [0, 0, 0, 0]
    assert "running again" in done[0].stdout


def test_serve_blames_no_channel_and_loses_no_update(site, disk, server):
    link = site.run("invite", site.course, "--format", "csv").stdout.split(",")[-1].strip()
    serve = site.serve()
    serve.wait_for("receives by polling")
    disk.fill()
    (student := server.user(77)).open(link)
    serve.wait_for("The disk is full")
    health = httpx.get(f"{serve.url}/health").json()
    assert (health["status"], "disk" in health["failing"], "telegram" in health["failing"]) == (
        "degraded",
        True,
        False,
    )
    disk.free()
    wait_until(lambda: student.messages, 60, lambda: serve.log)
    assert serve.stop() == 0
    assert (len(student.messages), "Traceback" in serve.log) == (1, False)

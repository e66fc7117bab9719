"""What the doctor finds wrong with the machine, and the state that commands leave the database in."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from tests.support.serving import Site, write_settings
from tests.support.telegram.fixture import server  # noqa: F401

# ruff: noqa: F811


def test_doctor_names_a_readable_env_file(headway, server):
    Path(".env").write_text("HEADWAY_SOMETHING=hush\n")
    Path(".env").chmod(0o644)
    found = headway("doctor")
    assert (found.code, "chmod 600" in found.out, "hush" in found.out) == (1, True, False)
    Path(".env").chmod(0o600)
    assert headway("doctor").code == 0


@pytest.mark.parametrize(("system", "code"), [("nfs4", 1), ("cifs", 1), ("fuse.sshfs", 1), ("ext4", 0)])
def test_doctor_names_sqlite_on_a_network_drive(headway, server, tmp_path, monkeypatch, system, code):
    mounts = {"/": "nfs4", str(tmp_path): system, str(tmp_path / "head"): "nfs4"}
    listed = [SimpleNamespace(mountpoint=at, fstype=kind, opts="rw") for at, kind in mounts.items()]
    monkeypatch.setattr(psutil, "disk_partitions", lambda **_: listed)
    found = headway("doctor")
    assert (found.code, "network drive" in found.out) == (code, bool(code))


def rows_in_a_copy(database, query):
    copy = shutil.copy(database, database.with_name("copy.db"))
    with closing(sqlite3.connect(copy)) as connection:
        return connection.execute(query).fetchall()


def test_after_the_demo_the_database_is_whole_in_one_file(tmp_path):
    assert Site(tmp_path, {}).run("demo", "demo").returncode == 0
    assert not (tmp_path / "demo/headway.db-wal").exists()
    assert rows_in_a_copy(tmp_path / "demo/headway.db", "SELECT count(*) FROM draft") == [(9,)]


def test_so_it_is_after_a_command_beside_another_process(tmp_path):
    site = Site(tmp_path, {})
    write_settings(site.course, 4)
    assert site.run("resume", site.course).returncode == 0
    with closing(sqlite3.connect(tmp_path / "headway.db")) as other:
        other.execute("SELECT * FROM courserun").fetchall()
        assert site.run("pause", site.course).returncode == 0
        assert rows_in_a_copy(tmp_path / "headway.db", "SELECT paused FROM courserun") == [(1,)]

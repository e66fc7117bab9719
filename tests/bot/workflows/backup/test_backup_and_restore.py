import json
import shutil
import sqlite3
import stat
import zipfile
from contextlib import closing
from pathlib import Path

import pytest
from sqlalchemy import event
from sqlmodel import SQLModel, select

from bot.channels.registry import read_config
from bot.config import Config
from bot.runtime.bootstrap import new_runtime
from bot.store.locks import SENDER, named_lock
from bot.store.people import STAFF, CourseRun, Enrolment
from bot.workflows.backup.archive import DATABASE, MANIFEST
from bot.workflows.backup.create import back_up
from bot.workflows.backup.restore import restore
from bot.workflows.courses.open import open_course
from bot.workflows.joining.invitations import address_of, link
from engine.course.settings import read_settings

SETTINGS = 'name = "Made-up"\nid = "bio"\nweeks = 10\nstart = 2099-01-26\ntimezone = "UTC"\n'


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


def tree(root):
    return {str(path.relative_to(root)): path.is_file() and path.read_bytes() for path in root.rglob("*")}


def contents(runtime):
    with runtime.database.connect() as connection:
        return {
            table.name: connection.execute(table.select()).all() for table in SQLModel.metadata.sorted_tables
        }


def register(runtime, folder):
    course_id = open_course(runtime, folder)
    with runtime.work() as work:
        work.session.add(Enrolment(course_id=course_id, student_id="s1", name="Made-up 学生"))


@pytest.fixture
def course(tmp_path):
    write(tmp_path / "old/bio", {"course.toml": SETTINGS, "exports/week-01/成绩.csv": "a,b\n"})
    return tmp_path / "old/bio"


@pytest.fixture
def archive(tmp_path, course):
    """A backup of another database than the test's own."""
    runtime = new_runtime(Config(database_url=f"sqlite:///{tmp_path / 'old.db'}"))
    register(runtime, course)
    back_up(runtime, tmp_path / "backup.zip")
    return tmp_path / "backup.zip"


def alter(archive, member, change):
    with zipfile.ZipFile(archive) as old:
        members = {name: old.read(name) for name in old.namelist()}
    members[member] = change(members[member])
    with zipfile.ZipFile(archive, "w") as new:
        for name, content in members.items():
            new.writestr(name, content)


def in_manifest(**changes):
    return lambda archive: alter(archive, MANIFEST, lambda text: json.dumps(json.loads(text) | changes))


def newer_schema(archive):
    def change(content):
        Path("newer.db").write_bytes(content)
        with closing(sqlite3.connect("newer.db")) as connection, connection:
            connection.execute("UPDATE alembic_version SET version_num = '9999'")
        return Path("newer.db").read_bytes()

    alter(archive, DATABASE, change)


def flip_a_bit(archive):
    content = bytearray(archive.read_bytes())
    content[500] ^= 1
    archive.write_bytes(content)


def other_zip(archive):
    with zipfile.ZipFile(archive, "w") as other:
        other.writestr("holiday.txt", "sun")


def test_a_backup_restores_onto_either_database_paused(database_url, headway, archive, course, tmp_path):
    done = headway("restore", archive, "--into", "new")
    assert (done.code, done.out) == (0, f"{tmp_path / 'new/bio'}\n")
    assert "paused" in done.err and "opt-outs and erasures" in done.err
    assert tree(tmp_path / "new") == tree(course.parent)
    with new_runtime(read_config()).reading() as work:
        assert work.session.exec(select(CourseRun.paused)).one()
        assert work.session.exec(select(Enrolment.name)).one() == "Made-up 学生"
    assert "running again" in headway("resume", "new/bio").out

    again = Path(headway("backup").out.strip())
    assert stat.S_IMODE(again.stat().st_mode) == 0o600
    other = new_runtime(Config(database_url=f"sqlite:///{tmp_path / 'third.db'}"))
    restore(other, again, tmp_path / "third")
    assert contents(other)["enrolment"] == contents(new_runtime(read_config()))["enrolment"]


def test_ids_given_out_after_the_backup_go_to_nobody_else(database_url, archive, tmp_path):
    def join(runtime):
        with runtime.work() as work:
            work.session.add(member := Enrolment(course_id=1, role=STAFF))
            work.session.flush()
            address = address_of(work, "telegram", "7")
            return {
                ("enrolment", member.id),
                ("address", address.id),
                ("link", link(work, member, address).id),
            }

    given_out = join(new_runtime(Config(database_url=f"sqlite:///{tmp_path / 'old.db'}")))
    runtime = new_runtime(read_config())
    for _ in range(2):
        restore(runtime, archive, tmp_path / "new", replace=True)
        new = join(runtime)
        assert not new & given_out
        given_out |= new


def test_a_backup_sees_one_moment_while_others_write(database_url, course, tmp_path):
    runtime = new_runtime(read_config())
    register(runtime, course)
    write(tmp_path, {"old/chem/course.toml": SETTINGS.replace('"bio"', '"chem"')})
    waiting = [tmp_path / "old/chem"]

    @event.listens_for(runtime.database, "before_cursor_execute")
    def write_between_tables(_connection, _cursor, statement, *_):
        if "FROM enrolment" in statement and waiting:
            register(runtime, waiting.pop())

    assert back_up(runtime, tmp_path / "backup.zip").courses == ["bio"]
    assert not waiting
    restore(runtime, tmp_path / "backup.zip", tmp_path / "new", replace=True)
    assert len(contents(runtime)["enrolment"]) == 1


def test_what_a_course_points_to_comes_along_and_secrets_do_not(headway, course, tmp_path):
    pointers = f'model = "{tmp_path}/models/ours.safetensors"  # tuned\nhistory = ["../last", "../gone"]\n'
    write(course, {"course.toml": SETTINGS + pointers, ".env": "HEADWAY_TELEGRAM_TOKEN=1:hush"})
    write(tmp_path, {"models/ours.safetensors": "weights", "old/last/students.csv": "student_id\n"})
    write(tmp_path, {"wording/en/student.txt": "ours", "old/unrelated.txt": "no"})
    (course / "templates").symlink_to(tmp_path / "wording")
    (course / "exports/loop").symlink_to(course)
    register(new_runtime(read_config()), course)
    headway("backup", course)
    assert "../gone, which is not there" in headway("backup", "backup.zip").err
    for name in ("old", "models", "wording"):
        shutil.rmtree(tmp_path / name)

    restored = Path(headway("restore", "backup.zip", "--into", "new", "--replace").out.strip())
    settings = read_settings(restored)
    assert (restored / settings.model).read_text() == "weights"
    assert (restored / settings.history[0] / "students.csv").exists()
    assert "# tuned" in (restored / "course.toml").read_text()
    names = {path.name for path in (tmp_path / "new").rglob("*.*")}
    assert names == {"course.toml", "成绩.csv", "student.txt", "students.csv", "ours.safetensors"}


def test_a_backup_overwrites_nothing_and_needs_a_course(headway, archive, tmp_path):
    assert "already there" in headway("backup", archive).err
    assert "no folder backups" in headway("backup", "backups/").err
    assert "no database" in headway("backup").err
    contents(new_runtime(read_config()))
    refused = headway("backup")
    assert (refused.code, "no course" in refused.err) == (2, True)
    assert not list(tmp_path.glob("*headway-*"))


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda archive: archive.write_bytes(archive.read_bytes()[:-40]), "damaged"),
        (flip_a_bit, "damaged"),
        (other_zip, "not a Headway backup"),
        (lambda archive: alter(archive, DATABASE, lambda _: b"no database" * 99), "damaged"),
        (lambda archive: alter(archive, DATABASE, lambda _: b""), "damaged"),
        (in_manifest(files=["bio/absent.csv"]), "damaged"),
        (in_manifest(version=2), "newer Headway"),
        (newer_schema, "newer Headway"),
        (in_manifest(files=["../outside.txt"]), "leads out"),
        (in_manifest(folders=["bio\\..\\..\\outside"]), "leads out"),
        (in_manifest(courses={"bio": "/outside"}), "leads out"),
    ],
)
def test_a_bad_archive_is_refused_and_changes_nothing(headway, archive, tmp_path, spoil, reason):
    spoil(archive)
    before = tree(tmp_path)
    refused = headway("restore", archive, "--into", "new/deep", "--replace")
    assert refused.code == 2 and reason in refused.err
    assert tree(tmp_path) == before


def test_nothing_is_overwritten_unless_told(headway, archive, course):
    write(course, {"course.toml": SETTINGS + "breaks = [3]\n", "exports/later.csv": "kept"})
    assert "course.toml differs" in headway("restore", archive, "--into", "old").err
    assert "breaks" in (course / "course.toml").read_text()
    assert headway("restore", archive, "--into", "old", "--replace").code == 0
    assert (course / "course.toml").read_text() == SETTINGS
    assert (course / "exports/later.csv").exists()
    assert "already holds the course bio" in headway("restore", archive, "--into", "new").err
    assert not Path("new").exists()


def test_nothing_is_written_through_a_link_that_leaves_the_folder(headway, archive, tmp_path):
    write(tmp_path, {"elsewhere/mine.txt": "mine", "new/mine.txt": "mine"})
    (tmp_path / "new/bio").symlink_to(tmp_path / "elsewhere")
    assert "leads out" in headway("restore", archive, "--into", "new", "--replace").err
    assert list(tree(tmp_path / "elsewhere")) == ["mine.txt"]


def test_a_running_service_is_not_restored_under(database_url, headway, archive):
    lock = named_lock(new_runtime(read_config()), SENDER)
    assert lock.acquire()
    refused = headway("restore", archive, "--into", "new", "--replace")
    lock.release()
    assert refused.code == 2 and "Stop every one" in refused.err
    assert not Path("new").exists()


def test_a_failure_at_the_very_end_undoes_everything(database_url, archive, course):
    runtime = new_runtime(read_config())
    write(course, {"course.toml": SETTINGS.replace('"bio"', '"newer"')})
    shutil.rmtree(course / "exports")
    register(runtime, course)
    before = contents(runtime), tree(course.parent)

    def interrupt(_):
        raise KeyboardInterrupt

    event.listen(runtime.database, "commit", interrupt, once=True)
    with pytest.raises(KeyboardInterrupt):
        restore(runtime, archive, course.parent, replace=True)
    assert (contents(runtime), tree(course.parent)) == before

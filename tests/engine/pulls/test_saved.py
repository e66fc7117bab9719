import os

import pytest

from engine.errors import InputError
from engine.files.fingerprint import fingerprint
from engine.folder.load import files_naming
from engine.pulls.saved import erase_students, latest, pull_files, read_changes
from tests.bot.platforms.conftest import fetch
from tests.support.platforms.course import on


def test_an_unchanged_pull_changes_nothing(pulled):
    assert pulled.pull()
    before = pulled.files(), fingerprint(pulled.folder)
    assert not pulled.pull(on(7, 3))
    assert (pulled.files(), fingerprint(pulled.folder)) == before


def test_the_first_pull_after_a_week_covers_it_even_if_nothing_happened(from_moodle):
    from_moodle.pull()
    from_moodle.pull(on(7, 6, 23))
    assert from_moodle.load().table.week == 6
    assert not from_moodle.pull(on(8, 0, 0, 5))
    assert from_moodle.load().table.week == 7 and pull_files(from_moodle.folder)[-1].stat().st_size < 600


def test_only_what_changed_is_added(pulled):
    pulled.pull()
    pulled.server.course.cell("s03", "Lab 3").points = 40
    del pulled.server.course.threads[1]
    assert pulled.pull()
    first, second = pull_files(pulled.folder)
    assert second.stat().st_size < first.stat().st_size / 20
    assert latest(read_changes(pulled.folder)) == fetch(pulled.server)


def test_a_quiet_pull_is_read_but_is_no_news_until_an_ordinary_one(from_moodle):
    from_moodle.pull()
    before = fingerprint(from_moodle.folder)
    from_moodle.server.course.cell("s03", "Lab 3").points = 40
    from_moodle.pull(on(7, 1), quiet=True)
    assert fingerprint(from_moodle.folder) == before and from_moodle.cell("002603", "Lab 3")[1] == 80
    assert not from_moodle.pull(on(7, 1, 9))
    assert fingerprint(from_moodle.folder) != before


def test_a_backup_restored_over_later_pulls_loses_none(from_moodle):
    from_moodle.pull(quiet=True)
    backup = from_moodle.files()
    from_moodle.server.course.cell("s03", "Lab 3").points = 40
    from_moodle.pull(on(7, 1))
    for name, content in backup.items():
        (from_moodle.folder / "pulls" / name).write_bytes(content)
    assert from_moodle.cell("002603", "Lab 3")[1] == 80


def test_a_pull_is_not_filed_behind_one_from_the_future(from_moodle):
    from_moodle.pull(on(9))
    with pytest.raises(InputError, match="dated in the future"):
        from_moodle.pull(on(7))


def test_a_pull_that_cannot_be_written_leaves_no_trace(from_moodle, monkeypatch):
    def full(_):
        raise OSError("No space left on device")

    from_moodle.pull()
    before = from_moodle.files()
    from_moodle.server.course.cell("s03", "Lab 3").points = 40
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="No space"):
        from_moodle.pull()
    assert from_moodle.files() == before


@pytest.mark.parametrize(("harm", "said"), [("unlink", "which is gone"), ("cut", "is damaged")])
def test_a_lost_or_damaged_file_is_named_and_never_read_around(from_moodle, harm, said):
    from_moodle.pull()
    from_moodle.pull(on(8))
    first = pull_files(from_moodle.folder)[0]
    first.unlink() if harm == "unlink" else first.write_bytes(first.read_bytes()[:5000])
    with pytest.raises(InputError, match=said):
        from_moodle.load()


def test_an_erased_student_is_in_no_pull(pulled):
    pulled.pull(on(3))
    pulled.pull(on(7))
    assert files_naming(pulled.folder, "002604") == [pulled.folder / "pulls"]
    erase_students(pulled.folder, {"6"})
    kept = b"".join(pulled.files().values()).decode()
    assert not [word for word in ("Diego", "s04", "002604", '"6/', "Add your sources") if word in kept]
    assert files_naming(pulled.folder, "002604") == [] and len(pulled.load().table.students) == 11

import dataclasses
import os
import shutil
import stat
import zipfile
from datetime import UTC

import numpy as np
import pandas as pd
import pytest

from engine.cache import readings
from engine.cache.packing import UnpackableError, pack, unpack
from engine.course.settings import read_settings
from engine.errors import InputError
from engine.exports.registry import read_file
from engine.exports.signals.activity import events_of
from engine.files import digests, entries
from engine.files.entries import CACHE_FOLDER
from engine.files.fingerprint import fingerprint
from engine.folder import contents
from engine.folder.load import load_course
from engine.folder.uploads import add_upload
from engine.pulls.saved import erase_students
from tests.engine.exports.made_up import day, event, gradebook, log, steady
from tests.support.platforms.course import on


def assert_same(one, other):
    assert type(one) is type(other)
    if isinstance(one, pd.DataFrame):
        pd.testing.assert_frame_equal(one, other, check_exact=True, check_index_type=True)
    elif isinstance(one, np.ndarray):
        np.testing.assert_array_equal(one, other, strict=True)
    elif dataclasses.is_dataclass(one):
        for field in dataclasses.fields(one):
            assert_same(getattr(one, field.name), getattr(other, field.name))
    elif isinstance(one, tuple | list):
        for pair in zip(one, other, strict=True):
            assert_same(*pair)
    else:
        assert one == other or (one != one and other != other)


def held(folder):
    return b"".join(path.read_bytes() for path in (folder / CACHE_FOLDER).glob("*"))


@pytest.fixture
def term(course):
    """Three weeks of cumulative downloads."""
    for week in (1, 2, 3):
        marks = {f"Lab {number}": [40 + 5 * who for who in range(10)] for number in range(1, week + 1)}
        course.put(f"week-0{week}/grades.csv", gradebook(marks))
        course.put(f"week-0{week}/log.csv", log(steady(range(1, week + 1))))
    return course


def test_each_file_is_read_once_and_gives_the_same_course(term, parsed):
    first = load_course(term.path, assume_yes=True)
    assert len(parsed) == 6
    assert_same(load_course(term.path, assume_yes=True), first)
    add_upload(term.path, "log.csv", log(steady([1, 2, 3, 4])).encode(), day(5).replace(tzinfo=UTC))
    assert load_course(term.path).table.week == 4
    assert len(parsed) == len(set(parsed)) == 7


def test_real_downloads_come_back_exactly(shared, course):
    settings, compared = read_settings(course.path), 0
    for path in (*(shared / "data/exports").rglob("*.*"), *(shared / "data/moodle-5/exports").rglob("*.*")):
        try:
            reading = read_file(path, path.name, path.read_bytes(), settings)
        except InputError:
            continue
        assert_same(unpack(pack(reading, readings.CLASSES), readings.CLASSES, path), reading)
        compared += 1
    assert compared > 40


def test_awkward_values_come_back_exactly(tmp_path):
    frame = pd.DataFrame(
        {
            "text": pd.Series(["a\0b", "a", None], dtype="str"),
            "objects": pd.Series(["a\0b", "a", "\ud800"], dtype=object),
            "mixed": pd.Series([1, 1.0, True], dtype=object),
            "numbers": [-0.0, 1.0, 2.0],
            "times": pd.Series(["2027-01-25", None, "1960-01-01"], dtype="datetime64[s]"),
        }
    ).set_axis([7, 2, 2**40])
    back = unpack(pack(frame, ()), (), tmp_path)
    assert_same(back, frame)
    assert list(map(type, back["mixed"])) == [int, float, bool] and np.signbit(back["numbers"].iloc[0])
    with pytest.raises(UnpackableError):
        pack(frame.astype({"numbers": "category"}), ())


def test_a_file_that_changes_is_read_again_even_with_its_old_size_and_time(term, monkeypatch):
    monkeypatch.setattr(digests, "SETTLING_NS", 0)
    path = term.path / "exports/week-03/grades.csv"
    before, status = load_course(term.path, assume_yes=True), path.stat()
    path.write_text(path.read_text().replace("85.00", "15.00"))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    after = load_course(term.path, assume_yes=True)
    assert (before.table.gradebook.score[-1, -1], after.table.gradebook.score[-1, -1]) == (85, 15)


def test_only_a_setting_that_bears_on_a_file_has_it_read_again(term, parsed):
    load_course(term.path)
    parsed.clear()
    term.set('[exports.items."Lab 1"]\nweek = 1\n[exports.files."week-02/grades.csv"]\nweek = 1')
    load_course(term.path)
    assert parsed == ["week-02/grades.csv"]
    term.top = term.top.replace("2027-01-25", "2027-01-18")
    moved = load_course(term.set("").path)
    entries.clear(term.path)
    assert_same(moved, load_course(term.path))


def test_other_code_meets_no_old_entry(term, parsed, monkeypatch):
    load_course(term.path)
    size = len(held(term.path))
    monkeypatch.setattr(readings, "code_digest", lambda: "the next release")
    load_course(term.path)
    assert len(parsed) == 12 and len(held(term.path)) == size


@pytest.mark.parametrize("damage", [lambda _: b"", lambda old: old[:-9], lambda old: old[:-1] + b"\x7f"])
def test_a_damaged_cache_changes_nothing(term, parsed, damage):
    first = load_course(term.path)
    for path in (term.path / CACHE_FOLDER).iterdir():
        path.write_bytes(damage(path.read_bytes()))
    assert_same(load_course(term.path), first)
    assert len(parsed) == 12


def test_a_cache_that_cannot_be_made_changes_nothing(term):
    term.path.chmod(0o555)
    first = load_course(term.path)
    term.path.chmod(0o755)
    assert not (term.path / CACHE_FOLDER).exists()
    (term.path / CACHE_FOLDER).write_text("A file is in the way.")
    assert_same(load_course(term.path), first)


def test_a_copy_of_the_folder_names_its_own_files(term, parsed, tmp_path):
    load_course(term.path)
    copy = shutil.copytree(term.path, tmp_path / "copy")
    files = contents.read_contents(copy).class_list.files
    assert len(parsed) == 6 and all(file.download.path.is_relative_to(copy) for file in files)


def test_it_is_private_and_no_part_of_the_fingerprint_or_a_backup(term, headway, tmp_path):
    term.top += 'id = "made-up"\n'
    before = fingerprint(term.set("").path)
    assert headway("draft", term.path).code == 0
    assert fingerprint(term.path) == before
    assert {stat.S_IMODE(path.stat().st_mode) for path in (term.path / CACHE_FOLDER).iterdir()} == {0o600}
    assert headway("backup", tmp_path / "all.zip").code == 0
    assert not any(CACHE_FOLDER in name for name in zipfile.ZipFile(tmp_path / "all.zip").namelist())


def test_nothing_is_kept_of_a_refused_upload_or_a_removed_file(term):
    strangers = gradebook({"Quiz": [1] * 5}, names=[("Zed", f"Stranger{n}") for n in range(5)])
    with pytest.raises(InputError, match="another course"):
        add_upload(term.path, "x.csv", strangers.replace("00", "77").encode(), day(4).replace(tzinfo=UTC))
    term.put("visit.csv", log([event("Vi Visitor", day(1)), *steady([1])]))
    load_course(term.path)
    assert b"Vi Visitor" in held(term.path) and b"Stranger" not in held(term.path)
    (term.path / "exports/visit.csv").unlink()
    fingerprint(term.path)
    assert b"Vi Visitor" not in held(term.path)


def test_forgetting_a_student_leaves_no_cache(term, headway):
    term.top += 'id = "made-up"\n'
    assert headway("draft", term.set("").path).code == 0 and b"Sample" in held(term.path)
    assert headway("forget", term.path, "002", "--yes").code == 0
    assert not (term.path / CACHE_FOLDER).exists()


def test_pulls_come_back_the_same_and_lose_an_erased_student(from_moodle):
    for week in (6, 7):
        from_moodle.pull(on(week, 0, 8))
        first = from_moodle.load()
        assert first.table.week == week - 1
        assert_same(from_moodle.load(), first)
    assert b"Okafor" in held(from_moodle.folder)
    erase_students(from_moodle.folder, {str(from_moodle.server.course.student("s01").number)})
    assert b"Okafor" not in held(from_moodle.folder)


@pytest.mark.parametrize("seed", range(6))
def test_leaving_out_repeated_events_changes_no_count(course, monkeypatch, seed):
    """Logs are cut anywhere, even within a minute. Some lose a row, and some show only one activity."""
    random = np.random.default_rng(seed)
    minutes = np.sort(random.choice(random.integers(0, 21 * 1440, 40), 200))
    rows = [
        event(int(who), day(1, hour=0) + pd.Timedelta(minutes=minute), context=f"Page: {random.integers(3)}")
        for who, minute in zip(random.integers(0, 4, 200), minutes, strict=True)
    ]
    for number, end in enumerate(np.sort(random.integers(50, 200, 5))):
        part = rows[:end]
        if (sort := random.integers(6)) == 0:
            del part[random.integers(end)]
        elif sort == 1:
            part = [row for row in part if row[3] == "Page: 0"]
        course.put(f"week-0{number + 1}/log.csv", log(part))
    course.set('[exports.date_order]\n"Moodle log" = "day-first"')

    def counts():
        read = contents.read_contents(course.path)
        events = events_of(read.after(3)).groupby(["student", "week", "action"])["count"].sum()
        return events.to_dict(), sum(len(file.download.export.events) for file in read.class_list.files)

    shorter = counts()
    monkeypatch.setattr(contents, "without_repeats", tuple)
    whole = counts()
    assert shorter[0] == whole[0] and shorter[1] < whole[1]


def test_the_roster_and_the_draft_share_a_reading_unless_a_file_changes_between_them(term):
    first = contents.read_for_two(term.path)
    assert contents.read_contents(term.path) is first
    assert contents.read_contents(term.path) is not first
    for change in (lambda: term.put("week-04/log.csv", log(steady([4]))), lambda: term.set("breaks = [2]")):
        first = contents.read_for_two(term.path)
        change()
        assert contents.read_contents(term.path) is not first
    first = contents.read_for_two(term.path)
    term.own("known-students.csv", "student_id,id,name\nkept,001,Ada Example\n")
    assert "kept" in contents.read_contents(term.path).class_list.students.index

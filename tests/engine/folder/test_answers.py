import subprocess
import sys

import pytest

from engine.course.confirmation import Edit
from engine.course.findings import Choice
from engine.course.settings import read_settings
from engine.errors import InputError
from engine.folder.answers import answer
from engine.folder.new import create_course, new_id


def write_setting(folder, setting, value):
    answer(folder, Choice("", setting, value))


def test_answers_keep_comments_and_each_other(tmp_path):
    create_course(tmp_path, 'Bio "1" {x}', 10)
    before = (tmp_path / "course.toml").read_text().splitlines()
    write_setting(tmp_path, ("exports", "items", 'Lab "1".a', "week"), 2)
    for week in (7, 3):
        answer(tmp_path, Choice("A break", ("breaks",), [week]))
    settings = read_settings(tmp_path)
    assert (settings.name, settings.breaks, settings.exports.items['Lab "1".a'].week) == (
        'Bio "1" {x}',
        (3, 7),
        2,
    )
    assert set(before) <= set((tmp_path / "course.toml").read_text().splitlines())


@pytest.mark.parametrize(
    "written",
    ["exports = {items = {A = {week = 1}}}", "exports.items.A.week = 1", "[exports.items]\nA = {week = 1}"],
)
def test_any_way_of_writing_a_table_can_be_added_to(course, written):
    write_setting(course.set(written).path, ("exports", "items", "B", "maximum"), 5)
    write_setting(course.path, ("breaks",), [2])
    items = read_settings(course.path).exports.items
    assert (items["A"].week, items["B"].maximum) == (1, 5)


def test_a_value_that_is_not_valid_changes_nothing(course):
    before = (course.path / "course.toml").read_bytes()
    with pytest.raises(InputError, match="week 99"):
        write_setting(course.path, ("breaks",), [99])
    assert (course.path / "course.toml").read_bytes() == before


def test_every_run_gets_its_own_id():
    assert new_id("Biología 101").startswith("biologia-101-")
    assert new_id("生物") != new_id("生物")


def test_answering_does_not_load_pandas():
    code = "import sys, engine.folder.answers, engine.folder.new; sys.exit('pandas' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize(
    "written",
    [
        'exports.items.Lab.maximum = 20\nlanguage = "zh"',
        'language = "zh"\n[exports]\nitems.Lab.maximum = 20\nencoder = false',
    ],
)
def test_an_answer_fits_in_among_dotted_keys(course, written):
    edits = [Edit(("exports", "confirmed", title), {"visible": 1}) for title in ("Lab", "Essay")]
    answer(course.set(written).path, *edits, Edit(("exports", "items", "Essay", "week"), 2))
    settings = read_settings(course.path)
    assert (settings.language, list(settings.exports.confirmed)) == ("zh", ["Lab", "Essay"])
    assert (settings.exports.items["Lab"].maximum, settings.exports.items["Essay"].week) == (20, 2)

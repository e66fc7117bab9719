"""Erasure works whatever state the folder is in, and leaves no name in the database."""

import shutil

import pytest

from tests.bot.workflows.courses.test_who_is_who import STUDY
from tests.support.rosters import add_settings, change, everything_stored

NAMING = """
# Bo Sample is on a placement.
[exports.aliases]
"Bobo's iPad" = "s002"
[exports.students.s002]
stays = true
[exports.items."Lab 1"]
excused = ["s002"]
"""
NAMES = ("s002", "Bobo", "Bo Sample")


def retype(folder, old, new):
    path = folder / "course.toml"
    path.write_text(path.read_text().replace(old, new))


DAMAGE = {
    "none": lambda folder: None,
    "a bad cell": lambda folder: change(folder, "s004", grade="n/a?"),
    "an edited study": lambda folder: retype(folder, "arms.control", "arms.other"),
    "broken settings": lambda folder: retype(folder, '"UTC"', '"UTC'),
    "a slip in the id": lambda folder: retype(folder, 'id = "bio"', 'id = "boi"'),
    "no start": lambda folder: retype(folder, "start =", "# start ="),
    "no folder": shutil.rmtree,
}


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("command", ["forget", "purge"])
def test_erasure_works_whatever_is_wrong_with_the_folder(headway, course, tmp_path, damage, command):
    add_settings(course, STUDY + NAMING)
    assert headway("study", "assign", course).code == 0
    DAMAGE[damage](course)
    arguments = ("forget", course, "s002") if command == "forget" else ("study", "purge", course)
    result = headway(*arguments, "--yes")
    assert result.code == 0, result.err
    assert ("students.csv" in result.out) == (damage != "no folder")
    stored = everything_stored(tmp_path)
    assert not [name for name in NAMES if name in stored]
    assert ("Ada Example" in stored) == (command == "forget")


def test_a_course_whose_place_is_forgotten_is_named_by_its_id(headway, course, tmp_path):
    add_settings(course, "")
    retype(course, 'id = "bio"', 'id = "bio-1"')
    headway("invite", course)
    shutil.rmtree(course)
    assert "by its id instead: bio-1" in headway("forget", "elsewhere", "s002", "--yes").err
    assert headway("forget", "bio-1", "s002", "--yes").code == 0
    assert "Bo Sample" not in everything_stored(tmp_path)


def test_later_drafts_store_nothing_of_an_erased_student_whom_the_files_name(headway, course, tmp_path):
    add_settings(course, NAMING.partition("[exports.students")[0])
    gradebook = course / "exports" / "week-04" / "grades.csv"
    gradebook.parent.mkdir(parents=True)
    rows = ["Ada,Example,s001", "Chen,Madeup,s003", "Dara,Demo,s004", "Eli,Fiction,s005", "Femi,Mock,s006"]
    header = "First name,Last name,ID number,Email address,Assignment: Lab 1 (Percentage)\n"
    gradebook.write_text(header + "".join(f"{row},,70 %\n" for row in rows))
    headway("draft", course)
    assert "Have they left" in everything_stored(tmp_path)
    headway("forget", course, "s002", "--yes")
    assert headway("draft", course).code == 0
    assert not [name for name in NAMES if name in everything_stored(tmp_path)]


@pytest.mark.parametrize("damage", ["none", "no folder"])
async def test_a_student_erases_themselves_and_their_aliases(term, bio, tmp_path, damage):
    add_settings(bio.folder, NAMING)
    await term.settle()
    DAMAGE[damage](bio.folder)
    await term.say(bio.students["s002"], "/forget")
    await term.press(bio.students["s002"], "Yes, erase my data")
    await term.tick()
    assert not [name for name in NAMES if name in everything_stored(tmp_path)]

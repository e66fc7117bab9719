"""Telling a copy of a course's folder from the folder itself, moved."""

import shutil

import pytest


@pytest.mark.parametrize(
    "damage",
    [
        lambda path: path.write_text(path.read_text() + "weaks = 3\n"),
        lambda path: path.write_text(path.read_text().replace('"UTC"', '"UTC')),
        lambda path: path.write_text(path.read_text().replace('id = "bio"', 'id = "boi"')),
        lambda path: path.write_text(path.read_text().replace('id = "bio"', "")),
        lambda path: path.write_bytes(path.read_text().encode("utf-16")),
        lambda path: path.unlink(),
    ],
)
def test_a_copy_never_takes_over_from_a_broken_original(headway, course, tmp_path, damage):
    headway("invite", course)
    copy = shutil.copytree(course, tmp_path / "copy")
    damage(course / "course.toml")
    for command in (["digest", copy], ["send", copy, "--force"], ["study", "purge", copy, "--yes"]):
        result = headway(*command)
        assert (result.code, "already belongs to" in result.err) == (2, True)


@pytest.mark.parametrize("left", ["nothing", "an empty folder", "a link", "next term"])
def test_a_folder_that_moved_is_followed(headway, course, tmp_path, left):
    links = headway("invite", course).out
    moved = course.rename(tmp_path / "moved")
    if left == "an empty folder":
        course.mkdir()
    elif left == "a link":
        course.symlink_to(moved)
    elif left == "next term":
        assert headway("init", course, "--start", "2040-01-02", "--timezone", "UTC").code == 0
    assert headway("invite", moved).out == links

import os
import pickle
from pathlib import Path

import pytest

from engine.files import entries
from engine.files.fingerprint import fingerprint, folder_state
from engine.folder import summary
from engine.folder.contents import read_contents
from engine.folder.load import survey
from engine.folder.summary import FolderSummary, kept_summary, summarise
from engine.folder.uploads import keep_ids
from tests.engine.cache.test_readings import held, term  # noqa: F401
from tests.engine.exports.made_up import log, steady

# ruff: noqa: F811
SECRET = "made-up"
CHANGES = {
    "a new file": lambda term: term.put("week-04/log.csv", log(steady([4]))),
    "a removed file": lambda term: (term.path / "exports/week-03/grades.csv").unlink(),
    "a renamed file": lambda term: (term.path / "exports/week-03").rename(term.path / "exports/week-04"),
    "a file saved again": lambda term: os.utime(term.path / "exports/week-03/log.csv", (1, 1)),
    "a setting": lambda term: term.set("breaks = [2]"),
    "the known students": lambda term: term.own("known-students.csv", "student_id,id\nkept,001\n"),
}


def test_what_is_kept_is_what_reading_the_folder_gives(term):
    assert kept_summary(term.path, SECRET) is None
    summarise(term.path, SECRET)
    kept, read = kept_summary(term.path, SECRET), FolderSummary.of(survey(read_contents(term.path)))
    assert kept == read and kept.week == 3
    assert kept.findings.confirmation.key == read.findings.confirmation.key
    assert kept.findings.newly_marked == ("Lab 1", "Lab 2", "Lab 3")


@pytest.mark.parametrize("change", CHANGES)
def test_any_change_removes_it(term, change):
    summarise(term.path, SECRET)
    assert b"FolderSummary" in held(term.path)
    CHANGES[change](term)
    fingerprint(term.path)
    assert b"FolderSummary" not in held(term.path) and kept_summary(term.path, SECRET) is None


def test_reading_the_roster_again_is_no_change(term):
    keep_ids(term.path)
    summarise(term.path, SECRET)
    keep_ids(term.path)
    assert kept_summary(term.path, SECRET)


def test_another_service_or_release_does_not_use_it(term, monkeypatch):
    summarise(term.path, SECRET)
    assert kept_summary(term.path, "another") is None
    monkeypatch.setattr(summary, "code_digest", lambda: "the next release")
    assert kept_summary(term.path, SECRET) is None


def test_an_entry_that_came_with_the_folder_is_never_unpickled(term, tmp_path):
    class Planted:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    entries.store(term.path, f"{folder_state(term.path)}.summary", pickle.dumps(Planted()))
    assert summarise(term.path, SECRET).week == 3
    assert not (tmp_path / "ran").exists()

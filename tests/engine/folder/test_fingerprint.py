import pytest

from engine.files.fingerprint import fingerprint

SETTINGS = """
name = "Made-up"
weeks = 10
model = "../shared.safetensors"
study.pre.file = "study/tests.csv"
"""
READ = ["Students.CSV", "weeks.xlsx", "exports/any.csv", "study/tests.csv", "../shared.safetensors"]
NOT_READ = ["links.csv", "report.xlsx", "notes.txt", "other.safetensors", "study/other.csv"]


@pytest.mark.parametrize("name", READ + NOT_READ)
def test_only_a_file_that_is_read_changes_it(tmp_path, name):
    (folder := tmp_path / "course").mkdir()
    (folder / "course.toml").write_text(SETTINGS)
    before = fingerprint(folder)
    (folder / name).parent.mkdir(exist_ok=True)
    (folder / name).write_text("made up")
    assert (fingerprint(folder) != before) == (name in READ)


def test_broken_settings_have_one_too(tmp_path):
    seen = {fingerprint(tmp_path)}
    for content in (b"name =", b"\xff"):
        (tmp_path / "course.toml").write_bytes(content)
        seen.add(fingerprint(tmp_path))
    assert len(seen) == 3

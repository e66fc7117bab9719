from datetime import UTC, datetime

import pytest

from engine.errors import InputError
from engine.folder.uploads import add_upload, keep_ids


def with_names(course, names, encoding):
    rows = "".join(f"s{at},{name}\n" for at, name in enumerate(["Ada Example", *names]))
    (course.path / "students.csv").write_bytes(f"student_id,name\n{rows}".encode(encoding))
    return course.own("weeks.csv", "student_id,week,quiz\ns0,1,50\n")


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("gbk", ["冯昊"]),
        ("big5", ["陳大文", "林志玲"]),
        ("mac-roman", ["José García"]),
        ("cp1250", ["Łukasz Dvořák", "Małgorzata Żak"]),
        ("cp1251", ["Иван Петров", "Ольга"]),
        ("cp1252", ["José Müller"]),
    ],
)
def test_an_older_encoding_is_asked_about_once_with_the_names_as_each_would_read(course, encoding, names):
    with_names(course, names, encoding).put("more.csv", f"student_id,name\ns1,{names[0]}\n", encoding)
    (question,) = course.questions().values()
    assert names[0] in question.choices[0].label or encoding == "gbk"
    course.answer(
        "encoding", next(at for at, choice in enumerate(question.choices) if names[0] in choice.label)
    )
    assert (course.load().table.students["name"].tolist()[1:], course.questions()) == (names, {})
    assert f": {names[0]}" in course.notes()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_unicode_is_never_asked_about_nor_read_in_the_courses_encoding(course, encoding):
    with_names(course, ["José 冯"], encoding)
    assert course.questions() == {}
    assert course.set('[exports]\nencoding = "cp1252"').load().table.students["name"].iloc[1] == "José 冯"


def test_a_file_may_have_its_own_encoding(course):
    with_names(course, ["José"], "cp1252").set('[exports]\nencoding = "gbk"')
    with pytest.raises(InputError, match="is not in gbk"):
        course.load()
    course.set('[exports]\nencoding = "gbk"\nfiles."students.csv".encoding = "windows-1252"')
    assert course.load().table.students["name"].iloc[1] == "José"
    with pytest.raises(InputError, match="klingon is no encoding"):
        course.set('[exports]\nencoding = "klingon"').load()


def test_a_guessed_name_is_never_kept_as_an_id(course):
    course.put("week-01/g.csv", "Name,Lab 1 (out of 10)\n冯昊,5\nAda Example,6\n", "gbk")
    add_upload(
        course.path, "more.csv", b"Name,Lab 2 (out of 10)\nAda Example,6\n", datetime(2027, 2, 8, tzinfo=UTC)
    )
    with pytest.raises(InputError, match="older encoding"):
        keep_ids(course.path)
    assert not (course.path / "known-students.csv").exists()

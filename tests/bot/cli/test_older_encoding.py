"""A name whose letters are only a guess reaches no student."""

import pytest

from tests.support.rosters import read_rows, write_rows


@pytest.fixture
def in_gbk(course):
    rows = read_rows(roster := course / "students.csv")
    write_rows(roster, [rows[0] | {"name": "冯昊"}, *rows[1:]])
    roster.write_bytes(roster.read_text(encoding="utf-8-sig").encode("gbk"))
    return course


@pytest.mark.parametrize("command", [["invite"], ["draft"], ["send", "--force"]])
def test_nothing_is_made_for_students_while_the_question_is_open(headway, in_gbk, command):
    refused = headway(command[0], in_gbk, *command[1:])
    assert (refused.code, refused.out, "older encoding" in refused.err) == (2, "", True)


def test_staff_can_join_and_the_answer_lets_invitations_go(headway, in_gbk):
    assert headway("invite", in_gbk, "--instructor").code == 0
    assert headway("answer", in_gbk, "encoding", "冯昊 (GBK)").code == 0
    assert "冯昊" in headway("invite", in_gbk).out

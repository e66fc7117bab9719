import io

from tests.bot.cli.test_teaching import course, join, table  # noqa: F401

WORDS = "Office hours move to Friday."


def test_a_group_needs_a_yes_and_running_it_again_sends_nothing(server, headway, course, monkeypatch):  # noqa: F811
    ada = join(server, headway, course)
    headway("send", course, "--week", 1)
    monkeypatch.setattr("sys.stdin", io.StringIO(""))
    refused = headway("write", course, "all", WORDS)
    assert refused.code == 2 and "not joined (5)" in refused.err and "--yes" in refused.err
    assert table(headway("written", course, "--format", "csv")) == []

    monkeypatch.setattr("sys.stdin", io.StringIO("y\n"))
    assert "queued" in headway("write", course, "all", WORDS).out
    again = headway("write", course, "s001", WORDS)
    assert again.code == 0 and "already sent these words" in again.out
    assert "queued" in headway("write", course, "s001", "And bring your notes.").out
    headway("send", course, "--week", 1)
    assert sum(WORDS in message.text for message in ada.messages) == 1
    states = [(row["group"], row["state"]) for row in table(headway("written", course, "--format", "csv"))]
    assert states == [*[("all", "not_joined")] * 5, ("all", "sent"), ("student", "sent")]

    assert headway("write", course, "s002", WORDS).code == 2
    assert "need confirmed marks" in headway("write", course, "missed:Lab 2", WORDS, "--yes").err

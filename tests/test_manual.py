"""The manual says what the product does."""

import re
import shlex
from pathlib import Path

import pytest
import time_machine

from engine.folder.made_up import made_up_class, write_table
from tests.support.reference import PAGE, commands, reference
from tests.support.telegram import FakeTelegram

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
COMMANDS = dict(commands())


def shown_commands(page):
    """The arguments of each `headway` line in a page's code blocks."""
    blocks = re.findall(r"^ *```\w*\n(.*?)^ *```", page.read_text(), re.DOTALL | re.MULTILINE)
    lines = re.findall(r"^[ $]*headway ([^>|\n]+)", "".join(blocks).replace("\\\n", " "), re.MULTILINE)
    return [shlex.split(line, comments=True) for line in lines]


def test_the_reference_matches_the_code():
    assert PAGE.read_text() == reference(), "run: python -m tests.support.reference"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_commands_have_the_options_shown(page):
    for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text()):
        assert (page.parent / target).exists(), target
    for words in shown_commands(page):
        command = COMMANDS.get(f"headway {words[0]}") or COMMANDS[f"headway {words[0]} {words[1]}"]
        known = {option for parameter in command.params for option in parameter.opts}
        assert {word for word in words if word.startswith("--")} <= known, words


@pytest.mark.parametrize("pages", [["README.md"], ["docs/instructor.md", "docs/privacy.md"]], ids=str)
@time_machine.travel("2027-02-23 12:00 +0000")
def test_the_documented_commands_run_in_order(pages, headway, tmp_path, monkeypatch):
    write_table(made_up_class(8, 12, 1).up_to(4), tmp_path / "downloads")
    monkeypatch.setattr("typer.confirm", lambda *_, **__: True)
    # `serve` runs until it is stopped, and has tests of its own.
    steps = [words for page in pages for words in shown_commands(ROOT / page) if words[0] != "serve"]
    assert len(steps) >= 5
    with FakeTelegram() as server:
        monkeypatch.setenv("HEADWAY_TELEGRAM_TOKEN", server.token)
        monkeypatch.setenv("HEADWAY_TELEGRAM_API_URL", server.url)
        for words in steps:
            result = headway(*words)
            assert result.code == 0, (words, result.err)

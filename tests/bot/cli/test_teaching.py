import csv
import io
import json
import shutil
import subprocess
import sys
from datetime import date, timedelta

import pytest

from engine.course.settings import read_settings
from engine.folder.made_up import made_up_class, write_table
from tests.support.cohort import NO_QUIET_HOURS
from tests.support.term import weekly


@pytest.fixture
def course(tmp_path):
    """Made up, and now in the middle of its fifth week."""
    folder = tmp_path / "bio"
    write_table(made_up_class(6, 10, 1).up_to(4), folder)
    start = date.today() - timedelta(days=31)
    (folder / "course.toml").write_text(
        f'# Kept\nname = "Made-up bio"\nid = "bio"\nweeks = 10\nstart = {start}\n'
        f'timezone = "UTC"\nbreaks = [7]\n{NO_QUIET_HOURS}\n'
    )
    return folder


def table(result):
    assert result.code == 0, result.err
    return list(csv.DictReader(io.StringIO(result.out)))


def join(server, headway, course, student=0):
    """`send` also picks up what people have said, and here has nothing else to do."""
    ada = server.user(2**40, first_name="Ada")
    ada.open(table(headway("invite", course, "--format", "csv"))[student]["link"])
    assert headway("send", course, "--week", 1).code == 0
    ada.press(ada.last, 0)
    return ada


def test_a_week_goes_from_invitation_to_acknowledgement_once(server, headway, course):
    ada = join(server, headway, course)
    assert "6 students" in headway("draft", course).out
    assert headway("note", course, "ada", "See me").code == 0
    assert headway("skip", course, "Bo Sample").code == 0
    previewed = json.loads(headway("preview", course, "--format", "json").out)[0]["text"]
    assert headway("send", course).code == 0
    assert "See me" in previewed
    assert [message.text for message in weekly(ada) if "week 4" in message.text.split("\n")[0]] == [previewed]

    ada.press(weekly(ada)[-1], "Got it")
    count = len(ada.messages)
    assert "Nobody gets it twice" in headway("send", course).err
    assert len(ada.messages) == count
    rows = table(headway("status", course, "--week", 4, "--format", "csv"))
    assert [(row["state"], bool(row["acknowledged_at"])) for row in rows[:3]] == [
        ("sent", True),
        ("skipped", False),
        ("not_joined", False),
    ]
    actions = [row["action"] for row in table(headway("audit", course, "--format", "csv"))]
    assert actions == ["invite", "send", "draft", "note", "skip", "send"]


def test_invite_gives_the_same_random_links_again(server, headway, course):
    first, second = (table(headway("invite", course, "--format", "csv")) for _ in range(2))
    assert first == second
    assert len({row["link"] for row in first}) == 6
    assert not any(row["student_id"] in row["link"] for row in first)
    (again,) = table(headway("invite", course, "--reissue", "s001", "--format", "csv"))
    assert again["link"] not in {row["link"] for row in first}


def test_a_held_draft_needs_force(server, headway, course):
    headway("draft", course)
    headway("hold", course)
    refused = headway("send", course)
    assert refused.code == 2 and "--force" in refused.err
    assert {row["state"] for row in table(headway("status", course, "--format", "csv"))} == {"drafted"}
    assert headway("send", course, "--force").code == 0


def test_send_refuses_stale_files_and_a_week_older_than_one_sent(server, headway, course):
    write_table(made_up_class(6, 10, 1).up_to(3), course)
    assert "week 4 has ended" in headway("send", course).err
    assert headway("send", course, "--week", 3).code == 0
    assert "A later week" in headway("send", course, "--week", 2).err


@pytest.mark.parametrize("key", ["id", "start", "timezone"])
def test_sending_names_the_setting_that_it_lacks(server, headway, course, key):
    lines = (course / "course.toml").read_text().splitlines()
    (course / "course.toml").write_text("\n".join(line for line in lines if not line.startswith(key)))
    result = headway("invite", course)
    assert result.code == 2 and f"add {key}" in result.err


def test_a_copied_folder_cannot_pass_for_the_same_course(server, headway, course, tmp_path):
    headway("invite", course)
    shutil.copytree(course, tmp_path / "next-year")
    assert "already belongs to" in headway("invite", tmp_path / "next-year").err


def test_preview_creates_no_database(headway, course, tmp_path):
    assert headway("preview", course).code == 0
    assert not (tmp_path / "headway.db").exists()


def test_views_save_their_files(headway, course, tmp_path):
    headway("draft", course)
    assert "risk of not passing" in headway("student", course, "s001", "--chart", "a.png").out
    assert "Week 4" in headway("report", course, "--out", "term.csv").out
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")
    assert len((tmp_path / "term.csv").read_text().splitlines()) == 7
    assert headway("student", course, "Nobody").code == 2


def test_forget_takes_a_student_out_of_everything(server, headway, course):
    headway("draft", course)
    assert "students.csv" in headway("forget", course, "s001", "--yes").out
    for command in ("status", "invite", "preview", "predict"):
        assert table(headway(command, course, "--format", "csv"))[0]["student_id"] == "s002"


def test_rollover_keeps_the_settings_with_a_new_id_and_this_term_as_history(headway, course, tmp_path):
    assert headway("rollover", course, tmp_path / "next", "--start", "2027-09-06").code == 0
    settings = read_settings(tmp_path / "next")
    assert settings.id != "bio"
    assert (settings.history, settings.start, settings.breaks) == (("../bio",), date(2027, 9, 6), ())
    assert "# Kept" in (tmp_path / "next" / "course.toml").read_text()
    assert headway("rollover", course, tmp_path / "next").code == 2


@pytest.mark.parametrize("module", ["bot.cli.main", "bot.runtime.service"])
def test_help_and_the_resident_bot_load_nothing_heavy(module):
    heavy = "{'torch', 'pandas', 'numpy', 'sklearn', 'matplotlib'} & set(sys.modules)"
    code = f"import sys, {module}; print({heavy})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"

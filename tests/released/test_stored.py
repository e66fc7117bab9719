"""The database, backup, course folder and models of 0.1.0 open whole, and the term goes on."""

import json
import shutil
import sqlite3
from contextlib import asynccontextmanager, closing
from datetime import datetime

import pandas as pd
import pytest
import time_machine

from bot.workflows.courses.open import open_course
from engine.course.settings import read_settings
from engine.errors import InputError
from engine.wording import Wording
from tests.support.term import MadeUpCourse, running_term, weekly

FEEDBACK_ARM = ("s001", "s002", "s003", "s004", "s005", "s006")
CHINESE, STOPPED = "s002", "s005"


def rows(path, columns=None):
    """Each table's rows. With `columns`, as 0.1.0 had them, only those."""
    with closing(sqlite3.connect(path)) as database:
        if columns is None:
            tables = database.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
            columns = {
                table: ", ".join(f'"{row[1]}"' for row in database.execute(f'PRAGMA table_info("{table}")'))
                for (table,) in tables
                if table != "alembic_version"
            }
        found = {name: set(database.execute(f'SELECT {own} FROM "{name}"')) for name, own in columns.items()}
    return found, columns


@asynccontextmanager
async def resumed_term(released, folder):
    """The term at the moment that 0.1.0 stopped, and its people by student id or role."""
    known = json.loads((released / "known.json").read_text())
    async with running_term(folder.parent) as term:
        term.runtime.clock.now = datetime.fromisoformat(known["stopped_at"])
        term.courses.append(MadeUpCourse(open_course(term.runtime, folder), folder, None))
        people = {who: term.server.user(chat, started=True) for who, chat in known["chats"].items()}
        yield term, people, known


async def run_on(term, people, known, released):
    """Deliver the week that was queued, and draft and deliver one more."""
    course, tutor = term.courses[0], people["tutor"]
    await term.say(tutor, "/resume")
    await term.settle()
    people["s004"].press_data(known["week_3_buttons"]["s004"], people["s004"].last)
    await term.exchange()
    await term.go_to(course, 5)
    shutil.copy(released / "weeks-to-5.csv", course.folder / "weeks.csv")
    await term.settle()
    await term.say(tutor, "/approve")
    if any(button.label == "Approve anyway" for button in tutor.last.buttons):
        await term.press(tutor, "Approve anyway")
    await term.go_to(course, 5, days=1, hour=10)
    await term.tick()
    for who in known["chats"]:
        expected = 2 if who in FEEDBACK_ARM and who != STOPPED else 0
        assert len(weekly(people[who])) == expected, who


async def speak_chinese(term, person):
    await term.say(person, "/language")
    await term.press(person, "中文")


async def assert_nothing_lost(term, people):
    course, tutor = term.courses[0], people["tutor"]
    record = term.record(course)
    sent = {(row.student_id, row.week) for row in record if row.state == "sent"}
    assert sent == {(who, week) for who in FEEDBACK_ARM for week in (3, 4, 5) if who != STOPPED or week == 3}
    assert {row.student_id for row in record if row.acknowledged_at} == {"s001", "s002", "s003", "s004"}
    fourth, fifth = weekly(people["s001"])
    assert "A made-up personal line." in fourth.text
    assert "Our own closing for week 5." in fifth.text
    assert "第 5 周自己的结语。" in weekly(people[CHINESE])[1].text
    assert "A made-up question about the essay." in (await term.say(tutor, "/requests")).text
    await term.say(tutor, "/student s003")
    assert any("Made-up contact note." in (message.text or "") for message in tutor.messages)
    own = json.loads((await term.say(people["s001"], "/mydata")).document)
    assert [answer["value"] for answer in own["questionnaire_answers"]] == [3, 6]
    assert (await term.say(tutor, "/resume")).text.startswith("Our own words")
    await speak_chinese(term, people["colleague"])
    assert (await term.say(people["colleague"], "/resume")).text.startswith("自己的措辞")
    assert (await term.say(people["s001"], "/stop")).text.startswith("Our own goodbye")
    assert (await term.say(people[CHINESE], "/stop")).text.startswith("自己的告别")


def test_opening_the_database_keeps_every_value(released, tmp_path, headway):
    before, columns = rows(released / "headway.db")
    shutil.copy(released / "headway.db", tmp_path)
    assert "s001" in headway("status", released / "bio").out
    after, _ = rows(tmp_path / "headway.db", columns)
    # The copy of course.toml may be rewritten, as the folder holds the original.
    assert [table for table in before if not before[table] <= after[table]] in ([], ["courserun"])
    assert len(before["message"]) == 55


async def test_the_term_goes_on_from_the_database(released, tmp_path):
    shutil.copy(released / "headway.db", tmp_path)
    async with resumed_term(released, released / "bio") as (term, people, known):
        await run_on(term, people, known, released)
        await assert_nothing_lost(term, people)
        newcomer = term.server.user(77)
        assert "Made-up bio" in (await term.say(newcomer, f"/start {known['unused_link']}")).text


async def test_the_rest_of_the_term_sends_each_week_once(released, tmp_path):
    shutil.copy(released / "headway.db", tmp_path)
    async with resumed_term(released, released / "bio") as (term, people, known):
        await run_on(term, people, known, released)
        course, table = term.courses[0], pd.read_csv(released / "weeks-to-5.csv")
        later = range(6, read_settings(course.folder).weeks)
        for week in later:
            table = pd.concat([table, table[table["week"] == week - 3].assign(week=week)])
            table.to_csv(course.folder / "weeks.csv", index=False)
            await term.go_to(course, week)
            await term.settle()
            await term.say(people["tutor"], "/approve 0 anyway")
            await term.go_to(course, week, days=1, hour=10)
        receiving = [who for who in FEEDBACK_ARM if who != STOPPED]
        sent = {(row.student_id, row.week) for row in term.record(course) if row.state == "sent"}
        assert later and sent == {
            (STOPPED, 3),
            *((who, week) for who in receiving for week in (3, 4, 5, *later)),
        }
        assert {who: len(weekly(people[who])) for who in receiving} == dict.fromkeys(
            receiving, 2 + len(later)
        )


async def test_the_term_goes_on_from_the_backup(released, tmp_path, headway, database_url):
    with time_machine.travel("2027-02-23 10:01 +0000"):
        stopped = ("--stopped-at", "2027-02-23T10:00:00+0000")
        assert headway("restore", released / "backup.zip", "--into", "restored", *stopped).code == 0
    async with resumed_term(released, tmp_path / "restored/bio") as (term, people, known):
        await run_on(term, people, known, released)
        await assert_nothing_lost(term, people)


def test_the_folder_keeps_its_upload_and_answer_and_the_study_its_arms(released, tmp_path, headway):
    shutil.copy(released / "headway.db", tmp_path)
    checked = headway("check", released / "bio")
    assert (checked.code, "Moodle gradebook" in checked.out, "marked out of" in checked.out) == (
        0,
        True,
        False,
    )
    arms = json.loads(headway("study", "assign", released / "bio", "--list", "--format", "json").out)
    assert sorted(row["student_id"] for row in arms if row["arm"] == "feedback") == list(FEEDBACK_ARM)


def test_both_kinds_of_model_give_what_they_gave(released, headway):
    def printed(*command):
        return json.loads(headway(*command, "--format", "json").out)

    risks = printed("predict", released / "last", "--week", 4, "--model", released / "risk.safetensors")
    then = json.loads((released / "risks.json").read_text())
    assert [row["risk"] for row in risks] == pytest.approx([row["risk"] for row in then], abs=2e-4)
    forecasts = printed("grades", "predict", released / "later.csv", "--model", released / "grades.model")
    assert forecasts == [pytest.approx(row) for row in json.loads((released / "forecasts.json").read_text())]


async def test_a_course_that_copied_every_template_is_still_served_in_its_own_words(
    released, tmp_path, headway, monkeypatch
):
    """A reply whose override fails is given in the shipped words, so failures are caught on the way."""
    failures, said, say = [], set(), Wording.say

    def watched(self, phrase, *arguments, **values):
        said.add(phrase)
        try:
            return say(self, phrase, *arguments, **values)
        except InputError as error:
            failures.append(str(error))
            raise

    monkeypatch.setattr(Wording, "say", watched)
    shutil.copy(released / "headway.db", tmp_path)
    shutil.copytree(released / "templates", released / "bio/templates", dirs_exist_ok=True)
    staff = [
        "status",
        "atrisk",
        "clusters",
        "preview",
        "acks",
        "requests",
        "invite",
        "staff",
        "report",
        "help",
        "pause",
        "resume",
    ]
    staff += ["student s003", "student nobody", "skip s001", "hold", "contact s001 Hello", "reply s004 Hello"]
    async with resumed_term(released, released / "bio") as (term, people, known):
        await run_on(term, people, known, released)
        await speak_chinese(term, people["colleague"])
        for who, commands in {
            ("tutor", "colleague"): staff,
            ("s001", CHINESE): ["progress", "mydata", "research", "stop", "resume", "forget", "help"],
        }.items():
            for person in map(people.get, who):
                for command in commands:
                    await term.say(person, f"/{command}")
                    assert "went wrong" not in (person.last.text or "")
        for student in (people["s001"], people[CHINESE]):
            for button in weekly(student)[-1].buttons:
                await term.press(student, button.label, weekly(student)[-1])
            await term.say(student, "A made-up question.")
        for command in (("preview", "--html"), ("invite", "--slips")):
            monkeypatch.setenv("HEADWAY_TELEGRAM_TOKEN", term.server.token)
            monkeypatch.setenv("HEADWAY_TELEGRAM_API_URL", term.server.url)
            assert headway(command[0], released / "bio", command[1], "page.html").code == 0
    assert (failures, len(said) > 100) == ([], True)

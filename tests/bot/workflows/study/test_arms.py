"""Arms are stored once, and what each gets."""

import csv
import io
import random

import numpy as np
import pytest

from bot.store.messages import State
from engine.folder.made_up import made_up_class
from tests.bot.workflows.study.conftest import ARMS, PUBLISHED
from tests.support.term import weekly

AT_RANDOM = '[study]\nassignment = "individual"\nseed = 7\nstratify = "gender"\n'
THREE_ARMS = (
    f'[study]\nbaseline_weeks = 1\n{ARMS}arms.placebo = {{ treatment = "neutral", sections = ["C"] }}\n'
)


def arms(headway, course):
    listed = headway("study", "assign", course.folder, "--list", "--format", "csv")
    assert listed.code == 0, listed.err
    return {row["student_id"]: row["arm"] for row in csv.DictReader(io.StringIO(listed.out))}


def join_late(course, student_id, section):
    course.table.students.loc[student_id] = course.table.students.iloc[0]
    course.table.students.loc[student_id, ["section", "email"]] = [section, f"{student_id}@example.org"]
    course.table.students.drop(columns="held").to_csv(course.folder / "students.csv")


async def test_a_mover_keeps_their_arm_and_a_late_joiner_takes_their_sections(term, headway):
    course = term.course("bio", students=6, settings=PUBLISHED)
    before = arms(headway, course)
    course.table.students.loc["s006", "section"] = "A"
    join_late(course, "late", "B")
    assert arms(headway, course) == before | {"late": "control"}
    assert "kept in their first: 1" in headway("study", "assign", course.folder).err


async def test_power_counts_the_arms_as_stored_and_not_the_forgotten(term, headway):
    course = term.course("bio", students=12, settings=PUBLISHED)
    before = list(arms(headway, course).values())
    assert headway("forget", course.folder, "s001", "--yes").code == 0
    course.table.students.loc["s012", "section"] = "A"
    course.publish(1)
    row = next(csv.DictReader(io.StringIO(headway("study", "power", course.folder, "--format", "csv").out)))
    assert (int(row["n"]), int(row["n_versus"])) == (before.count("feedback") - 1, before.count("control"))


async def test_a_baseline_that_leaves_only_the_last_week_is_refused(term, headway):
    course = term.course("bio", students=6, weeks=6, settings=PUBLISHED)
    settings = course.folder / "course.toml"
    settings.write_text(settings.read_text().replace("baseline_weeks = 2", "baseline_weeks = 5"))
    assert "none is sent about the last week" in headway("study", "assign", course.folder).err


@pytest.mark.parametrize(
    ("design", "old", "new"),
    [
        (PUBLISHED, '"nothing"', '"feedback"'),
        (PUBLISHED, '["B"]', '["C"]'),
        (AT_RANDOM, "seed = 7", "seed = 8"),
    ],
)
async def test_the_design_is_locked_with_the_arms(term, headway, design, old, new):
    course = term.course("bio", students=6, settings=design)
    before, settings = arms(headway, course), (course.folder / "course.toml").read_text()
    (course.folder / "course.toml").write_text(settings.replace(old, new))
    refused = headway("study", "assign", course.folder)
    assert refused.code == 2 and "is locked" in refused.err
    (course.folder / "course.toml").write_text(settings)
    assert arms(headway, course) == before


async def test_nobody_gets_feedback_until_lots_are_drawn_and_late_joiners_keep_the_balance(term, headway):
    course = term.course("bio", students=8, settings=AT_RANDOM)
    tutor = await term.staff(course)
    await term.end_week(course, 3)
    assert {row.treatment for row in term.record(course)} == {"nothing"}
    assert sum("no student has an arm" in message.text for message in tutor.messages) == 1
    assert headway("preview", course.folder, "--format", "csv").out.count("s00") == 0

    drawn = arms(headway, course)
    await term.tick()
    fed = {row.student_id for row in term.record(course) if row.treatment == "feedback"}
    assert fed == {student for student, arm in drawn.items() if arm == "feedback"} and len(fed) == 4
    (course.folder / "weeks.csv").unlink()
    join_late(course, "late1", "A")
    join_late(course, "late2", "A")
    assert drawn.items() < arms(headway, course).items()
    assert len(arms(headway, course)) == 10


async def test_a_design_with_other_sections_is_told_the_real_ones(term, headway):
    design = """[study.arms]
feedback = { treatment = "feedback", sections = ["Monday"] }
control = { treatment = "nothing", sections = ["Tuesday"] }"""
    refused = headway("study", "assign", term.course("bio", students=4, settings=design).folder)
    assert refused.code == 2 and 'sections are "A", "B".' in refused.err and "students.csv" not in refused.err


async def test_a_roster_with_no_arms_is_told_so(term, headway):
    refused = headway("study", "assign", term.course("bio", students=4, settings="[study]").folder)
    assert refused.code == 2 and "no student of the roster has an arm" in refused.err


@pytest.mark.parametrize("seed", range(3))
async def test_no_sequence_of_commands_brings_feedback_to_a_control_or_unwilling_student(term, seed):
    lots = random.Random(seed)
    table = made_up_class(8, 10, seed, fail_rate=0.4)
    table.students["section"] = np.array(list("AAAABBCZ"))
    course = term.course("bio", settings=THREE_ARMS, table=table)
    tutor = await term.staff(course)
    users = await term.students(course, only=["s001", "s002", "s005", "s006", "s007", "s008"])
    for student_id in ("s003", "s004"):
        users[student_id] = term.person(student_id)
        users[student_id].open(term.links(course)[student_id])
    await term.exchange()
    never_fed = ["s004", "s005", "s006", "s007", "s008"]
    # s001 is left alone, to show that feedback does flow. s004 never agrees to messages.
    restless = [student_id for student_id in users if student_id != "s001"]

    def student_types():
        command = lots.choice(
            ["/progress", "/stop", "/resume", "/mydata", "/research", "/start", "/approve", "help me"]
        )
        users[lots.choice(restless)].say(command)

    def student_presses():
        who = lots.choice(restless)
        offered = [
            (m, b) for m in users[who].messages for b in m.buttons if (who, b.data[:6]) != ("s004", "agree:")
        ]
        message, button = lots.choice(offered)
        users[who].press(message, button.label)

    def staff_types():
        who = lots.choice(restless)
        commands = [
            f"/note {who} NOTE on your work",
            f"/skip {who}",
            f"/preview {who}",
            f"/student {who}",
            "/acks",
            "/atrisk",
            "/approve",
            "/hold",
            "/resume",
        ]
        tutor.say(lots.choice(commands))

    def staff_presses():
        offered = [(m, b) for m in tutor.messages[-6:] for b in m.buttons if not b.data.startswith("reissue")]
        if offered:
            message, button = lots.choice(offered)
            tutor.press(message, button.label)

    def roster_is_edited():
        table.students.loc[lots.choice(restless), ["section", "arm"]] = [lots.choice("ABC"), "feedback"]
        # The student with no arm would rightly get one from a section that has.
        table.students.loc["s008", "section"] = "Z"

    for week in range(1, 5):
        await term.end_week(course, week)
        for step in range(14):
            lots.choice([student_types, student_presses, staff_types, staff_presses, roster_is_edited])()
            await term.exchange()
            if step == 6:
                await term.send_week(course, week, tutor)
            if step == 10:
                await term.wait(hours=50)

    record = term.record(course)
    feedback = {message.text for user in ("s001", "s002", "s003") for message in weekly(users[user])}
    assert weekly(users["s001"]) and all(row.week > 1 for row in record if row.state == State.SENT)
    for student_id in never_fed:
        got = users[student_id].messages
        assert not any("NOTE" in m.text or m.text in feedback or m.photo for m in got)
        assert all("has ended, and a new week" in m.text for m in weekly(users[student_id]))
        assert student_id == "s007" or not any(b.data.startswith("ack:") for m in got for b in m.buttons)
        assert not any(b'"your_weeks": {\n' in m.document for m in got if m.document)
    assert {row.treatment for row in record if row.student_id in ("s005", "s006", "s008")} == {"nothing"}


@pytest.mark.parametrize("language", ["en", "zh"])
async def test_the_neutral_arm_is_greeted_as_the_feedback_arm_is(term, language):
    table = made_up_class(4, 10, 1)
    table.students[["name", "given_name"]] = [["Ada Madeup", ""], ["王小明", "小明"]] * 2
    table.students["section"] = np.array(list("AACC"))
    course = term.course("bio", settings=f'language = "{language}"\n{THREE_ARMS}', table=table)
    tutor, users = await term.staff(course), await term.students(course)
    await term.send_week(course, 3, tutor)
    openings = [weekly(user)[0].text.split("\n\n")[:2] for user in users.values()]
    assert openings[:2] == openings[2:] and "Ada Madeup" in openings[2][1]

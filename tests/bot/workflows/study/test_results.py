"""A whole made-up study, through to its report, its export and its purge."""

import io
import json
import re

import numpy as np
import pandas as pd
import pytest
from sqlmodel import SQLModel

from bot.store.people import RESEARCHER
from bot.workflows.study.results import write_report
from tests.bot.workflows.study.conftest import PUBLISHED, everyone_presses
from tests.support.browser import PHONE, browser_page, scrolls_sideways
from tests.support.console import signed_in
from tests.support.files import stored_in
from tests.support.term import running_term, weekly

DECLINES, SILENT, FORGETS, LEAVES = "s002", "s013", "s003", "s004"


def write_marks(course):
    random = np.random.default_rng(0)
    grade = course.table.students["grade"]
    marks = pd.DataFrame(
        {name: (grade + random.normal(0, 6, len(grade))).round() for name in ("pre", "coursework", "exam")}
    )
    marks.loc[LEAVES, "exam"] = np.nan
    marks.to_csv(course.folder / "tests.csv")
    return marks


async def run_study(term, students=16):
    course = term.course("bio", students=students, weeks=6, settings=PUBLISHED)
    marks = write_marks(course)
    tutor, users = await term.staff(course), await term.students(course)
    willing = {who: user for who, user in users.items() if who not in (DECLINES, SILENT)}
    await everyone_presses(term, willing.values(), "I will take part")
    await term.press(users[DECLINES], "I won't take part")
    for week in (3, 4):
        await term.send_week(course, week, tutor)
        await everyone_presses(
            term, [user for user in list(users.values())[week::2] if weekly(user)], "Got it"
        )
    await term.say(users[FORGETS], "/forget")
    users[FORGETS].press(users[FORGETS].last, 0)
    await term.say(users["s001"], "A private worry")
    course.table.students.loc[LEAVES, "left_week"] = 5
    course.publish(4)
    taking_part = [who for who in willing if who != FORGETS]
    answers = pd.DataFrame(
        [
            (who, week, *np.random.default_rng([week, int(who[1:])]).integers(1, 10, 2))
            for who in users
            for week in (2, 6)
        ],
        columns=["student_id", "week", "effort", "load"],
    )
    answers.to_csv(term.root / "load.csv", index=False)
    return course, marks.loc[taking_part]


def read(text):
    return pd.read_csv(io.StringIO(text))


async def test_status_report_analysis_and_export_agree_and_name_nobody(term, headway, tmp_path):
    course, marks = await run_study(term)
    assert headway("study", "answers", course.folder, "cognitive_load", "load.csv").code == 0
    assert headway("study", "report", course.folder, "--tables", "tables").code == 0
    assert headway("study", "export", course.folder).code == 0
    exported = {path.stem: pd.read_csv(path) for path in (tmp_path / "study-export").iterdir()}
    tables = {path.stem: pd.read_csv(path) for path in (tmp_path / "tables").glob("*.csv")}
    assert len(list((tmp_path / "tables").iterdir())) == 3 * len(tables)

    flow = tables["flow"].set_index("stage")
    assert flow["feedback"].tolist() == [9, 1, 1, 0, 7, 1, 0, 6, 1, 0, 0, 0]
    assert flow["control"].tolist() == [7, 0, 0, 1, 6, 0, 0, 6, 0, 0, 0, 0]
    assert exported["flow"].equals(tables["flow"])
    post = 0.4 * marks["coursework"] + 0.6 * marks["exam"]
    assert sorted(exported["participants"]["post"].dropna()) == pytest.approx(sorted(post.dropna()))

    status = read(headway("status", course.folder, "--format", "csv").out)
    status = status[status["student_id"].isin(marks.index)].assign(
        acknowledged=status["acknowledged_at"].notna()
    )
    weeks, delivery = exported["weeks"], tables["delivery"].groupby("week").sum(numeric_only=True)
    by_state = pd.crosstab(status["week"], status["state"])
    assert by_state["sent"].tolist() == delivery["sent"].tolist() == [7, 7]
    assert by_state.equals(pd.crosstab(weeks["week"], weeks["state"]))
    assert delivery["state_no_message"].tolist() == by_state["no_message"].tolist() == [6, 6]
    assert delivery["students"].tolist() == by_state.sum(axis=1).tolist()
    acknowledged = [
        frame.groupby("week")["acknowledged"].sum().tolist() for frame in (status, weeks, delivery)
    ]
    assert acknowledged == [[3, 3]] * 3
    assert tables["accuracy"]["n"].tolist() == [6, 6]

    of_course = json.loads(headway("study", "analyze", course.folder, "--format", "json").out)
    assert of_course["f"] == pytest.approx(tables["post_test_ancova"]["f"][0])
    assert [arm["withdrawn"] for arm in of_course["arms"]] == [1, 0]
    assert of_course["notes"][0].startswith("Each arm is one class")
    of_export = json.loads(
        headway("study", "analyze", "study-export/participants.csv", "--format", "json").out
    )
    assert (of_export["f"], of_export["notes"]) == (pytest.approx(of_course["f"]), of_course["notes"][:-1])
    assert of_course["notes"][-1].endswith("1 in feedback, 0 in control.")
    load = headway("study", "analyze", course.folder, "--outcome", "cognitive_load", "--format", "json")
    assert json.loads(load.out)["df"] == [1, 10]

    described = set(zip(exported["codebook"]["file"], exported["codebook"]["column"], strict=True))
    for name in ("participants", "weeks", "signals", "answers", "scores"):
        assert set(exported[name]["student_id"]) == set(exported["participants"]["student_id"])
        assert {(f"{name}.csv", column) for column in exported[name]} <= described
    page = (tmp_path / "study-report.html").read_text()
    everything = page + "".join(path.read_text() for path in (tmp_path / "study-export").iterdir())
    names = "|".join(course.table.students["name"])
    assert not re.search(rf"\bs0\d\d\b|{names}|example\.org|private worry|10995116", everything)
    assert "made up" not in page
    assert "Messages were sent about weeks 3, 4, each due" in page

    researcher = await term.staff(course, role=RESEARCHER)
    assert b"Participant flow" in (await term.say(researcher, "/report")).document
    report = await (await signed_in(term.runtime, course, RESEARCHER)).follow("Open the report")
    assert (
        "Participant flow" in report.text and "sandbox" in report.response.headers["content-security-policy"]
    )

    assert "--yes" in headway("study", "purge", course.folder).err
    assert term.record(course)
    purged = headway("study", "purge", course.folder, "--yes")
    assert {"students.csv", "weeks.csv", "tests.csv"} <= set(re.findall(r"\w+\.csv", purged.out))
    assert not re.search(
        rf"s0\d\d|{names}|private worry".encode(),
        b"".join(map(type(tmp_path).read_bytes, tmp_path.glob("headway.db*"))),
    )
    course.publish(5)
    await term.settle()
    assert not term.links(course)
    assert "are erased" in headway("study", "analyze", course.folder).err


async def test_results_are_never_written_over_other_files(term, headway):
    folder = term.course("bio", students=6, settings=PUBLISHED).folder
    before = stored_in(folder)
    for command in (
        ("export", "--out", folder),
        ("report", "--tables", folder),
        ("report", "--out", folder / "students.csv"),
    ):
        assert headway("study", *command, folder).code == 2
    assert stored_in(folder) == before
    assert [headway("study", "export", folder).code for _ in range(2)] == [0, 0]


@pytest.fixture
async def pages(term, headway, tmp_path):
    """A report from before the term, and one with results that is marked as made up."""
    course = term.course(
        "bio", students=16, weeks=6, settings=PUBLISHED.replace("arms.feedback", 'arms."_A b"')
    )
    write_report(term.runtime, course.id, tmp_path / "early.html")
    write_marks(course).assign(consent="yes").to_csv(tmp_path / "forms.csv")
    headway("study", "consent", course.folder, "forms.csv", "--version", "made-up")
    write_report(term.runtime, course.id, tmp_path / "late.html")
    return tmp_path / "early.html", tmp_path / "late.html"


def test_the_report_is_one_page_that_fits_a_phone(pages):
    early, late = pages
    assert "Nobody has agreed" in early.read_text()
    with browser_page(PHONE) as page:
        asked = []
        page.on("request", lambda request: asked.append(request.url))
        page.goto(late.as_uri())
        assert page.inner_text("main").startswith("The data in this report are made up.")
        assert "can't be told apart" in page.inner_text("#summary")
        assert "40% coursework and 60% exam" in page.inner_text("#methods")
        assert page.locator("figure svg").count() == 2
        assert asked == [late.as_uri()] and not scrolls_sideways(page)


async def test_a_purge_leaves_nothing_of_the_students_in_any_table(database_url, headway, tmp_path):
    async with running_term(tmp_path) as term:
        course = term.course("bio", students=4, weeks=6, settings=PUBLISHED)
        tutor, users = await term.staff(course), await term.students(course)
        await everyone_presses(term, users.values(), "I will take part")
        await term.go_to(course, 1, days=4, hour=10)
        await everyone_presses(term, users.values(), "7")
        await term.send_week(course, 3, tutor)
        await term.say(users["s001"], "A private worry")

        def everything():
            with term.runtime.reading() as work:
                return {
                    name: work.session.execute(table.select()).all()
                    for name, table in SQLModel.metadata.tables.items()
                }

        personal = ("answer", "consent", "placement", "entry", "contact")
        assert database_url.startswith(term.runtime.database.dialect.name)
        assert all(map(everything().get, personal))
        assert headway("study", "purge", course.folder, "--yes").code == 0
        course.publish(4)
        await term.settle()
        left = everything()
    assert not any(left[name] for name in personal) and len(left["forgotten"]) == 4
    traces = [
        *users,
        *course.table.students["name"],
        *(str(user.id) for user in users.values()),
        "private worry",
    ]
    assert not re.search(rf"\b({'|'.join(traces)})\b", str(left))


async def test_a_purge_works_after_the_roster_has_been_deleted(term, headway):
    course = term.course("bio", students=6, settings=PUBLISHED)
    write_marks(course)
    (course.folder / "students.csv").unlink()
    purged = headway("study", "purge", course.folder, "--yes")
    assert "Students erased: 6" in purged.err and "tests.csv" in purged.out

"""This week, Class and Inbox, used as a teacher would."""

import subprocess
import sys
from pathlib import Path

import pytest
from sqlmodel import select

import bot
from bot.channels.registry import read_config
from bot.runtime.bootstrap import new_runtime
from bot.store.drafts import Draft, Entry
from bot.store.messages import Contact
from bot.store.people import NOTHING, CourseRun, Enrolment
from bot.workflows.courses.reading import prepare_summary
from tests.support.console import signed_in
from tests.support.exam_course import ABSENT, SLIPPING, STRONG
from tests.support.taught_class import TaughtClass


@pytest.fixture
async def taught(runtime, tmp_path):
    made = TaughtClass(runtime, tmp_path / "stats", students=60)
    made.draft(6)
    made.tutor = await signed_in(runtime, made)
    return made


def stored(taught, table):
    with taught.runtime.reading() as work:
        return work.session.exec(select(table)).all()


def rename(taught, student_id, name):
    with taught.runtime.work() as work:
        work.session.get(Enrolment, taught.ids[student_id]).name = name


def listed(page):
    return [cell.split()[0] for cell in page.texts("tbody th > .muted")]


async def test_a_week_is_read_changed_approved_and_followed_up(taught):
    tutor = taught.tutor
    assert "Did not pass Midterm exam" in tutor.page.text and stored(taught, Draft)[0].seen_at
    await tutor.follow("Read the messages")
    assert len((await tutor.press("Search", q="final zzz")).texts(".student")) == 0
    found = (await tutor.press("Search", q="RETAKE")).texts(".bubble")
    assert found and all("retake" in text for text in found)
    await tutor.press("Search", q=SLIPPING)
    page = await tutor.press("Save the line", text="x" * 500)
    assert "too long" in page.refusal and "x" * 500 in page.html
    page = await tutor.press("Save the line", text="See me <after> class.")
    assert "Your line is in" in page.outcome and "See me <after> class." in page.texts(".bubble")[0]
    await tutor.press("Search", q=ABSENT)
    assert "won't be included" in (await tutor.press("Skip this week")).outcome

    colleague = await signed_in(taught.runtime, taught)
    await tutor.open("this_week")
    await colleague.press("Hold")
    assert "colleague has put the week on hold" in (await tutor.press("Approve week 6")).refusal
    assert "is approved" in (await tutor.press("Approve week 6")).outcome
    taught.release()
    await taught.deliver()
    texts = {int(each.address.handle): each.letter.text for each in taught.channel.delivered}
    assert "See me <after> class." in texts[taught.ids[SLIPPING]] and taught.ids[ABSENT] not in texts

    tutor = await signed_in(taught.runtime, taught)
    page = await tutor.follow("See who got it")
    assert page.texts(".tiles a") == ["0 Acknowledged", "53 Delivered, not acknowledged", "7 Not delivered"]
    page = await tutor.follow("7 Not delivered")
    assert sorted(page.texts(".student .tag")) == ["Not joined"] * 6 + ["Skipped"] and not page.texts(
        "textarea"
    )


async def test_the_class_is_sorted_filtered_and_paged_by_the_database(taught):
    tutor, marks = taught.tutor, taught.files.truth.marks["Midterm exam"]
    rename(taught, STRONG, "Zoë O'Brien <b>")
    by_risk = listed(await tutor.open("class_list")) + listed(await tutor.follow("Next"))
    risks = {entry.enrolment_id: entry.risk for entry in stored(taught, Entry)}
    assert [risks[taught.ids[who]] for who in by_risk] == sorted(risks.values(), reverse=True)
    by_mark = listed(await tutor.follow("Midterm exam")) + listed(await tutor.follow("Next"))
    assert marks[by_mark].fillna(-1).tolist() == sorted(marks.fillna(-1))
    assert marks[listed(await tutor.follow("Midterm exam"))[0]] == marks.max()
    assert listed(await tutor.open("class_list", q="obrien zoe")) == [STRONG]
    assert "Zoë O'Brien <b>" in (await tutor.follow("Zoë O'Brien <b>")).texts("h1")
    await tutor.open("this_week")
    assert set(listed(await tutor.follow("Did not pass Midterm exam"))) == set(marks.index[marks < 50])
    for odd in ({"sort": "nothing", "page": "9" * 30}, {"show": "nothing", "cluster": "-1"}, {"q": "%\0"}):
        for name in ("class_list", "messages"):
            assert (await tutor.open(name, **odd)).status == 200

    page = await tutor.open("clusters_page")
    assert "lower marks" in page.texts("h2")[0] and "ask what is in the way" in page.texts(".note")[-3]
    label = page.texts(".actions a")[0]
    assert f"List all {len(listed(await tutor.follow(label)))}" == label
    page = await tutor.open("student_page", student=taught.ids[SLIPPING])
    assert "To pass, they need" in page.text and any(row.endswith("40% 34") for row in page.texts("tr"))


async def test_a_study_hides_the_other_arm_on_every_page(taught):
    rename(taught, SLIPPING, "Zed Hidden")
    study = '[study]\narms.a = { treatment = "feedback" }\narms.b = { treatment = "nothing" }\n'
    with taught.runtime.work() as work:
        work.session.get(CourseRun, taught.id).settings_text += study
        work.session.exec(
            select(Entry).where(Entry.enrolment_id == taught.ids[SLIPPING])
        ).one().treatment = NOTHING
    tutor = taught.tutor
    for name in ("this_week", "clusters_page"):
        assert "Zed" not in (await tutor.open(name)).html
    assert not (await tutor.open("messages", q="zed")).texts(".student")
    for show in ("warning", "new", "failed:Midterm exam", "undelivered"):
        assert not listed(await tutor.open("class_list", show=show, q="zed"))
    assert (await tutor.open("class_list", q="zed")).texts("tbody tr") == [f"Zed Hidden {SLIPPING}"]
    for order in ("risk", "mean", "Midterm exam"):
        assert listed(await tutor.open("class_list", sort=order, page=2))[-1] == SLIPPING
    page = await tutor.open("student_page", student=taught.ids[SLIPPING])
    assert "shows no risk" in page.text and "%" not in page.text and "Midterm" not in page.text


async def test_a_request_is_seen_answered_once_and_shows_who_answered(taught):
    tutor, colleague = taught.tutor, await signed_in(taught.runtime, taught)
    taught.writes(SLIPPING, "Is <this> right?")
    assert "Is <this> right?" in (await tutor.open("inbox")).text and stored(taught, Contact)[0].seen_at
    taught.writes(SLIPPING, "And another thing")
    page = await tutor.press("Send the reply", text="It is.")
    assert "has written since" in page.refusal and page.texts("textarea") == ["It is."]
    await colleague.open("inbox")
    assert "on its way" in (await tutor.press("Send the reply")).outcome
    assert "has written since" in (await colleague.press("Send the reply", text="Yes.")).refusal
    assert "Waiting to go" in (await colleague.follow("Answered (1)")).text
    await taught.deliver()
    (sent,) = taught.channel.delivered
    assert "It is." in sent.letter.text and tutor.member.name not in sent.letter.text
    last = (await colleague.open("inbox", settled=1)).texts(".thread li")[-1]
    assert tutor.member.name in last and "Delivered" in last

    taught.writes(ABSENT, kind="help")
    await tutor.open("student_page", student=taught.ids[ABSENT])
    assert f"handled by {tutor.member.name}" in (await tutor.press("Handled, no reply")).text
    assert "Rang them." in (await tutor.press("Save the note", text="Rang them.")).texts(".private")[0]


async def test_new_marks_are_changed_and_confirmed_and_the_draft_follows_at_once(runtime, tmp_path):
    taught = TaughtClass(runtime, tmp_path / "stats")
    taught.draft(3, confirm=False)
    tutor = await signed_in(runtime, taught)
    assert "Not released" in (await tutor.open("class_list", q=STRONG)).text and " 92 " not in tutor.page.text
    await tutor.open("this_week")
    (caution,) = (await tutor.follow("Check the marks")).texts(".needs .caution")
    assert "would count as 0 for" in caution and "hidden marks and comments" in caution
    page = await tutor.press("Save", within="Homework 1", aspect="week", value="soon")
    assert "not a number" in page.refusal
    await tutor.press("Students can't see it yet", within="Homework 2")
    assert "Saved: Homework 1" in (await tutor.press("Confirm the new marks")).outcome
    taught.look()
    row = (await tutor.open("class_list", q=STRONG)).texts("tbody td")
    assert "92" in row and "88" not in row and "Approve week 3" in (await tutor.open("this_week")).text


async def test_a_course_with_no_syllabus_lists_its_gradebook(runtime, tmp_path):
    taught = TaughtClass(runtime, tmp_path / "stats")
    settings = taught.folder / "course.toml"
    settings.write_text(settings.read_text().partition("[syllabus")[0])
    taught.draft(3)
    tutor = await signed_in(runtime, taught)
    page = await tutor.open("class_list", q=STRONG)
    assert "Homework 1" in page.texts("thead th") and "92" in page.texts("td")
    assert "Homework 1 92" in (await tutor.open("student_page", student=taught.ids[STRONG])).texts("tr")


RESIDENT = """
import asyncio, sys
from types import SimpleNamespace
from bot.channels.registry import read_config
from bot.runtime.bootstrap import new_runtime
from tests.support.console import signed_in

async def browse():
    tutor = await signed_in(new_runtime(read_config()), SimpleNamespace(id=1))
    from_the_database = ("messages", "delivery", "class_list", "clusters_page", "student_page", "inbox")
    for name in (*from_the_database, "marks", "course_syllabus", "syllabus_sheet", "files_as_read"):
        assert (await tutor.open(name, student=1)).status == 200

asyncio.run(browse())
print(*sys.modules)
"""


async def test_no_page_loads_a_heavy_library(taught):
    prepare_summary(taught.runtime, taught.id)
    root = Path(bot.__file__).parent.parent
    loaded = subprocess.check_output([sys.executable, "-c", RESIDENT], cwd=root, text=True).split()
    assert not {"pandas", "torch", "matplotlib"} & set(loaded)


async def test_no_page_loads_numpy_in_a_course_with_no_syllabus(bio):
    prepare_summary(new_runtime(read_config()), bio.id)
    root = Path(bot.__file__).parent.parent
    assert (
        "numpy" not in subprocess.check_output([sys.executable, "-c", RESIDENT], cwd=root, text=True).split()
    )


async def test_namesakes_in_a_cluster_can_be_told_apart(taught):
    for student_id in taught.ids:
        rename(taught, student_id, "Wei Made-up")
    names = (await taught.tutor.open("clusters_page")).texts(".names li")
    assert len(set(names)) == len(names) > 1

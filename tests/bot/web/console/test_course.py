"""Making a course in the console, and setting it up there."""

import shutil
import zipfile
from dataclasses import replace
from datetime import UTC, date, datetime, time
from pathlib import Path

import pytest
from pydantic import SecretStr
from sqlmodel import select

from bot.store.people import CourseRun, Enrolment
from bot.workflows.backup.create import back_up
from bot.workflows.setup import hosting
from bot.workflows.setup.teachers import invite_teacher
from bot.workflows.week.drafts import draft_of
from engine.course.settings import read_settings
from tests.support.console import Browser, link_for, signed_in
from tests.support.platforms import FakeCanvas, FakeMoodle
from tests.support.platforms.course import MONDAY_AFTER_WEEK_6, START
from tests.support.term import MadeUpCourse

BASICS = {"name": "Made-up Biology", "start": "2027-01-25", "weeks": "10", "timezone": "Europe/Dublin"}
CLASS_LIST = (
    b"student_id,name,email\ns1,Ada Made-up,ada@example.edu\ns2,Bo Made-up,bo@example.edu\ns3,Cy Made-up,\n"
)


async def teacher_of(term, email="tess@example.edu"):
    with term.runtime.work() as work:
        address = invite_teacher(work, email)
    browser = Browser(term.runtime)
    await browser.sign_in(link_for(term.runtime, address))
    return browser


def newest(term, browser):
    """The course that was made last. The term tends it, and the browser's links are now its."""
    with term.runtime.reading() as work:
        run = work.session.get(CourseRun, hosting.hosted_courses(term.runtime)[-1])
    browser.code = run.code
    term.courses.append(course := MadeUpCourse(run.id, Path(run.folder), None))
    return course


async def made(term, **typed):
    tess = await teacher_of(term)
    await tess.follow("Make a course")
    await tess.press("Make the course", **BASICS | typed)
    return tess, newest(term, tess)


async def upload(browser, *files):
    await browser.open("course_files")
    return await browser.press("Add the files", files=[("files", file) for file in files])


def week_3(term, course):
    with term.runtime.reading() as work:
        return draft_of(work, work.session.get(CourseRun, course.id), 3)


def configure(term, **settings):
    term.runtime = replace(term.runtime, config=term.runtime.config.model_copy(update=settings))


async def test_a_new_course_gets_a_folder_of_headways_choosing_and_is_backed_up(term, tmp_path):
    tess, course = await made(term, name="../../etc\n[x]", id="mine", model="/m", history="../bio")
    settings = read_settings(course.folder)
    assert course.folder.parent == tmp_path / "courses" and course.folder.name == settings.id != "mine"
    assert (settings.name, settings.model, settings.history) == ("../../etc [x]", None, ())
    assert "Start with its gradebook" in tess.page.outcome
    back_up(term.runtime, tmp_path / "b.zip")
    assert any(name.endswith("course.toml") for name in zipfile.ZipFile(tmp_path / "b.zip").namelist())
    shutil.rmtree(course.folder)
    assert hosting.hosted_courses(term.runtime) == []


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        ({"name": " "}, "a name"),
        ({"weeks": "53"}, "1 to 52"),
        ({"start": "9999-12-31"}, "first day"),
        ({"timezone": "../../etc/passwd"}, "time zone"),
        ({"channel-telegram": ""}, "at least one"),
    ],
)
async def test_a_refused_course_leaves_nothing_and_keeps_what_was_typed(term, tmp_path, typed, said):
    tess = await teacher_of(term)
    await tess.open("new_course")
    page = await tess.press("Make the course", **BASICS | {"contact": "Dr Made-up"} | typed)
    assert said in page.refusal and "Dr Made-up" in page.html
    assert not list(tmp_path.glob("courses/*"))


async def test_each_file_is_filed_or_refused_by_itself_and_only_an_upload_can_be_removed(term):
    tess, course = await made(term)
    page = await upload(tess, ("../../class.csv", CLASS_LIST), ("photo.png", b"\x89PNG\0\0"))
    assert "1 file was read" in page.outcome and "Not added: photo.png" in page.outcome
    assert "Next: Confirm the marks" in page.text and str(course.folder) not in page.html
    assert [path.parent.parent.name for path in course.folder.rglob("class.csv")] == ["exports"]
    assert "class.csv" in (await tess.follow("How they were read")).text
    assert "Not added" in (await upload(tess, ("photo.png", b"\x89PNG\0\0"))).refusal
    assert "no longer" in (await tess.press("Remove the file", file="../course.toml")).refusal
    await tess.press("Remove the file")
    assert not list(course.folder.glob("exports/*")) and read_settings(course.folder)


async def test_a_large_drop_is_summed_up_in_a_note_that_takes_the_focus(term):
    tess, _ = await made(term)
    gradebook = "First name,Last name,ID number,Email address,Assignment: Lab {} (Real),Course total (Real)\n"
    gradebook += "Ada,Made-up,s1,ada@example.edu,10,10\n"
    page = await upload(tess, *((f"BIO Grades {n}.csv", gradebook.format(n).encode()) for n in range(1, 5)))
    assert page.texts("[autofocus]") == [page.outcome] and "4 files were read" in page.outcome
    assert "BIO Grades" not in page.outcome
    names = {node.attributes["aria-label"] for node in page.tree.css(".asking summary")}
    assert names == {f"Remove: BIO Grades {n}.csv" for n in range(1, 5)}


async def test_a_file_past_the_chats_limit_is_taken(term):
    tess, course = await made(term)
    rows = "".join(f"s{n},Made-up {n},{'x' * 22_000}\n" for n in range(1000))
    await upload(tess, ("class.csv", f"student_id,name,remarks\n{rows}".encode()))
    assert next(course.folder.rglob("class.csv")).stat().st_size > 20 * 2**20


async def test_settings_keep_comments_and_are_drafted_with_no_wait(term, bio):
    bio.configure("# Ask Sam before changing this.\nbreaks = [9, 8]  # Easter")
    await term.settle()
    tutor, before = await signed_in(term.runtime, bio), week_3(term, bio).revision
    stale = await tutor.open("course_settings")
    assert stale.texts("[name=send_day] option")[0] == "Tuesday (day 2 of each week)"
    typed = {
        "contact": "Dr New",
        "break-9": "",
        "quiet_from": "22:30",
        "keywords-2": "cell，wall",
        "model": "/m",
    }
    assert "Saved" in (await tutor.press("Save the settings", **typed)).outcome
    settings, text = read_settings(bio.folder), (bio.folder / "course.toml").read_text()
    assert (settings.breaks, settings.quiet_hours, settings.model) == ((8,), (time(22, 30), time(8)), None)
    assert settings.topics[2].keywords == ("cell", "wall")
    assert "# Ask Sam" in text and "# Easter" in text and "review_hours" not in text
    await term.tick()
    assert week_3(term, bio).revision > before
    assert "Dr New" in (await tutor.open("course_preview")).text
    tutor.page = stale
    assert "Someone has changed" in (await tutor.press("Save the settings", weeks="11")).refusal
    await tutor.open("course_settings")
    assert "after the last week" in (await tutor.press("Save the settings", weeks="5")).refusal
    await tutor.open("course_settings")
    assert "Nothing had changed" in (await tutor.press("Save the settings")).outcome
    await tutor.press("Save the settings", **{"keywords-2": ""})
    assert not read_settings(bio.folder).topics


async def test_the_syllabus_is_written_as_typed_and_its_reminders_can_be_seen_and_turned_off(term, bio):
    bio.configure("syllabus.assessments.Essay = { weight = 40, hidden = true }  # Agreed with Sam\n")
    tutor = await signed_in(term.runtime, bio)
    await tutor.open("course_syllabus")
    lab = {"title-new1": "Lab 9", "group-new1": "Labs", "due-new1": "2027-02-19", "due_time-new1": "17:00"}
    group = {"group_name-new1": "labs", "group_weight-new1": "60", "pass_mark": "45", "hidden-1": ""}
    assert "No work is in" in (await tutor.press("Confirm the syllabus", **group)).refusal
    early = {"late_until-new1": "2027-02-18"}
    assert "close before" in (await tutor.press("Confirm the syllabus", **lab, **early)).refusal
    await tutor.open("course_syllabus")
    assert "Saved" in (await tutor.press("Confirm the syllabus", **lab, **group)).outcome
    syllabus = read_settings(bio.folder).syllabus
    assert syllabus.assessments["Lab 9"].due == datetime(2027, 2, 19, 17) and syllabus.pass_mark == 45
    assert syllabus.groups["Labs"].weight == 60 and not syllabus.assessments["Essay"].hidden
    assert "# Agreed with Sam" in (bio.folder / "course.toml").read_text()
    student = next(iter(bio.students))
    page = await tutor.press("Save the extension", who=student, title="Lab 9", day="2027-02-26")
    assert "has until Fri 26 Feb for Lab 9" in page.outcome
    await tutor.press("Save the syllabus", **{"counts-1": ""})
    assessments = read_settings(bio.folder).syllabus.assessments
    assert list(assessments) == ["Lab 9"] and assessments["Lab 9"].extensions == {student: date(2027, 2, 26)}
    assert "Lab 9" in (await tutor.follow("Download the table")).html
    await term.tick()
    assert "Lab 9" in (await tutor.open("course_reminders")).texts(".bubble")[0]
    await tutor.press("Turn reminders off")
    assert not read_settings(bio.folder).deadline_reminders


async def test_a_deadline_in_one_download_leaves_the_whole_proposal_ticked_and_nothing_typed_is_dropped(term):
    tess, course = await made(term)
    gradebook = (
        "First name,Last name,ID number,Email address,"
        + ",".join(f"Assignment: {title} (Real)" for title in ("Lab 1", "Lab 2", "Essay"))
        + ",Course total (Real)\nAda,Made-up,s1,ada@example.edu,10,12,60,82\n"
    )
    worksheet = (
        "Identifier,Full name,Email address,Status,Due date,Grade,Maximum grade,Grade can be changed\n"
        "Participant 1,Ada Made-up,ada@example.edu,Submitted for grading - Graded,"
        '"Friday, 5 February 2027, 5:00 PM",12.00,20.00,Yes\n'
    )
    await upload(
        tess, ("BIO Grades.csv", gradebook.encode()), ("Grades-BIO-Lab 2-17.csv", worksheet.encode())
    )
    page = await tess.open("course_syllabus")
    assert page.texts(".work > legend label") == ["Lab 2", "Lab 1", "Essay"] and "2027-02-05" in page.html
    for typed, said in (
        ({"counts-3": "", "weight-3": "60"}, "“Essay” is filled in but not ticked"),
        ({"weight-new1": "60"}, "has no name"),
        ({"group_weight-new1": "60"}, "has no name"),
    ):
        assert said in (await tess.press("Confirm the syllabus", **typed)).refusal
        await tess.open("course_syllabus")
    page = await tess.press("Confirm the syllabus", **{"counts-3": "", "group_weight-1": "100"})
    own = read_settings(course.folder).syllabus.assessments
    assert {title: (each.group, each.due) for title, each in own.items()} == {
        "Lab 1": ("Lab", None),
        "Lab 2": ("Lab", None),
    }
    assert page.texts(".work > legend .tag") == ["Tick to add it"]


async def test_the_term_cannot_end_before_a_week_that_has_gone_out(term, bio):
    await term.send_week(bio, 3, bio.tutor)
    tutor = await signed_in(term.runtime, bio)
    await tutor.open("course_settings")
    assert "week 3 have gone out" in (await tutor.press("Save the settings", weeks="2")).refusal
    assert "Saved" in (await tutor.press("Save the settings", weeks="3")).outcome


async def test_a_run_of_saves_brings_one_digest_when_it_ends(term, bio):
    def digests():
        return sum("encouragement" in message.text for message in bio.tutor.messages)

    await term.settle()
    tutor, before = await signed_in(term.runtime, bio), digests()
    for contact in ("Dr One", "Dr Two", "Dr Three"):
        await tutor.open("course_settings")
        await tutor.press("Save the settings", contact=contact)
        await term.wait(minutes=4)
    assert digests() == before > 0
    await term.wait(minutes=7)
    assert digests() == before + 1


async def test_resend_tries_an_address_that_bounced(campus):
    student, _ = campus.enrol(channels=["email"])
    await campus.join("email", student)
    tutor = await signed_in(campus.runtime, campus.course)
    campus.mail.block(student.handles["email"])
    await tutor.open("write", student=student.id)
    await tutor.press("See who gets it", text="Made-up words")
    report = (await tutor.press("Send to 1 student")).url
    for _ in range(2):
        await campus.term.exchange()
        assert not campus.inbox(student, "email", "Made-up words")
        await tutor.open(report)
        await tutor.press("Send again")
    campus.mail.blocked.clear()
    await campus.term.exchange()
    assert len(campus.inbox(student, "email", "Made-up words")) == 1


async def test_students_and_colleagues_are_invited_once_and_removed(campus):
    term, mail = campus.term, campus.mail
    tess, course = await made(term, **{"channel-telegram": "", "channel-email": "1"})
    await upload(tess, ("class.csv", CLASS_LIST))
    await tess.open("course_people")
    await tess.press("Remove Bo Made-up")
    page = await tess.press("Invite the class by e-mail")
    assert "1 invitation is" in page.outcome and "no usable address: Cy Made-up" in page.outcome
    await tess.press("Take back")
    await term.tick()
    assert (
        not mail.received("bo@example.edu")
        and not read_settings(course.folder).exports.students["s2"].left_week
    )
    await tess.press("Invite the class by e-mail")
    assert "nobody new" in (await tess.press("Invite the class by e-mail")).outcome
    assert "a student's address" in (await tess.press("Invite them", email="Ada@example.edu")).refusal
    await tess.press("Invite them", email="tom@example.edu")
    await term.tick()
    assert [len(mail.received(f"{name}@example.edu")) for name in ("ada", "bo")] == [1, 1]
    assert (await tess.open("course_people")).texts(".tallies li") == ["2 Invited", "1 Not invited"]
    tom = Browser(term.runtime, tess.code)
    await tom.sign_in(
        next(each.links["Sign in"] for each in mail.received("tom@example.edu") if "Sign in" in each.links)
    )
    assert "Ada Made-up" in (await tom.open("course_people")).text
    assert (await tom.open("new_course")).status == 403
    await tess.press("Remove tom@example.edu")
    assert "Ada Made-up" not in (await tom.open("course_people")).text


async def test_a_course_is_paused_reported_on_and_rolled_over(term, bio):
    await term.send_week(bio, 3, bio.tutor)
    tutor = await signed_in(term.runtime, bio)
    await tutor.open("course_page")
    assert "The course is paused" in (await tutor.press("Pause the course")).text
    assert "First steps" not in (await tutor.press("Resume the course")).text
    assert "must begin after" in (await tutor.press("Start next term", start="2026-01-05")).refusal
    assert "First steps" in (await tutor.press("Start next term", start="2028-01-24")).text
    assert len((await tutor.open("course_report")).html.splitlines()) == 1 + len(bio.students)
    course = newest(term, tutor)
    assert [(course.folder / past).resolve() for past in read_settings(course.folder).history] == [bio.folder]
    with term.runtime.reading() as work:
        members = work.session.exec(select(Enrolment.name).where(Enrolment.course_id == course.id)).all()
    assert members == [tutor.member.name]
    await upload(tutor, *((name, (bio.folder / name).read_bytes()) for name in ("students.csv", "weeks.csv")))
    assert "Preview of week 3" in (await tutor.open("course_preview")).text, "Last term need not be over."


async def on_platform(term, platform, **settings):
    configure(term, **settings)
    term.runtime.clock.now = MONDAY_AFTER_WEEK_6.astimezone(UTC)
    tess, course = await made(term, start=str(START), weeks="12", timezone="America/Chicago")
    await tess.open("course_platform")
    await tess.press("Go on", url=platform.url)
    return tess, course


async def test_moodle_is_connected_only_at_a_listed_site_and_no_page_shows_a_secret(term):
    with FakeMoodle() as moodle, FakeMoodle() as unlisted:
        tess, course = await on_platform(term, moodle, platform_sites=moodle.origin)
        pages = [await tess.press("Connect with it", url=unlisted.url, token=unlisted.token)]
        assert "only at" in pages[0].refusal and not unlisted.requests
        pages.append(await tess.press("Connect and pull", username="tess", password="made-up slip"))
        assert "does not accept" in pages[-1].refusal
        pages.append(await tess.press("Connect and pull", username="tess", password=moodle.password))
        assert "11 students" in pages[-1].outcome and "Next: Confirm the syllabus" in pages[-1].text
        pages.append(await tess.press("Pull now"))
        assert not any(
            secret in page.html for page in pages for secret in (moodle.token, "made-up slip", "made-up pass")
        )
        await tess.open("course_syllabus")
        await tess.press("Confirm the syllabus")
        assert not read_settings(course.folder).syllabus.assessments, "It goes on following the platform."
        await tess.open("course_platform")
        await tess.press("Disconnect the course")
        assert read_settings(course.folder).platform is None


async def test_canvas_is_connected_only_by_the_browser_that_asked_it(term):
    with FakeCanvas() as canvas:
        key = {"canvas_client_id": canvas.client_id, "canvas_client_secret": SecretStr(canvas.client_secret)}
        tess, course = await on_platform(term, canvas, canvas_url=canvas.origin, **key)
        back = canvas.authorise(tess.page.link("Go to Canvas"))
        colleague = await signed_in(term.runtime, course)
        await colleague.open(back)
        assert "did not accept" in (await colleague.press("Connect and pull")).refusal
        await tess.open(back)
        assert "Connected to Canvas" in (await tess.press("Connect and pull")).text

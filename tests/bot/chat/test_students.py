import json
from datetime import timedelta

from bot.store.database import sqlite_file
from bot.workflows.privacy.erasure import sweep
from engine.folder.made_up import made_up_class
from tests.support.term import weekly


async def test_someone_with_no_link_is_told_what_to_do(term):
    visitor = term.person()
    for text in ("/start", "hello", "/status"):
        assert "open the personal link" in (await term.say(visitor, text)).text
    assert "isn't valid" in (await term.say(visitor, "/start guess")).text


async def test_nobody_gets_feedback_before_agreeing_and_a_late_yes_gets_this_week(term):
    course = term.course("bio")
    tutor, links = await term.staff(course), term.links(course)
    silent, declining = term.person(), term.person()
    silent.open(links["s001"])
    declining.open(links["s002"])
    await term.exchange()
    await term.press(declining, "No, thanks")
    await term.send_week(course, 3, tutor)
    assert not weekly(silent) and not weekly(declining)
    assert [row.state for row in term.record(course)][:3] == ["no_consent", "no_consent", "not_joined"]
    assert not (await term.say(silent, "/progress")).photo
    await term.press(silent, "Yes, sign me up")
    await term.press(silent, "Yes, sign me up")
    assert len(weekly(silent)) == 1


async def test_a_used_link_lets_nobody_else_in_and_alerts_staff(term):
    course = term.course("bio")
    tutor, link = await term.staff(course), term.links(course)["s001"]
    impostor, ada = term.person("Impostor"), term.person("Ada")
    impostor.open(link)
    await term.exchange()
    await term.press(impostor, "Yes, sign me up")
    ada.open(link)
    await term.exchange()
    assert "already been used" in ada.last.text
    assert "Ada Example's link" in tutor.last.text

    await term.press(tutor, "Revoke and reissue")
    ada.open((await term.press(tutor, "Yes, revoke it")).text.split()[-1])
    await term.send_week(course, 3, tutor)
    assert term.record(course)[0].state == "no_consent"
    await term.press(impostor, "Yes, sign me up")
    await term.press(ada, "Yes, sign me up")
    assert (len(weekly(ada)), len(weekly(impostor))) == (1, 0)


async def test_one_account_cannot_hold_two_students_links(term):
    course = term.course("bio")
    (ada,) = (await term.students(course, only=["s001"])).values()
    ada.open(term.links(course)["s002"])
    await term.exchange()
    assert "already joined" in ada.last.text
    assert term.links(course)["s002"]


async def test_links_expire(term):
    course = term.course("bio")
    for link, lasts in (
        (term.staff_link(course), {"minutes": 61}),
        (term.links(course)["s001"], {"days": 31}),
    ):
        term.runtime.clock.now += timedelta(**lasts)
        (late := term.person()).open(link)
        await term.exchange()
        assert "expired" in late.last.text


async def test_stop_is_obeyed_even_after_the_approval(term, bio):
    ada = bio.students["s001"]
    await term.say(bio.tutor, "/approve")
    await term.say(ada, "/stop")
    await term.go_to(bio, 3, days=1, hour=10)
    assert (weekly(ada), term.record(bio)[0].state) == ([], "stopped")
    await term.say(ada, "/resume")
    assert len(weekly(ada)) == 1


async def test_a_block_affects_one_student_and_unblocking_catches_up(term, bio):
    ada = bio.students["s001"]
    ada.block()
    await term.send_week(bio, 3, bio.tutor)
    await term.tick()
    assert "Blocked the bot: 1" in bio.tutor.last.text
    assert sum(row.state == "sent" for row in term.record(bio)) == 11
    ada.unblock()
    await term.exchange()
    assert len(weekly(ada)) == 1


async def test_the_first_press_keeps_its_time_and_help_reaches_staff_once(term, bio):
    ada = bio.students["s001"]
    await term.send_week(bio, 3, bio.tutor)
    await term.wait(minutes=5)
    first = term.now
    await term.press(ada, "I need help")
    await term.wait(minutes=5)
    for label in ("I need help", "Got it", "This looks wrong"):
        await term.press(ada, label)
    assert term.record(bio)[0].acknowledged_at == first
    assert [m.text for m in bio.tutor.messages[-2:]] == [
        "Made-up bio · Ada Example asked for help (week 3)",
        "Made-up bio · Ada Example said the message looks wrong (week 3)",
    ]


async def test_a_student_is_not_told_that_staff_heard_when_there_are_none(term):
    ada = (await term.students(term.course("bio"), only=["s001"]))["s001"]
    assert "may not see it soon" in (await term.say(ada, "Help!")).text


async def test_progress_and_mydata_show_only_weeks_that_were_sent(term, bio):
    ada = bio.students["s001"]
    assert not (await term.say(ada, "/progress")).photo
    await term.send_week(bio, 3, bio.tutor)
    await term.end_week(bio, 4)
    await term.say(bio.tutor, "/contact s001 Rang home")
    chart = await term.say(ada, "/progress")
    assert chart.photo and "up to week 3" in chart.text
    document = (await term.say(ada, "/mydata")).document.decode()
    data = json.loads(document)
    assert [message["text"] for message in data["messages"]] == [weekly(ada)[0].text]
    assert len(data["your_weeks"]["quiz"]) == 3
    assert "risk" not in document and "Rang home" not in document


async def test_a_chosen_language_applies_from_the_next_draft(term, bio):
    ada = bio.students["s001"]
    await term.say(ada, "/language")
    await term.press(ada, "中文")
    await term.send_week(bio, 4, bio.tutor)
    assert weekly(ada)[-1].buttons[0].label == "收到"
    assert weekly(bio.students["s002"])[-1].buttons[0].label == "Got it"


async def test_forget_leaves_no_trace_in_the_database_and_lasts(term):
    table = made_up_class(8, 10, 1)
    table.students.loc["s001", ["name", "given_name", "email"]] = (
        "Zebedee Madeup",
        "Zebedee",
        "zeb@example.org",
    )
    table.students.index = table.students.index.str.replace("s001", "x9f3k")
    course = term.course("bio", table=table)
    tutor, student = await term.staff(course), (await term.students(course))["x9f3k"]
    await term.send_week(course, 3, tutor)
    await term.say(student, "my own secret")
    assert "can't be undone" in (await term.say(student, "/forget sure")).text
    await term.press(student, "Yes, erase my data")
    await term.tick()
    assert "students.csv" in tutor.last.text and "weeks.csv" in tutor.last.text
    await term.send_week(course, 4, tutor)
    sweep(term.runtime)

    assert len(weekly(student)) == 1
    assert "x9f3k" not in term.links(course)
    file = sqlite_file(term.runtime.config.database_url.get_secret_value())
    stored = b"".join(path.read_bytes() for path in file.parent.glob(f"{file.name}*") if path.is_file())
    for trace in ("Zebedee", "zeb@", "x9f3k", "own secret", str(student.id)):
        assert trace.encode() not in stored


async def test_every_line_of_a_student_in_two_courses_reaches_the_course_they_pick(term):
    bio, art = term.course("bio", students=2), term.course("art", students=2)
    tutors = [await term.staff(course) for course in (bio, art)]
    ada = (await term.students(bio))["s001"]
    ada.open(term.links(art)["s001"])
    for text in ("I am ill", "and my laptop broke"):
        await term.say(ada, text)
    await term.press(ada, "Made-up bio")
    assert tutors[0].last.text.endswith("I am ill\nand my laptop broke")
    assert "laptop" not in tutors[1].last.text


async def test_typing_yes_leads_to_the_button_and_typing_stop_stops(term):
    ada = term.person()
    ada.open(term.links(term.course("bio", students=2))["s001"])
    await term.press(ada, "Yes, sign me up", await term.say(ada, "yes"))
    assert "you're signed up" in ada.last.text
    assert "won't get any more" in (await term.say(ada, "STOP.")).text


async def test_a_student_is_told_that_a_file_is_not_passed_on(term):
    ada = (await term.students(term.course("bio", students=2)))["s001"]
    ada.upload("note.pdf", b"made up")
    await term.exchange()
    assert "can't pass on pictures, files" in ada.last.text


async def test_a_forgotten_student_stays_forgotten_when_the_ids_change(term, bio):
    await term.say(bio.students["s001"], "/forget")
    await term.press(bio.students["s001"], "Yes, erase my data")
    bio.table.students.index = "new-" + bio.table.students.index
    await term.send_week(bio, 4, bio.tutor)
    assert {row.student_id for row in term.record(bio, 4)} == set(bio.table.students.index) - {"new-s001"}

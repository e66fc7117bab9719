import csv
import io

from engine.folder.made_up import made_up_class, write_table
from tests.support.term import weekly


async def test_the_preview_is_exactly_what_the_student_then_gets(term, bio):
    await term.say(bio.tutor, "/note Bo Sample Do come on Friday.")
    shown = (await term.say(bio.tutor, "/preview bo")).text
    await term.send_week(bio, 3, bio.tutor)
    (message,) = weekly(bio.students["s002"])
    assert "Do come on Friday." in message.text
    assert shown.endswith("\n" + message.text)


async def test_paging_shows_every_message_once_in_one_bubble(term, bio):
    page = await term.say(bio.tutor, "/preview")
    count, names = len(bio.tutor.messages), [page.text.split(" · ")[0]]
    while any(button.label == "Next ›" for button in bio.tutor.last.buttons):
        names.append((await term.press(bio.tutor, "Next ›")).text.split(" · ")[0])
    assert sorted(names) == sorted("To " + bio.table.students["name"])
    assert len(bio.tutor.messages) == count


async def test_a_name_that_fits_two_students_changes_nothing(term):
    table = made_up_class(6, 10, 1)
    table.students.loc[["s001", "s002"], "name"] = "Ada Example"
    course = term.course("bio", table=table)
    tutor = await term.staff(course)
    await term.end_week(course, 3)
    for text in ("/skip Ada Example", "/note example ada Well done"):
        reply = await term.say(tutor, text)
        assert "(s001)" in reply.text and "(s002)" in reply.text
    assert "Your changes" not in (await term.say(tutor, "/status")).text


async def test_a_skip_can_be_undone(term, bio):
    await term.say(bio.tutor, "/skip s001")
    await term.press(bio.tutor, "Undo")
    await term.say(bio.tutor, "/skip s002")
    await term.send_week(bio, 3, bio.tutor)
    assert [len(weekly(bio.students[key])) for key in ("s001", "s002")] == [1, 0]
    assert {row.student_id for row in term.record(bio) if row.state == "skipped"} == {"s002"}


async def test_a_week_that_has_gone_cannot_be_changed(term, bio):
    digest = bio.tutor.last
    await term.send_week(bio, 3, bio.tutor)
    assert "already gone out" in (await term.say(bio.tutor, "/note s001 Late")).text
    await term.end_week(bio, 4)
    assert "That button was for week 3" in (await term.press(bio.tutor, "Hold", digest)).text


async def test_charts_come_with_student_and_clusters(term, bio):
    for text in ("/student s001", "/clusters"):
        assert (await term.say(bio.tutor, text)).photo.startswith(b"\x89PNG")


async def test_a_reply_reaches_only_the_student_who_wrote(term, bio):
    ada, bo = bio.students["s001"], bio.students["s002"]
    await term.say(ada, "I am lost")
    request = bio.tutor.last
    assert request.text.endswith("Ada Example wrote: I am lost")
    await term.say(bio.tutor, "Come on Friday", reply_to=request)
    assert ada.last.text.endswith("Come on Friday")
    assert "nobody is waiting" in (await term.say(bio.tutor, "/requests")).text
    seen = len(bo.messages)
    assert "hasn't written" in (await term.say(bio.tutor, "/reply s002 You are at risk")).text
    assert len(bo.messages) == seen


async def test_a_line_typed_long_after_pressing_reply_goes_to_nobody(term, bio):
    await term.say(bio.students["s001"], "I am lost")
    await term.press(bio.tutor, "Reply")
    await term.wait(hours=1)
    assert "haven't sent that" in (await term.say(bio.tutor, "shopping: eggs")).text
    assert "eggs" not in bio.students["s001"].last.text


async def test_an_unknown_send_is_shown_and_resent_only_when_asked(term, bio):
    ada = bio.students["s001"]
    term.server.fail("reset_before", chat=ada.id)
    await term.send_week(bio, 3, bio.tutor)
    await term.wait(hours=1)
    assert not weekly(ada)
    notice = bio.tutor.last
    assert "Ada Example: may not have arrived" in notice.text
    await term.press(bio.tutor, "Resend to Ada Example")
    await term.press(bio.tutor, "Resend to Ada Example", notice)
    assert len(weekly(ada)) == 1


async def test_a_press_settles_an_unknown_send(term, bio):
    ada = bio.students["s001"]
    term.server.fail("reset_after", chat=ada.id)
    await term.send_week(bio, 3, bio.tutor)
    await term.tick()
    await term.press(ada, "Got it")
    assert "no message that needs resending" in (await term.press(bio.tutor, "Resend to Ada Example")).text
    assert (term.record(bio)[0].state, len(weekly(ada))) == ("sent", 1)


async def test_an_uploaded_file_is_filed_and_drafted(term, bio):
    await term.send_week(bio, 3, bio.tutor)
    await term.go_to(bio, 4)
    bio.tutor.upload("../weeks.csv", bio.table.up_to(4).to_frame().to_csv(index=False).encode())
    await term.exchange()
    assert "Filed in Made-up bio" in bio.tutor.last.text
    assert [path.name for path in (bio.folder / "exports").rglob("*.csv")] == ["weeks.csv"]
    await term.settle()
    assert bio.tutor.last.text.startswith("Made-up bio · week 4")


async def test_a_bad_file_changes_nothing(term, bio):
    before = set(bio.folder.rglob("*.csv"))
    bio.tutor.upload("weeks.csv", b"student_id,week,quiz\ns001,3,140\n")
    await term.exchange()
    assert "nothing in Made-up bio has changed" in bio.tutor.last.text
    assert "140" in bio.tutor.last.text
    assert set(bio.folder.rglob("*.csv")) == before


async def test_the_mail_merge_file_and_slips_hold_only_unused_links(term):
    table = made_up_class(3, 10, 1)
    table.students.loc["s002", "name"] = "=1+1 <script>"
    course = term.course("bio", table=table)
    tutor = await term.staff(course)
    await term.students(course, only=["s001"])
    sheet = (await term.say(tutor, "/invite")).document.decode("utf-8-sig")
    rows = list(csv.DictReader(io.StringIO(sheet)))
    assert [(row["student_id"], row["name"]) for row in rows] == [
        ("s002", "'=1+1 <script>"),
        ("s003", "Chen Madeup"),
    ]
    page = (await term.press(tutor, "QR slips to print")).document.decode()
    assert page.count("<svg") == 2 and rows[0]["link"] in page
    assert "<script>" not in page


async def test_someone_can_teach_one_course_and_study_another(term, bio):
    art = term.course("art", seed=2)
    art_tutor = await term.staff(art)
    bio.tutor.open(term.links(art)["s001"])
    await term.exchange()
    await term.press(bio.tutor, "Yes, sign me up")
    assert (await term.say(bio.tutor, "/status")).text.startswith("Made-up bio")
    assert "Made-up art" in (await term.say(bio.tutor, "/stop")).text
    await term.say(bio.tutor, "When is the exam?")
    assert "exam" not in art_tutor.last.text
    await term.press(bio.tutor, "Made-up art")
    assert art_tutor.last.text.endswith("When is the exam?")


async def test_course_switches_between_two_courses_taught(term, bio):
    await term.staff(term.course("art", seed=2), bio.tutor)
    assert (await term.say(bio.tutor, "/status")).text.startswith("Made-up art")
    await term.say(bio.tutor, "/course")
    await term.press(bio.tutor, "Made-up bio (staff)")
    assert (await term.say(bio.tutor, "/status")).text.startswith("Made-up bio")


async def test_every_staff_view_is_in_chinese_too(term, bio):
    await term.say(bio.students["s001"], "help")
    await term.send_week(bio, 3, bio.tutor)
    await term.say(bio.tutor, "/language zh")
    for text in (
        "status",
        "atrisk",
        "student s001",
        "preview",
        "acks",
        "requests",
        "invite",
        "staff",
        "report",
    ):
        reply = (await term.say(bio.tutor, f"/{text}")).text
        assert any("一" <= letter <= "鿿" for letter in reply) and "出了点问题" not in reply


async def test_a_reply_by_name_is_shown_before_it_goes(term, bio):
    ada = bio.students["s001"]
    await term.say(ada, "Can I come?")
    seen = len(ada.messages)
    question = await term.say(bio.tutor, "/reply Ada do, thanks")
    assert "Not sent yet" in question.text and len(ada.messages) == seen
    for _ in range(2):
        await term.press(bio.tutor, "Send to Ada Example", question)
    assert [message.text.split("\n")[-1] for message in ada.messages[seen:]] == ["do, thanks"]


async def test_last_weeks_button_does_not_remove_this_weeks_note(term, bio):
    old = await term.say(bio.tutor, "/note s001 First")
    await term.send_week(bio, 3, bio.tutor)
    await term.end_week(bio, 4)
    await term.say(bio.tutor, "/note s001 Second")
    await term.press(bio.tutor, "Remove the line", old)
    assert "Second" in (await term.say(bio.tutor, "/preview s001")).text


async def test_a_colleagues_hold_is_announced_and_not_undone_by_an_older_button(term, bio):
    digest = bio.tutor.last
    colleague = await term.staff(bio, term.person("Colleague"))
    await term.say(colleague, "/hold")
    assert "Colleague has put week 3 on hold" in bio.tutor.last.text
    assert "Not approved yet" in (await term.press(bio.tutor, "Approve", digest)).text
    await term.press(bio.tutor, "Approve anyway")
    assert "Tutor has approved week 3" in colleague.last.text


async def test_resume_goes_to_whatever_is_stopped(term, bio):
    await term.say(bio.tutor, "/pause")
    bio.tutor.open(term.links(term.course("art", seed=2))["s001"])
    await term.exchange()
    assert "Made-up bio is running again" in (await term.say(bio.tutor, "/resume")).text


async def test_staff_see_a_grade_forecast_and_students_never_do(term):
    past = term.root / "past"
    write_table(made_up_class(120, 10, 9), past)
    (past / "course.toml").write_text('name = "Made-up past"\nweeks = 10\n')
    course = term.course("bio", settings='history = ["../past"]')
    tutor, ada = await term.staff(course), (await term.students(course, only=["s001"]))["s001"]
    await term.send_week(course, 4, tutor)
    assert "Forecast grade" in (await term.say(tutor, "/student s001")).text
    data = (await term.say(ada, "/mydata")).document.decode()
    assert "forecast" not in (data + weekly(ada)[0].text).lower()


async def test_a_contact_note_typed_as_a_reply_to_the_students_card_stays_private(term, bio):
    ada = bio.students["s001"]
    await term.say(ada, "I am lost")
    card, seen = await term.say(bio.tutor, "/student s001"), len(ada.messages)
    await term.press(bio.tutor, "Add a contact note")
    assert "Only staff see it" in (await term.say(bio.tutor, "Seems unwell", reply_to=card)).text
    assert "haven't sent that" in (await term.say(bio.tutor, "Rang home", reply_to=card)).text
    assert len(ada.messages) == seen

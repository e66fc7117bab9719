from bot.workflows.courses.roster import sync_roster
from tests.support.console import signed_in

WORDS = "Lab 2 is <b>still</b> open.\nCome & see me."


def copies(user):
    return [message for message in user.messages if WORDS in message.text]


async def test_a_group_is_shown_confirmed_and_written_to_once(term, bio):
    tutor = await signed_in(term.runtime, bio)
    await term.say(next(iter(bio.students.values())), "/stop")
    await tutor.open("write")
    page = await tutor.press("See who gets it", group="all", text=WORDS)
    assert page.texts("summary") == ["11 students get it", "Left out, stopped the messages (1)"]
    assert not page.tree.css("main b")

    page = await tutor.press("Go back and edit")
    assert page.form("See who gets it")[2]["text"] == [WORDS]
    assert page.texts("option[selected]") == ["The whole class (12)"]
    _, url, fields = (await tutor.press("See who gets it")).form("Send to 11 students")
    page = await tutor.post(url, fields)
    assert "11 copies are queued" in page.text and "delivered:" not in page.text
    assert (await tutor.post(url, fields)).url == page.url
    await term.exchange()
    assert sorted(len(copies(user)) for user in bio.students.values()) == [0] + [1] * 11
    assert "delivered: 11 · stopped the messages: 1" in (await tutor.follow("Look again")).text

    await tutor.open("write")
    page = await tutor.press("See who gets it", group="all", text=WORDS)
    assert "nobody left" in page.refusal and page.texts("main button") == ["Go back and edit"]


async def test_one_student_by_name_or_by_link_and_a_refusal_keeps_the_words(term, bio):
    tutor, (who, user) = await signed_in(term.runtime, bio), next(iter(bio.students.items()))
    await tutor.open("write")
    page = await tutor.press("See who gets it", group="all", name=who, text=WORDS)
    assert "not both" in page.refusal and page.form("See who gets it")[2]["text"] == [WORDS]
    await tutor.press("See who gets it", group="")
    term.server.fail("reset_after", chat=user.id)
    await tutor.press("Send to 1 student")
    await term.exchange()
    assert "may not have arrived" in (await tutor.follow("Look again")).text
    student = tutor.page.form("Send again")[2]["student"][0]
    assert len(copies(user)) == 1
    await tutor.press("Send again")
    await term.exchange()
    assert len(copies(user)) == 2

    await tutor.open("write", student=student)
    assert (await tutor.press("See who gets it", text="Hello")).texts("summary") == ["1 student gets it"]
    assert (await tutor.open("write", cluster=1)).texts("option[selected]")[0].startswith("Cluster 1 (")


async def test_another_courses_student_and_messages_are_out_of_reach(term, bio):
    tutor = await signed_in(term.runtime, bio)
    await tutor.open("write")
    await tutor.press("See who gets it", group="all", text=WORDS)
    await tutor.press("Send to 12 students")
    chem = term.course("chem", seed=2)
    chem.table.students["section"] = "<i>A</i>"
    chem.publish(1)
    sync_roster(term.runtime, chem.id)
    other = await signed_in(term.runtime, chem)
    assert (await other.open("writing_page", writing=1)).status == 404
    assert (await other.open("write", student=1)).status == 404
    await other.open("write")
    assert (await other.press("See who gets it", student=1, text=WORDS)).status in (404, 422)
    await other.open("write")
    page = await other.press("See who gets it", group="section:<i>A</i>", text=WORDS)
    assert "To: Section <i>A</i>" in page.text and not page.tree.css("main i")

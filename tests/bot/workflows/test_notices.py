"""What staff are told only once, while they have the bot blocked."""

import pytest

from engine.folder.made_up import made_up_class


@pytest.fixture
def course(term):
    return term.course("bio", students=6)


def having(person, words):
    return [message for message in person.messages if words in message.text]


async def come_back(term, tutor):
    tutor.unblock()
    for _ in range(2):
        await term.wait(minutes=2)


async def test_the_delivery_report_waits_and_loses_an_erased_students_name(term, course):
    tutor, users = await term.staff(course), await term.students(course, ["s001", "s002"])
    await term.end_week(course, 3)
    await term.say(tutor, "/approve anyway")
    tutor.block()
    term.server.fail(400, chat=users["s002"].id, times=9)
    await term.go_to(course, 3, days=1, hour=10)
    for _ in range(6):
        await term.wait(minutes=5)
    term.server.heal()
    await term.say(users["s002"], "/forget")
    await term.press(users["s002"], "Yes, erase my data")
    await term.wait(days=4)
    assert not having(tutor, "1 delivered")
    await come_back(term, tutor)
    (report,) = having(tutor, "1 delivered")
    assert course.table.students.loc["s002", "name"] not in report.text


@pytest.mark.parametrize("block_is_known", [True, False])
async def test_the_alert_about_a_misused_link_waits(term, course, block_is_known):
    tutor, link = await term.staff(course), term.links(course)["s001"]
    await term.students(course, ["s001"])
    if block_is_known:
        tutor.block()
    else:
        term.server.fail(403, chat=tutor.id)
    term.person("Stranger").open(link)
    await term.wait(hours=1)
    assert not having(tutor, "Stranger")
    await come_back(term, tutor)
    assert len(having(tutor, "Stranger")) == 1


@pytest.mark.parametrize("mended", [False, True])
async def test_a_fault_in_the_files_is_told_late_only_if_it_still_holds(term, course, mended):
    tutor = await term.staff(course)
    tutor.block()
    (course.folder / "weeks.csv").write_text("student_id,week,quiz\nnobody,1,50\n")
    await term.go_to(course, 3)
    await term.settle()
    if mended:
        await term.end_week(course, 3)
    await come_back(term, tutor)
    assert len(having(tutor, "nobody")) == (not mended)


async def test_namesakes_are_told_apart(term):
    table = made_up_class(20, 10, 1, fail_rate=0.4)
    table.students["name"] = "Wei Li"
    course = term.course("bio", table=table)
    tutor = await term.staff(course)
    await term.end_week(course, 5)
    (digest,) = having(tutor, "Newly warned")
    (student,) = (await term.students(course, only=["s001"])).values()
    await term.say(student, "Can we talk?")
    (request,) = having(tutor, "Can we talk?")
    asked = [(await term.say(tutor, command)).text for command in ("/atrisk", "/requests")]
    for text in (digest.text, request.text, *asked):
        assert text.count("Wei Li") == text.count("Wei Li (s0") > 0

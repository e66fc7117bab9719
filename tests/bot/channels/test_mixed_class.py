from functools import partial

from bot.workflows.joining.staff import add_staff_mail
from bot.workflows.requests.answering import reply
from bot.workflows.week.review import approve
from tests.support.campus import CHANNELS, YES

TUTOR = "tutor@example.edu"


async def test_a_mixed_class_gets_its_week_and_its_answers_land_in_one_record(campus):
    students = campus.enrol(9)
    await campus.run(add_staff_mail, "Tutor@Example.edu")
    assert await campus.invite("email") == 9
    chosen = list(zip(students, CHANNELS * 3, strict=True))
    for student, channel in chosen:
        if channel == "telegram":
            student.phone.open(campus.link(student, "email", "Use Telegram"))
            await campus.term.exchange()
        elif channel == "wecom":
            await campus.press(student, "email", "Use WeCom")
        await campus.press(student, channel, YES[channel])
    await campus.press(students[0], "email", YES["email"])

    await campus.term.end_week(campus.course, 3)
    digest = next(mail for mail in campus.mail.received(TUTOR) if "draft" in mail.parsed["Subject"])
    assert "9 of 9 students can be reached" in digest.text
    assert "headway " not in digest.text and "COURSE" not in digest.text
    assert digest.links == {"Open in the console": f"{campus.runtime.config.public_url}/console/c/bio/week"}
    await campus.run(partial(approve, anyway=True))
    await campus.term.go_to(campus.course, 3, days=1, hour=10)
    for student, channel in chosen:
        copies = {each: len(campus.inbox(student, each, campus.stored(student, 3).text)) for each in CHANNELS}
        assert copies == {each: int(each == channel) for each in CHANNELS}

    before = campus.everything_stored()
    for message in campus.mail.messages + campus.wecom.messages:
        for url in message.links.values():
            if not url.startswith("https://t.me/") and "/console/" not in url:
                assert url in getattr(message, "content", message.text)
                assert (await campus.open(url)).status == (await campus.browser.head(url)).status_code == 200
    assert campus.everything_stored() == before

    for student, channel in chosen[:3]:
        await campus.press(student, channel, "Got it")
    asking = students[4]
    page = await campus.press(asking, "email", "I need help")
    for _ in range(2):
        await campus.post(page.forms["Send"], text="Stuck on <b>week 3</b>")
    record = campus.term.record(campus.course, 3)
    assert {row.state for row in record} == {"sent"}
    assert [row.enrolment_id for row in record if row.acknowledged_at] == [
        s.id for s in (*students[:3], asking)
    ]

    (request,) = [mail for mail in campus.mail.received(TUTOR) if "Stuck on <b>week 3</b>" in mail.text]
    assert request.links["Open in the console"].endswith(f"/console/c/bio/students/{asking.id}")
    assert "<b>" not in request.html
    await campus.run(reply, asking.student_id, "Come by on Friday.")
    assert len(campus.inbox(asking, "email", "Come by on Friday.")) == 1

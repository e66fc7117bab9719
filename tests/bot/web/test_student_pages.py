"""What a student by e-mail or WeCom meets on the pages behind their links."""

from datetime import timedelta

import httpx
import pytest
from sqlmodel import select
from starlette.applications import Starlette

from bot.store.messages import Contact
from bot.store.people import Enrolment
from bot.web.links.plain import not_found
from bot.workflows.week.send_by_hand import draft_unless_released, send_now
from bot.workflows.writing.groups import Group
from bot.workflows.writing.sending import propose, write
from tests.bot.web.test_links import STUDY
from tests.bot.workflows.syllabus.test_channels import SYLLABUS
from tests.support.campus import ORIGIN, YES

OWN_PAGE, SETTINGS = "See my progress and what is due", "Settings and help"


@pytest.fixture
async def ada(campus):
    student, _ = campus.enrol()
    await campus.join("email", student)
    await campus.send(student)
    return student


async def send_first_week(campus):
    await campus.term.go_to(campus.course, 1, days=1)
    await campus.run(send_now, draft_unless_released(campus.runtime, campus.course.id, 1))
    await campus.term.settle()


async def test_the_own_page_opens_from_wecom_and_from_a_mail_only_in_the_students_browser(campus):
    ada, bo, cy = campus.enrol(3, settings=SYLLABUS)
    await campus.join("email", ada, cy)
    await campus.join("wecom", bo)
    await send_first_week(campus)
    page = await campus.open((await campus.options(bo, "wecom")).links["My progress"])
    for words in ("“Essay” is due on", "Where you stand", "Your weeks so far", "Attendance"):
        assert words in page.text
    assert "risk" not in page.text.lower()

    weekly = campus.link(ada, "email", OWN_PAGE)
    locked = await campus.open(weekly)
    assert "Essay" not in locked.text and "Attendance" not in locked.text
    await campus.post(locked.forms["E-mail me the link"])
    assert "Essay" not in (await campus.open(weekly)).text
    private = campus.link(ada, "email", "Open my page")
    assert "Essay" in (await campus.open(private)).text
    assert "Essay" in (await campus.open(weekly)).text
    assert "Essay" not in (await campus.open(campus.link(cy, "email", OWN_PAGE))).text

    campus.browser.cookies.clear()
    campus.runtime.clock.now += timedelta(days=1)
    assert "Essay" not in (await campus.open(weekly)).text
    assert (await campus.open(private)).status == 410


async def test_each_confirmation_says_what_it_confirms_and_the_outcome_comes_first(campus):
    ada, _ = campus.enrol(settings=STUDY)
    await campus.invite("email")
    assert "Say no to weekly" in (await campus.open(campus.link(ada, "email", "No, thanks"))).text
    await campus.press(ada, "email", YES["email"])
    await campus.post((await campus.options(ada, "email")).forms["Take part in the research, or withdraw"])
    no = await campus.open(campus.link(ada, "email", "I won't take part"))
    yes = await campus.open(campus.link(ada, "email", "I will take part"))
    assert "Leave yourself out" in no.text and "The research asks whether" in yes.text
    done = await campus.post(yes.forms["I will take part"])
    assert "You are taking part" in done.text and "The research asks" not in done.text
    again = (await campus.post(done.forms["Change my choice"])).text
    assert again.index("You are taking part") < again.index("The research asks")

    await campus.term.go_to(campus.course, 0, days=4, hour=12)
    await campus.term.settle()
    before = campus.everything_stored()
    six = await campus.open(campus.link(ada, "email", "6"))
    assert "(1 of" in six.text and "You picked 6" in six.text and {"5", "6", "7"} <= set(six.forms)
    assert campus.everything_stored() == before


async def test_every_page_leads_back_to_settings_but_gives_an_old_mail_no_longer_life(campus, ada):
    for label in ("Got it", "I need help", "Unsubscribe"):
        asking = await campus.open(campus.link(ada, "email", label))
        for page in (asking, await campus.post(asking.forms[label])):
            assert "Language · 语言" in (await campus.open(page.links[SETTINGS])).forms
    campus.runtime.clock.now += timedelta(days=31)
    old = await campus.open(campus.link(ada, "email", "Unsubscribe"))
    expired = await campus.open(old.links[SETTINGS])
    assert expired.status == 410 and not expired.links
    assert not (await campus.post(expired.forms["Send me a new link"])).links
    assert "Start the messages" in (await campus.open(campus.link(ada, "email", "Open my settings"))).forms


async def test_a_reminder_and_its_buttons_follow_a_language_chosen_since_on_another_channel(campus):
    ada, _ = campus.enrol()
    await campus.join("email", ada)
    await campus.join("wecom", ada)
    await send_first_week(campus)
    languages = await campus.post((await campus.options(ada, "wecom")).forms["Language · 语言"])
    await campus.post(list(languages.forms.values())[1])
    assert "Got it" not in (await campus.open(campus.link(ada, "email", "Got it"))).forms
    await campus.term.wait(days=3)
    reminder = campus.inbox(ada, "email")[-1]
    assert "想确认一下" in reminder.text and "reminder" not in reminder.parsed["Subject"]
    assert all(not label.isascii() for label in reminder.links)
    await campus.press(ada, "email", next(iter(reminder.links)))
    assert campus.stored(ada).acknowledged_at


async def test_someone_who_has_left_is_promised_no_messages(campus, ada):
    stopped = await campus.press(ada, "email", "Unsubscribe")
    with campus.runtime.work() as work:
        work.session.get(Enrolment, ada.id).listed = False
    for page in (
        await campus.post(stopped.forms["Start them again"]),
        await campus.press(ada, "email", YES["email"]),
        await campus.options(ada, "email"),
    ):
        assert "no longer shows you" in page.text and "Welcome back" not in page.text


async def test_words_that_are_not_taken_are_given_back(campus, ada):
    options, words = await campus.options(ada, "email"), "难" * 2500 + "</textarea>"
    assert "maxlength" not in options.html
    page = await campus.post(options.forms["Send"], text=words)
    assert "2511 characters" in page.text and words in page.text
    assert "far too long" in (await campus.post(options.forms["Send"], text="x" * 100_000)).text
    for number in range(21):
        page = await campus.post(options.forms["Send"], text=f"Made-up question {number}")
    assert "limit" in page.text and "Made-up question 20" in page.text
    campus.runtime.clock.now += timedelta(days=31)
    assert "Too late" in (await campus.post(options.forms["Send"], text="Too late")).text
    assert "Kept" in (await campus.post(f"{ORIGIN}/a/revoked", text="Kept")).text


@pytest.mark.parametrize("channel", ["email", "wecom"])
async def test_a_renewed_invitation_can_be_agreed_to(campus, channel):
    ada, _ = campus.enrol()
    await campus.invite(channel)
    campus.runtime.clock.now += timedelta(days=31)
    expired = await campus.open(campus.link(ada, channel, YES[channel]))
    await campus.post(expired.forms["Send me a new link"])
    assert "you're signed up" in (await campus.press(ada, channel, YES[channel])).text


async def test_a_reply_that_wecom_had_to_cut_can_be_read_whole(campus):
    ada, _ = campus.enrol()
    (folder := campus.course.folder / "templates/en").mkdir(parents=True)
    (folder / "student.txt").write_text("{% block consent %}" + "Long. " * 400 + "The end.{% endblock %}")
    await campus.term.settle()
    await campus.run(campus._invite, ada, "wecom")
    assert "The end." in (await campus.open(campus.link(ada, "wecom", "Read the whole message"))).text


async def test_what_staff_write_can_be_answered_from_its_mail(campus, ada):
    shown = await campus.run(propose, Group("all"), "How is it going?")
    await campus.run(write, Group("all"), "How is it going?", shown.fingerprint)
    assert campus.inbox(ada, "email")[-1].parsed["Subject"].endswith("a message from the course team")
    page = await campus.open(campus.link(ada, "email", "Reply"))
    assert "How is it going?" in page.text
    await campus.post(page.forms["Send"], text="Slowly")
    with campus.runtime.reading() as work:
        assert work.session.exec(select(Contact.text).where(Contact.open)).all() == ["Slowly"]


async def test_the_root_and_a_cut_link_say_what_to_do(campus):
    root = await campus.open(f"{ORIGIN}/")
    assert root.status == 200 and root.links == {"Sign in as staff": f"{ORIGIN}/console"}
    site = httpx.ASGITransport(Starlette(exception_handlers={404: not_found}))
    async with httpx.AsyncClient(transport=site, headers={"Accept-Language": "zh-CN"}) as browser:
        lost = await browser.get(f"{ORIGIN}/a/")
    assert lost.status_code == 404 and "链接可能不完整" in lost.text

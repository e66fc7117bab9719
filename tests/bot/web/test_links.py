import asyncio
import json
from datetime import timedelta

import pytest
from itsdangerous import URLSafeSerializer
from sqlmodel import select

from bot.store.people import Enrolment
from bot.store.study import Answer
from bot.web.app import open_port, serve_web
from bot.web.links import routes as pages
from tests.support.browser import PHONE, browser_page, scrolls_sideways
from tests.support.campus import CHANNELS, YES, running_campus

STUDY = """
[study]
baseline_weeks = 1
arms.feedback = { treatment = "feedback" }
arms.control = { treatment = "nothing" }
questionnaires.cognitive_load = { weeks = [1] }
"""


@pytest.fixture
async def ada(campus):
    """Has agreed to mail, and has had a week's message."""
    student, _ = campus.enrol()
    await campus.join("email", student)
    await campus.send(student)
    return student


async def test_a_forged_link_is_refused(campus, ada):
    origin, _, token = campus.link(ada, "email", "Got it").rpartition("/")
    payload, _, signature = token.rpartition(".")
    other = campus.link(ada, "email", "Unsubscribe").rpartition("/")[2].rpartition(".")[0]
    stranger = URLSafeSerializer("another key", salt="link")
    respelt = token[:-1] + chr(ord(token[-1]) + 1)
    before = campus.everything_stored()
    for forged in (
        f"{other}.{signature}",
        payload,
        respelt,
        stranger.dumps(stranger.loads_unsafe(token)[1]),
        "%00",
        "你好",
    ):
        assert (await campus.open(f"{origin}/{forged}")).status == 403
        assert (await campus.post(f"{origin}/{forged}")).status == 403
    assert campus.everything_stored() == before


async def test_an_expired_link_is_refused_but_a_new_one_can_be_asked_for(campus, ada):
    old = await campus.options(ada, "email")
    campus.runtime.clock.now += timedelta(days=30)
    await campus.term.exchange()
    before = campus.everything_stored()
    page = await campus.post(campus.link(ada, "email", "Got it"))
    assert page.status == (await campus.post(old.forms["Stop the messages"])).status == 410
    assert campus.everything_stored() == before
    await campus.post(page.forms["Send me a new link"])
    assert (await campus.options(ada, "email")).status == 200


async def test_one_click_stops_every_channel_even_from_an_old_mail(campus, ada):
    await campus.join("telegram", ada)
    campus.runtime.clock.now += timedelta(days=45)
    headers = campus.inbox(ada, "email")[-1].parsed
    name, _, value = headers["List-Unsubscribe-Post"].partition("=")
    reply = await campus.browser.post(headers["List-Unsubscribe"].strip("<>"), files={name: (None, value)})
    assert (reply.status_code, reply.text) == (200, "")
    assert (await campus.send(ada, "Later", week=2)).reason == "stopped"
    assert not any(campus.inbox(ada, channel, "Later") for channel in CHANNELS)


async def test_a_forwarded_mail_neither_shows_nor_erases_a_students_data(campus, ada):
    menu = (await campus.options(ada, "email")).forms
    for label in ("Get a copy of my data", "Add another way to reach me", "Erase my data"):
        page = await campus.post(menu[label])
        assert "sent you an e-mail" in page.text
        assert not page.forms
    (file,) = campus.inbox(ada, "email")[-3].parsed.iter_attachments()
    assert json.loads(file.get_content())["student_id"] == ada.student_id
    assert "has been erased" in (await campus.press(ada, "email", "Yes, erase my data")).text
    with campus.runtime.reading() as work:
        assert work.session.get(Enrolment, ada.id) is None
    assert (await campus.open(menu["Erase my data"])).status == 403


async def test_the_pages_follow_the_students_language(campus, ada):
    languages = await campus.post((await campus.options(ada, "email")).forms["Language · 语言"])
    await campus.post(list(languages.forms.values())[1])
    assert "停止接收消息" in (await campus.options(ada, "email")).forms


async def test_an_overlong_note_is_refused(campus, ada):
    url = (await campus.options(ada, "email")).forms["Send"]
    assert "Nothing was sent" in (await campus.post(url, text="x" * 2001)).text
    assert (await campus.post(url, text="x" * 100_000)).status == 413


async def test_research_consent_and_a_questionnaire_work_by_mail(campus):
    ada, _ = campus.enrol(settings=STUDY)
    await campus.join("email", ada)
    await campus.post((await campus.options(ada, "email")).forms["Take part in the research, or withdraw"])
    await campus.press(ada, "email", next(iter(campus.inbox(ada, "email")[-1].links)))
    await campus.term.go_to(campus.course, 0, days=4, hour=12)
    await campus.term.settle()
    assert "questionnaire" in campus.inbox(ada, "email")[-1].parsed["Subject"]
    second = await campus.press(ada, "email", "3")
    await campus.post(second.forms["7"])
    with campus.runtime.reading() as work:
        assert sorted(answer.value for answer in work.session.exec(select(Answer))) == [3, 7]


async def test_a_student_agrees_and_asks_for_help_on_a_phone(tmp_path, monkeypatch):
    with open_port("127.0.0.1:0", needed=True) as listener:
        origin = f"http://127.0.0.1:{listener.getsockname()[1]}"
        async with running_campus(tmp_path, monkeypatch, origin) as campus:
            ada, _ = campus.enrol()
            campus.edit_roster({(ada.student_id, "name"): "<script>Made-up" + "name" * 20})
            await campus.invite("email")
            await campus.send(ada)
            stop, loop = asyncio.Event(), asyncio.get_running_loop()
            server = asyncio.create_task(serve_web(pages.routes(campus.runtime), listener, stop))

            def deliver():
                asyncio.run_coroutine_threadsafe(campus.term.exchange(), loop).result()

            try:
                await asyncio.to_thread(browse, campus, ada, deliver)
            finally:
                stop.set()
                await server


def browse(campus, ada, deliver):
    with browser_page(PHONE) as page:

        def tap(role, label):
            assert not scrolls_sideways(page)
            target = page.get_by_role(role, name=label)
            assert target.bounding_box()["height"] >= 44
            with page.expect_navigation():
                target.click()

        def follow(label):
            page.goto("about:blank")
            page.set_content(campus.inbox(ada, "email")[-1].html)
            before = campus.everything_stored()
            tap("link", label)
            assert campus.everything_stored() == before

        follow(YES["email"])
        assert "<script>Made-up" in page.inner_text("main")
        tap("button", YES["email"])
        deliver()
        follow("I need help")
        tap("button", "I need help")
        page.get_by_label("Anything you'd like to tell").fill("第三周 is hard")
        tap("button", "Send")
        assert "saved that" in page.inner_text("main")
        methods = []
        page.on("request", lambda request: methods.append(request.method))
        page.reload()
        assert "saved that" in page.inner_text("main")
        page.go_back()
        assert "Thank you for asking" in page.inner_text("main")
        assert set(methods) == {"GET"}
        assert campus.stored(ada).acknowledged_at
        assert "第三周 is hard" in str(campus.everything_stored()["contact"])

        page.goto(campus.link(ada, "email", "Write to the course team, or change settings"))
        tap("button", "Erase my data")
        assert "on its way" in page.inner_text("main")
        deliver()
        page.get_by_text("We've sent you an e-mail").wait_for()
        follow("Yes, erase my data")
        tap("button", "Yes, erase my data")
        page.go_back()
        assert "has been erased" in page.inner_text("main")

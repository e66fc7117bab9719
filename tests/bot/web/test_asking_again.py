"""Second requests, double taps, reloads and Back."""

import asyncio
from datetime import timedelta

import pytest

from bot.web.links import receipts
from tests.bot.web.test_links import STUDY
from tests.support.campus import YES, Page

ERASE = "Yes, erase my data"


@pytest.fixture
async def ada(campus):
    student, _ = campus.enrol(settings=STUDY)
    await campus.join("email", student)
    return student


async def choose(campus, student, label, channel="email"):
    return await campus.post((await campus.options(student, channel)).forms[label])


async def tap_twice(campus, url, **fields):
    """Both at once, as a browser sends them."""
    taps = (campus.browser.post(url, data=fields, follow_redirects=True) for _ in range(2))
    pages = [Page(response) for response in await asyncio.gather(*taps)]
    await campus.term.exchange()
    return pages


@pytest.mark.parametrize(
    "label", ["Get a copy of my data", "Erase my data", "Take part in the research, or withdraw"]
)
async def test_each_request_sends_a_mail_until_the_page_says_that_it_did_not(campus, ada, label):
    for expected in (1, 1, 1, 0):
        before = len(campus.inbox(ada, "email"))
        campus.runtime.clock.now += timedelta(minutes=5)
        page = await choose(campus, ada, label)
        assert len(campus.inbox(ada, "email")) - before == expected
        assert ("We've sent" if expected else "Nothing was sent") in page.text
    campus.runtime.clock.now += timedelta(hours=1)
    assert "We've sent" in (await choose(campus, ada, label)).text


async def test_a_printed_invitation_can_be_asked_for_again(campus):
    ada, _ = campus.enrol(channels=["email"])
    url = campus.term.links(campus.course)[ada.student_id]
    for count in (1, 2):
        page = await campus.post((await campus.open(url)).forms["Use e-mail"], choice="email")
        assert len(campus.inbox(ada, "email")) == count
        assert "We've sent" in page.text


async def test_in_the_chat_a_double_tap_sends_one_invitation_and_a_later_tap_another(campus):
    ada, _ = campus.enrol()
    await campus.join("telegram", ada)
    offer = await campus.term.say(ada.phone, "/channels")
    ada.phone.press(offer, "Use e-mail")
    for count in (1, 2):
        await campus.term.press(ada.phone, "Use e-mail", offer)
        assert len(campus.inbox(ada, "email")) == count


async def test_a_mail_that_bounces_is_not_said_to_be_sent(campus, ada):
    campus.block(ada, "email")
    page = await choose(campus, ada, "Get a copy of my data")
    assert "could not be delivered" in page.text and "the made-up tutor" in page.text


async def test_a_double_tap_on_erase_ends_on_the_farewell(database_url, campus, ada):
    await choose(campus, ada, "Erase my data")
    link = campus.link(ada, "email", ERASE)
    pages = await tap_twice(campus, (await campus.open(link)).forms[ERASE])
    for page in (*pages, await campus.open(link)):
        assert (page.status, "has been erased" in page.text) == (200, True)

    campus.runtime.clock.now += receipts.KEPT
    receipts.drop_old(campus.runtime)
    assert campus.everything_stored()["receipt"] == []
    assert "If you have erased your data" in (await campus.open(link)).text


async def test_a_double_tap_on_erase_in_the_chat_does_not_deny_the_first(campus):
    ada, _ = campus.enrol()
    await campus.join("telegram", ada)
    question = await campus.term.say(ada.phone, "/forget")
    for _ in range(2):
        ada.phone.press(question, ERASE)
    await campus.term.exchange()
    assert "has been erased" in ada.phone.last.text
    assert "already been erased" in ada.phone.answers[-1].text


async def test_a_double_tap_on_yes_still_leads_to_the_research_question(campus):
    ada, _ = campus.enrol(settings=STUDY)
    await campus.invite("email")
    form = (await campus.open(campus.link(ada, "email", YES["email"]))).forms[YES["email"]]
    first, second = await tap_twice(campus, form)
    assert first.text == second.text and "research" in second.text


async def test_reloading_after_an_answer_does_not_ask_again(campus, ada):
    tutor = await campus.term.staff(campus.course)
    form = (await campus.options(ada, "email")).forms["Send"]
    response = await campus.browser.post(form, data={"text": "May I have more time?"})
    assert response.status_code == 303
    await campus.term.exchange()
    await campus.term.say(tutor, f"/reply {ada.student_id} Yes")
    before = campus.everything_stored()
    assert "passing that on" in (await campus.open(response.next_request.url)).text
    assert campus.everything_stored() == before


async def test_a_form_works_again_once_something_else_was_done(campus, ada):
    stop = (await campus.options(ada, "email")).forms["Stop the messages"]
    await campus.post(stop)
    await choose(campus, ada, "Start the messages")
    await campus.post(stop)
    assert "Start the messages" in (await campus.options(ada, "email")).forms


async def test_a_result_is_shown_only_at_its_own_address_and_goes_with_the_student(campus):
    ada, bo = campus.enrol()
    await campus.join("wecom", ada, bo)
    data = await choose(campus, ada, "Get a copy of my data", "wecom")
    assert ada.handles["email"] in data.text
    elsewhere = f"{(await campus.options(bo, 'wecom')).url}?{data.url.partition('?')[2]}"
    assert ada.handles["email"] not in (await campus.open(elsewhere)).text
    await campus.post((await choose(campus, ada, "Erase my data", "wecom")).forms[ERASE])
    assert ada.handles["email"] not in str(campus.everything_stored()["receipt"])

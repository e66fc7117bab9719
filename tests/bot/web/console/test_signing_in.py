from dataclasses import replace
from datetime import timedelta

import pytest

from bot.store.people import RESEARCHER
from bot.workflows.joining import signing_in
from bot.workflows.joining.invitations import address_of
from bot.workflows.joining.staff import remove_member
from bot.workflows.notices import can_reach_staff
from bot.workflows.privacy.erasure import drop_strangers
from tests.support.campus import ORIGIN
from tests.support.console import Browser, add_member, link_for, signed_in

TUTOR = "tutor@example.edu"


async def is_signed_in(browser):
    return "Your courses" in (await browser.open("account")).text


async def test_a_page_asks_for_sign_in_by_mail_and_returns_there_on_any_device(campus):
    campus.enrol(channels=["email"])
    add_member(campus.runtime, campus.course, email=TUTOR)
    laptop, phone = Browser(campus.runtime, "bio"), Browser(campus.runtime, "bio")
    await laptop.open("this_week", page=2)
    known = await laptop.press("Mail me a link", email=" Tutor@Example.edu")
    await laptop.follow("Ask again")
    assert (await laptop.press("Mail me a link", email="nobody@example.edu")).text == known.text
    await campus.term.exchange()
    (mail,) = campus.mail.received(TUTOR)
    assert not campus.mail.received("nobody@example.edu")

    before = campus.everything_stored()
    assert TUTOR in (await phone.open(url := mail.links["Sign in"])).text
    assert campus.everything_stored() == before and url.rpartition("/")[2] not in str(before)
    page = await phone.press("Sign in")
    assert page.url == phone.url("this_week", page=2)
    cookie = page.response.history[0].headers["set-cookie"]
    assert cookie.startswith("__Host-") and all(
        word in cookie for word in ("HttpOnly", "Secure", "SameSite=lax")
    )
    assert (await laptop.open(url)).status == 410 and not await is_signed_in(laptop)


async def test_a_mailbox_is_not_flooded_and_a_students_gets_no_link(campus):
    student, _ = campus.enrol(channels=["email"])
    await campus.join("email", student)
    add_member(campus.runtime, campus.course, email=TUTOR)
    browser = Browser(campus.runtime)
    for email in [TUTOR] * 5 + [student.handles["email"]]:
        await browser.open("sign_in_page")
        await browser.press("Mail me a link", email=email)
    await campus.term.exchange()
    assert len(campus.mail.received(TUTOR)) == 3 and not campus.inbox(student, "email", "works once")
    await browser.open("sign_in_page")
    page = await browser.press("Mail me a link", email="tutor at example")
    assert "not one e-mail address" in page.refusal and 'value="tutor at example"' in page.html


@pytest.mark.parametrize("elsewhere", ["https://elsewhere.example/console", "//elsewhere.example", "/a/x"])
async def test_signing_in_leads_only_to_the_console(term, elsewhere):
    _, address = add_member(term.runtime, term.course("bio"))
    with term.runtime.work() as work:
        url = signing_in.new_link(work, address, elsewhere)
    browser = Browser(term.runtime, "bio")
    assert (await browser.sign_in(url)).url == browser.url("this_week")


async def test_links_and_sessions_expire(term):
    _, address = add_member(term.runtime, term.course("bio"))
    brief, lasting, late = (Browser(term.runtime) for _ in range(3))
    await brief.sign_in(link_for(term.runtime, address))
    await lasting.sign_in(link_for(term.runtime, address), remember="1")
    await late.open(link_for(term.runtime, address))
    term.runtime.clock.now += timedelta(minutes=15)
    assert (await late.press("Sign in")).status == 410 and await is_signed_in(brief)
    term.runtime.clock.now += timedelta(hours=12)
    assert await is_signed_in(lasting) and not await is_signed_in(brief)
    term.runtime.clock.now += timedelta(days=30)
    assert not await is_signed_in(lasting)


async def test_sessions_end_on_request_and_do_not_come_back_after_a_removal(term):
    course = term.course("bio")
    first, second = await signed_in(term.runtime, course, email=TUTOR), Browser(term.runtime)
    await second.sign_in(link_for(term.runtime, first.address))
    await first.open("account")
    await first.press("Sign out everywhere else")
    assert not await is_signed_in(second) and await is_signed_in(first)
    second.client.cookies = first.client.cookies
    await first.press("Sign out")
    assert not await is_signed_in(second) and not await is_signed_in(first)

    await first.sign_in(link_for(term.runtime, first.address))
    unused = link_for(term.runtime, first.address)
    term.operate(course, remove_member, first.member.id)
    add_member(term.runtime, course, email=TUTOR)
    assert not await is_signed_in(first) and (await first.open(unused)).status == 410


async def test_one_session_serves_all_of_a_persons_courses_and_a_teacher_with_none(term):
    with term.runtime.work() as work:
        signing_in.make_teacher(work, address := address_of(work, "email", TUTOR))
        drop_strangers(work)
    browser = Browser(term.runtime)
    assert "no course yet" in (await browser.sign_in(link_for(term.runtime, address))).text
    add_member(term.runtime, term.course("bio"), email=TUTOR)
    add_member(term.runtime, term.course("chem"), RESEARCHER, TUTOR)
    await browser.open("home")
    assert (await browser.follow("Made-up chem")).texts("header nav a") == ["Study"]
    assert "Study" not in (await browser.open("this_week", course="bio")).texts("header nav a")


async def test_the_terminals_link_is_staff_of_one_course_and_is_not_counted_as_reachable(term):
    bio, chem = term.course("bio"), term.course("chem")
    term.operate(chem, signing_in.local_link)
    browser = Browser(term.runtime, "bio")
    page = await browser.sign_in(term.operate(bio, signing_in.local_link))
    assert page.url == "http://127.0.0.1:8080/console/c/bio/week"
    assert (await browser.open("this_week", course="chem")).status == 403
    assert not term.operate(bio, lambda actor: can_reach_staff(actor.work, actor.course))


async def test_a_notice_in_the_chat_links_to_its_page_and_only_the_command_signs_in(term):
    term.runtime = replace(term.runtime, config=term.runtime.config.model_copy(update={"public_url": ORIGIN}))
    course = term.course("bio")
    tutor, (student, *_) = await term.staff(course), (await term.students(course)).values()
    await term.say(student, "I am stuck")
    url, browser = tutor.last.text.split()[-1], Browser(term.runtime, "bio")
    assert url.startswith(f"{ORIGIN}/console/c/bio/students/")
    assert "send it /console" in (await browser.open(url)).text
    assert "/sign-in/" not in (await term.say(student, "/console")).text
    page = await browser.sign_in((await term.say(tutor, "/console")).text.split()[-1])
    assert page.url == url and "I am stuck" in page.text

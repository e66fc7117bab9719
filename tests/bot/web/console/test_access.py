"""Every route of the table, tried by everyone who must not use it."""

import re

import pytest
from sqlalchemy import text
from sqlmodel import SQLModel, select

from bot.store.people import RESEARCHER, STAFF, STUDENT, Address, Enrolment, Link
from bot.web.console import guard
from bot.web.console.route import ANYONE, SIGNED_IN, TEACHER
from bot.web.console.table import ROUTES
from bot.workflows.joining import signing_in
from bot.workflows.joining.staff import remove_member
from tests.support.console import Browser, link_for, signed_in

PUBLIC = {"sign_in_page", "ask_for_link", "open_link", "use_link", "not_found"}
CLOSED = [route for route in ROUTES if route.name not in PUBLIC]


def stored(runtime):
    with runtime.reading() as work:
        run = work.session.connection().execute
        return {name: run(text(f'SELECT * FROM "{name}"')).all() for name in SQLModel.metadata.tables}


def first_student(term, course):
    with term.runtime.reading() as work:
        theirs = select(Enrolment, Address).select_from(Enrolment).join(Link).join(Address)
        return work.session.exec(
            theirs.where(Enrolment.course_id == course.id, Enrolment.role == STUDENT)
        ).first()


async def attempt(browser, route, student, token=None):
    """With a form token that is right for this browser, unless another is given."""
    values = dict.fromkeys(re.findall(r"{(\w+)", route.own_path), student.id)
    url = browser.url(route.name, **values)
    if route.method == "GET":
        return await browser.open(url)
    secret = next(value for name, value in browser.client.cookies.items() if name.endswith("headway"))
    fields = {"student": student.id, "text": "Made-up words", "version": "3.1"}
    return await browser.post(
        url, {guard.TOKEN: guard.new_token(secret) if token is None else token, **fields}
    )


def test_only_the_pages_for_signing_in_are_open_to_anyone_and_nothing_to_a_student_or_the_operator():
    assert {route.name for route in ROUTES if ANYONE in route.who} == PUBLIC
    for route in CLOSED:
        assert set(route.who) <= {STAFF, RESEARCHER} or route.who in ((SIGNED_IN,), (TEACHER,)), route.name
    assert {route.name for route in ROUTES if RESEARCHER in route.who} == {
        "course_home",
        "study",
        "report_of_study",
    }


@pytest.mark.parametrize("who", ["stranger", "student", "researcher", "removed", "other teacher"])
async def test_each_route_turns_away_whoever_it_is_not_for(term, bio, who):
    runtime, (student, address) = term.runtime, first_student(term, bio)
    browser, theirs = Browser(runtime), ()
    if who == "student":
        # Nothing gives a student a session. Even one that did exist would be worth nothing.
        assert (await browser.open(link_for(runtime, address))).status == 410
        with runtime.work() as work:
            link = work.session.exec(select(signing_in.SignInLink)).one()
            secret = signing_in.sign_in(work, link, signing_in.SESSION_LIFE)
        browser.client.cookies.clear()
        browser.client.cookies.set("headway", secret)
    elif who == "researcher":
        browser, theirs = await signed_in(runtime, bio, RESEARCHER), (RESEARCHER, SIGNED_IN)
    elif who == "removed":
        browser = await signed_in(runtime, bio)
        term.operate(bio, remove_member, browser.member.id)
    elif who == "other teacher":
        browser, theirs = await signed_in(runtime, term.course("chem", seed=2)), (SIGNED_IN,)
    browser.code, before = "bio", stored(runtime)
    for route in (route for route in CLOSED if not set(route.who) & set(theirs)):
        await browser.open("sign_in_page")
        page = await attempt(browser, route, student)
        asked_to_sign_in = not theirs and route.method == "GET" and "/console/sign-in?" in page.url
        assert page.status == 403 or asked_to_sign_in, route.name
        assert student.name not in page.html
        assert who == "researcher" or "Made-up bio" not in page.html
    assert stored(runtime) == before


async def test_no_route_of_ones_own_course_reaches_a_student_of_another(term, bio):
    chem = term.course("chem", seed=2)
    await term.end_week(chem, 3)
    teacher, (student, _) = await signed_in(term.runtime, chem), first_student(term, bio)
    with term.runtime.work() as work:
        work.session.get(Enrolment, student.id).name = "Zed Unmistakable"
    before = stored(term.runtime)
    for route in (route for route in CLOSED if "{student}" in route.own_path):
        page = await attempt(teacher, route, student)
        assert page.status in (404, 422) and "Unmistakable" not in page.html, route.name
    assert stored(term.runtime) == before


async def test_each_form_refuses_a_missing_token_another_browsers_and_another_site(term, bio):
    tutor, (student, _) = await signed_in(term.runtime, bio), first_student(term, bio)
    with term.runtime.work() as work:
        signing_in.make_teacher(work, tutor.address)
    before = stored(term.runtime)
    for route in (route for route in ROUTES if route.method == "POST"):
        for token in ("", "é.é", guard.new_token(signing_in.new_secret())):
            assert (await attempt(tutor, route, student, token)).status == 403, route.name
        tutor.client.headers["Sec-Fetch-Site"] = "same-site"
        assert (await attempt(tutor, route, student)).status == 403, route.name
        del tutor.client.headers["Sec-Fetch-Site"]
    assert stored(term.runtime) == before


async def test_every_page_opens_in_both_languages_under_the_strict_policy(term, bio):
    tutor, (student, _) = await signed_in(term.runtime, bio), first_student(term, bio)
    for language in ("English", "中文"):
        await tutor.open("account")
        await tutor.press(language)
        for route in (route for route in ROUTES if route.method == "GET"):
            page = await attempt(tutor, route, student)
            policy = page.response.headers["content-security-policy"]
            assert page.status < 500 and "default-src 'none'" in policy, route.name
            if page.tree.css_first("body.console"):
                assert "unsafe" not in policy and page.response.headers["cache-control"] == "no-store"
                assert len(page.tree.css("h1")) == 1, route.name
                assert not page.tree.css("style, [style], script:not([src]), [src^=http], link[href^=http]")
                assert not re.search(r"<[^>]* on\w+=", page.html)
                assert all(
                    form.css_first(f"[name={guard.TOKEN}]") for form in page.tree.css("form[method=post]")
                )

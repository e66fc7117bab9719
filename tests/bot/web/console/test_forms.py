"""The guard, with a made-up form that counts how often it is carried out."""

import asyncio

import pytest

from bot.store.database import fact, set_fact
from bot.store.people import STAFF
from bot.web.console import guard
from bot.web.console.results import Done, Later
from bot.web.console.route import form
from bot.web.console.table import ROUTES
from engine.errors import InputError
from tests.support.console import signed_in
from tests.support.term import running_term


def count(visit):
    set_fact(visit.work.session, "count", (fact(visit.work.session, "count") or "") + "+")
    if visit.text("refuse"):
        raise InputError("A made-up <refusal>.")
    return Done("Counted <b>once</b>.")


def slowly(visit):
    def job():
        if FAILURES:
            raise FAILURES.pop()
        return len(files[0].file.read())

    files = visit.files("files")
    return Later(job, lambda visit, size: Done(f"{count(visit).outcome} {size} bytes."), in_worker=False)


FAILURES = []
TABLE = (form("/count", count, STAFF), form("/slowly", slowly, STAFF, largest=10**6), *ROUTES)


@pytest.fixture(params=[None, "https://example.edu/under/a-path"])
async def tutor(tmp_path, request):
    async with running_term(tmp_path, public_url=request.param) as term:
        browser = await signed_in(term.runtime, term.course("bio"), table=TABLE)
        browser.runtime = term.runtime
        yield browser


async def hidden_fields(browser):
    return (await browser.open("account")).form("Sign out")[2]


def counted(browser):
    with browser.runtime.reading() as work:
        return len(fact(work.session, "count") or "")


async def test_a_form_is_carried_out_once_however_often_it_is_posted(tutor):
    fields = await hidden_fields(tutor)
    pages = await asyncio.gather(*(tutor.post(tutor.url("count"), fields) for _ in range(3)))
    assert {page.outcome for page in pages} == {"Counted <b>once</b>."} and counted(tutor) == 1
    assert pages[0].url.startswith(tutor.url("account"))
    await tutor.post(tutor.url("count"), await hidden_fields(tutor))
    assert counted(tutor) == 2


async def test_a_refused_form_changes_nothing_and_its_page_says_why(tutor):
    fields = await hidden_fields(tutor)
    page = await tutor.post(tutor.url("count"), fields | {"refuse": "1"})
    assert (page.status, page.refusal) == (422, "A made-up <refusal>.") and "Your courses" in page.text
    assert (await tutor.post(tutor.url("count"), fields | {"text": "x" * 10**5})).status == 422
    assert counted(tutor) == 0
    page = await tutor.post(tutor.url("count"), fields | {guard.BACK: "https://elsewhere.example/"})
    assert page.url == tutor.url("this_week")


async def test_a_slow_form_can_be_tried_again_only_if_its_job_failed(tutor):
    fields, files = await hidden_fields(tutor), [("files", ("a.csv", b"x" * 10**5))]
    FAILURES.extend([InputError("Made-up trouble."), RuntimeError()])
    pages = [await tutor.post(tutor.url("slowly"), fields, files) for _ in range(4)]
    assert [page.status for page in pages] == [500, 422, 200, 200] and counted(tutor) == 1
    assert pages[-1].outcome.endswith("100000 bytes.")

"""The small pages behind signed links. Opening one changes nothing; only its forms do."""

import asyncio
import secrets
from collections.abc import Callable, Mapping
from dataclasses import replace
from datetime import timedelta
from functools import partial
from typing import NamedTuple

from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.routing import Route

from bot.channels.envelope import OPTIONS, OWN_PAGE, unlocks
from bot.channels.signed_links import LIFE, PATH, UNSUBSCRIBE_LIFE, Signer, Ticket, leads_away
from bot.chat.ask import whole_number
from bot.phrases import render, say
from bot.store.messages import Receipt
from bot.store.people import Enrolment
from bot.store.work import Runtime, Work
from bot.web.links import receipts, visits
from bot.web.links.page import Page
from bot.web.links.plain import HEADERS, front_page, plain_page
from bot.web.links.receipts import Submission
from bot.workflows.courses.open import lock_course
from bot.workflows.joining.outreach import JOIN_PATH

FormUrl = Callable[[str, str], str]
"""Gives the address of a button, from its label and action."""
LARGEST_FORM = 2**16
TO_RENEW = timedelta(hours=1)
REFRESH_FOR = timedelta(minutes=1)
"""How long a page goes on reloading itself while the message that it is about has yet to leave."""
REMEMBERED = "remembered"
"""The action of the ticket in a cookie, by which a browser that has opened a student's own page is known."""


class Visit(NamedTuple):
    secret: str
    receipt_code: str
    posted: Submission | None
    one_click: bool
    """A mail provider's request to unsubscribe (RFC 8058), which must not be redirected."""
    cookies: Mapping[str, str]


def routes(runtime: Runtime) -> list[Route]:
    answers = {PATH: partial(_signed, runtime, Signer(runtime)), JOIN_PATH: partial(_printed, runtime)}
    # Starlette's own limit, which is higher, is for a body that does not state its length.
    serving = partial(Route, methods=["GET", "POST"], max_body_size=16 * LARGEST_FORM)
    pages = [serving(path + "{secret}", partial(_serve, answer)) for path, answer in answers.items()]
    return [Route("/", front_page), *pages]


async def _serve(answer: Callable[[Visit], Response | None], request: Request) -> Response:
    secret, query = request.path_params["secret"], request.query_params
    posted, one_click = None, False
    if request.method == "POST":
        if whole_number(request.headers.get("content-length", "")) > LARGEST_FORM:
            return plain_page(request, "visits.too_large", 413)
        form = await request.form(max_files=0)
        posted = Submission(
            secret, query.get("form", ""), str(form.get("choice", "")), str(form.get("text", ""))
        )
        one_click = form.get("List-Unsubscribe") == "One-Click"
    visit = Visit(secret, query.get("done", ""), posted, one_click, request.cookies)
    if secret.isprintable() and (response := await asyncio.to_thread(answer, visit)):
        return response
    return plain_page(request, "channels.bad_link", 403, typed=posted.text if posted else "")


def _signed(runtime: Runtime, signer: Signer, visit: Visit) -> Response | None:
    # Looked at first without the write lock, so that a stranger's posts hold up nobody.
    with runtime.reading() as work:
        if (ticket := signer.read(work, visit.secret)) is None:
            return _after_erasure(work, visit)
        if ticket.expires_at <= work.now:
            renewal = replace(ticket, expires_at=work.now + TO_RENEW)
            page = visits.expired(work, ticket, visit.posted.text if visit.posted else "")
            return _respond(page, partial(_form_url, signer, renewal), status=410)
        if visit.posted is None:
            return _open(work, signer, ticket, visit)
        course_id = work.session.get_one(Enrolment, ticket.link.enrolment_id).course_id
    with runtime.work() as work:
        # Two taps can arrive together, and the second must see what the first did.
        lock_course(work, course_id)
        if (ticket := signer.read(work, visit.secret)) is None:
            return _after_erasure(work, visit)
        act = partial(visits.act, work, ticket, visit.posted.text)
        if visit.one_click:
            act()
            return Response(headers=HEADERS)
        return _act_once(work, visit.posted, ticket.link.id, act)


def _open(work: Work, signer: Signer, ticket: Ticket, visit: Visit) -> Response:
    form_url, tabs = partial(_form_url, signer, ticket), _tabs(work, signer, ticket)
    if receipt := receipts.find(work, visit.secret, visit.receipt_code):
        return _show_receipt(work, receipt, form_url, tabs)
    name = f"headway-student-{ticket.link.id}"
    kept = signer.read(work, visit.cookies.get(name, ""))
    known = (
        kept and (kept.link.id, kept.action) == (ticket.link.id, REMEMBERED) and work.now < kept.expires_at
    )
    unlocking = unlocks(ticket.action)
    response = _respond(visits.show(work, ticket, own_browser=unlocking or bool(known)), form_url, tabs)
    if unlocking:
        token = signer.token(Ticket(ticket.link, REMEMBERED, "", work.now + LIFE))
        secure = (work.runtime.config.public_url or "").startswith("https:")
        # With no path, it goes only to these pages.
        response.set_cookie(name, token, int(LIFE.total_seconds()), path=None, secure=secure, httponly=True)
    return response


def _tabs(work: Work, signer: Signer, ticket: Ticket) -> dict[str, str]:
    """The links at the top of a page. They must not give an old mail's links a longer life."""
    if ticket.action == visits.RENEW:
        return {}
    if ticket.expires_at > work.now + LIFE:
        ticket = replace(ticket, expires_at=ticket.expires_at - UNSUBSCRIBE_LIFE + LIFE)
    own_page = ticket.action if unlocks(ticket.action) else OWN_PAGE
    return {
        OWN_PAGE: _form_url(signer, ticket, "", own_page),
        OPTIONS: _form_url(signer, ticket, "", OPTIONS),
    }


def _printed(runtime: Runtime, visit: Visit) -> Response | None:
    def form_url(_label: str, _action: str) -> str:
        return f"./{visit.secret}"

    with runtime.reading() as work:
        if visit.posted is None and (receipt := receipts.find(work, visit.secret, visit.receipt_code)):
            return _show_receipt(work, receipt, form_url)
        if (page := visits.join(work, visit.secret)) is None:
            return None
        if visit.posted is None:
            return _respond(page, form_url)
    with runtime.work() as work:
        lock_course(work, page.course.id)
        act = partial(visits.join, work, visit.secret, visit.posted.choice)
        return _act_once(work, visit.posted, None, act)


def _act_once(
    work: Work, posted: Submission, link_id: int | None, act: Callable[[], Page | None]
) -> Response | None:
    receipt = receipts.repeated(work, posted, link_id)
    if receipt is None and (page := act()):
        receipt = receipts.keep(work, posted, link_id, page)
    return _redirect(posted.secret, receipt) if receipt else None


def _after_erasure(work: Work, visit: Visit) -> Response | None:
    if (receipt := receipts.of_erasure(work, visit.secret)) is None:
        return None
    if visit.posted:
        return _redirect(visit.secret, receipt)
    return _show_receipt(work, receipt, lambda _label, _action: "")


def _redirect(secret: str, receipt: Receipt) -> Response:
    """The browser then holds a page that it can reload, or come back to, without posting again."""
    return RedirectResponse(f"./{secret}?done={receipt.code}", 303, HEADERS)


def _show_receipt(
    work: Work, receipt: Receipt, form_url: FormUrl, tabs: Mapping[str, str] | None = None
) -> Response:
    page = visits.with_outcome(work, receipts.page_of(work, receipt))
    response = _respond(page, form_url, tabs)
    if page.unfinished and work.now < receipt.at + REFRESH_FOR:
        response.headers["Refresh"] = "3"
    return response


def _form_url(signer: Signer, ticket: Ticket, label: str, action: str) -> str:
    """A page's buttons expire with the link that led to it."""
    return f"./{signer.token(replace(ticket, action=action, label=label))}"


def _respond(
    page: Page, form_url: FormUrl, tabs: Mapping[str, str] | None = None, *, status: int = 200
) -> Response:
    html = render(
        "pages/visit.html",
        page.language,
        language=page.language,
        page=page,
        tabs=tabs,
        only_shows=visits.only_shows,
        form_url=form_url,
        form_id=secrets.token_urlsafe(6),
        leads_away=leads_away,
        longest_text=visits.LONGEST_TEXT,
        words=lambda phrase, **values: say(page.course, phrase, page.language, **values),
    )
    return HTMLResponse(html, status, HEADERS)

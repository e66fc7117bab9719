"""The small pages behind signed links. Opening one changes nothing; only its forms do."""

import asyncio
import secrets
from collections.abc import Callable
from dataclasses import replace
from datetime import timedelta
from functools import partial
from typing import NamedTuple

from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.routing import Route

from bot.channels.signed_links import PATH, Signer, Ticket, leads_away
from bot.phrases import render, say
from bot.store.messages import Receipt
from bot.store.people import Enrolment
from bot.store.work import Runtime, Work
from bot.web.links import receipts, visits
from bot.web.links.receipts import Submission
from bot.web.links.visits import Page
from bot.workflows.courses.open import lock_course
from bot.workflows.joining.outreach import JOIN_PATH

LARGEST_FORM = 2**15
TO_RENEW = timedelta(hours=1)
HEADERS = {
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'unsafe-inline'; img-src data:; "
        "form-action 'self'; frame-ancestors 'none'"
    ),
}
REFRESH_FOR = timedelta(minutes=1)
"""How long a page goes on reloading itself while the message that it is about has yet to leave."""


class Visit(NamedTuple):
    secret: str
    receipt_code: str
    posted: Submission | None
    one_click: bool
    """A mail provider's request to unsubscribe (RFC 8058), which must not be redirected."""


def routes(runtime: Runtime) -> list[Route]:
    answers = {PATH: partial(_signed, runtime, Signer(runtime)), JOIN_PATH: partial(_printed, runtime)}
    return [
        Route(path + "{secret}", partial(_serve, answer), methods=["GET", "POST"], max_body_size=LARGEST_FORM)
        for path, answer in answers.items()
    ]


async def _serve(answer: Callable[[Visit], Response | None], request: Request) -> Response:
    secret, query = request.path_params["secret"], request.query_params
    posted, one_click = None, False
    if request.method == "POST":
        form = await request.form(max_files=0)
        posted = Submission(
            secret, query.get("form", ""), str(form.get("choice", "")), str(form.get("text", ""))
        )
        one_click = form.get("List-Unsubscribe") == "One-Click"
    visit = Visit(secret, query.get("done", ""), posted, one_click)
    if secret.isprintable() and (response := await asyncio.to_thread(answer, visit)):
        return response
    language = "zh" if request.headers.get("accept-language", "").startswith("zh") else "en"
    text = say(None, "channels.bad_link", language)
    return HTMLResponse(render("pages/refused.html", language=language, text=text), 403, HEADERS)


def _signed(runtime: Runtime, signer: Signer, visit: Visit) -> Response | None:
    # Looked at first without the write lock, so that a stranger's posts hold up nobody.
    with runtime.reading() as work:
        if (ticket := signer.read(work, visit.secret)) is None:
            return _after_erasure(work, visit)
        if ticket.expires_at <= work.now:
            renewal = replace(ticket, expires_at=work.now + TO_RENEW)
            return _respond(visits.expired(work, ticket), partial(_form_url, signer, renewal), 410)
        if visit.posted is None:
            form_url = partial(_form_url, signer, ticket)
            if receipt := receipts.find(work, visit.secret, visit.receipt_code):
                return _show_receipt(work, receipt, form_url)
            return _respond(visits.show(work, ticket), form_url)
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


def _show_receipt(work: Work, receipt: Receipt, form_url: Callable[[str, str], str]) -> Response:
    page = visits.with_outcome(work, receipts.page_of(work, receipt))
    response = _respond(page, form_url)
    if page.unfinished and work.now < receipt.at + REFRESH_FOR:
        response.headers["Refresh"] = "3"
    return response


def _form_url(signer: Signer, ticket: Ticket, label: str, action: str) -> str:
    """A page's buttons expire with the link that led to it."""
    return f"./{signer.token(replace(ticket, action=action, label=label))}"


def _respond(page: Page, form_url: Callable[[str, str], str], status: int = 200) -> Response:
    html = render(
        "pages/visit.html",
        page=page,
        language=page.language,
        form_url=form_url,
        form_id=secrets.token_urlsafe(6),
        leads_away=leads_away,
        longest_text=visits.LONGEST_TEXT,
        words=lambda block: say(page.course, f"channels.{block}", page.language),
    )
    return HTMLResponse(html, status, HEADERS)

"""The one way in to the console. It checks who is asking, guards each form, and runs the handler."""

import asyncio
import logging
import mimetypes
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any
from urllib.parse import quote

from starlette import routing
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from bot.store.work import Runtime, Work
from bot.web.console import guard
from bot.web.console.addresses import OUTCOME, Addresses, Sent
from bot.web.console.rendering import SHARED, Refused, asset, page_values, render
from bot.web.console.results import Done, File, Later, Redirect, Result, Show, SignedIn
from bot.web.console.route import ANYONE, LARGEST_FORM, Route
from bot.web.console.table import ROUTES
from bot.web.console.visit import Visit, user_of
from bot.workflows.courses.open import lock_course
from bot.workflows.joining.signing_in import LINK_LIFE, new_secret
from bot.workflows.refusal import DeniedError, RefusedError
from engine.errors import InputError

log = logging.getLogger(__name__)

RunJob = Callable[[Callable[[], Any]], Any]
"""`Worker.run`."""
Step = Callable[[Visit], Result]
MOST_FILES, MOST_FIELDS = 100, 5000
MEDIA_TYPES = {"css": "text/css", "js": "text/javascript"}


def routes(
    runtime: Runtime,
    run_job: RunJob,
    table: Sequence[Route] = ROUTES,
    on_change: Callable[[int], None] = lambda _: None,
) -> list[routing.Route]:
    console = Console(runtime, run_job, table, on_change)
    # Starlette's own limit, which is a little higher, is for a body that does not state its length.
    return [
        *(routing.Route(asset(kind).path, partial(_static, kind)) for kind in SHARED),
        *(
            routing.Route(
                each.path,
                partial(console.answer, each),
                methods=[each.method],
                max_body_size=each.largest + 2**24,
            )
            for each in table
        ),
    ]


def _trouble(kind: str, status: int, reason: str = "") -> Show:
    return Show("trouble.html", status, kind=kind, reason=reason)


async def _static(kind: str, _request: Request) -> Response:
    headers = guard.HEADERS | {"Cache-Control": "public, max-age=31536000, immutable"}
    return Response(asset(kind).content, headers=headers, media_type=MEDIA_TYPES[kind])


class Console:
    def __init__(
        self, runtime: Runtime, run_job: RunJob, table: Sequence[Route], on_change: Callable[[int], None]
    ) -> None:
        """`on_change` is given the course's id once a form has been carried out in it."""
        self._runtime, self._run_job, self._on_change = runtime, run_job, on_change
        self.addresses = Addresses(table, runtime.config.public_url)
        self._secure = (runtime.config.public_url or "").startswith("https:")
        # A browser lets no other host of the same university set a cookie that is named __Host-.
        self._cookie = "__Host-headway" if self._secure and not self.addresses.prefix else "headway"
        self._return_cookie = f"{self._cookie}-return"

    async def answer(self, route: Route, request: Request) -> Response:
        had, posting = request.cookies.get(self._cookie, ""), route.method == "POST"
        sent = Sent(
            route,
            request.path_params,
            request.query_params,
            had or ("" if posting else new_secret()),
            "zh" if request.headers.get("accept-language", "").startswith("zh") else "en",
            request.cookies.get(self._return_cookie, ""),
        )
        try:
            # Asked first without the write lock or the form, so that a stranger holds up nobody.
            response = await asyncio.to_thread(self._turn_away, sent)
            response = response or await (self._post(sent, request) if posting else self._run(sent))
        except Exception:
            log.exception("The console's %s failed.", route.name)
            response = await asyncio.to_thread(self._show, sent, _trouble("failed", 500))
        if sent.secret != had:
            self._set_cookie(response, self._cookie, sent.secret)
        return response

    async def _post(self, sent: Sent, request: Request) -> Response:
        largest = sent.route.largest
        if int(request.headers.get("content-length", 0)) > largest:
            return await self._refuse(sent, RefusedError("console.too_large", most=largest))
        try:
            form = await request.form(
                max_files=MOST_FILES if largest > LARGEST_FORM else 0, max_fields=MOST_FIELDS
            )
        except HTTPException:
            return await asyncio.to_thread(self._show, sent, _trouble("stale_form", 400))
        try:
            sent = replace(sent, form=form)
            own_site = request.headers.get("sec-fetch-site", "same-origin") in ("same-origin", "none")
            if not (own_site and guard.is_genuine(sent)):
                return await asyncio.to_thread(self._show, sent, _trouble("stale_form", 403))
            return await self._run(sent)
        finally:
            await form.close()

    async def _run(self, sent: Sent, refused: Refused | None = None) -> Response:
        """The handler, and then each slow job that it leaves."""
        step: Step = partial(self._first_step, sent.route)
        try:
            while isinstance(result := await asyncio.to_thread(self._take, sent, step, refused), Later):
                try:
                    value = await (self._run_job if result.in_worker else asyncio.to_thread)(result.job)
                except Exception:
                    await asyncio.to_thread(self._forget_post, sent)
                    raise
                step = partial(_go_on, result, value)
        except InputError as error:
            return await self._refuse(sent, error)
        return result

    def _first_step(self, route: Route, visit: Visit) -> Result:
        if _guards_repeats(route) and (posted := guard.posted_before(visit)):
            return Redirect(_marked(posted.destination, posted.form_hash))
        return route.handler(visit)  # type: ignore[no-any-return]

    def _take(self, sent: Sent, step: Step, refused: Refused | None) -> Response | Later:
        """One transaction. If the step raises, it changes nothing."""
        only_reads = sent.route.method == "GET" and sent.route.who == (ANYONE,)
        with self._runtime.reading() if only_reads else self._runtime.work() as work:
            visit = self._visit(work, sent)
            if not visit.may_use(sent.route):
                raise DeniedError
            changing = visit.course.id if sent.route.method == "POST" and sent.route.in_course else None
            if changing:
                lock_course(work, changing)
            result = self._settled(visit, step(visit))
            values = page_values(visit, guard.outcome_for(visit), refused)
        if isinstance(result, Later):
            return result
        if changing:
            self._on_change(changing)
        if isinstance(result, Show):
            return HTMLResponse(render(result, values), 422 if refused else result.status, guard.HEADERS)
        return _file(result) if isinstance(result, File) else self._redirect(result)

    def _settled(self, visit: Visit, result: Result) -> Show | Redirect | SignedIn | File | Later:
        """Note that a form was carried out, in the transaction that carried it out."""
        guarded = _guards_repeats(visit.sent.route)
        if isinstance(result, Later) and guarded:
            guard.record_post(visit, self._back(visit), "")
        if not isinstance(result, Done):
            return result
        to = result.to or self._back(visit)
        # The form may have ended the session, as leaving a course does.
        if guarded and user_of(visit.work, visit.sent.secret):
            to = _marked(to, guard.record_post(visit, to, result.outcome).form_hash)
        return Redirect(to)

    def _forget_post(self, sent: Sent) -> None:
        """Its job failed, so the same form may be posted again."""
        with self._runtime.work() as work:
            visit = self._visit(work, sent)
            if _guards_repeats(sent.route) and visit.signed_in and (posted := guard.posted_before(visit)):
                work.session.delete(posted)

    async def _refuse(self, sent: Sent, error: InputError) -> Response:
        def explain() -> tuple[str, Sent | None]:
            with self._runtime.reading() as work:
                visit = self._visit(work, sent)
                return visit.explain(error), self.addresses.page_at(visit.text(guard.BACK), sent)

        if isinstance(error, DeniedError):
            return await asyncio.to_thread(self._show, sent, _trouble("denied", 403))
        reason, back = await asyncio.to_thread(explain)
        if back and sent.route.method == "POST":
            return await self._run(back, Refused(reason, sent))
        status = 404 if sent.route.method == "GET" else 422
        return await asyncio.to_thread(self._show, sent, _trouble("refused", status, reason))

    def _turn_away(self, sent: Sent) -> Response | None:
        with self._runtime.reading() as work:
            visit = self._visit(work, sent)
            if visit.may_use(sent.route):
                return None
        if visit.signed_in or sent.route.method == "POST":
            return self._show(sent, _trouble("denied" if visit.signed_in else "signed_out", 403))
        here = self.addresses.url_of(sent)
        response = self._redirect(Redirect(visit.url("sign_in_page", next=here)))
        # A link from the chat can't know which page was wanted.
        self._set_cookie(response, self._return_cookie, quote(here), int(LINK_LIFE.total_seconds()))
        return response

    def _visit(self, work: Work, sent: Sent) -> Visit:
        return Visit(work, sent, user_of(work, sent.secret), self.addresses)

    def _back(self, visit: Visit) -> str:
        return visit.own_url(visit.text(guard.BACK)) or visit.url("home")

    def _show(self, sent: Sent, show: Show) -> Response:
        with self._runtime.reading() as work:
            values = page_values(self._visit(work, sent), "", None)
        return HTMLResponse(render(show, values), show.status, guard.HEADERS)

    def _redirect(self, result: Redirect | SignedIn) -> Response:
        response = RedirectResponse(result.to, 303, guard.HEADERS)
        if isinstance(result, SignedIn):
            self._set_cookie(response, self._cookie, result.secret or new_secret(), result.seconds)
            self._set_cookie(response, self._return_cookie, "", 0)
        return response

    def _set_cookie(self, response: Response, name: str, value: str, seconds: int | None = None) -> None:
        path = self.addresses.prefix or "/"
        response.set_cookie(
            name, value, seconds, path=path, secure=self._secure, httponly=True, samesite="lax"
        )


def _go_on(later: Later, value: object, visit: Visit) -> Result:
    return later.then(visit, value)


def _guards_repeats(route: Route) -> bool:
    """A form that anyone may post has no session to record it in. Each of those is safe to repeat."""
    return route.method == "POST" and route.who != (ANYONE,)


def _marked(url: str, form_hash: str) -> str:
    page, mark, fragment = url.partition("#")
    return f"{page}{'&' if '?' in page else '?'}{OUTCOME}={form_hash}{mark}{fragment}"


def _file(file: File) -> Response:
    name, content = file.attachment
    disposition = f"{'inline' if file.inline else 'attachment'}; filename*=UTF-8''{quote(name, safe='')}"
    media_type = mimetypes.guess_type(name)[0] or "application/octet-stream"
    return Response(content, 200, guard.FILE_HEADERS | {"Content-Disposition": disposition}, media_type)

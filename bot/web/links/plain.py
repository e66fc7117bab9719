"""The pages for someone whom no link identifies: the site's root, and whatever can't be shown."""

from starlette.requests import Request
from starlette.responses import HTMLResponse

from bot.console_links import ROOT
from bot.phrases import render, say

HEADERS = {
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'unsafe-inline'; img-src data:; "
        "form-action 'self'; frame-ancestors 'none'"
    ),
}


def plain_page(
    request: Request, phrase: str, status: int, *, typed: str = "", console: str = ""
) -> HTMLResponse:
    language = "zh" if request.headers.get("accept-language", "").startswith("zh") else "en"
    values = {"text": say(None, phrase, language), "typed": typed, "console": console}
    return HTMLResponse(render("pages/refused.html", language, language=language, **values), status, HEADERS)


async def front_page(request: Request) -> HTMLResponse:
    # Relative, as a proxy may serve the site under a path.
    return plain_page(request, "visits.front", 200, console=f".{ROOT}")


async def not_found(request: Request, _error: Exception) -> HTMLResponse:
    return plain_page(request, "visits.not_found", 404)

"""What protects every page and form: the headers, the cookie, and the checks for forgery and repeats."""

import hashlib
import hmac
import json
import secrets

from sqlmodel import select
from starlette.datastructures import UploadFile

from bot.store.console import ConsoleSession, PostedForm
from bot.web.console.addresses import OUTCOME, Sent
from bot.web.console.visit import Visit

TOKEN, BACK = "form_token", "form_page"
"""The hidden fields of every form. The second is the page that holds it."""

_POLICY = "default-src 'none'; base-uri 'none'; frame-ancestors 'none'; img-src 'self' data:"
HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": f"{_POLICY}; style-src 'self'; script-src 'self'; form-action 'self'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}
FILE_HEADERS = HEADERS | {
    "Content-Security-Policy": f"{_POLICY}; style-src 'unsafe-inline'; form-action 'none'; sandbox"
}
"""A report carries its own styles. It is shown as if it came from another site."""


def new_token(secret: str) -> str:
    """Ties a form to one browser. Each page has its own, so the same words from a new page are no repeat."""
    nonce = secrets.token_urlsafe(9)
    return f"{nonce}.{signature(secret, nonce)}"


def is_genuine(sent: Sent) -> bool:
    nonce, _, given = str(sent.form.get(TOKEN, "")).partition(".")
    expected = signature(sent.secret, nonce)
    return bool(sent.secret) and hmac.compare_digest(given.encode(), expected.encode())


def posted_before(visit: Visit) -> PostedForm | None:
    # Two taps can arrive together, and the second must see what the first did.
    visit.work.session.get(ConsoleSession, visit.user.session.id, with_for_update=True)
    return _posted(visit, form_hash(visit.sent))


def record_post(visit: Visit, destination: str, outcome: str) -> PostedForm:
    posted = posted_before(visit) or PostedForm(
        session_id=visit.user.session.id, form_hash=form_hash(visit.sent), at=visit.work.now
    )
    posted.destination, posted.outcome = destination, outcome
    visit.work.session.add(posted)
    return posted


def outcome_for(visit: Visit) -> str:
    """What the form that led to this page did."""
    posted = _posted(visit, visit.text(OUTCOME)) if visit.signed_in and visit.text(OUTCOME) else None
    return posted.outcome if posted else ""


def form_hash(sent: Sent) -> str:
    fields = [
        (name, (value.filename, value.size) if isinstance(value, UploadFile) else value)
        for name, value in sent.form.multi_items()
    ]
    whole = json.dumps([sent.route.name, dict(sent.path), str(sent.query), fields])
    return signature(sent.secret, whole)[:24]


def _posted(visit: Visit, hashed: str) -> PostedForm | None:
    theirs = select(PostedForm).where(PostedForm.session_id == visit.user.session.id)
    return visit.work.session.exec(theirs.where(PostedForm.form_hash == hashed)).first()


def signature(secret: str, text: str) -> str:
    return hmac.new(secret.encode(), text.encode(), hashlib.sha256).hexdigest()

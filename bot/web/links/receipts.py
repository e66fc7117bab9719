"""Keeping the page that a form led to, so that a reload, Back or a second tap shows it and does nothing."""

import hashlib
import json
import secrets
from dataclasses import dataclass
from datetime import timedelta

from sqlmodel import col, delete, select

from bot.letter import Attachment, Button, Letter, dump_buttons, load_buttons
from bot.store.messages import Receipt
from bot.store.people import CourseRun, Link
from bot.store.work import Runtime, Work
from bot.web.links.page import Page, Sending

KEPT = timedelta(hours=1)
SAME_PRESS = timedelta(minutes=1)


@dataclass(frozen=True)
class Submission:
    secret: str
    """The signed link or invitation code that the form was posted to."""
    form_id: str
    """New each time that a page is shown, so that asking again from a fresh page is no repeat."""
    choice: str
    text: str

    @property
    def hash(self) -> str:
        return _hash(json.dumps([self.secret, self.form_id, self.choice, self.text]))


def repeated(work: Work, submission: Submission, link_id: int | None) -> Receipt | None:
    """The receipt of this very form, if it was posted a moment ago and no other has been since."""
    theirs = Receipt.link_id == link_id if link_id else Receipt.url_hash == _hash(submission.secret)
    last = work.session.exec(select(Receipt).where(theirs).order_by(col(Receipt.id).desc())).first()
    return last if last and last.form_hash == submission.hash and work.now < last.at + SAME_PRESS else None


def keep(work: Work, submission: Submission, link_id: int | None, page: Page) -> Receipt:
    receipt = Receipt(
        code=secrets.token_urlsafe(12),
        # The form may have erased the link.
        link_id=work.session.exec(select(Link.id).where(Link.id == link_id)).first(),
        url_hash=_hash(submission.secret),
        form_hash=submission.hash,
        at=work.now,
        page=_dump(page),
    )
    work.session.add(receipt)
    return receipt


def find(work: Work, secret: str, code: str) -> Receipt | None:
    fresh = select(Receipt).where(Receipt.url_hash == _hash(secret), Receipt.at > work.now - KEPT)
    return next((receipt for receipt in work.session.exec(fresh) if receipt.code == code), None)


def of_erasure(work: Work, secret: str) -> Receipt | None:
    """For a signed link that no longer works. Only the receipt of an erasure outlives its link."""
    fresh = select(Receipt).where(Receipt.url_hash == _hash(secret), Receipt.at > work.now - KEPT)
    return work.session.exec(fresh.where(col(Receipt.link_id).is_(None))).first()


def page_of(work: Work, receipt: Receipt) -> Page:
    stored = json.loads(receipt.page)
    letters = [
        Letter(text, load_buttons(buttons), file and Attachment(file[0], file[1].encode()))
        for text, buttons, file in stored["letters"]
    ]
    return Page(
        work.session.get_one(CourseRun, stored["course_id"]),
        stored["language"],
        letters,
        stored["text_box"],
        [Button(*button) for button in stored["menu"]],
        stored["sending"] and Sending(*stored["sending"]),
        typed=stored.get("typed", ""),
    )


def drop_old(runtime: Runtime) -> None:
    with runtime.work() as work:
        work.session.exec(delete(Receipt).where(col(Receipt.at) <= work.now - KEPT))


def _dump(page: Page) -> str:
    letters = [
        (
            letter.text,
            dump_buttons(letter.buttons),
            letter.attachment and (letter.attachment.name, letter.attachment.content.decode()),
        )
        for letter in page.letters
    ]
    stored = {
        "course_id": page.course.id,
        "language": page.language,
        "letters": letters,
        "text_box": page.text_box,
        "menu": page.menu,
        "sending": page.sending,
        "typed": page.typed,
    }
    return json.dumps(stored, ensure_ascii=False)


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()

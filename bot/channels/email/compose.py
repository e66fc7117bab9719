"""Writing a mail: text and HTML, and headers that nobody's name can add to."""

import email.policy
import hashlib
import mimetypes
from datetime import datetime
from email.headerregistry import Address as Mailbox
from email.message import EmailMessage

from bot.channels.envelope import Envelope
from bot.letter import Letter
from bot.phrases import render
from bot.store.messages import Message

# Folding would turn a long unsubscribe link into encoded words, which no mail program follows.
POLICY = email.policy.SMTP.clone(cte_type="7bit", refold_source="none")


def compose(
    sender: Mailbox, to: str, message: Message, letter: Letter, envelope: Envelope, now: datetime
) -> bytes:
    mail = EmailMessage(POLICY)
    mail["From"], mail["To"], mail["Date"] = sender, to, now
    mail["Subject"] = _header_text(envelope.subject)
    mail.set_raw("Message-ID", f"<{_identity(message, to)}@{sender.domain}>")
    mail["Auto-Submitted"] = "auto-generated"
    if envelope.unsubscribe:
        mail.set_raw("List-Unsubscribe", f"<{envelope.unsubscribe.url}>")
        mail["List-Unsubscribe-Post"] = "List-Unsubscribe=One-Click"
    # "cover" is the name by which courses' copies of these templates know it.
    values = {"text": letter.text, "cover": envelope, "language": message.language}
    mail.set_content(render("pages/mail.txt", **values))
    mail.add_alternative(render("pages/mail.html", **values), subtype="html")
    if letter.attachment:
        name, content = letter.attachment
        kind, _, subtype = (mimetypes.guess_type(name)[0] or "application/octet-stream").partition("/")
        mail.add_attachment(content, kind, subtype, filename=_header_text(name))
    return mail.as_bytes()


def _header_text(text: str) -> str:
    """One line of plain words. The library would decode what follows "=?", line breaks included."""
    printable = "".join(character if character.isprintable() else " " for character in text)
    return " ".join(printable.split()).replace("=?", "= ?")


def _identity(message: Message, to: str) -> str:
    """The same if staff send it again, so that a mailbox which has it already can drop the copy."""
    return hashlib.sha256(f"{message.key} {message.created_at.timestamp()} {to}".encode()).hexdigest()[:32]

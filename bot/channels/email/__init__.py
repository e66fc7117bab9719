"""E-mail, through the institution's mail server."""

import re

from bot.channels.description import Description, RosterColumn
from bot.channels.email.settings import MAILBOX, EmailSettings


def clean_mailbox(written: str) -> str | None:
    handle = written.strip().lower()
    # Mail programs copy an address as "Ada <ada@example.edu>", and spreadsheets as a mailto: link.
    if named := re.fullmatch(r"[^<>@\r\n]*<(.*)>", handle):
        handle = named[1]
    handle = handle.removeprefix("mailto:")
    return handle if len(handle) <= 254 and MAILBOX.fullmatch(handle) else None


EMAIL = Description(
    name="email",
    settings=EmailSettings,
    needs=("smtp_url", "smtp_from", "public_url"),
    transport="bot.channels.email.transport:EmailChannel",
    roster_column=RosterColumn("email", "one e-mail address", clean_mailbox),
    forwardable=True,
)

"""E-mail addresses and WeCom ids, as a roster gives them."""

import re

from bot.config import MAILBOX

# An id starts with a letter or digit and has no "|", so it can name neither "@all" nor several members.
MEMBER = re.compile(r"[a-z0-9][a-z0-9_@.-]{0,63}")


def clean_handle(channel: str, written: str) -> str | None:
    """The one recipient that this names on "email" or "wecom", in its one spelling. Else None."""
    handle = written.strip().lower()
    if channel == "wecom":
        return handle if MEMBER.fullmatch(handle) else None
    # Mail programs copy an address as "Ada <ada@example.edu>", and spreadsheets as a mailto: link.
    if named := re.fullmatch(r"[^<>@\r\n]*<(.*)>", handle):
        handle = named[1]
    handle = handle.removeprefix("mailto:")
    return handle if len(handle) <= 254 and MAILBOX.fullmatch(handle) else None

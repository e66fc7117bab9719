"""WeCom: an application that writes to members of one organisation."""

import re

from bot.channels.description import Description, RosterColumn
from bot.channels.wecom.settings import WeComSettings

TEXT_BYTES = 2048


def clean_member_id(written: str) -> str | None:
    handle = written.strip().lower()
    # An id starts with a letter or digit and has no "|", so it can name neither "@all" nor several members.
    return handle if re.fullmatch(r"[a-z0-9][a-z0-9_@.-]{0,63}", handle) else None


WECOM = Description(
    name="wecom",
    settings=WeComSettings,
    needs=("wecom_corp_id", "wecom_agent_id", "wecom_secret", "public_url"),
    transport="bot.channels.wecom.transport:WeComChannel",
    longest_text=TEXT_BYTES,
    roster_column=RosterColumn("wecom_id", "the id of one WeCom member", clean_member_id),
)

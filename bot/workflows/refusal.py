"""How a workflow says no."""

import os

from engine.errors import InputError


class RefusedError(InputError):
    """The front end undoes whatever the workflow changed, and words the reason for its reader."""

    def __init__(self, reason: str, /, **facts: object) -> None:
        """`reason` names a block of the templates, such as "staff.no_draft", and `facts` are its values."""
        super().__init__(reason)
        self.reason, self.facts = reason, facts


class DeniedError(RefusedError):
    """The actor's role does not allow this."""

    def __init__(self) -> None:
        super().__init__("account.dead_button")


def refuse_if_longer(text: str, most_bytes: int) -> None:
    if len(encoded := text.encode()) > most_bytes:
        raise RefusedError("staff.too_long", most=len(encoded[:most_bytes].decode(errors="ignore")))


def without_folder(reason: str, folder: object) -> str:
    """For staff in a browser, to whom the server's paths mean nothing."""
    return reason.replace(f"{folder}{os.sep}", "").replace(str(folder), "COURSE")

"""Who may use the staff console, and who is signed in. Only a hash of each secret is stored."""

from datetime import datetime

from sqlmodel import Field

from bot.store.row import Row, belongs_to

LOCAL = "console"
"""The channel of the address that `headway console` signs in as. Nothing can be sent to it."""
SIGNING_IN = "sign_in"
"""The topic of a message that carries a link to sign in."""


class Teacher(Row, table=True):
    """Someone whom the operator has invited to make courses. They can sign in before they have one."""

    address_id: int = Field(foreign_key="address.id", ondelete="CASCADE", unique=True)
    invited_at: datetime


class SignInLink(Row, table=True):
    secret_hash: str = Field(unique=True)
    address_id: int = belongs_to("address")
    destination: str
    """The path of the page that it leads to, if any."""
    created_at: datetime
    expires_at: datetime


class ConsoleSession(Row, table=True):
    """One browser. It holds no role: those are looked up from the address on each request."""

    secret_hash: str = Field(unique=True)
    address_id: int = belongs_to("address")
    started_at: datetime
    expires_at: datetime


class PostedForm(Row, table=True):
    """A form that has been carried out. Posting it again only leads to the same page."""

    session_id: int = belongs_to("consolesession")
    form_hash: str = Field(unique=True)
    at: datetime
    destination: str = ""
    outcome: str = ""
    """What that page says was done. It can name a student, so it is soon wiped."""

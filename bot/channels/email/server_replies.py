"""Whose fault a mail server's refusal is: the recipient's, the message's, or our account's."""

import re

from aiosmtplib import SMTPResponseException

from bot.channels.channel import (
    BlockedError,
    DeclinedError,
    NotSentError,
    RejectedError,
    SendError,
    ShutOutError,
    UnreachableError,
    WaitError,
)

LIMIT_SECONDS = 900
"""A daily limit counts the last 24 hours, so room may come back at any time."""
STATUS = re.compile(r"[45]\.\d{1,3}\.\d{1,3}")
ADDRESS = re.compile(r"\S*@\S*")

# Each is matched against the reply as `_words` gives it, such as "550 5.1.1 no such user".
SENDING_LIMIT = re.compile(
    r"^\d+ 5\.4\.5 |submissionquota|(sending|relay) (limit|quota)|daily.{0,30}(limit|quota)"
)
SENDER = re.compile(
    r"^\d+ 5\.(1\.[78]|7\.60|2\.252) |sendasdenied|sender (address|verify|domain|rejected|denied|not allowed)"
)
LOGIN = re.compile(r"^530 |^\d+ 5\.7\.(30|57|139) |authentication (is )?required")
RELAY = re.compile(
    r"relay(ing)? (access )?(is )?(denied|not (permitted|allowed))|(unable|permitted) to relay"
)
NO_MAILBOX = re.compile(
    r"^\d+ 5\.(1\.([1-36]|10)|2\.1) |^55[013] (5\.[015]\.0 |(?!5\.)).*"
    r"(no such|(user|recipient) (unknown|not found)|(unknown|invalid) (user|recipient|mailbox)"
    r"|mailbox (unavailable|not found)|does not exist|unrouteable)"
)
RECIPIENT_OR_MESSAGE = re.compile(r"^\d+ [45]\.([126]\.\d+|3\.4) |^552 |gr[ae]ylist")
CHECK_SENDER = "Check HEADWAY_SMTP_FROM, and that the user in HEADWAY_SMTP_URL may send as it."


def account_fault(reply: SMTPResponseException) -> SendError | None:
    """The fault of our own account that a reply names, whoever the mail was for."""
    words, said = _words(reply), codes(reply)
    if SENDING_LIMIT.search(words):
        return WaitError(LIMIT_SECONDS, f"The mail account has reached its sending limit ({said}).")
    if SENDER.search(words):
        return ShutOutError(f"The mail server refuses the sender ({said}). {CHECK_SENDER}")
    if LOGIN.search(words):
        return ShutOutError(f"The mail server wants a login that it accepts ({said}). {login_advice(reply)}")
    return None


def login_advice(reply: SMTPResponseException) -> str:
    if re.search(r" 5\.7\.(9|30|139) ", _words(reply)):
        return (
            "It takes no ordinary password in HEADWAY_SMTP_URL. "
            "Log in with OAuth2 (HEADWAY_SMTP_OAUTH_CLIENT_ID), as docs/channels.md describes."
        )
    return "Check the user and password in HEADWAY_SMTP_URL."


def recipient_refusal(reply: SMTPResponseException) -> SendError:
    """For a reply to RCPT, which is also when Postfix and Exim say that they refuse the sender."""
    if fault := account_fault(reply):
        return fault
    if NO_MAILBOX.search(_words(reply)):
        return BlockedError("There is no such mailbox.")
    return _refusal(reply)


def body_refusal(reply: SMTPResponseException) -> SendError:
    """For a reply to the mail itself, which is when Microsoft 365 speaks of the sender's mailbox."""
    if fault := account_fault(reply):
        return fault
    if _words(reply).startswith("554 5.2.2 "):
        return ShutOutError(
            "The sender's mailbox is full (554 5.2.2). Make room in that of HEADWAY_SMTP_FROM."
        )
    if _words(reply).startswith("554 5.2.0 "):
        return ShutOutError(
            "The mail server refuses the account's mail (554 5.2.0). It may have reached its daily limit."
        )
    return _refusal(reply)


def codes(reply: SMTPResponseException) -> str:
    """The rest of a reply may quote an address."""
    status = STATUS.match(reply.message)
    return f"{reply.code} {status[0]}" if status else str(reply.code)


def _refusal(reply: SMTPResponseException) -> SendError:
    said, words, final = f"The mail server answered {codes(reply)}.", _words(reply), reply.code >= 500
    if reply.code == 421:
        return UnreachableError(said)
    if RELAY.search(words):
        return ShutOutError(
            f"The mail server will not relay for us ({codes(reply)}). Check the login in HEADWAY_SMTP_URL."
        )
    # Providers use X.1.0, X.2.0 and X.6.0, "other", for faults of any kind.
    if RECIPIENT_OR_MESSAGE.search(words) and ("ylist" in words or not re.match(r"\d+ \d\.\d\.0 ", words)):
        return RejectedError(said) if final else NotSentError(said)
    return DeclinedError(said, final=final)


def _words(reply: SMTPResponseException) -> str:
    """On one line, and without addresses: sender@example.edu is no remark about the sender."""
    return " ".join([str(reply.code), *ADDRESS.sub("", reply.message).lower().split(), ""])

"""Why a platform could not be read. The words for each reason are in templates/*/platforms.txt."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import StrEnum


class Trouble(StrEnum):
    BAD_ADDRESS = "bad_address"
    NOT_HTTPS = "not_https"
    REDIRECTED = "redirected"
    UNREACHABLE = "unreachable"
    CERTIFICATE = "certificate"
    TIMED_OUT = "timed_out"
    THROTTLED = "throttled"
    DOWN = "down"
    UNEXPECTED = "unexpected"
    """The reply is not what the platform's API gives."""
    BAD_TOKEN = "bad_token"
    """What was typed can't be a token."""
    DEAD_TOKEN = "dead_token"
    WRONG_LOGIN = "wrong_login"
    SERVICE_OFF = "service_off"
    NO_COURSE = "no_course"
    NOT_ALLOWED = "not_allowed"
    MARKS_NOT_SHOWN = "marks_not_shown"
    NO_STUDENTS = "no_students"
    REFUSED = "refused"
    """For a reason of the platform's own, which `detail` quotes."""
    NO_DEVELOPER_KEY = "no_developer_key"
    NOT_AUTHORISED = "not_authorised"
    ANOTHER_COURSE = "another_course"
    NOT_SAVED = "not_saved"
    CRASHED = "crashed"


PASSING = frozenset({Trouble.UNREACHABLE, Trouble.TIMED_OUT, Trouble.THROTTLED, Trouble.DOWN})
"""These may go away by themselves."""


class PlatformError(Exception):
    def __init__(self, trouble: Trouble, detail: str = "") -> None:
        super().__init__(trouble, detail)
        self.trouble, self.detail = trouble, detail


@contextmanager
def unless_refused(then: Callable[[], object] = lambda: None) -> Iterator[None]:
    """For a part of a pull that the rest can do without. A fault that may pass still fails the whole pull."""
    try:
        yield
    except PlatformError as error:
        if error.trouble not in (Trouble.NOT_ALLOWED, Trouble.NO_COURSE, Trouble.REFUSED):
            raise
        then()

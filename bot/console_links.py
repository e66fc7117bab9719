"""The addresses of the staff console, for whatever links to it."""

from urllib.parse import quote

ROOT = "/console"
COURSES = f"{ROOT}/c"
SIGN_IN = f"{ROOT}/sign-in"
DEFAULT_LISTEN = "127.0.0.1:8080"


def course_path(code: str, page: str = "") -> str:
    return f"{COURSES}/{quote(code, safe='')}{page}"

"""The addresses of the staff console, for whatever links to it."""

from urllib.parse import quote

ROOT = "/console"
COURSES = f"{ROOT}/c"
SIGN_IN = f"{ROOT}/sign-in"
DEFAULT_LISTEN = "127.0.0.1:8080"
PAGES = {"question": "/marks", "delivery": "/week/delivery"}
"""By the topic of a notice. Any other leads to This week, which lists all that needs staff."""


def course_path(code: str, page: str = "") -> str:
    return f"{COURSES}/{quote(code, safe='')}{page}"


def notice_path(code: str, key: str) -> str:
    """A notice's page. Its key begins with its topic, and that of a request goes on with the student."""
    topic, _, rest = key.partition(":")
    if topic == "contact":
        return course_path(code, f"/students/{rest.partition(':')[0]}")
    if topic == "written":
        return course_path(code, f"/written/{rest}")
    return course_path(code, PAGES.get(topic, "/week"))

"""The address of a course's page, which says what the platform is and where its API lies."""

import re
from dataclasses import dataclass
from typing import Literal, Self
from urllib.parse import parse_qs, urlsplit

from bot.config import on_loopback
from bot.platforms.errors import PlatformError, Trouble

PlatformName = Literal["Moodle", "Canvas"]
USUAL_PORTS = {"https": 443, "http": 80}


@dataclass(frozen=True)
class CourseAddress:
    platform: PlatformName
    origin: str
    """Scheme, host and port. The token goes nowhere else."""
    folder: str
    """Where a Moodle lies within its site, such as "/moodle"."""
    course: str

    @classmethod
    def parse(cls, url: str) -> Self:
        """From the address as a browser shows it, with or without https://."""
        url = url.strip()
        url = url if "://" in url else f"https://{url}"
        origin, parts = origin_of(url), urlsplit(url)
        moodle = re.fullmatch(r"((?:/[\w~-][\w.~-]*)*)/course/view\.php", parts.path, re.ASCII)
        canvas = re.fullmatch(r"/courses/(\d+(?:~\d+)?)(/.*)?", parts.path, re.ASCII)
        course = parse_qs(parts.query).get("id", [""])[0]
        if moodle and re.fullmatch(r"[0-9]{1,18}", course):
            address = cls("Moodle", origin, moodle[1], str(int(course)))
        elif canvas:
            address = cls("Canvas", origin, "", canvas[1])
        else:
            raise PlatformError(Trouble.BAD_ADDRESS)
        if not origin.startswith("https://") and not on_loopback(origin):
            raise PlatformError(Trouble.NOT_HTTPS)
        return address

    @property
    def site(self) -> str:
        return self.origin + self.folder

    @property
    def url(self) -> str:
        page = "course/view.php?id=" if self.platform == "Moodle" else "courses/"
        return f"{self.site}/{page}{self.course}"


def origin_of(url: str) -> str:
    """Spelt one way, so that two origins can be compared. An address with a user name in it has none."""
    try:
        parts = urlsplit(url)
        host, port = (parts.hostname or "").encode("idna").decode(), parts.port
    except ValueError:
        raise PlatformError(Trouble.BAD_ADDRESS) from None
    if parts.scheme not in USUAL_PORTS or "@" in parts.netloc or not re.fullmatch(r"[\w.:-]+", host):
        raise PlatformError(Trouble.BAD_ADDRESS)
    host = f"[{host}]" if ":" in host else host
    return f"{parts.scheme}://{host}" + ("" if port in (None, USUAL_PORTS[parts.scheme]) else f":{port}")

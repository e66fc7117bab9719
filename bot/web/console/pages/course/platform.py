"""Connecting a course to Moodle or Canvas. No page shows a token or a password, even one that was refused."""

import hmac

from pydantic import SecretStr

from bot.platforms.address import CourseAddress
from bot.platforms.moodle.api import browser_login_url
from bot.store.people import STAFF
from bot.web.console import guard
from bot.web.console.pages.course.frame import changing, show
from bot.web.console.results import Done, Later, Redirect, Show
from bot.web.console.route import SIGNED_IN, form, page
from bot.web.console.visit import Visit
from bot.workflows.joining.signing_in import console_origin
from bot.workflows.platforms import connecting
from bot.workflows.platforms.pulling import Pulled, begin_pull
from bot.workflows.platforms.sites import listed_sites
from bot.workflows.platforms.status import platform_status, refusal
from bot.workflows.refusal import RefusedError


def course_platform(visit: Visit) -> Show:
    status, config = platform_status(visit.actor), visit.work.runtime.config
    failure = status and status.failure and refusal(status.failure, CourseAddress.parse(status.url))
    return show(
        visit,
        "platform",
        status=status,
        failure=failure and visit.explain(failure),
        sites=listed_sites(config),
    )


def choose_platform(visit: Visit) -> Done:
    address = connecting.check_address(visit.actor, visit.text("url"))
    _authorisation(visit, address)
    return Done(to=visit.url("platform_sign_in", url=address.url))


def platform_sign_in(visit: Visit) -> Show:
    address = connecting.check_address(visit.actor, visit.text("url"))
    ways = {"authorisation": _authorisation(visit, address), "launch": browser_login_url(address)}
    return show(visit, "platform_sign_in", address=address, **ways)


def back_from_canvas(visit: Visit) -> Redirect:
    """Canvas returns every course's teacher to this one page, as its developer key names one."""
    _, course, url = [*visit.text("state").split(" ", 2), "", ""][:3]
    if not course:
        raise RefusedError("platforms.not_authorised")
    given = {"url": url, "code": visit.text("code"), "state": visit.text("state")}
    return Redirect(visit.url("platform_sign_in", course=course, **given))


def connect_platform(visit: Visit) -> Later:
    address = connecting.check_address(visit.actor, visit.text("url"))
    return changing(connecting.begin_connect(visit.actor, address.url, _credential(visit, address)), _pulled)


def pull_platform(visit: Visit) -> Later:
    return changing(begin_pull(visit.actor), _pulled)


def disconnect_platform(visit: Visit) -> Done:
    return Done(visit.say("platforms.disconnected", platform=connecting.disconnect(visit.actor).platform))


def _pulled(visit: Visit, pulled: Pulled) -> Done:
    return Done(visit.say("platforms.pulled", pulled=pulled), visit.url("course_platform"))


def _credential(visit: Visit, address: CourseAddress) -> connecting.Credential:
    if code := visit.text("code"):
        if not hmac.compare_digest(visit.text("state").encode(), _state(visit, address).encode()):
            raise RefusedError("platforms.not_authorised")
        return connecting.CanvasCode(SecretStr(code), _return_url(visit))
    if username := visit.text("username"):
        # As it was typed: a password may end with a space.
        return connecting.MoodleLogin(username, SecretStr(str(visit.sent.form.get("password", ""))))
    return connecting.Token(SecretStr(visit.text("token")))


def _authorisation(visit: Visit, address: CourseAddress) -> str | None:
    """Canvas's page for agreeing. It refuses if the operator has given no developer key."""
    if address.platform != "Canvas":
        return None
    config = visit.work.runtime.config
    return connecting.canvas_authorisation(config, address.url, _return_url(visit), _state(visit, address))


def _state(visit: Visit, address: CourseAddress) -> str:
    """Ties what Canvas sends back to this browser, this course and the address that was typed."""
    subject = f"{visit.course.code} {address.url}"
    return f"{guard.signature(visit.sent.secret, subject)} {subject}"


def _return_url(visit: Visit) -> str:
    return console_origin(visit.work) + visit.url("back_from_canvas").removeprefix(visit.addresses.prefix)


ROUTES = (
    page("/course/platform", course_platform, STAFF),
    form("/course/platform", choose_platform, STAFF),
    page("/course/platform/connect", platform_sign_in, STAFF),
    form("/course/platform/connect", connect_platform, STAFF),
    form("/course/platform/pull", pull_platform, STAFF),
    form("/course/platform/disconnect", disconnect_platform, STAFF),
    page("/canvas", back_from_canvas, SIGNED_IN),
)

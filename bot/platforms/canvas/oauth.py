"""Canvas's OAuth, which its API policy requires of a server that has other users than its operator."""

from dataclasses import dataclass, field
from urllib.parse import urlencode

from pydantic import BaseModel

from bot.platforms.errors import PlatformError, Trouble
from bot.platforms.site import Site, checked, json_in

NO_REDIRECT = "urn:ietf:wg:oauth:2.0:oob"
"""Canvas then ends on a page of its own, with the code in its address."""
SCOPES = tuple(
    f"url:GET|/api/v1/{path}"
    for path in (
        "courses/:id",
        "courses/:course_id/sections",
        "courses/:course_id/enrollments",
        "courses/:course_id/users",
        "courses/:course_id/assignment_groups",
        "courses/:course_id/students/submissions",
        "courses/:course_id/assignments/:assignment_id/submissions",
        "courses/:course_id/quizzes",
        "courses/:course_id/quizzes/:quiz_id/questions",
        "courses/:course_id/discussion_topics",
        "courses/:course_id/discussion_topics/:topic_id/view",
        "groups/:group_id/discussion_topics/:topic_id/view",
        "courses/:course_id/analytics/users/:student_id/activity",
    )
)
"""All that a pull reads. With a key that enforces them, the token can change nothing."""


@dataclass(frozen=True)
class DeveloperKey:
    origin: str
    """The Canvas that issued it. Its secret goes nowhere else."""
    client_id: str
    secret: str = field(repr=False)


class Granted(BaseModel):
    access_token: str
    refresh_token: str = ""


def authorisation_url(key: DeveloperKey, redirect_uri: str, state: str) -> str:
    query = {
        "client_id": key.client_id,
        "response_type": "code",
        "redirect_uri": redirect_uri,
        "state": state,
    }
    return f"{key.origin}/login/oauth2/auth?{urlencode(query | {'scope': ' '.join(SCOPES)})}"


def redeem_code(site: Site, key: DeveloperKey, code: str, redirect_uri: str) -> str:
    """The refresh token, which lasts until the teacher or an administrator withdraws it."""
    grant = {"grant_type": "authorization_code", "code": code, "redirect_uri": redirect_uri}
    if not (token := _grant(site, key, grant, Trouble.NOT_AUTHORISED).refresh_token):
        raise PlatformError(Trouble.UNEXPECTED, "refresh_token")
    return token


def access_token(site: Site, key: DeveloperKey, refresh_token: str) -> str:
    grant = {"grant_type": "refresh_token", "refresh_token": refresh_token}
    return _grant(site, key, grant, Trouble.DEAD_TOKEN).access_token


def _grant(site: Site, key: DeveloperKey, grant: dict[str, str], refusal: Trouble) -> Granted:
    form = grant | {"client_id": key.client_id, "client_secret": key.secret}
    response = site.ask("POST", f"{key.origin}/login/oauth2/token", form)
    if response.status_code in (400, 401):
        raise PlatformError(Trouble.NO_DEVELOPER_KEY if "invalid_client" in response.text else refusal)
    return checked(Granted, json_in(response), "login/oauth2/token")

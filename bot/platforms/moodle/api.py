"""Calling Moodle's web services. Every error arrives as HTTP 200, with an `errorcode`."""

import base64
import json
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, TypeVar
from urllib.parse import unquote

from pydantic import BaseModel

from bot.platforms.address import CourseAddress
from bot.platforms.errors import PlatformError, Trouble
from bot.platforms.fetching import Progress, no_progress
from bot.platforms.site import Site, checked, json_in

T = TypeVar("T")
Arguments = Mapping[str, Any]
BATCH_FUNCTION = "tool_mobile_call_external_functions"
READ_ONLY = frozenset(
    {
        "core_webservice_get_site_info",
        "core_course_get_courses_by_field",
        "core_course_get_contents",
        "core_course_get_course_module",
        "core_calendar_get_calendar_events",
        "core_enrol_get_enrolled_users",
        "core_table_get_dynamic_table_content",
        "core_grades_get_gradable_users",
        "core_grades_get_gradeitems",
        "gradereport_user_get_grade_items",
        "gradereport_user_get_grades_table",
        "core_completion_get_activities_completion_status",
        "mod_assign_get_assignments",
        "mod_assign_get_submissions",
        "mod_assign_get_user_flags",
        "mod_assign_get_participant",
        "mod_assign_list_participants",
        "mod_quiz_get_quizzes_by_courses",
        "mod_quiz_get_user_attempts",
        "mod_quiz_get_user_quiz_attempts",
        "mod_quiz_get_combined_review_options",
        "mod_quiz_get_attempt_review",
        "mod_forum_get_forums_by_courses",
        "mod_forum_get_forum_discussions",
        "mod_forum_get_discussion_posts",
    }
)
"""All that Headway may call. A name is no guide: mod_assign_get_submission_status creates submissions."""
TROUBLES = {
    "invalidtoken": Trouble.DEAD_TOKEN,
    "invalidtimedtoken": Trouble.DEAD_TOKEN,
    "invalidlogin": Trouble.WRONG_LOGIN,
    "enablewsdescription": Trouble.SERVICE_OFF,
    "servicenotavailable": Trouble.SERVICE_OFF,
    "sitemaintenance": Trouble.DOWN,
    "dbconnectionfailed": Trouble.DOWN,
    "nopermissions": Trouble.NOT_ALLOWED,
    "accessexception": Trouble.NOT_ALLOWED,
    "requireloginerror": Trouble.NO_COURSE,
    "errorcoursecontextnotvalid": Trouble.NO_COURSE,
}
ACCOUNT_GONE = ("suspended", "userdeleted", "usernotconfirmed", "invaliduser", "usernotincourse")
"""Errors about one student's account, which say nothing against the rest of a batch."""


class Answer(BaseModel):
    error: bool
    data: str = ""
    exception: str = ""


class Answers(BaseModel):
    responses: list[Answer]


class Issued(BaseModel):
    token: str


class MoodleApi:
    def __init__(self, site: Site, address: CourseAddress, token: str) -> None:
        self.site, self.address, self._token = site, address, token
        self.course_id = int(address.course)
        self.progress: Progress = no_progress

    def call(self, shape: type[T], function: str, **arguments: Any) -> T:
        return checked(shape, self._post(_read_only(function), arguments), function)

    def each(
        self,
        shape: type[T],
        function: str,
        calls: Sequence[Arguments],
        task: str,
        size: int = 100,
        excusing: Collection[str] = ACCOUNT_GONE,
        english: bool = False,
    ) -> list[T | None]:
        """One function for many sets of arguments, `size` a request. An excused error gives None."""
        _read_only(function)
        found: list[T | None] = []
        while len(found) < len(calls):
            self.progress(task, len(found), len(calls))
            requests = [
                {"function": function, "arguments": json.dumps(arguments), "settingfilter": 1}
                | ({"settinglang": "en"} if english else {})
                for arguments in calls[len(found) : len(found) + size]
            ]
            answers = checked(Answers, self._post(BATCH_FUNCTION, {"requests": requests}), function).responses
            if not 0 < len(answers) <= len(requests):
                raise PlatformError(Trouble.UNEXPECTED, function)
            # A batch stops at its first error, so the next request takes up from there.
            for answer in answers:
                content = _decoded(answer.exception if answer.error else answer.data, function)
                if not answer.error:
                    found.append(checked(shape, content, function))
                elif isinstance(content, dict) and content.get("errorcode") in excusing:
                    found.append(None)
                else:
                    raise _error(checked(dict[str, Any], content, function), function, self._token)
        if calls:
            self.progress(task, len(calls), len(calls))
        return found

    def _post(self, function: str, arguments: Arguments) -> Any:
        form = {"wstoken": self._token, "wsfunction": function, "moodlewsrestformat": "json"}
        form |= {"moodlewssettingfilter": "1", **dict(_fields(arguments))}
        response = self.site.ask("POST", f"{self.address.site}/webservice/rest/server.php", form)
        if response.status_code == 403 and not response.content:
            raise PlatformError(Trouble.SERVICE_OFF)
        content = json_in(response)
        if isinstance(content, dict) and "exception" in content:
            raise _error(content, function, self._token)
        return content


def log_in(site: Site, address: CourseAddress, username: str, password: str) -> str:
    """The token that Moodle's mobile app would get. Logging in again gives the same one."""
    form = {"username": username, "password": password, "service": "moodle_mobile_app"}
    content = json_in(site.ask("POST", f"{address.site}/login/token.php", form))
    if isinstance(content, dict) and "errorcode" in content:
        raise _error(content, "login", password)
    return checked(Issued, content, "login").token


def browser_login_url(address: CourseAddress) -> str:
    """For single sign-on. It ends on a page whose link to the mobile app holds the token."""
    return f"{address.site}/admin/tool/mobile/launch.php?service=moodle_mobile_app&passport=1&confirmed=1"


def token_in(pasted: str) -> str:
    """From that link, which encodes SITE:::TOKEN. Anything else is taken for the token itself."""
    if link := re.search(r"://token=([\w+/=]+)", unquote(pasted)):
        with suppress(ValueError, IndexError):
            return base64.b64decode(link[1] + "==").decode().split(":::")[1]
        raise PlatformError(Trouble.BAD_TOKEN)
    return pasted


def _read_only(function: str) -> str:
    if function not in READ_ONLY:
        raise ValueError(f"{function} is not known to leave Moodle unchanged")
    return function


def _decoded(text: str, function: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        raise PlatformError(Trouble.UNEXPECTED, function) from None


def _error(content: Mapping[str, Any], function: str, secret: str) -> PlatformError:
    code = str(content.get("errorcode", ""))
    # An expired token is refused like a function that is outside the service, but this one is always inside.
    if code == "accessexception" and function == "core_webservice_get_site_info":
        return PlatformError(Trouble.DEAD_TOKEN)
    said = str(content.get("message") or content.get("error") or code).replace(secret or "\0", "[secret]")
    return PlatformError(TROUBLES.get(code, Trouble.REFUSED), f"{function}: {' '.join(said.split())[:200]}")


def _fields(value: Any, name: str = "") -> Iterator[tuple[str, str]]:
    """Nested arguments as PHP reads them from a form: options[0][name]=onlyactive."""
    if isinstance(value, Mapping | list):
        for key, inner in value.items() if isinstance(value, Mapping) else enumerate(value):
            yield from _fields(inner, f"{name}[{key}]" if name else str(key))
    else:
        yield name, str(value)

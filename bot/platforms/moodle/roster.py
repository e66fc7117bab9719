"""Who is in a Moodle course, and since when."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date

from selectolax.lexbor import LexborHTMLParser

from bot.platforms.errors import unless_refused
from bot.platforms.fetching import Occasion
from bot.platforms.moodle import replies
from bot.platforms.moodle.api import MoodleApi
from engine.pulls.records import Member, Pull

PAGE = 500
USER_FIELDS = "id,fullname,firstname,email,username,groups,roles,lastcourseaccess"
STAFF_ROLES = ("editingteacher", "teacher", "manager")
MONTHS = "January February March April May June July August September October November December".split()  # noqa: SIM905


def read_roster(api: MoodleApi, occasion: Occasion, pull: Pull) -> dict[str, set[int]]:
    """Fills in the members and when they were last seen. Returns the ids of each one's groups."""
    users = [(user, False) for user in _users(api, "onlyactive")]
    # Someone who may not see suspended students is simply not told of them.
    with unless_refused():
        users += [(user, True) for user in _users(api, "onlysuspended")]
    students = _students(api, [user for user, _ in users])
    known = occasion.before.members
    newcomers = any(str(student) not in known for student in students)
    enrolled_on: dict[str, date] = {}
    if newcomers:
        with unless_refused():
            enrolled_on = dict(_enrolment_dates(api, len(users)))
    # Where Moodle gives no date, whoever was not in the last pull has joined since.
    today = occasion.now.astimezone(occasion.zone).date() if known else None
    for user, suspended in users:
        number = str(user.id)
        if user.id not in students:
            pull.members[number] = Member(user.fullname, staff=True)
            continue
        pull.members[number] = Member(
            user.fullname,
            user.firstname,
            user.email,
            id=known[number].id if number in known else "",
            login=user.username,
            section=", ".join(sorted(group.name for group in user.groups)),
            joined=known[number].joined if number in known else enrolled_on.get(number, today),
            inactive="suspended" if suspended or students[user.id] else "",
        )
        if user.lastcourseaccess:
            pull.last_seen[number] = user.lastcourseaccess
    return {str(user.id): {group.id for group in user.groups} for user, _ in users}


def _students(api: MoodleApi, users: list[replies.User]) -> dict[int, bool]:
    """Those whom the gradebook lists, whatever their role is called, and whether the account is suspended."""
    graded = {user.id: False for user in users if any(role.shortname == "student" for role in user.roles)}
    # Moodle before 4.2 lacks this function.
    with unless_refused():
        found = api.call(replies.GradedUsers, "core_grades_get_gradable_users", courseid=api.course_id)
        graded |= {user.id: user.suspended for user in found.users}
    return {
        user.id: graded[user.id]
        for user in users
        if user.id in graded and not any(role.shortname in STAFF_ROLES for role in user.roles)
    }


def _users(api: MoodleApi, which: str) -> Iterator[replies.User]:
    seen: set[int] = set()
    while True:
        options = {which: 1, "userfields": USER_FIELDS, "limitfrom": len(seen), "limitnumber": PAGE}
        page = api.call(
            list[replies.User],
            "core_enrol_get_enrolled_users",
            courseid=api.course_id,
            options=[{"name": name, "value": value} for name, value in options.items()],
        )
        fresh = [user for user in page if user.id not in seen]
        yield from fresh
        seen.update(user.id for user in fresh)
        if len(page) < PAGE or not fresh:
            return


def _enrolment_dates(api: MoodleApi, people: int) -> Iterator[tuple[str, date]]:
    """Only the participants page has these, and it is served only within a batch."""
    table = {
        "component": "core_user",
        "handler": "participants",
        "uniqueid": f"user-index-participants-{api.course_id}",
        "sortdata": [{"sortby": "lastname", "sortorder": 4}],
        "filters": [{"name": "courseid", "jointype": 1, "values": [api.course_id]}],
        "jointype": 2,
        "firstinitial": "",
        "lastinitial": "",
        "pagesize": PAGE,
        "hiddencolumns": ["select"],
        "resetpreferences": False,
    }
    calls = [table | {"pagenumber": page} for page in range(1, (people - 1) // PAGE + 2)]
    function = "core_table_get_dynamic_table_content"
    for page in api.each(replies.Table, function, calls, "Enrolments", size=1, english=True):
        for row in LexborHTMLParser(page.html if page else "").css("tr"):
            link = row.css_first("a[href*='user/view.php']")
            number = re.search(r"[?&]id=(\d+)", link.attributes["href"] or "") if link else None
            days = [
                day
                for enrolment in row.css("[data-timeenrolled]")
                if (day := _day(enrolment.attributes.get("data-timeenrolled")))
            ]
            if number and days:
                yield number[1], min(days)


def _day(text: str | None) -> date | None:
    found = re.search(rf"(\d\d?) ({'|'.join(MONTHS)}) (\d{{4}})", text or "")
    with suppress(ValueError):
        return date(int(found[3]), MONTHS.index(found[2]) + 1, int(found[1])) if found else None
    return None

"""Who is in a Canvas course. A student has an enrolment in each of their sections."""

from collections import defaultdict

from bot.platforms.canvas import replies
from bot.platforms.canvas.api import CanvasApi
from bot.platforms.fetching import Occasion, note
from engine.pulls.records import Member, Pull

ROSTER = "Users - view list"
INACTIVE = {"completed": "concluded", "inactive": "inactive", "invited": "invited"}
STAFF_TYPES = ("TeacherEnrollment", "TaEnrollment", "DesignerEnrollment")
NO_ADDRESSES = 'E-mail addresses were not read: the account needs "Users - view primary email address".'


def read_roster(api: CanvasApi, course: replies.Course, occasion: Occasion, pull: Pull) -> None:
    sections = {section.id: section.name for section in api.each(replies.Section, "sections", ROSTER)}
    # Asked for by state, or concluded and inactive students would vanish. The test student has its own type.
    wanted = {"type[]": ["StudentEnrollment", *STAFF_TYPES], "state[]": ["active", *INACTIVE]}
    enrolments: dict[int, list[replies.Enrollment]] = defaultdict(list)
    for enrolment in api.each(replies.Enrollment, "enrollments", ROSTER, wanted):
        enrolments[enrolment.user.id].append(enrolment)
    students = {
        "enrollment_type[]": ["student"],
        "include[]": ["email"],
        "enrollment_state[]": wanted["state[]"],
    }
    emails = {user.id: user.email for user in api.each(replies.User, "users", ROSTER, students)}
    if emails and not any(emails.values()):
        note(pull, NO_ADDRESSES)
    for number, own in enrolments.items():
        user, active = own[0].user, [one for one in own if one.enrollment_state == "active"]
        if any(one.type in STAFF_TYPES for one in active or own):
            pull.members[str(number)] = Member(user.name, staff=True)
            continue
        pull.members[str(number)] = Member(
            user.name,
            user.sortable_name.partition(", ")[2],
            emails.get(number) or "",
            user.sis_user_id or "",
            user.login_id or "",
            section=", ".join(
                sorted({sections.get(one.course_section_id, "") for one in active or own} - {""})
            ),
            joined=min(one.created_at for one in own).astimezone(occasion.zone).date(),
            inactive="" if active else INACTIVE.get(own[0].enrollment_state, "inactive"),
        )
        if seen := [one.last_activity_at for one in own if one.last_activity_at]:
            pull.last_seen[str(number)] = max(seen)
        if active and not course.hide_final_grades and (total := active[0].grades.current_score) is not None:
            pull.totals[str(number)] = total

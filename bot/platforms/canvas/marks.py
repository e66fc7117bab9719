"""Canvas's assignments and submissions. A teacher is sent unposted marks too, and they are dropped here."""

import html
from dataclasses import replace
from datetime import datetime

from bot.platforms.canvas import replies
from bot.platforms.canvas.api import CanvasApi
from bot.platforms.fetching import Occasion, enrolled, note
from engine.pulls.records import Category, Cell, CellState, Pull, Work, key_of

MARKS = "Grades - view all grades"
STUDENTS_A_PAGE = 25
SEEN_BY_CANVAS = {
    "online_upload",
    "online_text_entry",
    "online_url",
    "online_quiz",
    "media_recording",
    "student_annotation",
    "discussion_topic",
}
"""Ways of handing in that leave a submission. Paper does not, nor do most external tools."""
WORDS = ("letter_grade", "gpa_scale", "pass_fail")
NO_WEIGHTS = (
    "Weights were not read: the course drops marks in a way that a syllabus can't express, has undated work "
    "that is not published, or has weights that don't add up to 100. "
    "Give them under [syllabus] in course.toml."
)


def read_work(
    api: CanvasApi, course: replies.Course, now: datetime, pull: Pull
) -> dict[str, replies.Assignment]:
    """Fills in the work and the categories. Returns the assignments, by the key of their work."""
    query = {"include[]": ["assignments"], "override_assignment_dates": "false"}
    groups = list(api.each(replies.AssignmentGroup, "assignment_groups", "Course Content - view", query))
    # Unpublished work that is due later will count. Undated, it may as well be left over from another year.
    undecided = any(
        _points(one) and not (one.published or one.due_at) for group in groups for one in group.assignments
    )
    for group in groups:
        group.assignments = [
            one
            for one in group.assignments
            if (one.published or (one.due_at or now) > now) and one.grading_type != "not_graded"
        ]
    categories, weights = _weighting(groups, bool(course.apply_assignment_group_weights), not undecided)
    pull.summary = replace(pull.summary, categories=categories)
    if categories and all(category.weight is None for category in categories):
        note(pull, NO_WEIGHTS)
    for group in groups:
        for one in group.assignments:
            ways = set(one.submission_types)
            pull.work[str(one.id)] = Work(
                one.name,
                quiz=one.is_quiz_lti_assignment or "online_quiz" in ways,
                maximum=one.points_possible or None,
                link=one.html_url,
                due=one.due_at,
                late_until=one.lock_at if one.due_at and one.lock_at and one.lock_at > one.due_at else None,
                category=group.name if _points(one) else "",
                weight=weights.get(one.id) if _points(one) else 0,
                visible=one.published,
                tells_submission=one.is_quiz_lti_assignment or bool(ways and ways <= SEEN_BY_CANVAS),
            )
    return {str(one.id): one for group in groups for one in group.assignments}


def read_submissions(
    api: CanvasApi, assignments: dict[str, replies.Assignment], occasion: Occasion, pull: Pull
) -> None:
    """All of them, every time: Canvas can filter by when a mark was given, but not by when it was hidden."""
    students = set(enrolled(pull))
    # A student has no submission at all for work that was not set for them.
    pull.cells |= {
        key_of(student, key): Cell("not_set" if one.published else "missing")
        for student in students
        for key, one in assignments.items()
    }
    query: dict[str, str | int | list[str]] = {
        "student_ids[]": ["all"],
        "grouped": "true",
        "per_page": STUDENTS_A_PAGE,
        # Never read_status, which marks each submission as read.
        "include[]": ["submission_comments", "visibility"],
    }
    staff = {number for number, member in pull.members.items() if member.staff}
    for done, student in enumerate(
        api.each(replies.StudentSubmissions, "students/submissions", MARKS, query)
    ):
        occasion.progress("Marks", min(done, len(students)), len(students))
        for one in student.submissions:
            if str(one.user_id) in students and (assignment := assignments.get(str(one.assignment_id))):
                pull.cells[key_of(one.user_id, assignment.id)] = _cell(one, assignment, staff)
    occasion.progress("Marks", len(students), len(students))


def _cell(one: replies.Submission, assignment: replies.Assignment, staff: set[str]) -> Cell:
    state = _state(one, assignment)
    due = one.cached_due_date if one.cached_due_date != assignment.due_at else None
    if state != "marked":
        return Cell(state, handed_in=one.submitted_at, due=due)
    # Not those of classmates who reviewed it, nor the student's own.
    said = [note.comment for note in one.submission_comments if str(note.author_id) in staff and note.comment]
    word = one.grade if assignment.grading_type in WORDS else None
    return Cell(state, one.score, word or "", html.escape(said[-1]) if said else "", one.submitted_at, due)


def _state(one: replies.Submission, assignment: replies.Assignment) -> CellState:
    if not one.assignment_visible:
        return "not_set"
    if one.excused:
        return "excused"
    # A quiz with an unmarked essay has a score already, with that essay at 0.
    if one.workflow_state == "pending_review" or (
        one.submitted_at and not one.grade_matches_current_submission
    ):
        return "submitted"
    if one.score is not None:
        return "marked" if one.posted_at else "hidden"
    if one.late_policy_status == "missing":
        return "missing"
    if one.submitted_at or one.late_policy_status == "late":
        return "submitted"
    # Staff have set the deadline aside for this student, and Canvas gives no other.
    waived = (
        one.late_policy_status
        or one.custom_grade_status_id
        or (assignment.due_at and not one.cached_due_date)
    )
    return "not_set" if waived else "missing"


def _points(assignment: replies.Assignment) -> float:
    return 0 if assignment.omit_from_final_grade else assignment.points_possible or 0


def _weighting(
    groups: list[replies.AssignmentGroup], weighted: bool, complete: bool
) -> tuple[tuple[Category, ...], dict[int, float]]:
    """Within a group, and without weights across groups too, Canvas adds up points."""
    counted = [(group, [one for one in group.assignments if _points(one)]) for group in groups]
    counted = [(group, members) for group, members in counted if members or (weighted and group.group_weight)]
    shares, drops, exact = [], [], complete and len({group.name for group, _ in counted}) == len(counted)
    for group, members in counted:
        rules, points = group.rules or replies.Rules(), [_points(one) for one in members]
        # Canvas always keeps one mark.
        drops.append(min(rules.drop_lowest, max(len(members) - 1, 0)))
        exact &= not (rules.drop_highest or (drops[-1] and (rules.never_drop or len(set(points)) > 1)))
        shares.append((group.group_weight or 0) if weighted else sum(points[drops[-1] :]))
    exact &= abs(sum(shares) - 100) < 0.01 if weighted else sum(shares) > 0
    categories: list[Category] = []
    weights: dict[int, float] = {}
    for (group, members), share, dropped in zip(counted, shares, drops, strict=True):
        weight = round(100 * share / sum(shares), 4) if exact else None
        categories.append(Category(group.name, weight, dropped))
        if weight is not None and not dropped:
            weights |= {
                one.id: round(weight * _points(one) / sum(map(_points, members)), 4) for one in members
            }
    return tuple(categories), weights

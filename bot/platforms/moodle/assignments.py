"""Moodle's assignments: who has handed in, and whose deadline differs."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime, timedelta

from bot.platforms.errors import PlatformError, Trouble
from bot.platforms.fetching import RECENT, Occasion, enrolled
from bot.platforms.moodle import replies
from bot.platforms.moodle.api import ACCOUNT_GONE, MoodleApi
from engine.pulls.records import Cell, Pull, key_of

AHEAD = timedelta(weeks=2)
"""An override takes a call for each student, so it is looked up only once the work is due this soon."""
STUDENT_ROWS_A_REQUEST = 30_000
AWAITING_RELEASE = ("readyforreview", "inreview", "readyforrelease")


def list_assignments(api: MoodleApi) -> dict[int, replies.Assignment]:
    """By course module id."""
    found = api.call(replies.Assignments, "mod_assign_get_assignments", courseids=[api.course_id])
    return {one.cmid: one for course in found.courses for one in course.assignments}


def read_submissions(
    api: MoodleApi,
    assignments: Mapping[str, replies.Assignment],
    occasion: Occasion,
    pull: Pull,
) -> None:
    """`assignments` are by the key of their work."""
    keys = {assignment.id: key for key, assignment in assignments.items()}
    # A reply holds all that students typed into their submissions, so each request takes only a few.
    calls = [{"assignmentids": [number]} for number in keys]
    handed_in = api.each(replies.RowsByAssignment, "mod_assign_get_submissions", calls, "Submissions", size=5)
    flagged = api.each(replies.RowsByAssignment, "mod_assign_get_user_flags", calls, "Extensions")
    for number, submissions, flags in zip(keys, handed_in, flagged, strict=True):
        if not (submissions and submissions.assignments):
            raise PlatformError(Trouble.NOT_ALLOWED, "mod_assign_get_submissions")
        assignment, work = assignments[keys[number]], pull.work[keys[number]]
        due = assignment.duedate or assignment.cutoffdate
        pull.work[keys[number]] = replace(
            work,
            due=due,
            late_until=assignment.cutoffdate if due and (assignment.cutoffdate or due) > due else None,
            deadlines_complete=due is None or due < occasion.now + AHEAD,
            tells_submission=not assignment.nosubmissions,
        )
        for submission in submissions.assignments[0].submissions:
            # Work is reopened for another attempt only after it was handed in.
            if submission.status in ("submitted", "reopened"):
                at = submission.timemodified if submission.status == "submitted" else None
                _note_submission(pull, key_of(submission.userid, keys[number]), at)
        for flag in (flag for rows in (flags.assignments if flags else ()) for flag in rows.userflags):
            if cell := pull.cells.get(key := key_of(flag.userid, keys[number])):
                state = (
                    "hidden" if flag.workflowstate in AWAITING_RELEASE and cell.points is None else cell.state
                )
                pull.cells[key] = replace(cell, state=state, due=flag.extensionduedate)
    _read_overrides(api, assignments, occasion, pull)


def _note_submission(pull: Pull, key: str, at: datetime | None) -> None:
    if cell := pull.cells.get(key):
        pull.cells[key] = replace(
            cell, state="submitted" if cell.state in ("missing", "not_set") else cell.state, handed_in=at
        )


def read_participants(
    api: MoodleApi, assignments: Mapping[str, replies.Assignment], pull: Pull
) -> dict[str, set[str]]:
    """Whom each assignment is closed to. It also shows work that a student's group handed in."""
    options = {"groupid": 0, "filter": "", "onlyids": True, "includeenrolments": False}
    calls = [{"assignid": assignment.id, **options} for assignment in assignments.values()]
    found = api.each(
        list[replies.Participant], "mod_assign_list_participants", calls, "Participants", size=10
    )
    closed_to = {}
    for work, participants in zip(assignments, found, strict=True):
        closed_to[work] = set(enrolled(pull)) - {str(one.id) for one in participants or ()}
        for one in participants or ():
            if one.submitted:
                _note_submission(pull, key_of(one.id, work), None)
    return closed_to


def _read_overrides(
    api: MoodleApi, assignments: Mapping[str, replies.Assignment], occasion: Occasion, pull: Pull
) -> None:
    """For those who have handed in nothing. Moodle goes through the whole class to answer for each."""
    open_cells = [
        (student, key)
        for key in assignments
        if pull.work[key].deadlines_complete and pull.work[key].visible
        for student in enrolled(pull)
        if (cell := pull.cells.get(key_of(student, key))) and cell.state == "missing"
    ]
    open_cells = [cell for cell in open_cells if not _carry_deadline(*cell, occasion, pull)]
    size = min(100, max(5, STUDENT_ROWS_A_REQUEST // max(len(pull.members), 1)))
    calls = [{"assignid": assignments[key].id, "userid": int(student)} for student, key in open_cells]
    # Moodle refuses a student whom the teacher's own filter on the marking page leaves out.
    excusing = (*ACCOUNT_GONE, "userisfilteredout")
    found = api.each(replies.Participant, "mod_assign_get_participant", calls, "Deadlines", size, excusing)
    for (student, key), participant in zip(open_cells, found, strict=True):
        cell = pull.cells[key_of(student, key)]
        if participant is None:
            pull.work[key] = replace(pull.work[key], deadlines_complete=False)
        elif participant.duedate != assignments[key].duedate and not cell.due:
            # An override can also take the deadline away.
            own = replace(cell, due=participant.duedate) if participant.duedate else Cell("not_set")
            pull.cells[key_of(student, key)] = own


def _carry_deadline(student: str, work: str, occasion: Occasion, pull: Pull) -> bool:
    """Between drafts, a student's deadline for work that closed long ago is taken from the last pull."""
    key, before = key_of(student, work), occasion.before
    closed = (pull.work[work].due or occasion.now) < occasion.now - RECENT
    known = (
        key in before.cells and before.cells[key].state == "missing" and before.work[work].deadlines_complete
    )
    if carried := occasion.routine and closed and known:
        pull.cells[key] = replace(pull.cells[key], due=pull.cells[key].due or before.cells[key].due)
    return carried

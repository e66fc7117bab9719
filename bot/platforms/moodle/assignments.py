"""Moodle's assignments: who has handed in, and whose deadline differs."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime, timedelta

from bot.platforms.errors import PlatformError, Trouble
from bot.platforms.fetching import enrolled
from bot.platforms.moodle import replies
from bot.platforms.moodle.activities import Activity
from bot.platforms.moodle.api import ACCOUNT_GONE, MoodleApi
from engine.pulls.records import Cell, Pull, key_of

AHEAD = timedelta(weeks=2)
"""An override takes a call for each student, so it is looked up only once the work is due this soon."""
AWAITING_RELEASE = ("readyforreview", "inreview", "readyforrelease")


def list_assignments(api: MoodleApi) -> dict[int, replies.Assignment]:
    """By course module id."""
    found = api.call(replies.Assignments, "mod_assign_get_assignments", courseids=[api.course_id])
    return {one.cmid: one for course in found.courses for one in course.assignments}


def read_submissions(
    api: MoodleApi,
    assignments: Mapping[str, replies.Assignment],
    activities: Mapping[int, Activity],
    now: datetime,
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
            deadlines_complete=due is None or due < now + AHEAD,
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
    _apply_restrictions(
        api, {k: one for k, one in assignments.items() if activities[one.cmid].restricted}, pull
    )
    _read_overrides(api, assignments, pull)


def _note_submission(pull: Pull, key: str, at: datetime | None) -> None:
    if cell := pull.cells.get(key):
        pull.cells[key] = replace(
            cell, state="submitted" if cell.state == "missing" else cell.state, handed_in=at
        )


def _apply_restrictions(api: MoodleApi, assignments: Mapping[str, replies.Assignment], pull: Pull) -> None:
    """Moodle's own list of participants allows for the restrictions on a section, which it does not show."""
    options = {"groupid": 0, "filter": "", "onlyids": True, "includeenrolments": False}
    calls = [{"assignid": assignment.id, **options} for assignment in assignments.values()]
    found = api.each(
        list[replies.Participant], "mod_assign_list_participants", calls, "Restrictions", size=10
    )
    for work, participants in zip(assignments, found, strict=True):
        for student in set(enrolled(pull)) - {str(one.id) for one in participants or ()}:
            if (cell := pull.cells.get(key_of(student, work))) and cell.state == "missing":
                pull.cells[key_of(student, work)] = Cell("not_set")


def _read_overrides(api: MoodleApi, assignments: Mapping[str, replies.Assignment], pull: Pull) -> None:
    """For those who have handed in nothing. It also shows work that their group handed in."""
    open_cells = [
        (student, key)
        for key in assignments
        if pull.work[key].deadlines_complete and pull.work[key].visible
        for student in enrolled(pull)
        if (cell := pull.cells.get(key_of(student, key))) and cell.state == "missing"
    ]
    calls = [{"assignid": assignments[key].id, "userid": int(student)} for student, key in open_cells]
    # Moodle refuses a student whom the teacher's own filter on the marking page leaves out.
    excusing = (*ACCOUNT_GONE, "userisfilteredout")
    found = api.each(replies.Participant, "mod_assign_get_participant", calls, "Deadlines", excusing=excusing)
    for (student, key), participant in zip(open_cells, found, strict=True):
        cell = pull.cells[key_of(student, key)]
        if participant is None:
            pull.work[key] = replace(pull.work[key], deadlines_complete=False)
        elif participant.submitted:
            _note_submission(pull, key_of(student, key), None)
        elif participant.duedate != assignments[key].duedate and not cell.due:
            # An override can also take the deadline away.
            own = replace(cell, due=participant.duedate) if participant.duedate else Cell("not_set")
            pull.cells[key_of(student, key)] = own

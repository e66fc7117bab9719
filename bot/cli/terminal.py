"""Acting as a course's staff from the command line. Whoever can read the database may."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from bot.store.people import CourseRun
from bot.store.work import Runtime
from bot.workflows.access import Asker
from bot.workflows.courses.open import open_course, refuse_twin, stored_course
from bot.workflows.courses.questions import worded
from bot.workflows.courses.roster import id_questions_about, sync_roster
from engine.course.findings import Question
from engine.errors import InputError

if TYPE_CHECKING:
    from engine.folder.contents import Contents


@contextmanager
def at_terminal(runtime: Runtime, folder: Path, *, roster: bool = False) -> Iterator[Asker]:
    """`roster` first brings the enrolments up to date, which needs files that can be read."""
    course_id = open_course(runtime, folder)
    if roster:
        sync_roster(runtime, course_id)
    with runtime.work() as work:
        yield Asker(work, work.session.get_one(CourseRun, course_id), "en")


def id_questions_in(runtime: Runtime, contents: "Contents") -> list[Question]:
    """The questions about who is who that a folder raises as it now stands. It stores nothing."""
    with runtime.reading() as work:
        course = stored_course(work.session, contents.settings)
        if course is None:
            return []
        try:
            refuse_twin(course, contents.folder.resolve())
        except InputError:
            return []  # A copy has no students of its own.
    questions = id_questions_about(runtime, course.id, contents.class_list.students)
    return [worded(course, question, "en") for question in questions]

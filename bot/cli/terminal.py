"""Acting on a course from the command line, as its operator. Whoever can read the database may."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from bot.channels.registry import read_config
from bot.replies.reader import Reader
from bot.runtime.bootstrap import new_runtime
from bot.store.people import CourseRun
from bot.store.work import Runtime
from bot.workflows.access import Actor, operator
from bot.workflows.courses.open import open_course
from bot.workflows.refusal import RefusedError
from engine.course.findings import Question
from engine.errors import InputError

if TYPE_CHECKING:
    from engine.folder.contents import Contents


def runtime() -> Runtime:
    return new_runtime(read_config())


@contextmanager
def at_terminal(folder: Path, *, roster: bool = False) -> Iterator[Actor]:
    """`roster` first brings the enrolments up to date, which needs files that can be read."""
    course_id = open_course(runtime(), folder)
    if roster:
        from bot.workflows.courses.roster import sync_roster

        sync_roster(runtime(), course_id)
    with operating(course_id) as actor:
        yield actor


@contextmanager
def operating(course_id: int) -> Iterator[Actor]:
    """One transaction, in a course whose folder may be broken or gone."""
    with runtime().work() as work:
        actor = operator(work, work.session.get_one(CourseRun, course_id))
        try:
            yield actor
        except RefusedError as refusal:
            raise InputError(Reader.of(actor).explain(refusal)) from None


def id_questions_in(course_id: int, contents: "Contents") -> list[Question]:
    """The questions about who is who that a folder raises as it now stands. It stores nothing."""
    from bot.replies.course.questions import as_question
    from bot.workflows.courses.roster import id_questions_about

    with operating(course_id) as actor:
        found = id_questions_about(actor, contents.class_list.students)
        return [as_question(Reader.of(actor), each) for each in found]

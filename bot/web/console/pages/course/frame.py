"""What the pages of this section share."""

from collections.abc import Callable
from typing import TypeVar

from bot.web.console.results import Done, Later, Show
from bot.web.console.visit import Visit
from bot.workflows.setup.steps import first_steps
from bot.workflows.week.redrafting import redraft_now

T = TypeVar("T")


def show(visit: Visit, name: str, /, **values: object) -> Show:
    """A page of templates/console/course/, which says what comes next while the course is being set up."""
    return Show(f"course/{name}.html", steps=first_steps(visit.actor), **values)


def changing(job: Callable[[], T], done: Callable[[Visit, T], Done]) -> Later:
    """For a job that changes the course's folder. The week is drafted again as soon as it ends."""

    def then(visit: Visit, result: T) -> Done:
        redraft_now(visit.work, visit.course)
        return done(visit, result)

    return Later(job, then)

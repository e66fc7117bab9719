"""What a researcher may ask of a running service."""

from collections.abc import Callable
from functools import partial

from bot.store.people import RESEARCHER
from bot.store.study import locked_design
from bot.store.work import Runtime
from bot.workflows.access import Permit, allowed
from bot.workflows.refusal import RefusedError


@allowed(RESEARCHER)
def study_report(permit: Permit) -> Callable[[], str]:
    """The job that renders the report as a page. It is slow, so run it in a worker."""
    if locked_design(permit.session, permit.course.id) is None:
        raise RefusedError("study.no_arms")
    return partial(_render, permit.work.runtime, permit.course.id)


def _render(runtime: Runtime, course_id: int) -> str:
    from bot.workflows.study.results import report_page

    return report_page(runtime, course_id)

"""One command or press, and reading its argument. An argument may be forged, so it grants nothing."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

from bot.letter import Letter
from bot.replies.reader import BY_ENROLMENT, PAGE_NUMBER, Reader
from bot.workflows.access import Actor
from bot.workflows.courses.find_student import Who, split_off_student
from bot.workflows.paging import PageWanted
from bot.workflows.week.review import Version
from engine.course.settings import CourseSettings

R = TypeVar("R")
Reply = Letter | list[Letter]


def whole_number(text: str) -> int:
    """Or 0 for anything else."""
    return int(text) if text.isascii() and text.isdigit() and len(text) < 10 else 0


def version(text: str) -> Version | None:
    """From WEEK, or WEEK.REVISION."""
    week, _, revision = text.partition(".")
    return Version(whole_number(week), whole_number(revision)) if whole_number(week) else None


@dataclass(frozen=True)
class Ask:
    actor: Actor
    argument: str
    """The rest of a command's line, or a button's argument."""

    @cached_property
    def reader(self) -> Reader:
        return Reader.of(self.actor)

    @property
    def turns_page(self) -> bool:
        return self.argument.startswith(PAGE_NUMBER)

    def page(self, size: int) -> PageWanted:
        return PageWanted(whole_number(self.argument.removeprefix(PAGE_NUMBER)), size)

    def student(self) -> tuple[Who, str]:
        """Whom the argument means, and what a button has put after that. All that is typed is the name."""
        if not self.argument.startswith(BY_ENROLMENT):
            return self.argument, ""
        number, _, rest = self.argument.removeprefix(BY_ENROLMENT).partition(" ")
        return whole_number(number), rest.strip()

    def student_and_text(self) -> tuple[Who, str]:
        if self.argument.startswith(BY_ENROLMENT):
            return self.student()
        student, text = split_off_student(self.actor, self.argument)
        return student.id, text


@dataclass(frozen=True)
class Action:
    """Something that a button or a command asks for. Its workflow checks the role again."""

    name: str
    run: Callable[[Ask], Reply]
    command: bool = False
    """Also a chat command, described in the menu by the block ROLE_NAME of LANGUAGE/menu.txt."""
    typed: bool = False
    """As a student's command, it reads what follows. No other does: "/forget sure" must still ask."""
    everywhere: bool = False
    """As a command, it acts in all of the person's courses."""
    needed: Callable[[Actor], bool] | None = None
    """As a command, it prefers the courses of which this is true."""
    studies_only: bool = False
    """A course with no [study] does not have it."""
    listed: Callable[[CourseSettings], bool] | None = None
    """Whether a course's menu shows it, if that depends."""


def plain(workflow: Callable[[Actor], R], reply: Callable[[Reader, R], Reply]) -> Callable[[Ask], Reply]:
    """An action that takes no argument."""
    return lambda ask: reply(ask.reader, workflow(ask.actor))


def paged(
    workflow: Callable[[Actor, PageWanted], R], reply: Callable[[Reader, R], Reply], size: int
) -> Callable[[Ask], Reply]:
    """An action whose argument is a page of a list."""
    return lambda ask: reply(ask.reader, workflow(ask.actor, ask.page(size)))

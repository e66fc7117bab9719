"""Who is asking, in which course, and the shape of a thing that they can ask for."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime

from sqlmodel import Session

from bot.letter import Button, Letter
from bot.phrases import say
from bot.store.drafts import Draft
from bot.store.people import STUDENT, Address, Audit, CourseRun, Enrolment, Person
from bot.store.work import Work
from engine.course.settings import CourseSettings
from engine.errors import InputError

SURE = "sure"
"""Ends the argument of a button that confirms what can't be undone."""


def action_data(name: str, enrolment_id: int, argument: object = "") -> str:
    """A button's action. It works only for an address that is linked to this enrolment."""
    return f"{name}:{enrolment_id}:{argument}"


@dataclass(frozen=True)
class Asker:
    """Someone whose role in the course has been checked. At a terminal they have no enrolment or address."""

    work: Work
    course: CourseRun
    language: str
    enrolment: Enrolment | None = None
    address: Address | None = None
    audit: Audit | None = None
    """For staff: this action's line in the audit trail, to which a workflow adds the student and week."""

    @property
    def session(self) -> Session:
        return self.work.session

    @property
    def student(self) -> Enrolment:
        assert self.enrolment is not None and self.enrolment.role == STUDENT
        return self.enrolment

    def say(self, phrase: str, /, **values: object) -> str:
        """`chat` tells the wording whether to name a chat command or a terminal one."""
        chat = self.address is not None and self.address.channel == "telegram"
        return say(self.course, phrase, self.language, chat=chat, **values)

    def refusal(self, phrase: str, /, **values: object) -> InputError:
        """To be raised: it rolls the action back, and its text is the reply."""
        return InputError(self.say(phrase, **values))

    def button(self, label: str, action: str, argument: object = "", /, **values: object) -> Button:
        """`label` is a phrase such as "buttons.agree"."""
        return self.named_button(self.say(label, **values), action, argument)

    def named_button(self, label: str, action: str, argument: object = "") -> Button:
        return Button(label, action_data(action, self.enrolment.id if self.enrolment else 0, argument))

    def local(self, moment: datetime) -> str:
        return self.say("common.moment", moment=moment.astimezone(self.course.calendar.zone))


def asker_for(work: Work, address: Address, enrolment: Enrolment) -> Asker:
    """For an address that is known to be linked to the enrolment."""
    course = work.session.get_one(CourseRun, enrolment.course_id)
    language = work.session.get_one(Person, address.person_id).language or course.settings.language
    return Asker(work, course, language, enrolment, address)


def audited(asker: Asker, name: str, draft: Draft | None = None) -> Asker:
    """The asker, with a line in the audit trail for what they are about to do."""
    actor = f"{asker.address.channel}:{asker.address.handle}" if asker.address else "terminal"
    audit = Audit(course_id=asker.course.id, at=asker.work.now, actor=actor, action=name)
    if draft:
        audit.week, audit.revision = draft.week, draft.revision
    asker.session.add(audit)
    return replace(asker, audit=audit)


def whole_number(argument: str) -> int:
    """A number from a button or a command, or 0 for anything else."""
    return int(argument) if argument.isascii() and argument.isdigit() and len(argument) < 10 else 0


@dataclass(frozen=True)
class Action:
    """Something that a button, a chat command or the command line asks for."""

    name: str
    role: str
    run: Callable[[Asker, str], Letter | list[Letter]]
    """Gets the rest of the command's line, or the button's argument. Either may be forged."""
    command: bool = False
    """Also a chat command, described in the menu by the block ROLE_NAME of LANGUAGE/menu.txt."""
    everywhere: bool = False
    """As a command, it acts in all of the person's courses."""
    needed: Callable[[Asker], bool] | None = None
    """As a command, it prefers the courses of which this is true."""
    studies_only: bool = False
    """A course with no [study] does not have it."""
    listed: Callable[[CourseSettings], bool] | None = None
    """Whether a course's menu shows it, if that depends."""

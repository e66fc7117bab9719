"""One request to the console: what the browser sent, and who sent it."""

from dataclasses import dataclass, replace
from functools import cached_property

from starlette.datastructures import UploadFile

from bot.chat.ask import whole_number
from bot.phrases import say
from bot.replies.reader import Reader
from bot.store.console import LOCAL, ConsoleSession
from bot.store.people import Address, CourseRun, Person
from bot.store.work import Work
from bot.web.console.addresses import Addresses, Sent
from bot.web.console.route import ANYONE, SIGNED_IN, TEACHER, Route
from bot.workflows.access import Actor, is_teacher, staff_actors_at
from bot.workflows.joining.signing_in import session_of
from bot.workflows.paging import PageWanted
from bot.workflows.refusal import RefusedError, without_folder
from engine.errors import InputError

PAGE_SIZE = 50


@dataclass(frozen=True)
class User:
    """Whoever is signed in, with the roles that they hold at this moment."""

    session: ConsoleSession
    address: Address
    person: Person
    actors: list[Actor]
    is_teacher: bool

    @property
    def name(self) -> str:
        return next((actor.name for actor in self.actors if actor.name), self.address.handle)


def user_of(work: Work, secret: str) -> User | None:
    if (session := session_of(work, secret)) is None:
        return None
    address = work.session.get_one(Address, session.address_id)
    person = work.session.get_one(Person, address.person_id)
    user = User(session, address, person, staff_actors_at(work, address), is_teacher(work, address))
    return user if user.actors or user.is_teacher else None


@dataclass(frozen=True)
class Visit:
    """For the length of one transaction."""

    work: Work
    sent: Sent
    signed_in: User | None
    addresses: Addresses

    @cached_property
    def actors(self) -> list[Actor]:
        """Their roles in the course that the path names."""
        theirs = self.signed_in.actors if self.signed_in else []
        return [actor for actor in theirs if actor.course.code == self.sent.path.get("course")]

    def may_use(self, route: Route) -> bool:
        if route.in_course:
            return any(actor.role in route.who for actor in self.actors)
        user = self.signed_in
        return {ANYONE: True, SIGNED_IN: bool(user), TEACHER: bool(user and user.is_teacher)}[route.who[0]]

    @property
    def user(self) -> User:
        assert self.signed_in is not None
        return self.signed_in

    @property
    def actor(self) -> Actor:
        """In the first of the route's roles that they hold."""
        return next(actor for role in self.sent.route.who for actor in self.actors if actor.role == role)

    @property
    def course(self) -> CourseRun:
        return self.actors[0].course

    @property
    def reader(self) -> Reader:
        """Whichever address they signed in by, no wording may name a chat command to them here."""
        return replace(Reader.of(self.actor), channel=LOCAL)

    @property
    def language(self) -> str:
        if self.actors:
            return self.actors[0].language
        return (self.signed_in and self.signed_in.person.language) or self.sent.browser_language

    def say(self, phrase: str, /, **values: object) -> str:
        course = self.course if self.actors else None
        return say(course, phrase, self.language, chat=False, terminal=False, **values)

    def explain(self, error: InputError) -> str:
        words = self.say(error.reason, **error.facts) if isinstance(error, RefusedError) else str(error)
        return without_folder(words, self.course.folder) if self.actors else words

    def url(self, name: str, /, **values: object) -> str:
        """Of the route whose handler has this name. Values that its path doesn't take go in the query."""
        return self.addresses.url(name, self.sent.path.get("course"), values)

    def own_url(self, url: str) -> str | None:
        """A URL that came from outside, if it is a page of the console. Nothing redirects to any other."""
        found = self.addresses.page_at(url, self.sent)
        return self.addresses.url_of(found) if found else None

    def text(self, name: str) -> str:
        """A part of the path, a field of the form or a value in the query. "" if there is none."""
        found = self.sent.path.get(name) or self.sent.form.get(name) or self.sent.query.get(name)
        return _clean(found) if isinstance(found, str) else ""

    def texts(self, name: str) -> list[str]:
        """Of a field that is sent several times, as checkboxes are."""
        found = self.sent.form.getlist(name) or self.sent.query.getlist(name)
        return [_clean(each) for each in found if isinstance(each, str)]

    def number(self, name: str) -> int:
        """0 for anything but a whole number."""
        return whole_number(self.text(name))

    def files(self, name: str) -> list[UploadFile]:
        found = self.sent.form.getlist(name)
        return [each for each in found if isinstance(each, UploadFile) and each.filename]

    def page(self, size: int = PAGE_SIZE) -> PageWanted:
        return PageWanted(self.number("page"), size)


def _clean(text: str) -> str:
    # PostgreSQL refuses NUL in text.
    return text.replace("\r\n", "\n").replace("\0", "").strip()

"""Erasing students for good."""

import hashlib
import hmac
import re
import tomllib
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import closing, suppress
from itertools import islice
from pathlib import Path

from sqlmodel import Session, col, delete, select, update

from bot.store.console import PostedForm, Teacher
from bot.store.database import insert_new, signing_key
from bot.store.drafts import Draft
from bot.store.messages import Message, Purpose, State
from bot.store.people import Address, CourseRun, Enrolment, Forgotten, Link, Person
from bot.store.work import Runtime, Work
from bot.workflows.courses.identity import Identity
from bot.workflows.courses.open import without_people
from engine.course.settings import SETTINGS_FILE

BATCH = 500
Tokeniser = Callable[[str], str]


def forgotten_among(session: Session, course: CourseRun, student_ids: Iterable[str]) -> dict[str, Forgotten]:
    rows = {row.token: row for row in session.exec(select(Forgotten).where(Forgotten.course_id == course.id))}
    if not rows:
        return {}
    token = tokeniser(session, course)
    return {student_id: row for student_id in student_ids if (row := rows.get(token(student_id)))}


def follow_new_ids(
    session: Session, course: CourseRun, roster: Mapping[str, Identity], enrolled: Collection[Identity]
) -> None:
    """Keep erased students erased under the ids of a new roster, and free an id that has gone to another."""
    erased = session.exec(select(Forgotten).where(Forgotten.course_id == course.id)).all()
    if not erased:
        return
    token = tokeniser(session, course)

    def hashed(who: Identity) -> Identity:
        name, email = _plain(who.name), who.email.lower()
        return Identity(token(who.student_id), name and token(name), email and token(email))

    rows = {row.student_id: row for row in map(hashed, roster.values())}
    classmates = set(map(hashed, enrolled))
    moving = {mark for who in classmates if rows.get(who.student_id) != who for mark in (who.name, who.email)}
    by_mark = defaultdict(list)
    for row in rows.values():
        for mark in {row.name, row.email} - {""} if row not in classmates else ():
            by_mark[mark].append(row)

    tokens: dict[str, Forgotten] = {}
    for forgotten in erased:
        was = Identity(forgotten.token, forgotten.name_token, forgotten.email_token)
        new = _erased_id(was, rows.get(was.student_id), [*by_mark[was.email], *by_mark[was.name]], moving)
        tokens[new if new and new not in tokens else _no_id(forgotten)] = forgotten
    changed = {new: forgotten for new, forgotten in tokens.items() if forgotten.token != new}
    for forgotten in changed.values():
        forgotten.token = _no_id(forgotten)  # Two rows can't share a token, even for a moment.
    session.flush()
    for new, forgotten in changed.items():
        forgotten.token = new


def _erased_id(was: Identity, holder: Identity | None, alike: list[Identity], moving: set[str]) -> str | None:
    """The id that an erased student has now. All is hashed. `moving` marks classmates whose rows changed."""

    def compared(row: Identity) -> tuple[tuple[str, str], ...]:
        return (was.email, row.email), (was.name, row.name)

    def likeness(row: Identity) -> tuple[bool, ...]:
        return tuple(bool(old) and old == new for old, new in compared(row))

    def is_another(row: Identity) -> bool:
        differing = [(old, new) for old, new in compared(row) if new and new != old]
        return any(new in moving for _, new in differing) or sum(bool(old) for old, _ in differing) == 2

    kept = holder is None or not is_another(holder)
    if holder and kept and any(likeness(holder)):
        return was.student_id
    # A namesake with another address is a newcomer, unless the ids have plainly shifted.
    fitting = {
        row
        for row in alike
        if not is_another(row)
        if likeness(row)[0] or (row.name not in moving and not (kept and row.email and was.email))
    }
    best = [row for row in fitting if likeness(row) == max(map(likeness, fitting))]
    return best[0].student_id if len(best) == 1 else was.student_id if kept else None


def erase(
    work: Work, course: CourseRun, enrolments: Sequence[Enrolment], *, tell_staff: bool = False
) -> None:
    """Remove all that the database holds on these students, but for a keyed hash of each id and its arm."""
    session = work.session
    token = tokeniser(session, course)
    rows = [
        {"course_id": course.id, "arm": e.arm, "unreported": tell_staff} | tokens_of(e, token)
        for e in enrolments
    ]
    if tell_staff or course.id_questions:
        # Reading the roster again finds the files that still name them, and asks again without them.
        course.roster_hash, course.id_questions = "", []
    # Whoever was erased under one of these ids before is now known by their name and address alone.
    for earlier in forgotten_among(session, course, [e.student_id or "" for e in enrolments]).values():
        earlier.token = _no_id(earlier)
    insert_new(session, Forgotten, rows)
    _unname(session, course, enrolments)
    ids = (enrolment.id for enrolment in enrolments)
    while batch := list(islice(ids, BATCH)):
        people = session.exec(
            select(Address.person_id).join(Link).where(col(Link.enrolment_id).in_(batch))
        ).all()
        invited = select(Message.address_id).where(col(Message.enrolment_id).in_(batch))
        people = [*people, *session.exec(select(Address.person_id).where(col(Address.id).in_(invited)))]
        session.exec(delete(Enrolment).where(col(Enrolment.id).in_(batch)))
        session.exec(update(Person).where(col(Person.id).in_(people)).values(pending=None))
        drop_strangers(work, people)


def sweep(runtime: Runtime) -> None:
    """Finish erasures: drop addresses once their last reply has gone, and old pages from SQLite's log."""
    with runtime.work() as work:
        work.session.exec(
            update(Person)
            .where(col(Person.pending_until) < work.now)
            .values(pending=None, pending_until=None)
        )
        drop_strangers(work)
    if runtime.database.dialect.name == "sqlite":
        with closing(runtime.database.raw_connection()) as connection:
            cursor = connection.cursor()
            # Give way to a long reader rather than stall every writer behind it. The next sweep tries again.
            cursor.execute("PRAGMA busy_timeout")
            (patience,) = cursor.fetchone() or (0,)
            for pragma in ("busy_timeout=50", "wal_checkpoint(TRUNCATE)", f"busy_timeout={patience}"):
                cursor.execute(f"PRAGMA {pragma}")


def drop_strangers(work: Work, people: Sequence[int] | None = None) -> None:
    """Forget addresses that speak for nobody, once nothing waits to be sent to them."""
    waiting = select(Message.id).where(
        Message.address_id == Address.id,
        col(Message.state).in_([State.QUEUED, State.SENDING]) | col(Message.enrolment_id).is_not(None),
    )
    linked = select(Link.id).where(Link.address_id == Address.id)
    teaching = select(Teacher.id).where(Teacher.address_id == Address.id)
    among = [] if people is None else [col(Address.person_id).in_(people)]
    work.session.exec(
        delete(Address).where(~linked.exists(), ~waiting.exists(), ~teaching.exists(), *among),
        execution_options={"synchronize_session": False},
    )
    addressed = select(Address.id).where(Address.person_id == Person.id)
    among = [] if people is None else [col(Person.id).in_(people)]
    work.session.exec(
        delete(Person).where(~addressed.exists(), *among), execution_options={"synchronize_session": False}
    )


def tokeniser(session: Session, course: CourseRun) -> Tokeniser:
    key = signing_key(session).encode()
    return lambda student_id: hmac.new(
        key, f"{course.code}:{student_id}".encode(), hashlib.sha256
    ).hexdigest()


def tokens_of(student: Enrolment, token: Tokeniser) -> dict[str, str]:
    """The columns of Forgotten by which an erased student is known."""
    return {
        "token": token(student.student_id or ""),
        "email_token": student.email and token(student.email.lower()),
        "name_token": student.name and token(_plain(student.name)),
    }


def _no_id(forgotten: Forgotten) -> str:
    """A token that is no id's."""
    return f"none:{forgotten.id}"


def _plain(name: str) -> str:
    return " ".join(sorted(name.casefold().replace(",", " ").split()))


def _unname(session: Session, course: CourseRun, enrolments: Sequence[Enrolment]) -> None:
    """Take the students out of what is stored about the class as a whole."""
    aliases = aliases_in(course)
    mentions = Mentions(
        {e.student_id or "": (e.name, e.email, e.wecom_id, *aliases[e.student_id or ""]) for e in enrolments}
    )
    course.settings_text = without_people(course.settings_text)
    course.problem = mentions.hidden(course.problem)
    for posted in session.exec(select(PostedForm).where(PostedForm.outcome != "")):
        posted.outcome = mentions.hidden(posted.outcome)
    for draft in session.exec(select(Draft).where(Draft.course_id == course.id)):
        mentions.take_out_of(draft)
    own_requests = tuple(f"notice:contact:{enrolment.id}:" for enrolment in enrolments)
    unsent = select(Message).where(
        Message.course_id == course.id, Message.purpose == Purpose.NOTICE, Message.state == State.QUEUED
    )
    for notice in session.exec(unsent).all():
        if notice.key.startswith(own_requests):
            session.delete(notice)
        else:
            notice.text, notice.buttons = mentions.hidden(notice.text), mentions.hidden(notice.buttons)


def aliases_in(course: CourseRun) -> defaultdict[str, list[str]]:
    """What else files call each student, by student_id, as far as course.toml can be read."""
    texts, aliases = [course.settings_text], defaultdict(list)
    with suppress(OSError, ValueError):
        texts.append(Path(course.folder, SETTINGS_FILE).read_text(encoding="utf-8-sig"))
    for text in texts:
        with suppress(ValueError, AttributeError):
            for alias, student_id in tomllib.loads(text).get("exports", {}).get("aliases", {}).items():
                aliases[str(student_id)].append(alias)
    return aliases


def erased_mentions(
    course: CourseRun, people: Mapping[str, tuple[str, str]], forgotten: Collection[str]
) -> "Mentions":
    """The files may still name erased students, and what is found about those must not be stored.

    `people` are the files' students: by id, a name and an e-mail address.
    """
    aliases = aliases_in(course)
    shared = {name for who, (name, _) in people.items() if who not in forgotten}
    return Mentions(
        {
            who: ["" if name in shared else name, email, *aliases[who]]
            for who, (name, email) in people.items()
            if who in forgotten
        }
    )


class Mentions:
    """Finds some students in text, given what each is called by student_id."""

    def __init__(self, called: Mapping[str, Sequence[str]]) -> None:
        self._ids = set(called)
        words = {word for student_id, names in called.items() for word in (student_id, *names)}
        # An id such as 1 can't be told from a week or a count, and by itself names nobody.
        telling = sorted((w for w in words if w and not (w.isdigit() and len(w) < 4)), key=len, reverse=True)
        self._pattern = re.compile(
            rf"(?<![a-zA-Z0-9])({'|'.join(map(re.escape, telling)) or '(?!)'})(?![a-zA-Z0-9])", re.IGNORECASE
        )

    def found_in(self, text: str) -> bool:
        return self._pattern.search(text) is not None

    def hidden(self, text: str) -> str:
        return self._pattern.sub("…", text)

    def take_out_of(self, draft: Draft) -> None:
        leaves = [["" if label in self._ids else label, *rest] for label, *rest in draft.dendrogram["leaves"]]
        draft.dendrogram = draft.dendrogram | {"leaves": leaves}
        draft.doubts = [self.hidden(doubt) for doubt in draft.doubts]
        draft.mistakes = [self.hidden(mistake) for mistake in draft.mistakes]
        questions = [question for question in draft.questions if not self.found_in(str(question))]
        if questions != draft.questions:
            # What held the draft must go on holding it.
            draft.questions, draft.held = questions, draft.approved_at is None

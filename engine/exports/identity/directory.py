"""One student across files that share no key."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cached_property

import pandas as pd

from engine.exports.people import Person
from engine.exports.tables.students_csv import merge_rosters
from engine.names import name_keys

KEYS = ("id", "email", "login")
TELLING = {True: (*KEYS, "number"), False: ("id", "number")}
"""The keys that tell namesakes apart, in a class list and outside one, where people use any e-mail."""


class Directory:
    """The class, and everything that each student is known by. Students are numbered as they are added."""

    def __init__(self, roster: pd.DataFrame) -> None:
        self.roster = roster
        self.ids: list[str] = roster.index.tolist()

    @cached_property
    def students(self) -> list[Person]:
        rows = self.roster[["email", "name", "given_name", "section"]].to_numpy(object).tolist()
        return [
            Person(email=email, name=name, given_name=given, section=part)
            for email, name, given, part in rows
        ]

    @cached_property
    def _index(self) -> dict[str, set[int]]:
        index: dict[str, set[int]] = defaultdict(set)
        logins = self.roster.get("username", self.roster.get("login", [""] * len(self.roster)))
        for student, (student_id, login) in enumerate(zip(self.roster.index, logins, strict=True)):
            for entry in _entries(self.students[student]._replace(id=student_id, login=login)):
                index[entry].add(student)
        return index

    def add(self, person: Person, student_id: str) -> int:
        base, copy = student_id, 1
        while any(self.ids[holder] == student_id for holder in self._holders(f"={student_id.casefold()}")):
            copy += 1
            student_id = f"{base}-{copy}"
        self.students.append(Person())
        self.ids.append(student_id)
        self.rename(len(self.ids) - 1, student_id)
        self.learn(len(self.ids) - 1, person)
        return len(self.ids) - 1

    def rename(self, student: int, student_id: str) -> None:
        self.ids[student] = student_id
        self._index[f"={student_id.casefold()}"].add(student)

    def learn(self, student: int, person: Person) -> None:
        """Remember more that a student is known by. Only their section is ever replaced."""
        if (known := self.students[student]) != person:
            merged = Person._make(old or new for old, new in zip(known, person, strict=True))
            self.students[student] = merged._replace(section=person.section or known.section)
            for entry in _entries(person):
                self._index[entry].add(student)

    def by_key(self, person: Person) -> int | None:
        """The one student with this id, e-mail, login or account number."""
        if len(holders := self._holders(f"={person.id.casefold()}")) == 1:
            return min(holders)
        surest = [f"0{_bare(person.id)}"]
        # Some sites show an id where the name would be.
        shown = "" if self._named(person) else person.name
        likely = [f"={key.casefold()}" for key in (person.email, person.login, shown)] + [
            f"#{_bare(person.number)}"
        ]
        possible = [
            f"={person.email.casefold().partition('@')[0]}",
            f"@{person.login.casefold()}",
            f"@{person.id.casefold()}",
            f"0{_bare(person.number)}",
        ]
        for entries, agreeing in ((surest, ()), (likely, ("id",)), (possible, ("id", "number"))):
            for holders in map(self._holders, entries):
                if len(holders) != 1 or differ(person, known := self.students[min(holders)], agreeing):
                    continue
                # The last sort may be equal by chance, so the names must not differ.
                if (
                    entries is not possible
                    or not (person.name and known.name)
                    or holders <= self._named(person)
                ):
                    return min(holders)
        return None

    def by_name(self, person: Person, listed: bool) -> set[int]:
        """Students of that name whose keys do not contradict it."""
        named = self._named(person)
        return {student for student in named if not differ(person, self.students[student], TELLING[listed])}

    def with_id(self, student_id: str) -> int | None:
        return self.by_key(Person(id=student_id))

    def settle(self, people: Mapping[Person, bool]) -> dict[Person, int | set[int]]:
        """Who each person is, or else who they could be. `people` says whether a class list names them."""
        found: dict[Person, int | set[int]] = {}

        def accept(person: Person, student: int) -> None:
            found[person] = student
            # Anyone can type a name or an address into a meeting, so only class lists supply those.
            self.learn(student, person if people[person] else Person(number=person.number))

        def try_keys() -> None:
            for person in people:
                if not isinstance(found.get(person), int) and (student := self.by_key(person)) is not None:
                    accept(person, student)

        try_keys()
        self._trust_roster_ids()
        for listed in (True, False):
            try_keys()
            waiting = [person for person in people if person not in found and people[person] == listed]
            candidates = {person: self.by_name(person, listed) for person in waiting}
            claims = defaultdict(list)
            for person, students in candidates.items():
                for student in students:
                    claims[student].append(person)
            for person, students in candidates.items():
                rivals = any(
                    differ(person, other, TELLING[listed])
                    for student in students
                    for other in claims[student]
                )
                if len(students) == 1 and not rivals and not person.staff:
                    accept(person, min(students))
                else:
                    found[person] = students
        try_keys()
        return found

    def as_roster(self) -> pd.DataFrame:
        """The roster, with the students and the details that files added."""
        if "students" not in vars(self):
            return self.roster
        columns = ["name", "given_name", "email", "section"]
        learnt = pd.DataFrame(self.students, pd.Index(self.ids, dtype=str), list(Person._fields))[columns]
        return merge_rosters(
            [learnt, self.roster.drop(columns="held").set_axis(learnt.index[: len(self.roster)])]
        )

    def _trust_roster_ids(self) -> None:
        """Where the roster's ids are the platform's, a namesake with another id is someone else."""
        if any(
            known.id == student_id
            for known, student_id in zip(self.students[: len(self.roster)], self.ids, strict=False)
        ):
            for student, student_id in enumerate(self.roster.index):
                self.learn(student, Person(id=student_id))

    def _named(self, person: Person) -> set[int]:
        keys = name_keys(person.other_name) | name_keys(person.name or person.id)
        return set().union(*(self._holders(f" {key}") for key in keys))

    def _holders(self, entry: str) -> set[int]:
        return self._index.get(entry, set())


def differ(one: Person, other: Person, fields: Iterable[str]) -> bool:
    """Whether both have one of these fields, with different values."""
    pairs = ((getattr(one, field), getattr(other, field)) for field in fields)
    return any(first and second and _bare(first) != _bare(second) for first, second in pairs)


def _bare(key: str) -> str:
    """Without the leading zeros that a spreadsheet drops."""
    return (key.lstrip("0") or "0") if key.isdigit() else key.casefold()


def _entries(person: Person) -> list[str]:
    """Index entries, each led by a character for its sort."""
    entries = [f"={getattr(person, field).casefold()}" for field in KEYS]
    entries += [
        f"0{_bare(person.id)}",
        f"#{_bare(person.number)}",
        f"@{person.email.casefold().partition('@')[0]}",
    ]
    entries += [f" {key}" for key in name_keys(person.name)] if person.name else []
    return [entry for entry in entries if len(entry) > 1]

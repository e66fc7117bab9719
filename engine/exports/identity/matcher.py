"""Matching the people in files to the class, and asking where that would be a guess."""

import difflib
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from engine.course.findings import Choice
from engine.course.settings import SETTINGS_FILE, CourseSettings
from engine.errors import InputError
from engine.exports.export import Listing
from engine.exports.findings_builder import FindingsBuilder
from engine.exports.identity.directory import TELLING, Directory, differ
from engine.exports.people import Person
from engine.exports.recognition import WEEKLY_TABLE
from engine.exports.registry import Download, file_settings
from engine.exports.tables.read_tables import plain
from engine.exports.tables.students_csv import ROSTER_FILE
from engine.names import name_keys, name_words
from engine.short_list import some

LEAST_SHARED = 0.25
"""A file that shares less than this with the class, counted either way, is taken for another course's."""
MOST_COMPARED = 10_000
MOST_OFFERED = 6
NOBODY = -1
Found = list[int | set[int]]
"""For each person in a file: the student, NOBODY for staff, or the students that they could be."""


class Matcher:
    def __init__(self, directory: Directory, settings: CourseSettings, downloads: Sequence[Download]) -> None:
        self.directory = directory
        self.settings = settings
        self.aliases = {plain(label): student for label, student in settings.exports.aliases.items()}
        self.staff = {key for label in settings.exports.staff for key in name_keys(label)}
        self.logged: set[int] = set()
        """The students whom any log names."""
        people = [file.export.people for file in downloads if len(file.export.people)]
        self.teachers = {
            key for rows in people for name in rows["name"][rows["staff"]] for key in name_keys(name)
        }

    def admit(self, files: Sequence[Download], known: dict[str, Person]) -> list[str]:
        """Build the class from the files that list it best. Returns those that seem to list another class."""

        def rank(file: Download) -> tuple[Listing, bool]:
            return (
                file.export.listing,
                file.export.listing is Listing.MENTIONS and file.export.events is None,
            )

        lists = [file for file in files if len(file.export.people)]
        best = min(map(rank, lists), default=(Listing.MENTIONS, True))
        if best[0] is Listing.MENTIONS and self.directory.ids:
            return []
        strangers, titles, admitted = [], set[str](), set[Person]()
        familiar = Directory(self.directory.roster.iloc[:0])
        for student_id, person in known.items():
            familiar.add(person, student_id)
        lists = [file for file in lists if rank(file) == best]
        for file in sorted(lists, key=lambda file: (file.uploaded is not None, file.dated)):
            named = file.persons
            people = [
                person for person in named if person not in admitted and self._may_admit(person, best[0])
            ]
            again = sum(person in admitted for person in named)
            items = {plain(item.title) for item in file.export.items if not item.total}
            earlier = self.directory if self.directory.ids else familiar
            shared = sum(bool(_candidates(earlier, person)) for person in people) if earlier.ids else 0
            another_section = len(items & titles) > len(items) / 2
            if _strangers(shared + again, len(people) + again, len(earlier.ids)) and not (
                another_section or file_settings(file.name, self.settings).use
            ):
                strangers.append(file.name)
                continue
            titles |= items
            admitted.update(people)
            self._admit(people)
        return strangers

    def _may_admit(self, person: Person, listing: Listing) -> bool:
        teaches = listing is not Listing.GRADEBOOK and self.teachers & name_keys(person.name)
        return not (person.staff or teaches or self._is_staff(person) or self._alias(person))

    def _admit(self, people: list[Person]) -> None:
        # Everyone is looked up before anyone is added, as two rows of one list are two students.
        known = [_candidates(self.directory, person) if self.directory.ids else set() for person in people]
        added: dict[str, int] = {}
        for person, students in sorted(zip(people, known, strict=True), key=lambda pair: pair[0]):
            label = person.id or person.login or person.email or person.number or person.name
            if not students and label not in added:
                added[label] = self.directory.add(person, label)
            elif len(students) == 1 and self.directory.by_key(person) is not None:
                self.directory.learn(min(students), person)

    def keep(self, known: dict[str, Person], add: bool) -> None:
        """Give students the ids they had before, and keep those whom no file names any more."""
        taken = set(self.directory.ids) if known else set()
        found = self.directory.settle(dict.fromkeys(known.values(), True)) if known else {}
        for student_id, person in known.items():
            if student_id in taken or self._is_staff(person):
                continue
            if isinstance(student := found[person], int) and self.directory.ids[student] not in known:
                self.directory.rename(student, student_id)
            elif add and not self._alias(person) and not (isinstance(student, set) and student):
                self.directory.add(person, student_id)

    def identify(self, files: Sequence[Download]) -> list[Found]:
        ids = pd.Index(self.directory.ids, dtype=object)
        exact = [
            ids.get_indexer(pd.Index(file.export.people["id"])) if file.export.kind == WEEKLY_TABLE else None
            for file in files
        ]
        exact = [None if found is None or (found < 0).any() else found for found in exact]
        named = [file.persons if found is None else [] for file, found in zip(files, exact, strict=True)]
        listed: dict[Person, bool] = {}
        for file, people in zip(files, named, strict=True):
            if file.export.listing < Listing.MENTIONS:
                listed.update(dict.fromkeys(people, True))
            else:
                listed.update({person: False for person in people if person not in listed})
        settled = {person: student for person in listed if (student := self._declared(person)) is not None}
        if open_ones := {person: flag for person, flag in listed.items() if person not in settled}:
            settled |= self.directory.settle(open_ones)
        self.logged = {
            student
            for file, people in zip(files, named, strict=True)
            if file.export.events is not None
            for student in map(settled.get, people)
            if isinstance(student, int)
        }
        return [
            [settled[person] for person in people] if found is None else Found(found.tolist())
            for people, found in zip(named, exact, strict=True)
        ]

    def _declared(self, person: Person) -> int | set[int] | None:
        """What course.toml says of a person."""
        if self._is_staff(person):
            return NOBODY
        if not (alias := self._alias(person)):
            return None if alias is None else self.directory.by_name(person, False)
        if (student := self.directory.with_id(alias)) is None:
            raise InputError(
                f"{SETTINGS_FILE}: exports.aliases names {alias}, who is no student. Give a student's id."
            )
        self.directory.learn(student, Person(number=person.number))
        return student

    def _alias(self, person: Person) -> str | None:
        if not self.aliases:
            return None
        labels = [label for label in map(plain, _labels(person)) if label in self.aliases]
        by_name_only = labels == [plain(person.name)] and person.label != person.name
        # An answer about a bare name says nothing of the people who have that name and an id of their own.
        own_id = bool(person.id or person.login) or self.directory.by_key(person) is not None
        if not labels or (by_name_only and own_id):
            return None
        return self.aliases[labels[0]]

    def _never_a_student(self, student: int) -> bool:
        said = self.settings.exports.students.get(self.directory.ids[student])
        return said is not None and said.left_week == 1

    def _is_staff(self, person: Person) -> bool:
        return bool(self.staff) and any(self.staff & name_keys(label) for label in _labels(person))

    def account_for(
        self, folder: Path, file: Download, found: Found, findings: FindingsBuilder
    ) -> tuple[NDArray[np.intp], list[int], str]:
        """Each person's student; the students it leaves unsure; and why the file is not ours, if so."""
        students = np.array([one if isinstance(one, int) else NOBODY for one in found], dtype=np.intp)
        seen = set(students.tolist()) - {NOBODY}
        rest = np.flatnonzero(students == NOBODY)
        others = {file.persons[at]: found[at] for at in rest}
        clashes = {person: could for person, could in others.items() if isinstance(could, set) and could}
        unknown = sorted(
            person
            for person, could in others.items()
            if could == set() and not (person.staff or self.teachers & name_keys(person.name))
        )
        if file.export.kind == WEEKLY_TABLE and unknown and file.export.weekly is not None:
            position = file.export.people["id"].tolist().index(unknown[0].id)
            row = file.export.weekly.index[file.export.weekly["person"] == position][0]
            raise InputError(
                f"{file.path}, row {row}: student {unknown[0].id} is not in the class. "
                f"Correct the id, or add the student to {folder / ROSTER_FILE}."
            )
        if found:
            notes = [f"students matched: {len(seen):,} of {len(self.directory.ids):,}"]
            if unknown:
                findings.attention[file.name].append(f"not matched, and left out: {some(unknown)}")
            if staff := sorted(set(others) - {*unknown, *clashes}):
                notes.append(f"staff and test accounts, left out: {some(staff)}")
            findings.about[file.name] += notes
        shared = len(seen) + len(clashes)
        if (
            _strangers(shared, shared + len(unknown), len(self.directory.ids))
            and not file_settings(file.name, self.settings).use
        ):
            nameless = not any(student.name for student in self.directory.students)
            hint = f" (to match them by name, add names to {ROSTER_FILE})" if nameless else ""
            return students, [], f"only {shared} of its {shared + len(unknown)} people are in the class{hint}"

        unsure: set[int] = set()
        for person, could in sorted(clashes.items(), key=lambda pair: pair[0]):
            unsure |= could - seen
            findings.attention[file.name].append(f"{person} could be {self._names(could)}, so is not counted")
            if self._alias(person) is None and not all(map(self._never_a_student, could)):
                self._ask_which(file, person, could, findings)
        absent = (
            [student for student in range(len(self.directory.ids)) if student not in seen] if unknown else []
        )
        strays = []
        for person in unknown:
            compared = absent if len(unknown) * len(absent) <= MOST_COMPARED else []
            if alike := {at for at in compared if _alike(person, self.directory.students[at])}:
                unsure |= alike
                self._ask_whether(file, person, alike, findings)
            else:
                strays.append(person)
        if strays and (events := file.export.events) is not None:
            active = {file.persons[at] for at in events["person"].unique()}
            silent = set(absent) - self.logged - unsure
            unsure |= self._ask_about_strays(file, [one for one in strays if one in active], silent, findings)
        return students, sorted(unsure), ""

    def _ask_about_strays(
        self, file: Download, strays: list[Person], silent: set[int], findings: FindingsBuilder
    ) -> set[int]:
        """The students in no log who may be in this one under quite another name."""

        def could_be(person: Person) -> set[int]:
            return {at for at in silent if not differ(person, self.directory.students[at], TELLING[False])}

        # An equal key would have matched, so only which keys a person has can rule a student out.
        sorts = {(bool(person.id), bool(person.number)): person for person in strays}
        candidates = {sort: could_be(person) for sort, person in sorts.items()}
        open_ones = {
            person: could
            for person in strays
            if (could := candidates[bool(person.id), bool(person.number)]) and self._alias(person) is None
        }
        nobody = Choice(
            f"None of the {len(open_ones):,} unmatched people is a student here",
            ("exports", "staff"),
            [person.label for person in open_ones],
        )
        for person, could in islice(open_ones.items(), MOST_OFFERED):
            choices = [*self._choices(person, could), _not_a_student(person)]
            if len(open_ones) > 1 or len(could) > 1:
                choices.insert(0, choices.pop())
            more = " or another student" if len(could) > MOST_OFFERED else ""
            findings.ask(
                f"who:{person.label}",
                f"{file.path.name} names {person}, who is not in the class. "
                f"Is that {self._names(could)}{more}, for whom no log shows any activity?",
                *choices,
                *([nobody] if len(open_ones) > 1 else []),
            )
        return set().union(*candidates.values())

    def _ask_which(self, file: Download, person: Person, could: set[int], findings: FindingsBuilder) -> None:
        keyed = person.label != person.name
        how = (
            "Their profile's address on the platform shows the number."
            if person.label.startswith("user ")
            else ""
        )
        how = how if keyed else "Only a download with ids or e-mail addresses can tell them apart."
        choices = [Choice("Can't tell: leave it blank", ("exports", "aliases", person.label), "")]
        choices += [*self._choices(person, could), _not_a_student(person)] if keyed else []
        text = f"{file.path.name} names {person}, who could be {self._names(could)}. Who is it? {how}"
        findings.ask(f"who:{person.label}", text.strip(), *choices)

    def _ask_whether(
        self, file: Download, person: Person, alike: set[int], findings: FindingsBuilder
    ) -> None:
        text = f"{file.path.name} names {person}, who is not in the class. Is that {self._names(alike)}?"
        findings.ask(f"who:{person.label}", text, *self._choices(person, alike), _not_a_student(person))

    def _choices(self, person: Person, students: set[int]) -> list[Choice]:
        ordered = sorted(students, key=self.directory.ids.__getitem__)[:MOST_OFFERED]
        setting = ("exports", "aliases", person.label)
        return [Choice(self._names({student}), setting, self.directory.ids[student]) for student in ordered]

    def _names(self, students: set[int]) -> str:
        named = (Person(self.directory.ids[at], name=self.directory.students[at].name) for at in students)
        return " or ".join(sorted(map(str, named))[:MOST_OFFERED])


def _not_a_student(person: Person) -> Choice:
    return Choice("Not a student here", ("exports", "staff"), [person.label])


def _labels(person: Person) -> list[str]:
    labels = (person.email, person.id, person.login, person.number and f"user {person.number}", person.name)
    return [label for label in labels if label]


def _candidates(directory: Directory, person: Person) -> set[int]:
    student = directory.by_key(person)
    return directory.by_name(person, True) if student is None else {student}


def _strangers(shared: int, people: int, students: int) -> bool:
    return min(people, students) >= 3 and shared < LEAST_SHARED * min(people, students)


def _alike(person: Person, student: Person) -> bool:
    """A short or misspelt form of a student's name, or the name itself with an id that does not fit."""
    one, other = (sorted(name_words(name)) for name in (person.name or person.id, student.name))
    if not one or not other:
        return False
    if [word for word in one if word.isdigit()] != [word for word in other if word.isdigit()] and len(
        one
    ) == len(other):
        return False
    if set(one) <= set(other) or set(other) <= set(one) or "".join(other) in "".join(one):
        return True
    shared = any(len(word) > 2 and word in other for word in one)
    return difflib.SequenceMatcher(None, " ".join(one), " ".join(other)).ratio() >= (0.7 if shared else 0.85)

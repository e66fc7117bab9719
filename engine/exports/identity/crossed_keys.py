"""Rows whose id is one student's and whose e-mail or name is another's, as when ids were filled down."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from engine.course.findings import Choice
from engine.course.settings import CourseSettings
from engine.exports.export import Listing
from engine.exports.findings_builder import FindingsBuilder
from engine.exports.people import Person
from engine.exports.recognition import WEEKLY_TABLE
from engine.exports.registry import Download, file_settings
from engine.names import name_words
from engine.short_list import some


class Owners:
    """Whose each id, e-mail and name was when it was first seen."""

    def __init__(self, people: Iterable[Person]) -> None:
        self.by_id: dict[str, Person] = {}
        self.emails: set[str] = set()
        self.names: set[frozenset[str]] = set()
        self.sound: set[Person] = set()
        for person in people:
            self.add(person)

    def add(self, person: Person) -> None:
        self.sound.add(person)
        if person.id:
            first = self.by_id.get(person.id, person)
            self.by_id[person.id] = first._replace(
                name=first.name or person.name, email=first.email or person.email
            )
        self.emails.add(person.email.casefold())
        self.names.add(frozenset(name_words(person.name)))

    def crosses(self, person: Person) -> bool:
        if (owner := self.by_id.get(person.id)) is None:
            return False
        name, own_name = (frozenset(name_words(one.name)) for one in (person, owner))
        other_name = bool(name and own_name and name != own_name)
        if person.email and owner.email:
            if person.email.casefold() == owner.email.casefold():
                return other_name and name in self.names
            # A new address or a new surname is no one else's, but a newcomer shares nothing with the owner.
            return person.email.casefold() in self.emails or (
                other_name and (name in self.names or not name & own_name)
            )
        return other_name and name in self.names


def uncross(
    files: Sequence[Download], students: Iterable[Person], settings: CourseSettings, findings: FindingsBuilder
) -> tuple[list[Download], dict[str, list[int]]]:
    """The files without the keys that mislead; and, by file, the people whose rows wait for an answer."""
    lists = [
        file for file in files if file.export.listing < Listing.MENTIONS and file.export.kind != WEEKLY_TABLE
    ]
    owners, mended, waiting = Owners(students if lists else ()), {}, {}
    for file in lists:
        fresh = {at: one for at, one in enumerate(file.persons) if one not in owners.sound}
        crossed = [at for at, person in fresh.items() if owners.crosses(person)]
        for at in fresh.keys() - crossed:
            owners.add(fresh[at])
        if not crossed:
            continue
        go_by = file_settings(file.name, settings).go_by
        people = file.export.people.copy()
        misleading = ["name", "given_name", "email", "login"] if go_by == "id" else ["id"]
        people.loc[people.index[crossed], misleading] = ""
        mended[file] = replace(file, export=replace(file.export, people=people))
        if go_by is None:
            waiting[file.name] = crossed
            rows = some((f"{fresh[at].name or fresh[at].email} has {fresh[at].id}" for at in crossed), 3)
            setting = ("exports", "files", file.name, "go_by")
            findings.ask(
                f"ids:{file.name}",
                f"In {file.name}, some rows have an id that is another student's: {rows}. "
                "They are not used for now. Which is right?",
                Choice("The names and e-mail addresses", setting, "name"),
                Choice("The ids", setting, "id"),
            )
    return [mended.get(file, file) for file in files], waiting

"""Working out whether a new roster's ids still name the people that they did. It stores nothing."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from functools import lru_cache
from typing import NamedTuple

from engine.names import name_words

CLOSE_SPELLING = 0.85
MOST_COMPARED = 10_000
"""Pairs of names. Comparing spellings is slow, and only improves a proposal."""


class Identity(NamedTuple):
    """Who a roster's row, or an enrolment, says that a student is."""

    student_id: str
    name: str = ""
    email: str = ""
    wecom_id: str = ""

    @property
    def name_key(self) -> str:
        """The name, whatever its case, accents, punctuation and order."""
        return " ".join(sorted(_words(self.name)))

    @property
    def address(self) -> str:
        return (self.email or self.wecom_id).strip().lower()


@dataclass
class Matching:
    """How enrolments, by their number, fit a roster. One that is in none of these has left it."""

    certain: dict[int, str] = field(default_factory=dict)
    """The id that each has now."""
    moved: dict[int, str | None] = field(default_factory=dict)
    """The id that each seems to have now, if any, where ids have changed hands."""
    renamed: dict[int, bool] = field(default_factory=dict)
    """Their id has a name that nobody had, and whether that looks like their own respelt."""


def match(stored: Mapping[int, Identity], roster: Mapping[str, Identity], absent: set[int]) -> Matching:
    """`absent` are the enrolments that the last roster lacked as well."""
    matching = Matching(_unchanged(stored, roster, absent))
    kept, held = set(matching.certain.values()), {who.student_id for who in stored.values()}
    rows = {student_id: row for student_id, row in roster.items() if student_id not in kept}
    by_address = {row.address: row for row in rows.values() if row.address}
    people = {
        number: who
        for number, who in stored.items()
        if number not in matching.certain
        # Someone who left a while ago is not taken for a newcomer by a name or an address alone.
        if number not in absent or who.student_id in rows or _agree(who, by_address.get(who.address))
    }
    found = _find_again(people, rows)
    claimed = set(found.values())
    old_names, new_names = ({who.name_key for who in side.values()} - {""} for side in (people, rows))
    for number, who in people.items():
        row, new = rows.get(who.student_id), rows.get(found.get(number, ""))
        namesakes = who.name_key in new_names or bool(row and row.name_key in old_names)
        if row and not namesakes and (new is row or (new is None and row.student_id not in claimed)):
            if _agree(who, row):
                matching.certain[number] = row.student_id
            else:
                matching.renamed[number] = respelt(who, row) or not (who.name and row.name)
        elif row is None and new and new.student_id not in held and _agree(who, new):
            # A roster that arrives after the gradebook may give everyone another id.
            matching.certain[number] = new.student_id
        elif row or new or (namesakes and number not in absent):
            matching.moved[number] = new.student_id if new else None
    return matching


def _agree(who: Identity, row: Identity | None) -> bool:
    """The same address, and no name that says otherwise."""
    if row is None or not who.address or who.address != row.address:
        return False
    return not (who.name and row.name) or respelt(who, row)


def respelt(was: Identity, now: Identity) -> bool:
    """Whether one name is the other with a slip mended, or a part added."""
    one, other = was.name_key.split(), now.name_key.split()
    digits = ([letter for letter in who.name_key if letter.isdigit()] for who in (was, now))
    if not (one and other) or next(digits) != next(digits):
        return False
    if set(one) <= set(other) or set(other) <= set(one):
        return True
    orders = ((one, other), (_words(was.name), _words(now.name)))
    return any(SequenceMatcher(None, " ".join(a), " ".join(b)).ratio() >= CLOSE_SPELLING for a, b in orders)


def _unchanged(
    stored: Mapping[int, Identity], roster: Mapping[str, Identity], absent: set[int]
) -> dict[int, str]:
    owners = defaultdict(list)
    for who in stored.values():
        if who.address:
            owners[who.address].append(who)

    def is_same(who: Identity, row: Identity) -> bool:
        if who == row:
            return True
        readdressed = row.address not in ("", who.address)
        if not (who.name and row.name):
            return not (readdressed and (who.address or row.address in owners))
        namesakes = (other.name_key == who.name_key for other in owners.get(row.address, ()))
        return who.name_key == row.name_key and not (readdressed and any(namesakes))

    same = {
        n: who
        for n, who in stored.items()
        if who.student_id in roster and is_same(who, roster[who.student_id])
    }
    # When a namesake goes or moves, the same name under the same id proves nothing by itself.
    unsure = {who.name_key for n, who in stored.items() if n not in same and n not in absent} - {""}
    return {
        number: who.student_id
        for number, who in same.items()
        if not unsure
        or who.name_key not in unsure
        or (who.address and who.address == roster[who.student_id].address)
    }


def _find_again(people: Mapping[int, Identity], rows: Mapping[str, Identity]) -> dict[int, str]:
    """The row that each person most likely is. Names come first: an address may be made from the id."""
    found: dict[int, str] = {}
    people, rows = dict(people), dict(rows)

    def pair(number: int, student_id: str) -> None:
        found[number] = student_id
        del people[number], rows[student_id]

    keys: tuple[Callable[[Identity], Hashable], ...] = (
        lambda who: who.address and (who.name_key, who.address),
        lambda who: who.name_key,
        lambda who: who.address,
    )
    for key in keys:
        times = Counter(map(key, people.values())), Counter(map(key, rows.values()))
        by_key = {key(row): student_id for student_id, row in rows.items()}
        for number, who in list(people.items()):
            if (own := key(who)) and times[0][own] == times[1][own] == 1:
                pair(number, by_key[own])
    if found and len(people) * len(rows) <= MOST_COMPARED:
        close = [
            (number, student_id)
            for number, who in people.items()
            for student_id, row in rows.items()
            if who.name_key != row.name_key and respelt(who, row) and not _differ(who, row)
        ]
        times = Counter(number for number, _ in close), Counter(student_id for _, student_id in close)
        for number, student_id in close:
            if times[0][number] == times[1][student_id] == 1:
                pair(number, student_id)
    return found


def _differ(one: Identity, other: Identity) -> bool:
    return bool(one.address and other.address) and one.address != other.address


@lru_cache(maxsize=65536)
def _words(name: str) -> tuple[str, ...]:
    return tuple(name_words(name))

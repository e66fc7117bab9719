"""Finding the student whom staff mean. It never guesses."""

from sqlmodel import select

from bot.store.people import STUDENT, Enrolment
from bot.workflows.access import TEACHING, Permit, allowed
from bot.workflows.refusal import RefusedError
from engine.names import folded

LONGEST_NAME = 6
"""In words."""
Who = int | str
"""An enrolment's number; or a student's id, or enough of their name, as typed."""


def student_meant(permit: Permit, who: Who) -> Enrolment:
    student = _in_course(permit, who) if isinstance(who, int) else _by_name(permit, who, then_text=False)[0]
    permit.record(student)
    return student


find_student = allowed(*TEACHING)(student_meant)


@allowed(*TEACHING)
def split_off_student(permit: Permit, line: str) -> tuple[Enrolment, str]:
    """The student whose id or name begins a line, and the rest of the line."""
    return _by_name(permit, line, then_text=True)


def _in_course(permit: Permit, enrolment_id: int) -> Enrolment:
    student = permit.session.get(Enrolment, enrolment_id)
    if student is None or student.course_id != permit.course.id or student.role != STUDENT:
        raise RefusedError("staff.no_such_student", query="")
    return student


def _by_name(permit: Permit, line: str, then_text: bool) -> tuple[Enrolment, str]:
    enrolment_id, rest = _match(permit, line, then_text)
    student = _in_course(permit, enrolment_id)
    id_words = _words(student.student_id or "")
    if student.unidentified and student.name and _words(line)[: len(id_words)] == id_words:
        raise RefusedError("identity.use_the_name", student_id=student.student_id, name=student.name)
    return student, rest.strip()


def _words(text: str) -> list[str]:
    return folded(text).replace(",", " ").replace(":", " ").split()


def _match(permit: Permit, line: str, then_text: bool) -> tuple[int, str]:
    parts = line.split()
    if not parts or not _words(parts[0]):
        raise RefusedError("staff.which_student")
    first = _words(parts[0])[0]
    everyone = select(Enrolment.id, Enrolment.student_id, Enrolment.name).where(
        Enrolment.course_id == permit.course.id, Enrolment.role == STUDENT
    )
    near = [
        (number, student_id or "", name)
        for number, student_id, name in permit.session.connection().execute(everyone).all()
        if first in folded(f"{student_id} {name}")
    ]
    for length in range(min(len(parts), LONGEST_NAME), 0, -1) if then_text else [len(parts)]:
        query = " ".join(parts[:length])
        words = _words(query)
        found = [row for row in near if row[1] == query] or [row for row in near if _words(row[1]) == words]
        found = found or [row for row in near if _includes(_words(row[2]), words)]
        if not then_text:
            found = [row for row in found if sorted(_words(row[2])) == sorted(words)] or found
            found = found or [row for row in near if all(word in folded(row[2]) for word in words)]
        if len(found) > 1 and not query.isascii():
            # Accents that were typed still tell José from Jose.
            found = [row for row in found if query.casefold() in row[2].casefold()] or found
        if len(found) == 1:
            return found[0][0], "".join(line.split(None, length)[length:])
        if found:
            raise RefusedError("staff.several_students", query=query, found=[row[1:] for row in found])
    raise RefusedError("staff.no_such_student", query=parts[0] if then_text else line[:80])


def _includes(name: list[str], words: list[str]) -> bool:
    return all(words.count(word) <= name.count(word) for word in words)

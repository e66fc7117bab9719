"""Finding the draft and the student that staff mean."""

from collections import Counter

from sqlalchemy import ColumnElement, and_, or_
from sqlmodel import col, func, select
from sqlmodel.sql.expression import SelectOfScalar

from bot.store.drafts import Draft, Entry
from bot.store.people import FEEDBACK, STUDENT, CourseRun, Enrolment
from bot.store.work import Work
from bot.workflows.access import Asker, whole_number
from engine.course.timetable import week_due

LONGEST_NAME = 6
"""In words."""
BY_ENROLMENT = "§"
"""Begins a button's argument that is an enrolment's id."""


def drafts(work: Work, course_id: int) -> SelectOfScalar[Draft]:
    """Newest first."""
    ours = select(Draft).where(Draft.course_id == course_id, Draft.rehearsal == work.runtime.preview)
    return ours.order_by(col(Draft.week).desc())


def draft_of(work: Work, course: CourseRun, week: int) -> Draft | None:
    return work.session.exec(drafts(work, course.id).where(Draft.week == week)).first()


def present_draft(work: Work, course: CourseRun) -> Draft | None:
    """The draft that is due to go out, even if a later week has been drafted by hand. Else the newest."""
    week = week_due(course.settings, work.now)
    if week and (due := draft_of(work, course, week)) and not due.released_at:
        return due
    return work.session.exec(drafts(work, course.id).limit(1)).first()


def last_released(work: Work, course: CourseRun) -> Draft | None:
    released = drafts(work, course.id).where(col(Draft.released_at).is_not(None))
    return work.session.exec(released.limit(1)).first()


def earlier_draft(work: Work, draft: Draft) -> Draft | None:
    return work.session.exec(drafts(work, draft.course_id).where(Draft.week < draft.week).limit(1)).first()


def current_draft(asker: Asker) -> Draft:
    draft = present_draft(asker.work, asker.course)
    if draft is None:
        raise asker.refusal("staff.no_draft")
    if asker.audit:
        asker.audit.week, asker.audit.revision = draft.week, draft.revision
    return draft


def visible_entry(asker: Asker, draft: Draft, student: Enrolment) -> Entry | None:
    """A student's entry, unless a study keeps it from teaching staff."""
    mine = select(Entry).where(Entry.draft_id == draft.id, Entry.enrolment_id == student.id)
    return asker.session.exec(mine.where(Entry.treatment == FEEDBACK)).first()


def verdict_counts(work: Work, draft: Draft) -> Counter[str]:
    """Of the students whose verdict teaching staff may see."""
    counted = select(Entry.verdict, func.count()).group_by(col(Entry.verdict))
    visible = counted.where(Entry.draft_id == draft.id, Entry.treatment == FEEDBACK)
    return Counter(dict(work.session.exec(visible).all()))


def is_current_student(work: Work, course: CourseRun) -> ColumnElement[bool]:
    """True of the Enrolment of a student who has not left."""
    return and_(
        col(Enrolment.course_id) == course.id,
        col(Enrolment.role) == STUDENT,
        col(Enrolment.listed),
        or_(col(Enrolment.left_week).is_(None), col(Enrolment.left_week) > course.calendar.week_at(work.now)),
    )


def reference(enrolment_id: int) -> str:
    """What `find_student` takes in place of a name."""
    return f"{BY_ENROLMENT}{enrolment_id}"


def find_student(asker: Asker, line: str, *, then_text: bool = False) -> tuple[Enrolment, str]:
    """The student whose id or name begins the line, and the rest of the line. It never guesses."""
    if line.startswith(BY_ENROLMENT):
        number, _, rest = line[1:].partition(" ")
        enrolment_id = whole_number(number)
    else:
        enrolment_id, rest = _match(asker, line, then_text)
    student = asker.session.get(Enrolment, enrolment_id)
    if student is None or student.course_id != asker.course.id or student.role != STUDENT:
        raise asker.refusal("staff.no_such_student", query="")
    typed_id = _words(line)[: len(_words(student.student_id or ""))] == _words(student.student_id or "")
    if student.unidentified and student.name and typed_id:
        raise asker.refusal("identity.use_the_name", student_id=student.student_id, name=student.name)
    if asker.audit:
        asker.audit.enrolment_id = student.id
    return student, rest.strip()


def _words(text: str) -> list[str]:
    return text.casefold().replace(",", " ").replace(":", " ").split()


def _match(asker: Asker, line: str, then_text: bool) -> tuple[int, str]:
    parts = line.split()
    if not parts or not _words(parts[0]):
        raise asker.refusal("staff.which_student")
    first = _words(parts[0])[0]
    everyone = select(Enrolment.id, Enrolment.student_id, Enrolment.name).where(
        Enrolment.course_id == asker.course.id, Enrolment.role == STUDENT
    )
    if first.isascii():
        # SQLite folds only ASCII, which is enough to spare reading a large class whole.
        holds = (
            col(column).icontains(first, autoescape=True) for column in (Enrolment.student_id, Enrolment.name)
        )
        everyone = everyone.where(or_(*holds))
    near = [
        (number, student_id or "", name)
        for number, student_id, name in asker.session.connection().execute(everyone).all()
        if first in f"{student_id} {name}".casefold()
    ]
    for length in range(min(len(parts), LONGEST_NAME), 0, -1) if then_text else [len(parts)]:
        query = " ".join(parts[:length])
        words = _words(query)
        found = [row for row in near if row[1] == query] or [row for row in near if _words(row[1]) == words]
        found = found or [row for row in near if _includes(_words(row[2]), words)]
        if not then_text:
            found = [row for row in found if sorted(_words(row[2])) == sorted(words)] or found
            found = found or [row for row in near if all(word in row[2].casefold() for word in words)]
        if len(found) == 1:
            return found[0][0], "".join(line.split(None, length)[length:])
        if found:
            raise asker.refusal("staff.several_students", query=query, found=[row[1:] for row in found])
    raise asker.refusal("staff.no_such_student", query=parts[0] if then_text else line[:80])


def _includes(name: list[str], words: list[str]) -> bool:
    return all(words.count(word) <= name.count(word) for word in words)

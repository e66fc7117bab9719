"""Looking closer at a draft. Nothing here computes: it reads what the draft stored."""

import json
from functools import partial

from sqlmodel import col, select

from bot.letter import Button, Letter
from bot.replies import charts as pictures
from bot.store.drafts import Adjustment, Draft, Entry
from bot.store.messages import WEEKLY, Contact, Message
from bot.store.people import FEEDBACK, Enrolment
from bot.workflows.access import Asker
from bot.workflows.courses.find_student import (
    current_draft,
    find_student,
    present_draft,
    reference,
    verdict_counts,
    visible_entry,
)
from bot.workflows.paging import TURN, page_of
from bot.workflows.views.digest import reachable
from engine.feedback.week import VERDICTS

PAGE = 8
RECENT = 5


def atrisk(asker: Asker, argument: str) -> Letter:
    draft = current_draft(asker)
    total = verdict_counts(asker.work, draft)["warning"]
    page = page_of(asker, argument, total, PAGE)
    found = [
        _with_student(asker, entry_id)
        for entry_id in _ranked(asker, draft, "warning", page.offset, page.size)
    ]
    students = [
        {
            "name": student.label,
            "risk": entry.risk,
            "reasons": json.loads(entry.detail)["reasons"],
            "reachable": _is_reachable(asker, student),
        }
        for entry, student in found
    ]
    names = [asker.named_button(student.label[:40], "student", reference(student.id)) for _, student in found]
    buttons = [names[start : start + 2] for start in range(0, len(names), 2)]
    text = asker.say("staff.atrisk", week=draft.week, total=total, page=page, students=students)
    return Letter(text, [*buttons, page.buttons(asker, "atrisk")], in_place=page.turned)


def student(asker: Asker, argument: str) -> Letter:
    session = asker.session
    student, _ = find_student(asker, argument)
    draft = present_draft(asker.work, asker.course)
    entry = visible_entry(asker, draft, student) if draft else None
    detail = json.loads(entry.detail) if entry else None
    weekly = select(Message).where(Message.enrolment_id == student.id, col(Message.purpose).in_(WEEKLY))
    messages = session.exec(weekly.order_by(col(Message.week).desc()).limit(RECENT)).all()
    theirs = select(Contact).where(Contact.enrolment_id == student.id).order_by(col(Contact.id).desc())
    contacts = session.exec(theirs.limit(RECENT)).all()
    text = asker.say(
        "staff.student",
        student=student,
        week=draft and draft.week,
        entry=entry,
        detail=detail,
        reachable=_is_reachable(asker, student),
        in_study=asker.course.settings.study is not None,
        messages=messages,
        contacts=[(asker.local(contact.at), contact) for contact in contacts],
    )
    who = reference(student.id)
    buttons = [asker.button("buttons.their_message", "preview", who)] if entry else []
    buttons.append(asker.button("buttons.add_contact_note", "contact", who))
    if any(contact.open for contact in contacts):
        buttons.insert(0, asker.button("buttons.reply", "reply", who))
    chart = detail and partial(
        pictures.trend, asker.course.folder, asker.language, detail, student.label, student.student_id or ""
    )
    return Letter(text, [buttons], make_attachment=chart or None)


def clusters(asker: Asker, _: str) -> Letter:
    draft = current_draft(asker)
    text = asker.say("staff.clusters", week=draft.week, clusters=draft.clusters)
    if not draft.clusters:
        return Letter(text)
    shown = select(Enrolment.student_id, Enrolment.name).where(
        Enrolment.course_id == asker.course.id,
        col(Enrolment.student_id).in_([leaf[0] for leaf in draft.dendrogram["leaves"]]),
    )
    names = {str(student_id): name for student_id, name in asker.session.exec(shown) if name}
    chart = partial(pictures.dendrogram, asker.course.folder, asker.language, draft.dendrogram, names)
    return Letter(text, make_attachment=chart)


def preview(asker: Asker, argument: str) -> Letter:
    """One student's message. With no name, the whole class's in turn, warnings first."""
    draft = current_draft(asker)
    if argument and not argument.startswith(TURN):
        student, _ = find_student(asker, argument)
        if (entry := visible_entry(asker, draft, student)) is None:
            raise asker.refusal("staff.no_message_for", name=student.label, week=draft.week)
        text, edits = _message(asker, draft, entry, student, place="")
        return Letter(text, [edits])
    order = ("warning", "unsure", "encouragement")
    counts = verdict_counts(asker.work, draft)
    page = page_of(asker, argument, sum(counts.values()), 1)
    offset = page.offset
    for verdict in order:
        if offset < counts[verdict]:
            found = _with_student(asker, _ranked(asker, draft, verdict, offset, 1)[0])
            text, edits = _message(asker, draft, *found, place=f"{page.number}/{page.last}")
            return Letter(text, [page.buttons(asker, "preview"), edits], in_place=page.turned)
        offset -= counts[verdict]
    raise asker.refusal("staff.no_draft")


def rehearsal_sample(asker: Asker, draft: Draft) -> Letter:
    """What `serve --preview` shows staff at the moment that it would have sent: one message of each kind."""
    firsts = [entry_id for verdict in VERDICTS for entry_id in _ranked(asker, draft, verdict, 0, 1)]
    samples = [(student.label, entry.text) for entry, student in map(partial(_with_student, asker), firsts)]
    text = asker.say("staff.rehearsed", week=draft.week, samples=samples)
    return Letter(text, [[asker.button("buttons.preview", "preview")]])


def _message(
    asker: Asker, draft: Draft, entry: Entry, student: Enrolment, place: str
) -> tuple[str, list[Button]]:
    theirs = select(Adjustment.skipped).where(
        Adjustment.draft_id == draft.id, Adjustment.enrolment_id == student.id
    )
    skipped = bool(asker.session.exec(theirs).first())
    text = asker.say(
        "staff.preview",
        name=student.label,
        verdict=entry.verdict,
        place=place,
        text=entry.text,
        skipped=skipped,
        reachable=_is_reachable(asker, student),
    )
    if draft.released_at:
        return text, []
    who, other = reference(student.id), "unskip" if skipped else "skip"
    return text, [
        asker.button("buttons.add_note", "note", who),
        asker.button(f"buttons.{other}", other, f"{who} {draft.week}"),
    ]


def _ranked(asker: Asker, draft: Draft, verdict: str, offset: int, limit: int) -> list[int]:
    """Entries' ids, highest risk first."""
    ranked = select(Entry.id).where(
        Entry.draft_id == draft.id, Entry.treatment == FEEDBACK, Entry.verdict == verdict
    )
    ranked = ranked.order_by(col(Entry.risk).desc(), col(Entry.enrolment_id).desc())
    return list(asker.session.exec(ranked.offset(offset).limit(limit)))


def _with_student(asker: Asker, entry_id: int) -> tuple[Entry, Enrolment]:
    return asker.session.exec(select(Entry, Enrolment).join(Enrolment).where(Entry.id == entry_id)).one()


def _is_reachable(asker: Asker, student: Enrolment) -> bool:
    found = select(Enrolment.id).where(Enrolment.id == student.id, reachable(asker.course))
    return asker.session.exec(found).first() is not None

"""Showing staff a draft's students and messages, and what became of them."""

import io
from collections.abc import Callable, Iterable, Sequence
from functools import partial

from bot.letter import Attachment, Letter
from bot.replies import charts
from bot.replies.reader import Reader, reference
from bot.workflows.views.at_risk import AtRisk
from bot.workflows.views.clusters import Clusters
from bot.workflows.views.deliveries import Delivery
from bot.workflows.views.messages import DraftedMessage, Rehearsed
from bot.workflows.views.student import StudentRecord
from bot.workflows.views.term import TermReport
from bot.workflows.week.follow_up import DeliveryReport
from engine.safe_csv import write_csv


def at_risk(reader: Reader, found: AtRisk) -> Letter:
    names = [reader.named_button(each.name[:40], "student", reference(each.student)) for each in found.warned]
    buttons = [
        *(names[start : start + 2] for start in range(0, len(names), 2)),
        reader.page_buttons(found.page, "atrisk"),
    ]
    students = [vars(each) for each in found.warned]
    return reader.letter(
        "staff.atrisk", buttons, week=found.week, total=found.total, page=found.page, students=students
    )


def student_record(reader: Reader, found: StudentRecord) -> Letter:
    student, contacts = found.student, [(reader.local(contact.at), contact) for contact in found.contacts]
    values = vars(found) | {"contacts": contacts, "in_study": reader.course.settings.study is not None}
    offered = {
        ("reply", "reply"): any(contact.open for contact in found.contacts),
        ("their_message", "preview"): found.entry is not None,
        ("add_contact_note", "contact"): True,
    }
    buttons = [
        reader.student_button(f"buttons.{label}", action, student)
        for (label, action), on in offered.items()
        if on
    ]
    chart = found.detail and partial(
        charts.trend,
        reader.course.folder,
        reader.language,
        found.detail,
        student.label,
        student.student_id or "",
    )
    return Letter(reader.say("staff.student", **values), [buttons], make_attachment=chart or None)


def clusters(reader: Reader, found: Clusters) -> Letter:
    chart = partial(charts.dendrogram, reader.course.folder, reader.language, found.dendrogram, found.names)
    text = reader.say("staff.clusters", week=found.week, clusters=found.clusters)
    return Letter(text, make_attachment=chart if found.clusters else None)


def drafted_message(reader: Reader, found: DraftedMessage) -> Letter:
    student, place, other = found.student, found.place, "unskip" if found.skipped else "skip"
    edits = [
        reader.student_button("buttons.add_note", "note", student),
        reader.student_button(f"buttons.{other}", other, student, found.week),
    ]
    buttons = [reader.page_buttons(place, "preview") if place else [], [] if found.released else edits]
    values = vars(found) | {"name": student.label, "place": f"{place.number}/{place.last}" if place else ""}
    return reader.letter("staff.preview", buttons, **values)


def rehearsed(reader: Reader, found: Rehearsed) -> Letter:
    return reader.letter("staff.rehearsed", [[reader.button("buttons.preview", "preview")]], **vars(found))


def delivery_report(reader: Reader, found: DeliveryReport) -> Letter:
    resends = [
        [reader.student_button("buttons.resend", "resend", each.student, each.message_id)]
        for each in found.troubles
        if each.can_resend
    ]
    values = vars(found) | {
        "troubles": [(found.names[each.student.id], each.purpose, each.state) for each in found.troubles],
        "silent": [found.names[student.id] for student in found.silent],
        "lost": found.week in reader.course.lost_weeks,
    }
    return reader.letter("staff.acks", [*resends, reader.page_buttons(found.page, "acks")], **values)


def term_report(reader: Reader, found: TermReport) -> Letter:
    sheet = partial(term_sheet, found.fetch_rows) if found.weeks else None
    return Letter(reader.say("staff.report", weeks=found.weeks), make_attachment=sheet)


def term_sheet(fetch_rows: Callable[[], list[Delivery]]) -> Attachment:
    rows = (
        (
            *(row.student_id, row.name, row.week, row.verdict, row.risk and round(row.risk, 3), row.state),
            row.acknowledged_at and row.acknowledged_at.isoformat(timespec="seconds"),
        )
        for row in fetch_rows()
    )
    return csv_file(
        "term.csv", ("student_id", "name", "week", "verdict", "risk", "state", "acknowledged_at"), rows
    )


def csv_file(name: str, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> Attachment:
    write_csv(out := io.StringIO(), columns, rows)
    return Attachment(name, out.getvalue().encode("utf-8-sig"))

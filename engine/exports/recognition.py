"""Which reader a table goes to. Each claims a table only on evidence that it is theirs."""

from collections.abc import Callable
from dataclasses import replace

from engine.exports.export import Export
from engine.exports.people import SOMEONE
from engine.exports.readers import blackboard, brightspace, canvas, gradescope, meetings, open_edx, xapi
from engine.exports.readers.columns import looks_like_marks
from engine.exports.readers.moodle import attendance, gradebook, log, quiz, reports, worksheet
from engine.exports.readers.own import mapped, mark_sheet, tables
from engine.exports.tables.read_tables import Sheet
from engine.exports.tables.source import Source
from engine.short_list import some

Readers = dict[str, Callable[[Source], Export | None]]
WEEKLY_TABLE = "weekly table"
EXPLANATIONS = "quiz explanations"
MAPPED = "mapped table"
ROSTER = "roster"
DOCUMENT_READERS: Readers = {"xAPI statements": xapi.read_statements}
"""Of files that are not tables."""
TABLE_READERS: Readers = {
    "Moodle log": log.read_log,
    "Moodle forum": reports.read_forum,
    "Moodle quiz report": quiz.read_quiz,
    "Moodle assignment worksheet": worksheet.read_worksheet,
    "Canvas gradebook": canvas.read_gradebook,
    "Canvas course activity": canvas.read_activity,
    "Canvas quiz analysis": canvas.read_quiz,
    "Canvas class roster": canvas.read_roster,
    "Blackboard gradebook": blackboard.read_gradebook,
    "Brightspace gradebook": brightspace.read_gradebook,
    "Gradescope grades": gradescope.read_course,
    "Gradescope assignment": gradescope.read_assignment,
    "Open edX grade report": open_edx.read_grades,
    "Moodle gradebook": gradebook.read_gradebook,
    "Moodle attendance": attendance.read_attendance,
    "Teams attendance": meetings.read_teams,
    "Zoom attendance": meetings.read_zoom,
    WEEKLY_TABLE: tables.read_weekly_table,
    EXPLANATIONS: tables.read_explanations,
    "Moodle activity completion": reports.read_completion,
    MAPPED: mapped.read_remembered,
    "sheet of marks": mark_sheet.read_mark_sheet,
    ROSTER: tables.read_students,
    "class list": tables.read_class_list,
}
NOT_TABLES = {
    suffix: what
    for what, suffixes in (
        ("a document, not a table. Download it as CSV or XLSX", ".pdf .doc .docx .ppt .pptx .odt .rtf"),
        ("a web page, not a table. Download it as CSV or XLSX", ".html .htm"),
        ("a picture or a recording, not a table", ".png .jpg .jpeg .mp4"),
        ("an archive. Unpack it, and add the tables in it", ".zip .gz .rar .7z"),
        ("a backup of a course. Download the gradebook and the log instead", ".mbz .imscc"),
        ("a Numbers file. Export it as CSV or XLSX", ".numbers"),
    )
    for suffix in suffixes.split()
}


def recognise(source: Source, readers: Readers, tab: Sheet | None = None) -> Export | None:
    source.tab = tab
    for source.kind, reader in readers.items():
        source.grids.clear()
        if export := reader(source):
            return accounted(export, source)
    return None


def accounted(export: Export, source: Source) -> Export:
    """With whatever the reader did not read of its table."""
    if not source.grids:
        return export
    grid = source.grids[-1]
    columns = grid.unread()
    # In a log or a meeting's report, numbers are ids and minutes.
    is_book = export.snapshot and export.marks is not None
    marks = [at for at in columns if is_book and looks_like_marks(grid.headers[at], grid.peek(at))]

    def named(positions: list[int]) -> str:
        return some(dict.fromkeys(" ".join(str(grid.peek(at).name).split())[:40] for at in positions), 12)

    left_out = [f"columns that look like marks, and were not read: {named(marks)}"] if marks else []
    others = [at for at in columns if at not in marks]
    return replace(
        export,
        left_out=(*export.left_out, *left_out, *grid.account_of_rows()),
        notes=(*export.notes, *([f"columns not used: {named(others)}"] if others else [])),
    )


def is_table(source: Source) -> bool:
    start = source.content[:200].lstrip(b"\xef\xbb\xbf \r\n\t")
    return source.path.suffix.lower() not in NOT_TABLES and not start.startswith(
        (b"<", b"{", b"[{", b"[\n", b"%PDF")
    )


def why_unknown(source: Source) -> str:
    if what := NOT_TABLES.get(source.path.suffix.lower()):
        return f"It is {what}"
    if not is_table(source):
        return "It is a web page, a document or data that is not xAPI. Save it as CSV or XLSX"
    mapping = "map its columns in course.toml ([[exports.mappings]])"
    if source.near_misses:
        return f"It looks like a {source.near_misses[0]}. Download it with that, or {mapping}"
    sheet = source.sheet
    headers = some([header[:30] for header in sheet.cells[sheet.header_row()] if header], 8)
    if source.locate(SOMEONE) is None:
        lack = "is headed as a student's id, e-mail or name"
        return f"None of its columns ({headers}) {lack}. Rename one, or {mapping}"
    lack = "hold no marks, register, posts or clicks that can be made out"
    return f"Its columns ({headers}) {lack}. To read it, {mapping}"

"""Commands for the syllabus, and for where students stand by it."""

from pathlib import Path
from typing import Annotated

import typer

from bot.cli.options import CourseArgument, Format, FormatOption, WeekOption
from bot.cli.printing.output import print_table, remark
from engine.errors import InputError

app = typer.Typer()


@app.command()
def syllabus(
    course: CourseArgument,
    table: Annotated[
        Path | None, typer.Option("--from", metavar="FILE", help="A completed table, to put in course.toml.")
    ] = None,
    changes: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="CHANGE", help='Such as "Essay: weight 10". It can be given again.'),
    ] = None,
    checked: Annotated[
        bool, typer.Option("--checked", help="Say that the dates are right, after a rollover.")
    ] = False,
    form: FormatOption = Format.table,
) -> None:
    """Print the syllabus, with a proposal for the work that it lacks, and name its mistakes."""
    from engine.folder.answers import answer
    from engine.folder.contents import read_contents
    from engine.folder.load import survey
    from engine.folder.syllabus.changes import CHECKED, SyllabusChange, amendments
    from engine.folder.syllabus.from_files import proposed_syllabus
    from engine.folder.syllabus.table import COLUMNS, read_syllabus_table, save_syllabus, syllabus_rows
    from engine.standing.checks import mistakes

    found = survey(read_contents(course))
    if table:
        save_syllabus(course, *read_syllabus_table(table, found.settings), found.stated_syllabus)
        remark(f"course.toml now has the syllabus of {table}.")
        found = survey(read_contents(course))
    if edits := [*amendments(found, list(map(SyllabusChange.typed, changes or ()))), *[CHECKED] * checked]:
        found = answer(course, *edits, then=lambda: survey(read_contents(course)))
        remark("course.toml now has the change.")
    shown = found.syllabus if table or edits else proposed_syllabus(found.syllabus, found.table.gradebook)
    rows = list(syllabus_rows(shown, found.settings.topics))
    # A table for a spreadsheet has every column to fill in. One for reading has those in use.
    used = [
        at for at in range(len(COLUMNS)) if form is not Format.table or not at or any(row[at] for row in rows)
    ]
    print_table([COLUMNS[at] for at in used], ([row[at] for at in used] for row in rows), form)
    for mistake in mistakes(found.table, found.settings):
        remark(mistake)
    if found.syllabus.unchecked:
        remark(
            f"These dates come from last term. If they are right, run: headway syllabus {course} --checked"
        )
    if shown != found.syllabus or not rows:
        remark(
            "What course.toml lacks is only proposed. Save this with --format csv, fill in the weights, "
            f"deadlines and pass mark, and run: headway syllabus {course} --from FILE"
        )


@app.command()
def standing(course: CourseArgument, week: WeekOption = None, form: FormatOption = Format.table) -> None:
    """Each student's points secured, the points decided so far, and the mean needed on the rest."""
    from bot.workflows.week import planning
    from engine.folder.load import load_course
    from engine.standing.checks import ledger_of, mistakes, worked_out
    from engine.wording import Wording

    loaded = load_course(course, week)
    known = planning.history_of(loaded)
    loaded = planning.without_forgotten(loaded, known)
    table, shown = loaded.table, planning.feedback_audience(loaded, known)
    ledger = ledger_of(table, loaded.settings)
    if not ledger.scheme.complete:
        cause = " ".join(ledger.scheme.faults) or "It has no weights."
        raise InputError(f"{course}: the syllabus gives no standing. {cause} See: headway syllabus {course}")
    standings = ledger.standings.listed(worked_out(ledger, table))
    rows = (
        (who, *((own.earned, own.decided, own.needed) if own else (None, None, None)))
        for who, own, enrolled in zip(table.students.index, standings, table.enrolled[:, -1], strict=True)
        if enrolled and (shown is None or who in shown)
    )
    print_table(("student_id", "earned", "decided", "needed"), rows, form)
    for mistake in mistakes(table, loaded.settings):
        remark(mistake)
    if loaded.findings.confirmation.items:
        remark(f"Marks that wait for your confirmation are left out. See: headway questions {course}")
    if shown is not None:
        remark(Wording().say("training.study_hides"))

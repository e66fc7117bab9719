"""Commands for the researcher."""

import re
from dataclasses import astuple
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bot.cli.options import CourseArgument, Format, FormatOption
from bot.cli.printing.output import print_json, print_table, printable, remark
from engine.errors import InputError
from engine.short_list import some

if TYPE_CHECKING:
    from bot.store.work import Runtime
    from engine.study.tables import Table

app = typer.Typer(no_args_is_help=True)


def _number(least: float, most: float, meaning: str) -> object:
    return typer.Option(min=least, max=most, metavar="X", help=meaning)


def _column(name: str) -> object:
    return typer.Option(f"--{name}", metavar="COLUMN", help=f"A file's header for {name}, if it is unusual.")


FileArgument = Annotated[Path, typer.Argument(metavar="FILE", help="A CSV file or a spreadsheet.")]


def _runtime() -> "Runtime":
    from bot.cli.terminal import runtime

    return runtime()


def _open(course: Path) -> "tuple[Runtime, int]":
    from bot.workflows.study.running import open_study

    runtime = _runtime()
    return runtime, open_study(runtime, course)


def _open_recorded(course: Path) -> "tuple[Runtime, int]":
    from bot.workflows.study.running import require_recorded

    require_recorded(course)
    return _open(course)


def _show(results: "Table", form: Format) -> None:
    if form is Format.table:
        print(printable(results.title))
        print_table([column.label for column in results.columns], results.cells, form)
    else:
        print_table(*results.flat(), form)


def _name_unknown(ids: tuple[str, ...], most: int = 20) -> None:
    """A no beside a mistyped id would otherwise leave its student in the study."""
    if ids:
        remark(f"Not in the course, so passed over: {some(ids, most)}. Check them for slips.")


@app.command()
def power(
    course: Annotated[Path | None, typer.Argument(metavar="[COURSE]", help="A course folder.")] = None,
    sizes: Annotated[
        tuple[int, int] | None, typer.Option(metavar="N N", help="Two arms' sizes, in place of a course.")
    ] = None,
    correlation: Annotated[
        float | None, _number(0, 0.99, "Of pre-test with post-test. Else several.")
    ] = None,
    analysed: Annotated[float, _number(0.01, 1, "The share who will consent and take both tests.")] = 1,
    sd: Annotated[float | None, _number(0, 1e6, "The post-test's SD, to have the effect in points.")] = None,
    alpha: Annotated[float, _number(0.001, 0.2, "The two-sided significance level.")] = 0.05,
    power: Annotated[float, _number(0.5, 0.99, "The chance of detecting the effect.")] = 0.8,
    icc: Annotated[float, _number(0, 0.9, "The share of the variance that lies between classes.")] = 0.05,
    form: FormatOption = Format.table,
) -> None:
    """The smallest effect that the class can detect. Stores nothing."""
    from engine.study.statistics import analysis
    from engine.study.statistics.power import Assumptions, Size, power_table

    if course and not sizes:
        from bot.workflows.study.running import arm_sizes

        arms = arm_sizes(course)
    elif sizes and not course:
        arms = {"first": Size(sizes[0]), "second": Size(sizes[1])}
    else:
        raise InputError("Give either a course folder or two sizes, as in: --sizes 33 29")
    correlations = (0.0, 0.3, 0.5, 0.7) if correlation is None else (correlation,)
    _show(power_table(arms, Assumptions(correlations, alpha, power, analysed, icc, sd)), form)
    remark(analysis.remark("power", power=power, level=alpha, analysed=analysed, arms=len(arms)))
    if all(size.classes == 1 for size in arms.values()):
        remark(analysis.remark("one_class_each"))


@app.command()
def assign(
    course: CourseArgument,
    listing: Annotated[
        bool, typer.Option("--list", help="Print each student's arm, not the balance.")
    ] = False,
    correct: Annotated[
        str | None,
        typer.Option(metavar="REASON", help="Give the arms afresh after a slip. The report will say so."),
    ] = None,
    form: FormatOption = Format.table,
) -> None:
    """Give each student an arm, and show the balance. Once a weekly message has gone, no arm changes."""
    from bot.workflows.study.running import assign_arms

    if correct is not None:
        from bot.cli.terminal import at_terminal
        from bot.workflows.study.correction import correct_arms
        from engine.study.statistics import analysis

        with at_terminal(course) as actor:
            correction = correct_arms(actor, correct)
        remark(analysis.remark("corrected", correction=correction))
    assigned = assign_arms(_runtime(), course)
    if listing:
        print_table(("student_id", "arm"), assigned.arms.items(), form)
    else:
        _show(assigned.balance, form)
    for line in assigned.remarks:
        remark(line)


@app.command()
def consent(
    course: CourseArgument,
    file: FileArgument,
    version: Annotated[str, typer.Option(help="The version of the form that they signed.")] = "paper",
) -> None:
    """Record research consent given on paper. The file has student_id and consent (yes or no)."""
    from bot.workflows.study.imports import import_consents

    if not re.fullmatch(r"\w[\w .-]{0,39}", version):
        raise InputError(
            "--version takes a short name of letters, digits, dots and hyphens, such as paper-2."
        )
    done = import_consents(*_open(course), file, version)
    remark(f"Recorded: {done.stored}. Left as answered in the bot: {done.passed_over}.")
    _name_unknown(done.unknown)


@app.command()
def questionnaire(
    name: Annotated[str, typer.Argument(help="cognitive_load or psychological_quality.")] = "cognitive_load",
) -> None:
    """Print a shipped questionnaire's definition. Start your own from it."""
    from engine.study.instrument import find_instrument

    print(find_instrument(name).read_text(encoding="utf-8"), end="")


@app.command()
def answers(
    course: CourseArgument,
    name: Annotated[str, typer.Argument(metavar="QUESTIONNAIRE", help="Its name in course.toml.")],
    file: FileArgument,
    week: Annotated[
        int | None, typer.Option(min=1, metavar="K", help="The week in which it was asked.")
    ] = None,
) -> None:
    """Import a questionnaire's answers. The file has student_id and a column for each item."""
    from bot.workflows.study.imports import import_answers

    done = import_answers(*_open(course), name, file, week)
    remark(f"Rows stored: {done.stored}. No consent: {done.passed_over}.")
    _name_unknown(done.unknown)


@app.command()
def score(
    definition: Annotated[
        str, typer.Argument(metavar="QUESTIONNAIRE", help="A shipped one's name, or a definition's file.")
    ],
    file: FileArgument,
    each: Annotated[bool, typer.Option("--students", help="Print each student's scores instead.")] = False,
    id_column: Annotated[str | None, _column("id")] = None,
    form: FormatOption = Format.table,
) -> None:
    """Score any file of answers, with Cronbach's alpha. Stores nothing."""
    from engine.study import questionnaires
    from engine.study.instrument import find_instrument, read_instrument, shipped_names

    instrument = read_instrument(
        find_instrument(definition) if definition in shipped_names() else Path(definition)
    )
    given = questionnaires.read_answers(file, instrument, id_column=id_column)
    if each:
        scores = questionnaires.score(given, instrument)
        if "week" in given:
            scores.insert(0, "week", given["week"].to_numpy())
        print_table(["student_id", *scores.columns], scores.itertuples(), form)
    elif "week" in given:
        rounds = given.groupby("week")
        rows = [
            (week, *astuple(one))
            for week, own in rounds
            for one in questionnaires.reliability(own, instrument)
        ]
        print_table(("week", "scale", "items", "n", "alpha"), rows, form)
    else:
        print_table(
            ("scale", "items", "n", "alpha"),
            map(astuple, questionnaires.reliability(given, instrument)),
            form,
        )


@app.command()
def analyze(
    source: Annotated[
        Path,
        typer.Argument(metavar="COURSE | FILE", help="A course, or a table of student_id, arm, pre, post."),
    ],
    outcome: Annotated[
        str | None, typer.Option(metavar="NAME", help="A course's questionnaire, in place of its post-test.")
    ] = None,
    control: Annotated[
        str | None, typer.Option(metavar="ARM", help="The arm of a file that differences are measured from.")
    ] = None,
    id_column: Annotated[str | None, _column("id")] = None,
    arm: Annotated[str | None, _column("arm")] = None,
    pre: Annotated[str | None, _column("pre")] = None,
    post: Annotated[str | None, _column("post")] = None,
    form: FormatOption = Format.table,
) -> None:
    """The ANCOVA of the post-test by arm. The pre-test is the covariate."""
    from engine.study.statistics.analysis import POST, analyse_file
    from engine.study.statistics.analysis_tables import analysis_tables, as_json

    headers = {"student_id": id_column, "arm": arm, "pre": pre, "post": post}
    if source.is_dir():
        from bot.workflows.study.results import analyse_course

        if control or any(headers.values()):
            raise InputError("--control and the column options are for a file. A course has them in [study].")
        analysis = analyse_course(*_open_recorded(source), outcome or POST)
    elif outcome:
        raise InputError("--outcome is for a course. For a file, name the columns with --pre and --post.")
    else:
        analysis = analyse_file(source, headers, control)
    if form is Format.json:
        print_json(as_json(analysis))
    elif form is Format.csv:
        _show(analysis_tables(analysis)[0], form)
    else:
        for results in analysis_tables(analysis):
            _show(results, form)
            print()
    for note in analysis.notes:
        # Beside the tables they are part of the result, and belong in a saved copy of it.
        (print if form is Format.table else remark)(printable(note))


@app.command()
def report(
    course: CourseArgument,
    out: Annotated[Path, typer.Option("--out", "--html", metavar="FILE", help="The page.")] = Path(
        "study-report.html"
    ),
    tables: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Also save each table as CSV, Markdown and LaTeX.")
    ] = None,
) -> None:
    """One self-contained page, from participant flow to methods."""
    from bot.workflows.study.results import write_report

    write_report(*_open_recorded(course), out, tables=tables)
    remark(f"Wrote {out}" + (f", and the tables to {tables}." if tables else "."))


@app.command()
def export(
    course: CourseArgument,
    out: Annotated[Path, typer.Option(metavar="FOLDER", help="Where the files go.")] = Path("study-export"),
) -> None:
    """Tidy, pseudonymous files with a codebook. Only those who agreed to the research are in them."""
    from bot.workflows.study.results import write_export

    for line in write_export(*_open_recorded(course), out):
        remark(line)


@app.command()
def purge(
    course: CourseArgument,
    yes: Annotated[
        bool, typer.Option("--yes", help="Do it. Without this, it only says what would go.")
    ] = False,
) -> None:
    """Erase every student from the database for good. Lists the files that still name them."""
    from bot.cli.inviting import erase
    from bot.cli.terminal import operating
    from bot.workflows.platforms.connecting import disconnect
    from bot.workflows.privacy.forgetting import all_students, course_to_erase_from

    run = course_to_erase_from(_runtime(), course)
    with operating(run.id) as actor:
        students = set(all_students(actor))
    if not yes:
        raise InputError(
            f"This erases all {len(students)} students of {run.code} from the database, with their messages, "
            "consents and answers, and can't be undone. Save the report and the export first, then add --yes."
        )
    done = f"Students erased: {len(students)}. No later import brings them back. Backups still hold them."
    if run.settings.platform:
        with operating(run.id) as actor:
            disconnect(actor)
    erase(run, course, students, done)

"""Commands that set up a course folder and show how it was read."""

import re
import shlex
import sys
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bot.cli.options import CourseArgument, Format, FormatOption, WeekOption
from bot.cli.output import print_table, printable, remark
from engine.course.findings import Choice, FileReport, Question
from engine.errors import InputError

if TYPE_CHECKING:
    from engine.folder.contents import Contents
    from engine.folder.load import Course

app = typer.Typer()


@app.command()
def init(
    course: CourseArgument,
    more: Annotated[list[Path] | None, typer.Argument(metavar="", hidden=True)] = None,
    downloads: Annotated[
        list[Path] | None,
        typer.Option("--from", metavar="FILES", help="Downloads, or folders of them, to start from."),
    ] = None,
    name: Annotated[str | None, typer.Option(help="As students know it. By default, the folder's.")] = None,
    weeks: Annotated[int, typer.Option(min=1, max=52, help="Weeks in the term, breaks included.")] = 16,
    start: Annotated[
        datetime | None, typer.Option(formats=["%Y-%m-%d"], help="The first day of week 1.")
    ] = None,
    timezone: Annotated[str | None, typer.Option(help="Such as Europe/Dublin.")] = None,
    language: Annotated[str, typer.Option(help="Of the messages: en or zh.")] = "en",
    contact: Annotated[str, typer.Option(help="The person that students are told to turn to.")] = "",
) -> None:
    """Make a commented course folder."""
    from engine.course.settings import SETTINGS_FILE
    from engine.folder.new import EXPORTS_FOLDER, create_course

    if more and not downloads:
        raise InputError(f"Name one course folder. To start from files: headway init {course} --from FILES")
    sources = [*(downloads or ()), *(more or ())]
    if missing := [source for source in sources if not source.exists()]:
        raise InputError(f"{missing[0]} does not exist. Check its name and place.")
    details = (
        name or course.resolve().name,
        weeks,
        start.date() if start else None,
        timezone,
        language,
        contact,
    )

    def create(folder: Path) -> None:
        settings = folder / SETTINGS_FILE
        was_there = settings.exists()
        try:
            create_course(folder, *details)
        except OSError:
            if not was_there:  # Half a course.toml, as on a full disk, would refuse the next try.
                settings.unlink(missing_ok=True)
            raise

    if not sources:
        create(course)
        remark(f"Made {course}. Put downloads in its {EXPORTS_FOLDER} folder and run: headway check {course}")
        return
    from engine.folder.uploads import start_from

    start_from(course, sources, create)
    remark(f"Made {course}. Look over its course.toml, above all weeks, start and timezone.\n")
    check(course)


@app.command()
def add(
    course: CourseArgument,
    files: Annotated[list[Path], typer.Argument(metavar="FILES...", help="Downloads, untouched.")],
) -> None:
    """Check downloads against a course, and file them under today's date."""
    from engine.exports.tables.read_tables import read_bytes
    from engine.folder.uploads import add_upload

    for path in files:
        _print_report(add_upload(course, path.name, read_bytes(path), datetime.now(UTC)))


@app.command()
def check(course: CourseArgument, week: WeekOption = None) -> None:
    """Show what was understood from each file and what is missing; at a terminal, ask what is open."""
    from engine.feedback.check_overrides import rehearse
    from engine.wording import Wording

    found = _survey(course, week)
    wording = Wording(course)
    wording.check()
    rehearse(wording, found.settings)
    _print_findings(found)
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        _print_questions(found)
        return
    asked: set[str] = set()
    # An answer can settle other questions or raise new ones, so the folder is read again after each.
    while question := next((each for each in found.findings.questions if each.key not in asked), None):
        asked.add(question.key)
        _print(f"\n{question.text}", *_choice_lines(question))
        while (reply := typer.prompt("Answer, or s to skip", default="a")).lower() != "s":
            try:
                _answer(course, question, _chosen(question, reply))
            except InputError as error:
                remark(str(error))
            else:
                found = _survey(course, week)
                break
    if asked:
        _print(f"\nThe answers are saved. Questions still open: {len(found.findings.questions)}.")


@app.command("answer")
def answer_question(
    course: CourseArgument,
    key: Annotated[str, typer.Argument(metavar="QUESTION", help="Its key, as `headway check` shows it.")],
    reply: Annotated[str, typer.Argument(metavar="ANSWER", help="A choice's letter, or a number.")],
    week: WeekOption = None,
) -> None:
    """Answer an open question, without a prompt."""
    question = next((each for each in _survey(course, week).findings.questions if each.key == key), None)
    if question is None:
        raise InputError(f"{course} has no open question {key}. To list them, run: headway check {course}")
    remark(_answer(course, question, _chosen(question, reply)))


@app.command()
def table(course: CourseArgument, week: WeekOption = None, form: FormatOption = Format.table) -> None:
    """Print the weekly table as it was read."""
    from engine.folder.load import load_course

    found = load_course(course, week)
    frame = found.table.to_frame()
    columns = [
        [int(value) if value.is_integer() else value for value in frame[name].round(4).tolist()]
        for name in frame.columns[2:]
    ]
    print_table(
        list(frame.columns), zip(frame["student_id"], frame["week"].tolist(), *columns, strict=True), form
    )
    for line in (*found.findings.doubts, *(question.text for question in found.findings.questions[:5])):
        remark(line)
    if questions := len(found.findings.questions):
        remark(
            f"Open questions: {questions}. What they concern is blank until you run: headway check {course}"
        )


def _survey(course: Path, week: int | None) -> "Course":
    from engine.folder.contents import read_contents
    from engine.folder.load import survey

    found = survey(contents := read_contents(course), week)
    questions = (*_id_questions(contents), *found.findings.questions)
    return replace(found, findings=replace(found.findings, questions=questions))


def _id_questions(contents: "Contents") -> list[Question]:
    """Only a course that is in the database can have any, and this never creates one."""
    from bot.channels.registry import read_config

    if contents.settings.id is None or read_config().database_is_unmade:
        return []
    from bot.cli.terminal import id_questions_in

    return id_questions_in(contents)


def _answer(course: Path, question: Question, choice: Choice) -> str:
    """Act on a choice, and say what was done."""
    if choice.setting:
        from engine.folder.answers import answer

        answer(course, choice)
        return f"course.toml now has {'.'.join(choice.setting)}: {choice.label}."
    from bot.cli.terminal import at_terminal
    from bot.replies.questions import identified
    from bot.replies.reader import Reader
    from bot.workflows.courses.questions import identify

    with at_terminal(course, roster=True) as actor:
        return identified(Reader.of(actor), identify(actor, question.key, str(choice.value)))[0].text


def _chosen(question: Question, reply: str) -> Choice:
    letters = dict(zip("abcdefghij", question.choices, strict=False))
    if choice := letters.get(reply.strip().lower()):
        return choice
    if question.takes_number and re.fullmatch(r"\d+([.,]\d+)?", reply.strip()):
        number = float(reply.replace(",", "."))
        return Choice(
            f"{number:g}", question.choices[0].setting, int(number) if number.is_integer() else number
        )
    raise InputError(f"Answer with {', '.join(letters)}{' or a number' if question.takes_number else ''}.")


def _print(*lines: str) -> None:
    print(printable("\n".join(lines)))


def _print_report(report: FileReport) -> None:
    _print(f"{report.name}: {report.kind}", *(f"  {note}" for note in report.notes))


def _print_findings(course: "Course") -> None:
    findings, weekly = course.findings, course.table
    for report in findings.files:
        _print_report(report)
    covered = f"up to week {weekly.week} of {course.settings.weeks}" if weekly.week else "no whole week yet"
    students = "1 student" if len(weekly.students) == 1 else f"{len(weekly.students):,} students"
    signals = f" Signals: {', '.join(weekly.signals)}." if weekly.signals else ""
    _print(
        f"\n{course.settings.name}: {students}, {covered}.{signals}".removeprefix(
            "" if findings.files else "\n"
        )
    )
    for heading, lines in (
        ("Newly marked, and the files can't tell whether students may see it yet", findings.newly_marked),
        ("Reasons to hold this week's draft", findings.doubts),
        ("Worth knowing", findings.remarks),
    ):
        if lines:
            _print(f"\n{heading}:", *(f"  {line}" for line in lines))


def _print_questions(course: "Course") -> None:
    if questions := course.findings.questions:
        _print("\nOpen questions, which hold the draft:")
        for question in questions:
            _print(f"  [{question.key}] {question.text}", *_choice_lines(question))
        example = shlex.join(["headway", "answer", str(course.folder), questions[0].key, "a"])
        _print(f"\nRun this at a terminal to be asked them, or answer one like this: {example}")


def _choice_lines(question: Question) -> Iterator[str]:
    for letter, choice in zip("abcdefghij", question.choices, strict=False):
        yield f"    {letter}) {choice.label}{' (proposed)' if letter == 'a' else ''}"
    if question.takes_number:
        yield "    or any number"

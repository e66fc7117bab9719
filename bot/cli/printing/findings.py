"""Showing, at a terminal, what reading a course folder found out."""

import shlex
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from bot.cli.printing.output import printable, remark
from engine.course.confirmation import KEY
from engine.course.findings import LETTERS, FileReport, Findings, Question
from engine.short_list import some

if TYPE_CHECKING:
    from engine.folder.load import Course


def print_lines(*lines: str) -> None:
    print(printable("\n".join(lines)))


def command(*words: object) -> str:
    return shlex.join(["headway", *map(str, words)])


def print_report(report: FileReport, everything: bool = False) -> None:
    notes = (*report.attention, *report.notes, *(report.items if everything else ()))
    print_lines(f"{report.name}: {report.kind}", *(f"  {note}" for note in notes))


def print_summary(course: "Course") -> None:
    table = course.table
    covered = f"up to week {table.week} of {course.settings.weeks}" if table.week else "no whole week yet"
    count = int((~(table.students["left_week"] <= max(table.week, 1))).sum())
    left = len(table.students) - count
    gone = f" ({left:,} more {'has' if left == 1 else 'have'} left)" if left else ""
    signals = f" Signals: {', '.join(table.signals)}." if table.signals else ""
    print_lines(f"{course.settings.name}: {count:,} student{'s' * (count != 1)}{gone}, {covered}.{signals}")


def print_open(course: "Course") -> None:
    """What needs an answer, and how to give it without a prompt."""
    findings = course.findings
    if (confirmation := findings.confirmation).items:
        print_lines("", f"[{confirmation.key}] {confirmation_question(course)}", *reply_lines(course))
        example = f"{confirmation.items[-1].title}: hidden"
        print_lines(
            f"To accept: {command('answer', course.folder, KEY, 'yes')}",
            f"With a change: {command('answer', course.folder, KEY, 'yes', example)}",
        )
    if questions := findings.questions:
        print_lines("\nOpen questions, which hold the draft:")
        for question in questions:
            print_lines(f"  [{question.key}] {question.text}", *choice_lines(question))
        example = command("answer", course.folder, questions[0].key, "a")
        print_lines(f"Run this at a terminal to be asked them, or answer one like this: {example}")


def print_rest(course: "Course", everything: bool) -> None:
    findings = course.findings
    _print_under("Reasons to hold this week's draft", findings.doubts)
    _print_under("Worth knowing", (*findings.remarks, *(findings.downloads if everything else ())))
    shown = [report for report in findings.files if everything or not report.earlier]
    if shown:
        print()
    for report in shown:
        print_report(report, everything)
    if not everything:
        earlier = len(findings.files) - len(shown)
        rest = f"the earlier files ({earlier}), each item" if earlier else "each item"
        print_lines(f"\nFor {rest} and what else to download: {command('check', course.folder, '--all')}")


def confirmation_question(course: "Course") -> str:
    from engine.folder.confirmation_text import question_text
    from engine.wording import Wording

    return question_text(course.findings.confirmation, Wording(course.folder).say)


def reply_lines(course: "Course") -> Iterator[str]:
    from engine.wording import Wording

    wording = Wording(course.folder)
    for reply in course.findings.confirmation.replies[1:]:
        yield f"    {reply}: {wording.say(f'marks.{reply.name.lower()}')}"


def choice_lines(question: Question) -> Iterator[str]:
    for letter, choice in zip(LETTERS, question.choices, strict=False):
        yield f"    {letter}) {choice.label}{' (proposed)' if letter == 'a' else ''}"
    if question.takes_number:
        yield "    or any number"


def remark_assumed_yes(findings: Findings, course: Path) -> None:
    """For output that was made from marks that still wait."""
    if findings.newly_marked:
        remark(
            f"This shows what a yes to the new marks would give: {some(findings.newly_marked, 12)}. "
            f"No student hears of them until then. See: {command('questions', course)}"
        )


def _print_under(heading: str, lines: Iterable[str]) -> None:
    if indented := [f"  {line}" for line in lines]:
        print_lines(f"\n{heading}:", *indented)

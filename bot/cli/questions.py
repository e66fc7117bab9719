"""Commands that show what a course's files leave open, and take the answers."""

import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bot.cli.options import CourseArgument, Format, FormatOption, WeekOption
from bot.cli.printing import findings as shown
from bot.cli.printing.output import print_table, remark
from engine.course.confirmation import KEY, Acceptance, Change
from engine.course.findings import Question
from engine.errors import InputError

if TYPE_CHECKING:
    from engine.folder.load import Course

app = typer.Typer()
SKIP = "s"


@app.command()
def check(
    course: CourseArgument,
    week: WeekOption = None,
    everything: Annotated[bool, typer.Option("--all", help="Report on every file and item.")] = False,
) -> None:
    """Show what needs an answer, and what was understood from the latest files; at a terminal, ask."""
    from engine.feedback.check_overrides import rehearse
    from engine.wording import Wording

    found = _survey(course, week)
    wording = Wording(course)
    wording.check()
    rehearse(wording, found.settings)
    interactive = sys.stdin.isatty() and sys.stdout.isatty()
    shown.print_summary(found)
    if not interactive:
        shown.print_open(found)
    shown.print_rest(found, everything)
    if interactive and (found.findings.questions or found.findings.newly_marked):
        findings = _ask_about_marks(_ask_questions(found, week)).findings
        shown.print_lines(f"\nQuestions still open: {len(findings.questions) + bool(findings.newly_marked)}.")


@app.command()
def questions(course: CourseArgument, week: WeekOption = None, form: FormatOption = Format.table) -> None:
    """List the open questions and the confirmation of new marks, each with its proposed answer."""
    found = _survey(course, week)
    rows = [(each.key, each.text, each.choices[0].label) for each in found.findings.questions]
    if (confirmation := found.findings.confirmation).items:
        rows.append(
            (confirmation.key, " ".join(shown.confirmation_question(found).split()), Acceptance.YES.value)
        )
    print_table(("key", "question", "proposed"), rows, form)


@app.command()
def answer(
    course: CourseArgument,
    key: Annotated[str, typer.Argument(metavar="QUESTION", help="Its key, as `headway questions` shows it.")],
    replies: Annotated[
        list[str],
        typer.Argument(
            metavar="ANSWER...",
            help='A choice, or a number. For marks: yes, and any changes such as "Lab: hidden".',
        ),
    ],
    week: WeekOption = None,
) -> None:
    """Answer an open question or confirm new marks, without a prompt."""
    found = _survey(course, week)
    if key.partition(":")[0] == KEY:
        _answer_marks(found, key, replies)
    elif question := next((each for each in found.findings.questions if each.key == key), None):
        _answer(found, question, " ".join(replies))
    else:
        raise InputError(
            f"{course} has no open question {key}. To list them, run: {shown.command('questions', course)}"
        )


def _ask_questions(found: "Course", week: int | None) -> "Course":
    asked: set[str] = set()
    # An answer can settle other questions or raise new ones, so the folder is read again after each.
    while question := next((each for each in found.findings.questions if each.key not in asked), None):
        asked.add(question.key)
        shown.print_lines(f"\n{question.text}", *shown.choice_lines(question))
        while (reply := typer.prompt(f"Answer, or {SKIP} to skip", default="a")).lower() != SKIP:
            try:
                _answer(found, question, reply)
            except InputError as error:
                remark(str(error))
            else:
                found = _survey(found.folder, week)
                break
    return found


def _ask_about_marks(found: "Course") -> "Course":
    while (confirmation := found.findings.confirmation).items:
        shown.print_lines("", shown.confirmation_question(found), *shown.reply_lines(found))
        prompt = f'Answer, or a change such as "1: hidden" or "1: out of 50", or {SKIP} to skip'
        if (reply := typer.prompt(prompt, default=Acceptance.YES.value)).lower() == SKIP:
            break
        try:
            found = _answer_marks(found, confirmation.key, [reply])
        except InputError as error:
            remark(str(error))
    return found


def _answer(found: "Course", question: Question, reply: str) -> None:
    choice = question.chosen(reply)
    if choice.setting:
        from engine.folder.answering import record

        record(found, [choice])
        remark(f"course.toml now has {'.'.join(choice.setting)}: {choice.label}.")
        return
    from bot.cli.terminal import at_terminal
    from bot.replies.course.questions import identified
    from bot.replies.reader import Reader
    from bot.workflows.courses.questions import identify

    with at_terminal(found.folder, roster=True) as actor:
        remark(identified(Reader.of(actor), identify(actor, question.key, str(choice.value)))[0].text)


def _answer_marks(found: "Course", key: str, typed: Sequence[str]) -> "Course":
    from engine.folder.answering import answer_marks
    from engine.folder.confirmation_text import item_text
    from engine.wording import Wording

    words = {reply.value: reply for reply in Acceptance} | {"a": Acceptance.YES, "y": Acceptance.YES}
    replies = [words[each.strip().lower()] for each in typed if each.strip().lower() in words]
    changes = [Change.typed(each) for each in typed if each.strip().lower() not in words]
    seen, say = found.findings.confirmation, Wording(found.folder).say
    if len(set(replies)) > 1:
        raise InputError(f"Give only one of {', '.join(Acceptance)}.")
    if not seen.still_stands(key, changes):
        raise InputError(f"{say('marks.changed_since')} Run: {shown.command('questions', found.folder)}")
    reply = replies[0] if replies else None
    if not (seen.items or changes or reply is Acceptance.NEVER_HIDES):
        remark(say("marks.none_waits", course=found.settings.name))
        return found
    sent_week = 0
    if course_id := _on_record(found.folder):
        from bot.cli.terminal import operating
        from bot.workflows.courses.marks import begin_confirming

        with operating(course_id) as actor:
            sent_week = begin_confirming(actor).sent_week
    found = answer_marks(found, reply, changes, sent_week)
    if (items := found.findings.confirmation.after(seen, reply, changes)) or changes:
        remark(say("marks.saved", lines=[item_text(item, say) for item in items], chat=False))
    return found


def _survey(course: Path, week: int | None) -> "Course":
    """With the questions about who is who, which only a course that is in the database can have."""
    from engine.folder.contents import read_contents
    from engine.folder.load import survey

    if not (course_id := _on_record(course)):
        return survey(read_contents(course), week)
    from bot.cli.terminal import id_questions_in, runtime
    from bot.workflows.courses.reading import adopt_sent_marks

    adopt_sent_marks(runtime(), course_id, course)
    found = survey(contents := read_contents(course), week)
    questions = (*id_questions_in(course_id, contents), *found.findings.questions)
    return replace(found, findings=replace(found.findings, questions=questions))


def _on_record(folder: Path) -> int | None:
    """The course's number in the database, if it has one. This never creates a database."""
    from bot.channels.registry import read_config
    from engine.course.settings import read_settings

    settings = read_settings(folder)
    if settings.id is None or read_config().database_is_unmade:
        return None
    from bot.cli.terminal import runtime
    from bot.workflows.courses.open import refuse_twin, stored_course

    with runtime().reading() as work:
        if (course := stored_course(work.session, settings)) is None:
            return None
        try:
            refuse_twin(course, folder.resolve())
        except InputError:
            return None  # A copy has no record of its own.
        return course.id

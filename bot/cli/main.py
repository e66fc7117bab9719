"""The entry point."""

import os
import sys
from itertools import chain
from typing import Any

import typer
from typer.core import TyperGroup

from bot.cli import (
    course,
    deadlines,
    demo,
    inviting,
    platforms,
    preview,
    questions,
    syllabus,
    teaching,
    writing,
)
from bot.cli.operating import console, mail_login, serving, upkeep
from bot.cli.printing.output import remark
from bot.cli.research import grades, models, study
from bot.gc_tuning import collect_seldom
from engine.errors import InputError

SECTIONS = {
    "Start here": (demo, course, platforms, questions, syllabus, preview),
    "Sending": (inviting, serving, console),
    "The teaching week": (
        teaching,
        deadlines,
        writing,
    ),
    "The predictor": (models,),
    "Upkeep": (upkeep, mail_login),
}


class Sections(TyperGroup):
    """Lists the commands by what they are for."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        titles = {module.__name__: title for title, modules in SECTIONS.items() for module in modules}
        rows: dict[str, list[tuple[str, str]]] = {title: [] for title in (*SECTIONS, "Research")}
        for name, command in self.commands.items():
            title = titles.get(getattr(command.callback, "__module__", ""), "Research")
            rows[title].append((name, command.get_short_help_str(limit=200)))
        for title, section in rows.items():
            with formatter.section(title):
                formatter.write_dl(section)


app = typer.Typer(
    cls=Sections,
    help="Weekly early warnings and encouragement for the students of an online course.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    # Typer's own tracebacks print local variables, and so would print the token.
    pretty_exceptions_enable=False,
)
for module in chain.from_iterable(SECTIONS.values()):
    app.add_typer(module.app)
app.add_typer(grades.app, name="grades", help="What drives the final grade, and a forecast.")
app.add_typer(study.app, name="study", help="Assign, analyse, report and export a study.")


@app.callback()
def _before(context: typer.Context) -> None:
    # No matrix here is large enough to gain from threads, which are slow to start and then spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if context.invoked_subcommand != "serve":
        collect_seldom()


def main(arguments: list[str] | None = None) -> None:
    try:
        try:
            app(arguments, prog_name="headway")
        finally:
            sys.stdout.flush()  # Here, where a full disk can still be reported.
    except InputError as error:
        remark(f"Error: {error}")
        sys.exit(2)
    except BrokenPipeError:  # As in: headway table COURSE | head
        sys.stdout = sys.stderr  # Or Python would try to flush it again as it exits.
        sys.exit(1)
    except Exception as error:
        text, code = _explained(error)
        remark(f"Error: {text}")
        sys.exit(code)


def _explained(error: Exception) -> tuple[str, int]:
    """The words and exit code for a trouble of the machine. A fault of Headway's own is raised again."""
    from bot.store.database import PASSING_TROUBLE
    from bot.store.disk import DiskFullError, lacks_room

    if lacks_room(error):
        what = "the database" if isinstance(error, DiskFullError) else getattr(error, "filename", None)
        disk = f"The disk that holds {what}" if what else "The disk"
        return f"{disk} is full. Free some space, and run this again.", 1
    if isinstance(error, PASSING_TROUBLE):
        reason = str(getattr(error, "orig", error)).partition("\n")[0]
        return f"The database can't be used just now: {reason}. Run this again.", 1
    if isinstance(error, OSError):
        return f"{f'{error.filename}: ' if error.filename else ''}{error.strerror or error}.", 2
    raise error

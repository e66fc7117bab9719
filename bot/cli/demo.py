"""A made-up class through a whole term."""

import itertools
import logging
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from bot.cli.operating.serving import until_stopped
from bot.cli.printing.output import remark
from engine.errors import InputError

app = typer.Typer()


@app.command()
def demo(
    folder: Annotated[Path | None, typer.Argument(help="A new folder. By default, headway-demo.")] = None,
    console: Annotated[
        bool, typer.Option("--console", help="Stop in mid-term, and serve the staff console on this machine.")
    ] = False,
) -> None:
    """Take a made-up class through a whole term, with no token or network."""
    from bot.runtime.demo import MadeUpTerm

    # An earlier demo's folder may have been played with, so it is never written over.
    names = (Path("headway-demo" + (f"-{number}" if number > 1 else "")) for number in itertools.count(1))
    folder = folder or next(name for name in names if not name.exists())
    if folder.exists() and any(folder.iterdir()):
        raise InputError(f"{folder} is not empty. Name a new folder for the demo.")
    term, before = MadeUpTerm(folder, datetime.now(UTC).date()), ""
    if console:
        remark("Playing the first weeks of a made-up term...")
        term.play_until_a_draft_waits()
        logging.getLogger("bot").setLevel(logging.ERROR)
        until_stopped(lambda stop: term.serve_console(stop, partial(print, flush=True)))
        return
    for text in term.play():
        print("\n" * bool(before and "\n" in before + text) + text, flush=True)
        before = text

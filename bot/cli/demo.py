"""A made-up class through a whole term."""

import itertools
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

import typer

from engine.errors import InputError

app = typer.Typer()


@app.command()
def demo(
    folder: Annotated[Path | None, typer.Argument(help="A new folder. By default, headway-demo.")] = None,
) -> None:
    """Take a made-up class through a whole term, with no token or network."""
    from bot.runtime.demo import MadeUpTerm

    # An earlier demo's folder may have been played with, so it is never written over.
    names = (Path("headway-demo" + (f"-{number}" if number > 1 else "")) for number in itertools.count(1))
    folder = folder or next(name for name in names if not name.exists())
    if folder.exists() and any(folder.iterdir()):
        raise InputError(f"{folder} is not empty. Name a new folder for the demo.")
    before = ""
    for text in MadeUpTerm(folder, datetime.now(UTC).date()).play():
        print("\n" * bool(before and "\n" in before + text) + text, flush=True)
        before = text

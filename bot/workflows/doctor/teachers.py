"""Whether teachers can sign in and make courses."""

import os
from collections.abc import Iterator

from bot.channels.email import EMAIL
from bot.store.work import Runtime
from bot.workflows.doctor.check import Check, Result
from bot.workflows.setup.hosting import courses_folder
from bot.workflows.setup.teachers import teachers


def check_teachers(runtime: Runtime) -> Iterator[Check]:
    """Nothing until the operator has invited one."""
    with runtime.reading() as work:
        if not (invited := len(teachers(work))):
            return
    folder = courses_folder(runtime.config)
    nearest = next(place for place in (folder, *folder.parents) if place.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        advice = "Name a folder that Headway can write to in HEADWAY_COURSES_FOLDER."
        yield Check(Result.fault, "teachers", f"No course can be made in {folder}. {advice}")
    elif missing := EMAIL.missing(runtime.config):
        advice = f"Set {' and '.join(missing)}."
        yield Check(Result.note, "teachers", f"They can't be mailed a link to sign in. {advice}")
    else:
        yield Check(Result.ok, "teachers", f"{invited} invited. Their courses are made in {folder}.")

"""Finding students in the saved pulls, and in the list of ids that was written from them."""

import csv
import io
from collections.abc import Collection
from pathlib import Path

import numpy as np

from engine.files.fingerprint import KNOWN_FILE, PULLS_FOLDER
from engine.files.replacing import replace_file
from engine.folder.contents import read_contents


def accounts_in_pulls(folder: Path, student_ids: Collection[str]) -> set[str]:
    """The platform's numbers for these students, unless they are the whole class.

    A purge leaves the term's pulls, like its downloads, for staff to archive or delete.
    """
    class_list = read_contents(folder).class_list
    wanted = np.flatnonzero(class_list.students.index.isin(student_ids))
    if len(wanted) == len(class_list.students):
        return set()
    return {
        number
        for file in class_list.files
        if file.download.name == PULLS_FOLDER
        for number in file.download.export.people["number"][np.isin(file.students, wanted)]
    }


def drop_known(folder: Path, student_ids: Collection[str]) -> None:
    """Or they would stay in the class, as students who are missing from the newest pull."""
    if (path := folder / KNOWN_FILE).exists():
        header, *rows = csv.reader(io.StringIO(path.read_text(encoding="utf-8-sig")))
        out = io.StringIO()
        csv.writer(out).writerows([header, *(row for row in rows if row and row[0] not in student_ids)])
        replace_file(path, out.getvalue().encode("utf-8-sig"))

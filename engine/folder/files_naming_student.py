"""Finding the files that name a student, for erasure."""

import re
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

import numpy as np

from engine.errors import InputError
from engine.exports.tables.read_tables import read_bytes, read_sheets
from engine.folder.contents import files_in, read_contents
from engine.names import folded
from engine.pulls.saved import pull_files

WORD = re.compile(r"[\w+-]+(?:[.@][\w+-]+)*")


def find_files(folder: Path, student_ids: Collection[str]) -> list[Path]:
    keys, names, found = set(student_ids), set[str](), set[Path]()
    # Erasure goes ahead even if some file is bad, by id alone.
    with suppress(InputError):
        class_list = read_contents(folder).class_list
        wanted = np.flatnonzero(class_list.students.index.isin(student_ids))
        for file in class_list.files:
            if np.isin(wanted, [*file.students, *file.unsure]).any():
                found.add(file.download.path)
        for student_id, person in zip(class_list.directory.ids, class_list.directory.students, strict=True):
            if student_id in student_ids:
                keys |= {person.id, person.login, person.email}
                names.add(folded(person.name))
    keys = {folded(key) for key in keys if key}
    names = (names | {key for key in keys if not WORD.fullmatch(key)}) - {""}
    unread = set(files_in(folder)) - found - set(pull_files(folder))
    return sorted(found | {path for path in unread if _names_any(path, keys, names)})


def _names_any(path: Path, keys: set[str], names: set[str]) -> bool:
    text, ids = path.name, set[str]()
    with suppress(InputError):
        for sheet in read_sheets(path, read_bytes(path)):
            text += "\n" + "\n".join(map(" ".join, sheet.cells))
            for headers in sheet.head:
                ids.update(
                    *(sheet.cells[:, at] for at, name in enumerate(headers) if name in ("studentid", "id"))
                )
    text = folded(text)
    ids.update(re.findall(r"students\.\"?([\w-]+)", text))
    # A short number is as likely a mark or a week, so it counts only where an id stands.
    words = {word for word in WORD.findall(text) if not (word.isdigit() and len(word) < 5)}
    return not keys.isdisjoint(words | ids) or any(name in text for name in names)

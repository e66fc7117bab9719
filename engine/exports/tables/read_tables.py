"""Any CSV, TSV, XLSX, XLS or ODS file, as people save it, turned into text cells."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from engine.errors import InputError
from engine.exports.tables.text import encodings_of, open_text
from engine.exports.tables.workbooks import check_shape, is_workbook, tabs_of

MAX_BYTES = 400 * 2**20
HEAD_ROWS = 40
"""How far down a header row is looked for."""
BLANKS = frozenset({"", "-", "--", "–", "—", "?", "na", "n/a", "#n/a", "nan", "null", "none"})
PLAIN_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d{1,2})?")
FRACTION = re.compile(r"{0}\s*/\s*{0}".format(r"(\d+(?:[.,]\d+)?(?:[eE][+-]?\d\d?)?)"))
GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}(\1\d{3})*")


def plain(header: str) -> str:
    """A header without what people vary: letter case, spacing, hyphens and underscores."""
    text = unicodedata.normalize("NFKC", header).replace("’", "'")
    return re.sub(r"[\s_\-\ufeff\u200b]+", "", text).casefold()


@dataclass(frozen=True, eq=False)
class Sheet:
    path: Path
    name: str
    """Of the tab in a workbook."""
    cells: NDArray[np.object_]
    widths: tuple[int, ...] = ()
    """In a text file, how many cells each of the first rows really has."""
    all_widths: Callable[[], Sequence[int]] = tuple
    """The same for every row, which takes another pass over the file."""
    hidden: bool = False

    @cached_property
    def head(self) -> list[list[str]]:
        """The first rows, made `plain`."""
        return [[plain(cell[:200]) for cell in row] for row in self.cells[:HEAD_ROWS]]

    def header_row(self, wanted: Collection[str] = ()) -> int:
        """The row with most of the wanted names, or else the first that is about as full as the rest."""
        names = {plain(name) for name in wanted}
        found = [len(names.intersection(row)) for row in self.head]
        if any(found):
            return found.index(max(found))
        filled = np.array([len(set(row) - {""}) for row in self.head])
        return int(np.argmax(filled > max(0.6 * filled.max(), min(1, filled.max() - 1))))

    def below(self, row: int, stop: int | None = None) -> pd.DataFrame:
        """The filled rows under a header row: indexed by row number, with columns by position."""
        cells = self.cells[row + 1 : stop]
        index = np.arange(len(cells)) + row + 2
        filled = cells != ""
        if self.widths and (spilt := filled[:, self.widths[row] :].any(axis=1)).any():
            raise _too_wide(self.path, int(index[spilt][0]))
        kept = filled.any(axis=1)
        # Joining two downloads by hand leaves the second one's header among the rows.
        first = int(np.argmax(self.cells[row] != ""))
        again = np.flatnonzero(cells[:, first] == self.cells[row, first])
        kept[again] &= (cells[again] != self.cells[row]).any(axis=1)
        rows = slice(None) if kept.all() else kept
        return pd.DataFrame(cells[rows], index=index[rows], dtype=object, copy=False)

    def table(self, wanted: Collection[str] = ()) -> pd.DataFrame:
        """The rows under the header, with wanted columns spelt as they were asked for."""
        row = self.header_row(wanted)
        body = self.below(row)
        spelling = {plain(name): name for name in wanted}
        columns: dict[str, int] = {}
        for position, header in enumerate(self.cells[row]):
            name = spelling.get(plain(header), header)
            if name in columns and name in wanted:
                raise InputError(f"{self.path}, row {row + 1}: two columns are called {name}. Keep one.")
            if name or (body[position] != "").any():
                unique = name if name and name not in columns else f"{name or 'column'} {position + 1}"
                columns[unique] = position
        return body[list(columns.values())].set_axis(list(columns), axis=1)


def read_table(path: Path, wanted: Collection[str] = ()) -> pd.DataFrame:
    """The table in a file as text, blank cells as "", indexed by the file's row numbers.

    Wanted columns are found in any case or spacing, under any title and on any tab. The caller
    decides whether a missing one is an error.
    """
    return best_sheet(read_sheets(path, read_bytes(path)), wanted).table(wanted)


def best_sheet(sheets: Sequence[Sheet], wanted: Collection[str]) -> Sheet:
    """The first tab with most of the wanted headers."""
    names = {plain(name) for name in wanted}
    return max(sheets, key=lambda sheet: max(len(names & set(row)) for row in sheet.head))


def read_bytes(path: Path) -> bytes:
    try:
        check_size(path, path.stat().st_size)
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Check the file's name and place.") from None


def check_size(path: Path, size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(f"{path} is over the limit of {MAX_BYTES >> 20} MB. Download it in parts.")


def read_sheets(path: Path, content: bytes, encoding: str | None = None) -> list[Sheet]:
    """Every tab that has something on it. The content decides the format, whatever the file is called."""
    found: Iterator[Sheet]
    if is_workbook(content):
        found = (Sheet(path, name, cells, hidden=hidden) for name, hidden, cells in tabs_of(path, content))
    else:
        found = _text(path, content, encoding or encodings_of(path, content)[0])
    try:
        sheets = [sheet for sheet in found if (sheet.cells[:HEAD_ROWS] != "").any()]
    except UnicodeDecodeError:
        raise InputError(f"{path} is cut short or mixes encodings. Save it again as CSV (UTF-8).") from None
    if not sheets:
        raise InputError(f"{path} is empty. Download or save it again.")
    return sheets


def _text(path: Path, content: bytes, encoding: str) -> Iterator[Sheet]:
    import clevercsv  # It is slow to load, and a folder that has been read before does not need it.

    text = open_text(content, encoding)
    start = io.StringIO(text.read(csv.field_size_limit() - 1)).readlines()
    text.seek(0)
    lines = max(content.count(b"\n"), content.count(b"\r"))
    sample = "".join(start[:HEAD_ROWS])[:30_000].replace("\0", "")
    if not sample.strip():
        return
    # Moodle's gradebook may be separated by colons. Elsewhere those are only in times and titles.
    separators = [",", ";", "\t", "|", *([":"] if re.search('":|:"', start[0]) else [])]
    dialect = clevercsv.Detector().detect(sample, delimiters=separators)
    separator = (dialect and dialect.delimiter) or ","
    try:
        rows = csv.reader(start, delimiter=separator, skipinitialspace=True)
        widths = tuple(map(len, islice(rows, 10 * HEAD_ROWS)))
        check_shape(path, lines, max(widths))
        frame = pd.read_csv(
            text,
            sep=separator,
            names=range(max(widths)),
            index_col=False,
            dtype=object,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
        )
    except (csv.Error, pd.errors.ParserError) as error:
        if line := re.search(r"fields in line (\d+)", str(error)):
            raise _too_wide(path, int(line[1])) from None
        raise InputError(
            f'{path} has a quotation mark (") that is never closed. Close it, or download the file again.'
        ) from None
    cells = frame.to_numpy(copy=True)

    def all_widths() -> list[int]:
        with suppress(csv.Error):
            rows = csv.reader(open_text(content, encoding), delimiter=separator, skipinitialspace=True)
            return [len(row) for row in rows]
        return []

    yield Sheet(path, "", np.frompyfunc(str.strip, 1, 1)(cells, out=cells), widths, all_widths)


def _too_wide(path: Path, row: int) -> InputError:
    return InputError(
        f"{path}, row {row}: there are more cells than headers. Put quotes round a value that holds a "
        "comma, or give the extra column a header."
    )


def as_percentage(text: str) -> str:
    """A fraction such as 3/4 as a percentage, and any other text as it is."""
    if not (fraction := FRACTION.fullmatch(text)):
        return text
    done, of = (float(part.replace(",", ".")) for part in fraction.groups())
    return f"{100 * done / of:.4f}%" if of else "N/A"


def numbers(
    column: "pd.Series[str]",
    path: Path,
    *,
    top: float | None = None,
    whole: bool = False,
    respell: Callable[[str], str] = str,
) -> "pd.Series[float]":
    """A text column as numbers, with blanks as NaN. "85%" is 85.

    With `top`, values must lie from 0 to it, and "85%" is that share of it. `whole` is for counts.
    Either of them settles what 1,234 means. `respell` is first given each different text.
    """
    codes, texts = pd.factorize(column.to_numpy(object))
    cleaned = [re.sub(r"[\s'’]", "", unicodedata.normalize("NFKC", respell(text))).lower() for text in texts]
    bare = [text.rstrip("%").replace("−", "-") for text in cleaned]
    points = {
        marks[-1] for text in bare if (marks := re.findall("[.,]", text)) and not GROUPED.fullmatch(text)
    }

    def refuse(position: int, reason: str) -> InputError:
        row = column.index[int(np.argmax(codes == position))]
        return InputError(f'{path}, row {row}, column {column.name}: "{texts[position][:60]}" {reason}.')

    values = np.full(len(texts) + 1, np.nan)  # The last is for a missing cell, whose code is -1.
    for position, text in enumerate(bare):
        if text in BLANKS:
            continue
        if grouped := GROUPED.fullmatch(text):
            mark = grouped[1]
            small = (top is not None and top < 1000) or text != cleaned[position]
            if grouped[2] or whole or (points and mark not in points and not small):
                text = text.replace(mark, "")
            elif mark == "," and not points and not small:
                raise refuse(position, "could be a decimal or thousands. Write it without the comma")
        elif "," in text and "." in text:
            text = text.replace(min(",.", key=text.rfind), "")
        if not PLAIN_NUMBER.fullmatch(text := text.replace(",", ".")):
            raise refuse(position, "is not a number. Correct it, or leave the cell empty")
        value = float(text) * (top / 100 if top and cleaned[position].endswith("%") else 1)
        if top is not None and not 0 <= value <= top:
            raise refuse(position, f"is not between 0 and {top:g}. Correct it")
        if whole and (value < 0 or not value.is_integer()):
            raise refuse(position, "is not a whole number, 0 or more. Correct it")
        values[position] = value
    return pd.Series(values[codes], index=column.index, name=column.name)

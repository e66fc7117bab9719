"""Any CSV, TSV, XLSX, XLS or ODS file, as people save it, turned into text cells."""

import csv
import io
import re
import unicodedata
import zipfile
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from itertools import islice
from pathlib import Path

import chardet
import clevercsv
import numpy as np
import pandas as pd
from numpy.typing import NDArray
from python_calamine import CalamineError, CalamineWorkbook

from engine.errors import InputError

MAX_BYTES = 400 * 2**20
MAX_UNPACKED_BYTES = 400 * 2**20
MAX_CELLS = 40_000_000
MAX_COLUMNS = 5_000
HEAD_ROWS = 40
"""How far down a header row is looked for."""
ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "gb18030", "cp1252")
ASCII_RUN = re.compile(rb"(?<=[\t-~]{3})[\t-~]+(?=[\t-~]{3})")
ZIP, OLE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
BLANKS = frozenset({"", "-", "--", "–", "—", "?", "na", "n/a", "#n/a", "nan", "null", "none"})
PLAIN_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d{1,2})?")
FRACTION = re.compile(r"(\d+(?:[.,]\d+)?)\s*/\s*(\d+(?:[.,]\d+)?)")
GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}(\1\d{3})*")


def plain(header: str) -> str:
    """A header without what people vary: letter case, spacing, hyphens and underscores."""
    return re.sub(r"[\s_\-\ufeff\u200b]+", "", unicodedata.normalize("NFKC", header)).casefold()


@dataclass(frozen=True, eq=False)
class Sheet:
    path: Path
    name: str
    """Of the tab in a workbook."""
    cells: NDArray[np.object_]
    widths: tuple[int, ...] = ()
    """In a text file, how many cells each of the first rows really has."""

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
    names = {plain(name) for name in wanted}
    sheets = read_sheets(path, read_bytes(path))
    return max(sheets, key=lambda sheet: max(len(names & set(row)) for row in sheet.head)).table(wanted)


def read_bytes(path: Path) -> bytes:
    try:
        check_size(path, path.stat().st_size)
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Check the file's name and place.") from None


def check_size(path: Path, size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(f"{path} is over the limit of {MAX_BYTES >> 20} MB. Download it in parts.")


def open_text(path: Path, content: bytes) -> io.TextIOWrapper:
    """A file's text, decoded as it is read, with any line ending as a newline."""
    # An export is mostly ASCII, which would outvote the few names that show its encoding.
    telling = ASCII_RUN.sub(b" ", content)
    encoding = chardet.detect(telling, max_bytes=len(telling) + 1, include_encodings=ENCODINGS)["encoding"]
    if encoding is None:
        raise InputError(f"{path} is neither text nor a spreadsheet. Save it as CSV (UTF-8) or XLSX.")
    return io.TextIOWrapper(io.BytesIO(content), encoding)


def read_sheets(path: Path, content: bytes) -> list[Sheet]:
    """Every tab that has something on it. The content decides the format, whatever the file is called."""
    found = _workbook(path, content) if content.startswith((ZIP, OLE)) else _text(path, content)
    try:
        sheets = [sheet for sheet in found if (sheet.cells[:HEAD_ROWS] != "").any()]
    except UnicodeDecodeError:
        raise InputError(f"{path} is cut short or mixes encodings. Save it again as CSV (UTF-8).") from None
    if not sheets:
        raise InputError(f"{path} is empty. Download or save it again.")
    return sheets


def _text(path: Path, content: bytes) -> Iterator[Sheet]:
    text = open_text(path, content)
    start = io.StringIO(text.read(csv.field_size_limit() - 1)).readlines()
    text.seek(0)
    lines = max(content.count(b"\n"), content.count(b"\r"))
    sample = "".join(start[:HEAD_ROWS])[:30_000]
    if not sample.strip():
        return
    dialect = clevercsv.Detector().detect(sample, delimiters=[",", ";", "\t", "|"])
    separator = (dialect and dialect.delimiter) or ","
    try:
        rows = csv.reader(start, delimiter=separator, skipinitialspace=True)
        widths = tuple(map(len, islice(rows, 10 * HEAD_ROWS)))
        _check_shape(path, lines, max(widths))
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
    yield Sheet(path, "", np.frompyfunc(str.strip, 1, 1)(cells, out=cells), widths)


def _workbook(path: Path, content: bytes) -> Iterator[Sheet]:
    try:
        if content.startswith(ZIP):
            with zipfile.ZipFile(io.BytesIO(content)) as archive:
                if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
                    raise InputError(
                        f"{path} unpacks to over the limit of {MAX_UNPACKED_BYTES >> 20} MB. Save it as CSV."
                    )
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        for name in book.sheet_names:
            tab = book.get_sheet_by_name(name, load_merged_cells=False)
            if tab.end is not None:
                _check_shape(path, *tab.end)
                cells = np.array(tab.to_python(skip_empty_area=False), dtype=object)
                yield Sheet(path, name, np.frompyfunc(_cell_text, 1, 1)(cells))
    except (CalamineError, zipfile.BadZipFile):
        raise InputError(
            f"{path} can't be opened as a spreadsheet: it is damaged, has a password, or is another kind "
            "of file. Unpack it if it is a ZIP, or save it as CSV or XLSX."
        ) from None


def _cell_text(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.0f}" if value.is_integer() else f"{value:.15g}"
    return value.isoformat(" ", "seconds") if isinstance(value, datetime) else str(value).strip()


def _check_shape(path: Path, rows: int, columns: int) -> None:
    if columns > MAX_COLUMNS or rows * columns > MAX_CELLS:
        raise InputError(
            f"{path} is over the limit of {MAX_COLUMNS:,} columns or {MAX_CELLS:,} cells. Split it."
        )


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
    column: "pd.Series[str]", path: Path, *, top: float | None = None, whole: bool = False
) -> "pd.Series[float]":
    """A text column as numbers, with blanks as NaN. "85%" is 85.

    With `top`, values must lie from 0 to it, and "85%" is that share of it. `whole` is for counts.
    Either of them settles what 1,234 means.
    """
    codes, texts = pd.factorize(column.fillna("").to_numpy(object))
    cleaned = [re.sub(r"[\s'’]", "", unicodedata.normalize("NFKC", text)).lower() for text in texts]
    bare = [text.rstrip("%").replace("−", "-") for text in cleaned]
    points = {
        marks[-1] for text in bare if (marks := re.findall("[.,]", text)) and not GROUPED.fullmatch(text)
    }

    def refuse(position: int, reason: str) -> InputError:
        row = column.index[int(np.argmax(codes == position))]
        return InputError(f'{path}, row {row}, column {column.name}: "{texts[position][:60]}" {reason}.')

    values = np.full(len(texts), np.nan)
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

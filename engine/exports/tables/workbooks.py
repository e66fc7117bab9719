"""XLSX, XLS and ODS workbooks as text cells."""

import io
import re
import zipfile
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from engine.errors import InputError

ZIP, OLE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
MAX_UNPACKED_BYTES = 400 * 2**20
MAX_CELLS = 40_000_000
MAX_COLUMNS = 5_000
MOST_EMPTY_CELLS = 2_000_000
"""A tab is laid out in memory as far as its last cell, however little is in between."""
FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^<>]*?\br="([A-Z]+)(\d+)"[^<>]*(?<!/)>')
ODS_TAG = re.compile(rb"<table:(table|table-row|table-cell|covered-table-cell)((?: [^<>]*)?)/?>")
ODS_REPEATED = re.compile(rb'-repeated="(\d{1,9})')


def is_workbook(content: bytes) -> bool:
    return content.startswith((ZIP, OLE))


def tabs_of(path: Path, content: bytes) -> Iterator[tuple[str, bool, NDArray[np.object_]]]:
    """Each tab's name, whether it is hidden, and its cells."""
    try:
        if content.startswith(ZIP):
            _check_archive(path, content)
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        for about in book.sheets_metadata:
            tab = book.get_sheet_by_name(about.name, load_merged_cells=False)
            if tab.end is not None:
                _check_reach(path, tab.end[0] + 1, tab.end[1] + 1, min(tab.height * tab.width, len(content)))
                cells = np.array(tab.to_python(skip_empty_area=False), dtype=object)
                hidden = about.visible != SheetVisibleEnum.Visible
                yield about.name, hidden, np.frompyfunc(_cell_text, 1, 1)(cells)
    except (CalamineError, zipfile.BadZipFile):
        raise InputError(
            f"{path} can't be opened as a spreadsheet: it is damaged, has a password, or is another kind "
            "of file. Unpack it if it is a ZIP, or save it as CSV or XLSX."
        ) from None


def _check_archive(path: Path, content: bytes) -> None:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise InputError(
                f"{path} unpacks to over the limit of {MAX_UNPACKED_BYTES >> 20} MB. Save it as CSV."
            )
        for name in archive.namelist():
            if re.fullmatch(r"xl/worksheets/[^/]+\.xml", name):
                _check_reach(path, *_xlsx_reach(archive.read(name)))
            elif name == "content.xml":
                _check_reach(path, *_ods_reach(archive.read(name)))


def _xlsx_reach(tab: bytes) -> tuple[int, int, int]:
    """The last row and column with anything in them, and how many cells have."""
    letters, last_row, filled = {b""}, b"0", 0
    for cell in FILLED_CELL.finditer(tab):
        letters.add(cell[1])
        last_row, filled = cell[2], filled + 1
    return int(last_row[:9]), max(map(_column_number, letters)), filled


def _ods_reach(tabs: bytes) -> tuple[int, int, int]:
    """The same. Here a place is given by how often the rows and cells before it repeat."""
    row = column = last_row = last_column = filled = 0
    for tag in ODS_TAG.finditer(tabs):
        repeated = ODS_REPEATED.search(tag[2])
        times = int(repeated[1]) if repeated else 1
        if tag[1] == b"table":
            row = 0
        elif tag[1] == b"table-row":
            row, column = row + times, 0
        else:
            column += times
            if b"value-type" in tag[2]:
                last_row, last_column, filled = max(last_row, row), max(last_column, column), filled + 1
    return last_row, last_column, filled


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters[:4])))


def _check_reach(path: Path, rows: int, columns: int, filled: int) -> None:
    if rows * columns > max(MOST_EMPTY_CELLS, 20 * filled):
        raise InputError(
            f"{path} has a stray cell far outside its table, which reaches row {rows:,} and column "
            f"{columns:,}. Press Ctrl+End to find it and delete it, or copy the table to a new workbook."
        )
    check_shape(path, rows, columns)


def check_shape(path: Path, rows: int, columns: int) -> None:
    if columns > MAX_COLUMNS or rows * columns > MAX_CELLS:
        raise InputError(
            f"{path} is over the limit of {MAX_COLUMNS:,} columns or {MAX_CELLS:,} cells. Split it."
        )


def _cell_text(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.0f}" if value.is_integer() else f"{value:.15g}"
    return value.isoformat(" ", "seconds") if isinstance(value, datetime) else str(value).strip()

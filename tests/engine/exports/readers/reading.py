"""Reading one made-up file, without a course round it."""

import io
from pathlib import Path

import openpyxl

from engine.course.settings import parse_settings
from engine.exports.export import CellState
from engine.exports.registry import read_file
from tests.engine.exports.made_up import START

SETTINGS = f'name = "Made-up"\nweeks = 10\nstart = {START.date()}\ntimezone = "Europe/Dublin"\n'


def reading(content, name="file.csv", settings=""):
    content = content if isinstance(content, bytes) else content.encode()
    return read_file(Path(name), name, content, parse_settings(SETTINGS + settings, Path("course.toml")))


def export_of(content, name="file.csv", settings=""):
    (download,) = reading(content, name, settings).downloads
    return download.export


def cells(export):
    """For each piece of work, each row's points, word or state."""
    return {
        item.title: [
            row.points if row.state == CellState.MARKED else row.word or CellState(row.state).name
            for row in export.marks[export.marks["item"] == at].itertuples()
        ]
        for at, item in enumerate(export.items)
        if not item.total
    }


def inactive(export):
    return [(export.people["name"][row.person], row.reason) for row in export.inactive.itertuples()]


def workbook(tabs, hidden=()):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in tabs.items():
        tab = book.create_sheet(title)
        tab.sheet_state = "hidden" if title in hidden else "visible"
        for row in rows:
            tab.append(row)
    book.save(out := io.BytesIO())
    return out.getvalue()

import csv
import io
import re
import sqlite3
from contextlib import closing
from datetime import date, timedelta

import pytest

from engine.folder.made_up import made_up_class, write_table


def read_rows(path):
    return list(csv.DictReader(io.StringIO(path.read_text())))


def write_rows(path, rows):
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)


def fill_down(folder, leaver, *, emails_too=False):
    """Delete a student's rows, and number the rest afresh in both files."""
    roster = [row for row in read_rows(folder / "students.csv") if row["student_id"] != leaver]
    ids = {row["student_id"]: f"s{number:03}" for number, row in enumerate(roster, 1)}
    for name in ("students.csv", "weeks.csv"):
        rows = [row for row in read_rows(folder / name) if row["student_id"] in ids]
        for row in rows:
            row["student_id"] = ids[row["student_id"]]
            if emails_too and "email" in row:
                row["email"] = f"{row['student_id']}@example.org"
        write_rows(folder / name, rows)


def change(folder, student_id, **cells):
    rows = read_rows(folder / "students.csv")
    write_rows(
        folder / "students.csv", [row | cells if row["student_id"] == student_id else row for row in rows]
    )


def drop_emails(folder):
    write_rows(folder / "students.csv", [row | {"email": ""} for row in read_rows(folder / "students.csv")])


def add_settings(folder, text):
    with (folder / "course.toml").open("a") as file:
        file.write(f"{text}\n")


def rows_of(result):
    assert result.code == 0, result.err
    return list(csv.DictReader(io.StringIO(result.out)))


def id_questions(headway, folder):
    return re.findall(r"\[(ids:\w+)\]", headway("check", folder).out)


def everything_stored(tmp_path):
    with closing(sqlite3.connect(tmp_path / "headway.db")) as connection:
        return "\n".join(connection.iterdump())


@pytest.fixture
def course(tmp_path, server):
    """Made up, and now in the middle of its fifth week."""
    folder = tmp_path / "bio"
    write_table(made_up_class(6, 10, 1).up_to(4), folder)
    (folder / "course.toml").write_text(
        f'name = "Made-up bio"\nid = "bio"\nweeks = 10\nstart = {date.today() - timedelta(days=31)}\n'
        'timezone = "UTC"\nquiet_hours = ["00:00", "00:00"]\n'
    )
    return folder


@pytest.fixture
def joined(server, headway, course):
    """Has the class join, and gives each one's phone by their given name."""

    def join():
        phones = {}
        for number, row in enumerate(rows_of(headway("invite", course, "--format", "csv"))):
            name = row["name"].split()[0]
            phones[name] = server.user(2**40 + number, first_name=name)
            phones[name].open(row["link"])
        assert headway("send", course, "--week", 1, "--force").code == 0
        for phone in phones.values():
            phone.press(phone.last, 0)
        assert headway("send", course, "--week", 1).code == 0
        return phones

    return join

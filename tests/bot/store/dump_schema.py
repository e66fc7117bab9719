"""Keeps a dump of the present schema, with one made-up row in each table.

Run it after a change to the newest migration: python -m tests.bot.store.dump_schema
The dump of a released schema is never written again.
"""

import sqlite3
import tempfile
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

from sqlmodel import SQLModel

from bot.store.snapshot import snapshot_file

DUMPS = Path(__file__).parent / "schemas"
MOMENT = datetime(2027, 2, 1, 9, tzinfo=UTC)
SAMPLES = {
    "VARCHAR": "made-up 学生",
    "INTEGER": 1,
    "BIGINT": 2**52,
    "FLOAT": 0.25,
    "BOOLEAN": True,
    "DATETIME": MOMENT,
    "JSON": [],
    "BLOB": b"\x00\xff",
}
SETTINGS = 'name = "Made-up"\nid = "made-up"\nweeks = 10\nstart = 2027-01-25\ntimezone = "UTC"\n'


def dump():
    """The schema's revision, and its dump."""
    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch, "dump.db")
        with snapshot_file(file) as engine, engine.begin() as connection:
            for table in SQLModel.metadata.sorted_tables:
                row = {column.name: SAMPLES[column.type.compile(engine.dialect)] for column in table.columns}
                connection.execute(table.insert(), row | {"settings_text": SETTINGS})
        with closing(sqlite3.connect(file)) as connection:
            (revision,) = connection.execute("SELECT version_num FROM alembic_version").fetchone()
            lines = "\n".join(connection.iterdump()).splitlines()
    return revision, "".join(f"{line.rstrip()}\n" for line in ["-- The rows are made up.", *lines])


if __name__ == "__main__":
    revision, text = dump()
    (DUMPS / f"{revision}.sql").write_text(text, encoding="utf-8")

import sqlite3
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlmodel import SQLModel

from bot.store.database import MIGRATIONS, open_database
from bot.store.snapshot import copy_rows, one_moment, snapshot_file
from tests.bot.store.dump_schema import DUMPS, MOMENT

REMEDY = "If this schema is not released yet, run: python -m tests.bot.store.dump_schema"
REVISIONS = sorted(path.name.partition("_")[0] for path in MIGRATIONS.glob("versions/[0-9]*.py"))


def rows(connection):
    return {table.name: connection.execute(table.select()).all() for table in SQLModel.metadata.sorted_tables}


@pytest.mark.parametrize("revision", REVISIONS)
def test_a_database_of_each_schema_opens_whole_and_moves_to_either_kind(revision, tmp_path, database_url):
    dump = DUMPS / f"{revision}.sql"
    assert dump.exists(), REMEDY
    script = dump.read_text(encoding="utf-8")
    with closing(sqlite3.connect(tmp_path / "old.db")) as connection:
        connection.executescript(script)

    with snapshot_file(tmp_path / "old.db") as old, one_moment(old) as source:
        assert compare_metadata(MigrationContext.configure(source), SQLModel.metadata) == [], REMEDY
        assert source.exec_driver_sql("PRAGMA foreign_key_check").all() == []
        kept = rows(source)
        with open_database(database_url).begin() as target:
            copy_rows(source, target)
            assert rows(target) == kept

    assert all(len(found) == script.count(f'INSERT INTO "{name}"') for name, found in kept.items())
    (message,) = kept["message"]
    assert (message.text, message.acknowledged_at, message.attachment) == (
        "made-up 学生",
        MOMENT,
        b"\x00\xff",
    )

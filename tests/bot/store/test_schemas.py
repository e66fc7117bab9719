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
RELEASED = ["0001"]
REVISIONS = sorted(path.name.partition("_")[0] for path in MIGRATIONS.glob("versions/[0-9]*.py"))


def rows(connection):
    return {table.name: connection.execute(table.select()).all() for table in SQLModel.metadata.sorted_tables}


@pytest.mark.parametrize("revision", sorted({*RELEASED, REVISIONS[-1]}))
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


def test_stored_messages_are_given_the_topic_that_their_key_held(tmp_path):
    expected = {
        ("notice:digest:4:1:7", "notice"): ("digest", None),
        ("notice:rehearsal:sample:4:7", "notice"): ("sample", None),
        ("link:12:mydata:0f3a:0", "reply"): ("mydata", 12),
        ("invitation:3:wecom", "invitation"): ("wecom", None),
        ("research:3", "invitation"): ("research", None),
        ("questionnaire:3:motivation:5:0", "questionnaire"): ("motivation", None),
        ("reply:900:1800000000:0", "reply"): ("", None),
        ("week:2:3", "feedback"): ("", None),
    }
    with closing(sqlite3.connect(tmp_path / "old.db")) as connection, connection:
        connection.executescript((DUMPS / "0001.sql").read_text(encoding="utf-8"))
        names = [row[1] for row in connection.execute("PRAGMA table_info(message)")]
        copied = ", ".join({"id": "NULL", "key": "?", "purpose": "?"}.get(name, name) for name in names)
        connection.executemany(f"INSERT INTO message SELECT {copied} FROM message WHERE id = 1", expected)

    with snapshot_file(tmp_path / "old.db") as old, one_moment(old) as source:
        found = source.exec_driver_sql("SELECT key, purpose, topic, link_id FROM message WHERE id > 1")
        assert {row[:2]: row[2:] for row in found} == expected


def test_the_marks_that_the_first_release_sent_are_noted(tmp_path):
    with closing(sqlite3.connect(tmp_path / "old.db")) as connection, connection:
        connection.executescript((DUMPS / "0001.sql").read_text(encoding="utf-8"))
        connection.execute("""UPDATE draft SET week = 3, rehearsal = 0, newly_marked = '["Lab 1"]'""")
    with snapshot_file(tmp_path / "old.db") as old, one_moment(old) as source:
        (course,) = rows(source)["courserun"]
    assert (course.sent_unconfirmed, course.tried) == ({"week": 3, "announced": ["Lab 1"]}, "")

"""Ids that may name someone else, and a copy of course.toml that names no student."""

import tomllib

import sqlalchemy as sa
import tomlkit
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("courserun", sa.Column("id_questions", sa.JSON(), nullable=False, server_default="[]"))
    op.add_column(
        "enrolment", sa.Column("unidentified", sa.Boolean(), nullable=False, server_default=sa.false())
    )
    op.add_column("forgotten", sa.Column("name_token", sa.String(), nullable=False, server_default=""))

    # Students who were erased earlier may still be named here.
    courses = sa.table("courserun", sa.column("id"), sa.column("settings_text"))
    for number, text in op.get_bind().execute(sa.select(courses)).all():
        settings = tomllib.loads(text)
        exports = settings.get("exports", {})
        for key in ("aliases", "students", "staff", "files"):
            exports.pop(key, None)
        for item in exports.get("items", {}).values():
            item.pop("excused", None)
        op.execute(
            courses.update().where(courses.c.id == number).values(settings_text=tomlkit.dumps(settings))
        )

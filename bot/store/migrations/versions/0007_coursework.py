"""The syllabus and each student's work as the folder last showed them, and who wants deadline reminders."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.add_column("enrolment", sa.Column("wants_reminders", sa.Boolean()))
    op.add_column("entry", sa.Column("record", sa.String(), nullable=False, server_default=""))
    _one_for_each(
        "reading",
        "course_id",
        "courserun",
        sa.Column("mark", sa.String(), nullable=False),
        sa.Column("syllabus", sa.String(), nullable=False),
        sa.Column("submissions_as_of", sa.JSON(), nullable=False),
        sa.Column("reminder_days", sa.JSON(), nullable=False),
        sa.Column("reminded", sa.String(), nullable=False),
    )
    _one_for_each(
        "coursework",
        "enrolment_id",
        "enrolment",
        sa.Column("record", sa.String(), nullable=False),
        sa.Column("uncertain", sa.Boolean(), nullable=False),
    )


def _one_for_each(table: str, key: str, owner: str, *columns: sa.schema.SchemaItem) -> None:
    op.create_table(
        table,
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column(key, sa.Integer(), nullable=False),
        *columns,
        sa.ForeignKeyConstraint([key], [f"{owner}.id"], name=op.f(f"fk_{table}_{key}"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name=op.f(f"pk_{table}")),
        sa.UniqueConstraint(key, name=op.f(f"uq_{table}_{key}")),
    )

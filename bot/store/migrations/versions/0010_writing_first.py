"""What staff write first, and a student's choice to hear only when something needs attention."""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    op.add_column(
        "enrolment", sa.Column("only_attention", sa.Boolean(), nullable=False, server_default=sa.false())
    )
    op.add_column("contact", sa.Column("message_key", sa.String(), nullable=False, server_default=""))
    op.create_table(
        "writing",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("course_id", sa.Integer(), nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("author", sa.String(), nullable=False),
        sa.Column("author_id", sa.Integer()),
        sa.Column("group_kind", sa.String(), nullable=False),
        sa.Column("group_name", sa.String(), nullable=False),
        sa.Column("reported", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(
            ["course_id"], ["courserun.id"], name="fk_writing_course_id", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["author_id"], ["enrolment.id"], name="fk_writing_author_id", ondelete="SET NULL"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_writing"),
        sqlite_autoincrement=True,
    )
    for key in ("course_id", "author_id"):
        op.create_index(f"ix_writing_{key}", "writing", [key])

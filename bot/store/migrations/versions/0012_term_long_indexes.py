"""Indexes with which the lists and counts of a week don't read the weeks before it."""

import sqlalchemy as sa
from alembic import op

revision = "0012"
down_revision = "0011"

INDEXES = {
    "ix_message_week": ("message", "course_id purpose state week acknowledged_at verdict enrolment_id"),
    "ix_entry_ranking": ("entry", "draft_id treatment verdict risk enrolment_id cluster"),
}


def upgrade() -> None:
    for name, (table, columns) in INDEXES.items():
        op.drop_index(name, table)
        op.create_index(name, table, columns.split())
    some = sa.text("attention != ''")
    op.create_index(
        "ix_entry_attention", "entry", ["draft_id", "treatment"], sqlite_where=some, postgresql_where=some
    )

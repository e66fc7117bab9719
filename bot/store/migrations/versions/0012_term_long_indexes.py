"""Indexes with which the lists and counts of a week don't read the weeks before it."""

from alembic import op

revision = "0012"
down_revision = "0011"

INDEXES = {
    "ix_message_week": ("message", "course_id purpose state week acknowledged_at verdict enrolment_id"),
    "ix_entry_ranking": ("entry", "draft_id treatment verdict risk enrolment_id cluster attention"),
}


def upgrade() -> None:
    for name, (table, columns) in INDEXES.items():
        op.drop_index(name, table)
        op.create_index(name, table, columns.split())

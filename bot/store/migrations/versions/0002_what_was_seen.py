"""When staff had a request or a draft, and what a page's form led to."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    # Left empty. The service fills them in from the notices that it has recorded as sent.
    op.add_column("draft", sa.Column("seen_at", sa.DateTime(timezone=True), nullable=True))
    op.add_column("contact", sa.Column("seen_at", sa.DateTime(timezone=True), nullable=True))
    op.add_column("contact", sa.Column("delay_told_at", sa.DateTime(timezone=True), nullable=True))
    op.create_table(
        "receipt",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("code", sa.String(), nullable=False),
        sa.Column("link_id", sa.Integer(), nullable=True),
        sa.Column("url_hash", sa.String(), nullable=False),
        sa.Column("form_hash", sa.String(), nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("page", sa.String(), nullable=False),
        sa.ForeignKeyConstraint(["link_id"], ["link.id"], name="fk_receipt_link_id", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name="pk_receipt"),
        sa.UniqueConstraint("code", name="uq_receipt_code"),
    )
    op.create_index("ix_receipt_link_id", "receipt", ["link_id"])
    op.create_index("ix_receipt_url_hash", "receipt", ["url_hash"])

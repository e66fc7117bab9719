"""The corrections of a study's arms, beside its design."""

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    op.add_column("design", sa.Column("corrections_json", sa.String(), nullable=False, server_default="[]"))

"""Which courses were made in the console."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    op.add_column("courserun", sa.Column("hosted", sa.Boolean(), nullable=False, server_default=sa.false()))

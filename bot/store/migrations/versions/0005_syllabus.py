"""The syllabus's mistakes, how long a draft holds, and which students it asks staff to look at."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.add_column("draft", sa.Column("mistakes", sa.JSON(), nullable=False, server_default="[]"))
    op.add_column("draft", sa.Column("good_until", sa.DateTime(timezone=True), nullable=True))
    op.add_column("entry", sa.Column("attention", sa.String(), nullable=False, server_default=""))

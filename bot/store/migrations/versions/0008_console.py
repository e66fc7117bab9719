"""The staff console: teachers, links to sign in, sessions, posted forms, and what its pages list."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    for name in ("author", "handled_by"):
        op.add_column("contact", sa.Column(name, sa.String(), nullable=False, server_default=""))
    op.add_column("reading", sa.Column("titles", sa.JSON(), nullable=False, server_default="[]"))
    op.add_column("coursework", sa.Column("scores", sa.JSON(), nullable=False, server_default="[]"))
    op.add_column("coursework", sa.Column("mean", sa.Float()))
    _create("teacher", key="address_id", owner="address", unique="address_id", texts=[], times=["invited_at"])
    _create(
        "signinlink",
        key="address_id",
        owner="address",
        unique="secret_hash",
        texts=["secret_hash", "destination"],
        times=["created_at", "expires_at"],
    )
    _create(
        "consolesession",
        key="address_id",
        owner="address",
        unique="secret_hash",
        texts=["secret_hash"],
        times=["started_at", "expires_at"],
    )
    _create(
        "postedform",
        key="session_id",
        owner="consolesession",
        unique="form_hash",
        texts=["form_hash", "destination", "outcome"],
        times=["at"],
    )


def _create(name: str, *, key: str, owner: str, unique: str, texts: list[str], times: list[str]) -> None:
    """A table whose rows are erased with the row of `owner` that `key` names."""
    op.create_table(
        name,
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column(key, sa.Integer(), nullable=False),
        *(sa.Column(each, sa.String(), nullable=False) for each in texts),
        *(sa.Column(each, sa.DateTime(timezone=True), nullable=False) for each in times),
        sa.ForeignKeyConstraint([key], [f"{owner}.id"], name=f"fk_{name}_{key}", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name=f"pk_{name}"),
        sa.UniqueConstraint(unique, name=f"uq_{name}_{unique}"),
    )
    if key != unique:
        op.create_index(f"ix_{name}_{key}", name, [key])

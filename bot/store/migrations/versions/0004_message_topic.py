"""What a message is about, and which link asked for it. Until now only its key said so."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.add_column("message", sa.Column("topic", sa.String(), nullable=False, server_default=""))
    op.add_column("message", sa.Column("link_id", sa.Integer()))
    messages = sa.table("message", *map(sa.column, ("key", "purpose", "topic", "link_id")))
    varied = messages.c.purpose.in_(("notice", "reply", "invitation", "questionnaire"))
    keys = op.get_bind().scalars(sa.select(messages.c.key).where(varied))
    if rows := [{"old_key": key, "link_id": None, **found} for key in keys if (found := _read(key))]:
        op.get_bind().execute(messages.update().where(messages.c.key == sa.bindparam("old_key")), rows)


def _read(key: str) -> dict[str, object]:
    match key.split(":"):
        case ["notice", "rehearsal", topic, *_] | ["notice", topic, *_] | ["invitation", _, topic]:
            return {"topic": topic}
        case ["link", link_id, topic, *_]:
            return {"topic": topic, "link_id": int(link_id)}
        case ["questionnaire", _, *name, _, _]:
            return {"topic": ":".join(name)}
        case ["research", _]:
            return {"topic": "research"}
    return {}

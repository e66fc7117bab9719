"""Which marks went out before new marks needed confirming."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.add_column("courserun", sa.Column("sent_unconfirmed", sa.JSON(), nullable=False, server_default="{}"))
    courses = sa.table(
        "courserun", *map(sa.column, ("id", "tried")), sa.column("sent_unconfirmed", sa.JSON())
    )
    drafts = sa.table(
        "draft",
        *map(sa.column, ("course_id", "week", "released_at")),
        sa.column("rehearsal", sa.Boolean()),
        sa.column("newly_marked", sa.JSON()),
    )
    sent = sa.select(drafts.c.course_id, drafts.c.week, drafts.c.newly_marked).where(
        drafts.c.released_at.is_not(None), ~drafts.c.rehearsal
    )
    weeks: dict[int, int] = {}
    titles: dict[int, set[str]] = {}
    for course_id, week, announced in op.get_bind().execute(sent):
        weeks[course_id] = max(week, weeks.get(course_id, 0))
        titles.setdefault(course_id, set()).update(announced if isinstance(announced, list) else ())
    for course_id, week in weeks.items():
        facts = {"week": week, "announced": sorted(titles[course_id])}
        op.get_bind().execute(
            courses.update().where(courses.c.id == course_id).values(sent_unconfirmed=facts)
        )
    # A draft that is waiting may quote marks that nobody has confirmed, so it is made again.
    op.get_bind().execute(courses.update().values(tried=""))

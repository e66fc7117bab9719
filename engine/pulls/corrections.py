"""Telling a pull that only adds news from one that makes an earlier message wrong."""

from engine.pulls.records import Pull


def corrects(before: Pull, after: Pull) -> bool:
    """Whether a message written from `before` could now be false, or go to someone who has left."""
    return (
        any(
            not member.inactive and (number not in after.members or after.members[number].inactive)
            for number, member in before.members.items()
        )
        or any(
            work.visible and not (now and now.visible and (now.due, now.maximum) == (work.due, work.maximum))
            for key, work in before.work.items()
            for now in [after.work.get(key)]
        )
        or any(
            (cell.state == "marked" and (now.points, now.comment) != (cell.points, cell.comment))
            or (cell.state == "missing" and (now.due != cell.due or now.state in ("excused", "not_set")))
            for key, cell in before.cells.items()
            if (now := after.cells.get(key))
        )
    )

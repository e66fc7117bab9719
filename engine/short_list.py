"""Naming a few of many things."""

from collections.abc import Iterable


def some(names: Iterable[object], most: int = 5) -> str:
    """Such as "Ada, Bo and 3 more"."""
    listed = list(map(str, names))
    return ", ".join(listed[:most]) + (f" and {len(listed) - most:,} more" if len(listed) > most else "")

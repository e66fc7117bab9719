"""Naming a few of many things, and counting them."""

from collections.abc import Iterable


def some(names: Iterable[object], most: int = 5) -> str:
    """Such as "Ada, Bo and 3 more"."""
    listed = list(map(str, names))
    return ", ".join(listed[:most]) + (f" and {len(listed) - most:,} more" if len(listed) > most else "")


def counted(number: int, noun: str) -> str:
    """Such as "1 student" and "3,000 students"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"

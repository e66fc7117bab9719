"""Titles that differ only in their numbers, such as Lab 1 and Lab 2. In course.toml they are "Lab #"."""

import re

NUMBER = re.compile(r"\d+|#")


def pattern_of(title: str) -> str:
    return NUMBER.sub("#", title)


def numbers_in(title: str) -> list[str]:
    return NUMBER.findall(title)


def numbered_like(pattern: str, title: str) -> str:
    """The pattern with the title's numbers in it: "Lab #" and "Labor 3" give "Lab 3"."""
    numbers = iter(numbers_in(title))
    return re.sub("#", lambda _: next(numbers, "#"), pattern)

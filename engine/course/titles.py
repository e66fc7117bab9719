"""Titles that differ only in their numbers, such as Lab 1 and Lab 2. In course.toml they are "Lab #"."""

import re
from collections.abc import Sequence

NUMBER = re.compile(r"\d+|#")


def title_key(title: str) -> str:
    """A title without what people vary: letter case and spacing."""
    return "".join(title.casefold().split())


def pattern_of(title: str) -> str:
    return NUMBER.sub("#", title)


def numbers_in(title: str) -> list[str]:
    return NUMBER.findall(title)


def numbered_like(pattern: str, title: str) -> str:
    """The pattern with the title's numbers in it: "Lab #" and "Labor 3" give "Lab 3"."""
    numbers = iter(numbers_in(title))
    return re.sub("#", lambda _: next(numbers, "#"), pattern)


def titles_meant(titles: Sequence[str], typed: str) -> list[str]:
    """Those that someone may mean, as "final" means "Final exam". "Lab 1" never means "Lab 10"."""
    words, numbers = NUMBER.sub(" ", typed).casefold().split(), set(numbers_in(typed))
    whole = [title for title in titles if title_key(title) == title_key(typed)]
    return whole or [
        title
        for title in (titles if words else ())
        if all(word in title_key(title) for word in words) and numbers <= set(numbers_in(title))
    ]

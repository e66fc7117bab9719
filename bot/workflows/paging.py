"""Long lists, a page at a time."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Page:
    number: int
    last: int
    size: int

    @property
    def offset(self) -> int:
        return (self.number - 1) * self.size


@dataclass(frozen=True)
class PageWanted:
    number: int = 1
    size: int | None = None
    """None puts everything on one page."""

    def among(self, total: int) -> Page:
        """The nearest page that a list of this length has."""
        size = self.size or max(total, 1)
        last = max(1, -(-total // size))
        return Page(min(max(self.number, 1), last), last, size)


EVERYTHING = PageWanted()

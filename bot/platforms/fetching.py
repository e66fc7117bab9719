"""What the platforms' fetchers have in common."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Protocol
from zoneinfo import ZoneInfo

from engine.pulls.records import STAFF, Post, Pull, key_of

Progress = Callable[[str, int, int], None]
"""Takes a task's name, the parts done and the parts in all."""
RECENT = timedelta(weeks=3)
"""Wrong answers are fetched for quizzes this recent. No message goes back to older ones."""


def no_progress(_task: str, _done: int, _total: int) -> None:
    pass


@dataclass(frozen=True)
class CourseInfo:
    """What a platform says of the course itself."""

    name: str
    start: datetime | None = None
    end: datetime | None = None
    timezone: str | None = None


@dataclass(frozen=True)
class Occasion:
    """When a pull is made, and what the last one found, so that what can't have changed is not fetched."""

    now: datetime
    zone: ZoneInfo
    before: Pull
    before_taken: datetime | None = None
    progress: Progress = no_progress
    routine: bool = False
    """It is not for a draft, and nobody asked for it, so it may skip what is slow and seldom changes."""


class Fetcher(Protocol):
    def course(self) -> CourseInfo: ...

    def pull(self, occasion: Occasion) -> Pull: ...


def enrolled(pull: Pull) -> list[str]:
    return [number for number, member in pull.members.items() if not (member.staff or member.inactive)]


def keep_post(pull: Pull, author: object, post_id: object, post: Post) -> None:
    """Students' posts are kept, and of the rest only those that open a thread, as prompts."""
    member = pull.members.get(str(author))
    if member and not member.staff:
        pull.posts[key_of(author, post_id)] = post
    elif member and post.opens:
        pull.posts[key_of(STAFF, post_id)] = post


def changed_threads(
    stamps: Mapping[str, str], before: Pull, pull: Pull, always: Collection[str] = ()
) -> list[str]:
    """The threads that must be fetched, and then given their stamps. The others are carried over."""
    same = {
        key: stamp for key, stamp in stamps.items() if before.threads.get(key) == stamp and key not in always
    }
    pull.threads |= same
    pull.posts |= {key: post for key, post in before.posts.items() if post.thread in same}
    return [key for key in stamps if key not in same]


def carry_wrong_answers(pull: Pull, before: Pull, key: str) -> bool:
    """Keep a cell's wrong answers from the last pull, if it had them and is unchanged."""
    if key not in before.wrong_answers or before.cells.get(key) != pull.cells[key]:
        return False
    pull.wrong_answers[key] = before.wrong_answers[key]
    return True


def note(pull: Pull, text: str) -> None:
    if text not in pull.summary.notes:
        pull.summary = replace(pull.summary, notes=(*pull.summary.notes, text))

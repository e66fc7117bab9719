"""Replies and notices about a course's platform."""

from bot.letter import Letter
from bot.replies.reader import Reader
from bot.workflows.platforms.status import PullFailing, refusal


def pull_failing(reader: Reader, failing: PullFailing) -> Letter:
    return reader.letter(
        "platforms.failing",
        platform=failing.address.platform,
        problem=reader.explain(refusal(failing.failure, failing.address)),
        last=failing.pulled_at and reader.local(failing.pulled_at),
    )

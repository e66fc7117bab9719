"""Canvas's discussions, those of groups included."""

from collections.abc import Iterator
from functools import partial

from bot.platforms.canvas import replies
from bot.platforms.canvas.api import CanvasApi
from bot.platforms.errors import unless_refused
from bot.platforms.fetching import RECENT, Occasion, changed_threads, keep_post, note
from engine.pulls.records import Post, Pull

DISCUSSIONS = "Discussions - view"
NO_DISCUSSIONS = (
    f'Some discussions were not read: the account needs "{DISCUSSIONS}", and to see replies before posting.'
)


def read_discussions(api: CanvasApi, occasion: Occasion, pull: Pull) -> None:
    topics: dict[str, replies.Topic] = {}
    refused = partial(note, pull, NO_DISCUSSIONS)
    with unless_refused(refused):
        listed = api.each(replies.Topic, "discussion_topics", DISCUSSIONS)
        topics = {str(topic.id): topic for topic in listed if topic.published and topic.posted_at}
    stamps = {
        key: f"{topic.last_reply_at} {topic.discussion_subentry_count}" for key, topic in topics.items()
    }
    # A reply in a group may leave no trace on the course's own topic, so a lively one is always fetched.
    since = occasion.now - RECENT
    lively = {post.thread for post in occasion.before.posts.values() if post.at > since}
    in_groups = {
        key
        for key, topic in topics.items()
        if topic.group_topic_children and (key in lively or (topic.posted_at or since) > since)
    }
    changed = changed_threads(stamps, occasion.before, pull, always=in_groups)
    for done, key in enumerate(changed, 1):
        with unless_refused(refused):
            _read_topic(api, topics[key], pull)
            pull.threads[key] = stamps[key]
        occasion.progress("Discussions", done, len(changed))


def _read_topic(api: CanvasApi, topic: replies.Topic, pull: Pull) -> None:
    key = str(topic.id)
    paths = [f"discussion_topics/{key}/view"] if topic.discussion_subentry_count else []
    paths += [f"/groups/{one.group_id}/discussion_topics/{one.id}/view" for one in topic.group_topic_children]
    # All or nothing: with one group unread, its students would seem not to have posted.
    trees = [api.get(replies.View, path, DISCUSSIONS, {"include_new_entries": 1}) for path in paths]
    if topic.author and topic.posted_at:
        keep_post(
            pull, topic.author.id, f"topic {key}", Post(key, topic.posted_at, topic.message or "", True)
        )
    # A tree is cached. Its new entries correct it.
    entries = {entry.id: entry for tree in trees for entry in (*_all(tree.view), *tree.new_entries)}
    for entry in entries.values():
        if entry.created_at and entry.message and not entry.deleted:
            keep_post(pull, entry.user_id, entry.id, Post(key, entry.created_at, entry.message))


def _all(entries: list[replies.Entry]) -> Iterator[replies.Entry]:
    for entry in entries:
        yield entry
        yield from _all(entry.replies)

"""Canvas's discussions, those of groups included."""

from collections.abc import Iterator

from bot.platforms.canvas import replies
from bot.platforms.canvas.api import CanvasApi
from bot.platforms.fetching import RECENT, Occasion, changed_threads, keep_post
from engine.pulls.records import Post, Pull

DISCUSSIONS = "Discussions - view"


def read_discussions(api: CanvasApi, occasion: Occasion, pull: Pull) -> None:
    topics = {
        str(topic.id): topic
        for topic in api.each(replies.Topic, "discussion_topics", DISCUSSIONS)
        if topic.published and topic.posted_at
    }
    pull.threads |= {
        key: f"{one.last_reply_at} {one.discussion_subentry_count}" for key, one in topics.items()
    }
    # A reply in a group may leave no trace on the course's own topic, so a lively one is always fetched.
    lively = {post.thread for post in occasion.before.posts.values() if post.at > occasion.now - RECENT}
    lively |= {key for key, one in topics.items() if (one.posted_at or occasion.now) > occasion.now - RECENT}
    changed = changed_threads(
        pull, occasion.before, {key for key in lively & topics.keys() if topics[key].group_topic_children}
    )
    for done, key in enumerate(changed, 1):
        topic = topics[key]
        if topic.author and topic.posted_at:
            keep_post(
                pull, topic.author.id, f"topic {key}", Post(key, topic.posted_at, topic.message or "", True)
            )
        paths = [f"discussion_topics/{key}/view"] if topic.discussion_subentry_count else []
        paths += [
            f"/groups/{one.group_id}/discussion_topics/{one.id}/view" for one in topic.group_topic_children
        ]
        for path in paths:
            tree = api.get(replies.View, path, DISCUSSIONS, {"include_new_entries": 1})
            # The tree is cached. The new entries correct it.
            for entry in {entry.id: entry for entry in (*_all(tree.view), *tree.new_entries)}.values():
                if entry.created_at and entry.message and not entry.deleted:
                    keep_post(pull, entry.user_id, entry.id, Post(key, entry.created_at, entry.message))
        occasion.progress("Discussions", done, len(changed))


def _all(entries: list[replies.Entry]) -> Iterator[replies.Entry]:
    for entry in entries:
        yield entry
        yield from _all(entry.replies)

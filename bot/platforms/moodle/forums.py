"""Moodle's forum posts, without private replies."""

from collections.abc import Mapping

from bot.platforms.fetching import changed_threads, keep_post
from bot.platforms.moodle import replies
from bot.platforms.moodle.activities import Activity
from bot.platforms.moodle.api import MoodleApi
from engine.pulls.records import Post, Pull

PAGE = 200


def read_forums(api: MoodleApi, activities: Mapping[int, Activity], before: Pull, pull: Pull) -> None:
    forums = api.call(list[replies.Forum], "mod_forum_get_forums_by_courses", courseids=[api.course_id])
    calls = [
        {"forumid": forum.id, "page": page, "perpage": PAGE}
        for forum in forums
        if forum.type != "news" and forum.cmid in activities and activities[forum.cmid].visible
        for page in range(-(-forum.numdiscussions // PAGE))
    ]
    stamps = {}
    for page in api.each(replies.Discussions, "mod_forum_get_forum_discussions", calls, "Forums", size=5):
        for thread in page.discussions if page else ():
            stamps[str(thread.discussion)] = f"{thread.timemodified} {thread.numreplies}"
    threads = changed_threads(stamps, before, pull)
    calls = [{"discussionid": int(thread)} for thread in threads]
    found = api.each(replies.Posts, "mod_forum_get_discussion_posts", calls, "Posts", size=25)
    for key, reply in zip(threads, found, strict=True):
        pull.threads[key] = stamps[key]
        for post in reply.posts if reply else ():
            if post.timecreated and not (post.isdeleted or post.isprivatereply):
                keep_post(
                    pull,
                    post.author.id,
                    post.id,
                    Post(key, post.timecreated, post.message, not post.hasparent),
                )

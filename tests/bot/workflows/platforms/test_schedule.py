"""A connected course, left to run by itself."""

from datetime import timedelta

import pytest

from bot.platforms.connections import Connections
from bot.workflows.platforms.pulling import begin_pull
from bot.workflows.platforms.status import platform_status
from bot.workflows.week.drafts import draft_of
from engine.course.settings import read_settings
from tests.bot.workflows.platforms.conftest import at, connected
from tests.support.platforms.course import on
from tests.support.term import weekly


def draft(term, course, week=6):
    return term.operate(course, lambda actor: draft_of(actor.work, actor.course, week))


def told(course, words):
    return [message.text for message in course.tutor.messages if words in message.text]


async def approved(term, course):
    await at(term, course, on(7, 0, 8))
    await term.say(course.tutor, "/approve")
    assert draft(term, course).approved_at


async def test_a_week_goes_out_with_no_file_and_no_question(term, platform):
    course = await connected(term, platform)
    students = await term.students(course)
    heard = len(course.tutor.messages)
    await at(term, course, on(7, 0, 0, 1))
    assert draft(term, course) is None and len(course.tutor.messages) == heard, "nobody is woken"
    platform.course.cell("s03", "Lab 3").points = 49
    await approved(term, course)
    assert not (draft(term, course).questions or draft(term, course).doubts)
    await at(term, course, on(7, 1, 10))
    texts = {student: [message.text for message in weekly(user)] for student, user in students.items()}
    assert len(texts) == 11 and all(len(own) == 1 for own in texts.values())
    assert "98%" in texts["002603"][0], "it was marked after midnight, and before the draft"
    assert "8 January" in texts["002607"][0] and "o mark" not in texts["002607"][0]
    assert not [word for word in ("HIDDEN", "PRIVATE", "88%", "35%", "on “Lab 4”") if word in str(texts)]


async def test_it_pulls_after_each_midnight_and_each_morning_while_a_week_waits(term, biology):
    times = set()
    for hours in range(0, 4 * 24, 2):
        if hours == 10:
            await term.say(biology.tutor, "/approve")
        await at(term, biology, on(7) + timedelta(hours=hours))
        times.add(term.operate(biology, platform_status).pulled_at)
    assert {on(7, day) for day in range(4)} | {on(7, 0, 8), on(7, 1, 8)} <= times and len(times) <= 8


async def test_news_leaves_an_approved_draft_alone_until_someone_asks_for_a_pull(term, biology):
    await approved(term, biology)
    biology.server.course.cell("s03", "Lab 3").points = 49
    await at(term, biology, on(7, 1, 0, 1))
    await at(term, biology, on(7, 1, 8))
    assert draft(term, biology).approved_at
    assert not term.operate(biology, begin_pull)().changed
    await term.settle()
    assert not draft(term, biology).approved_at


async def test_asking_for_a_pull_that_finds_nothing_keeps_the_approval(term, biology):
    await approved(term, biology)
    before = draft(term, biology)
    term.operate(biology, begin_pull)()
    await term.settle()
    assert (draft(term, biology).approved_at, draft(term, biology).input_hash) == (
        before.approved_at,
        before.input_hash,
    )


@pytest.mark.parametrize("change", ["hidden", "extension", "suspended"])
async def test_a_correction_makes_a_new_draft_in_the_morning(term, biology, change):
    await approved(term, biology)
    course, revision = biology.server.course, draft(term, biology).revision
    if change == "hidden":
        course.cell("s06", "Lab 3").hidden = True
    elif change == "extension":
        course.cell("s04", "Lab 3").extension = on(8, 4, 17)
    else:
        course.student("s04").suspended = True
    await at(term, biology, on(7, 1, 0, 1))
    assert draft(term, biology).revision == revision
    await at(term, biology, on(7, 1, 8))
    if change == "suspended":
        assert "002604" not in term.links(biology)
    else:
        assert draft(term, biology).revision > revision and not draft(term, biology).approved_at


async def test_work_handed_in_on_the_day_of_its_reminder_is_not_reminded_of(term, biology):
    students = await term.students(biology, only=("002601", "002602"))
    await approved(term, biology)
    await at(term, biology, on(12, 3, 9))
    biology.server.course.cell("s01", "Final project").handed_in = on(12, 3, 15)
    await at(term, biology, on(12, 3, 16, 20))
    heard = {student: len(user.messages) for student, user in students.items()}
    await at(term, biology, on(12, 3, 17))
    new = {
        student: [one.text for one in user.messages[heard[student] :]] for student, user in students.items()
    }
    assert not new["002601"] and ["Final project" in text for text in new["002602"]] == [True]


async def test_a_dead_token_is_told_once_by_day_and_no_stale_week_is_drafted(term, biology):
    token, biology.server.token = biology.server.token, "another"
    await at(term, biology, on(7, 0, 0, 1))
    assert not told(biology, "token")
    for hour in (8, 12, 16):
        await at(term, biology, on(7, 0, hour))
    (notice,) = told(biology, "does not accept the token")
    assert "Connect the course again" in notice and token not in notice and draft(term, biology) is None
    biology.server.token = token
    await at(term, biology, on(7, 0, 20))
    assert draft(term, biology) and term.operate(biology, platform_status).failure is None


async def test_a_short_outage_is_not_told_and_a_long_one_is(term, biology):
    await approved(term, biology)
    biology.server.fail(503, times=1000)
    await at(term, biology, on(7, 1, 8))
    assert term.operate(biology, platform_status).failure and not told(biology, "can't be pulled")
    for minutes in range(10, 60, 10):
        await at(term, biology, on(7, 1, 8, minutes))
    assert len(told(biology, "is down")) == 1


async def test_a_server_without_the_token_says_so(term, biology):
    Connections().remove(read_settings(biology.folder).id)
    await at(term, biology, on(7, 0, 8))
    assert len(told(biology, "has no token")) == 1


async def test_pulls_end_some_weeks_after_the_term(term, biology):
    biology.server.requests.clear()
    await at(term, biology, on(17))
    assert not biology.server.requests

import asyncio
import threading

from bot.runtime import scheduler
from bot.runtime.scheduler import Scheduler
from bot.waiting import meanwhile
from bot.workflows.courses.marks import review_marks
from bot.workflows.week import cycle
from bot.workflows.week.redrafting import redraft_now
from tests.support.inline_worker import InlineWorker
from tests.support.telegram.waiting import PATIENCE, until


async def test_a_change_in_the_console_is_looked_at_even_if_a_look_is_under_way(term, bio, monkeypatch):
    looks, loop, finish = asyncio.Queue(), asyncio.get_running_loop(), threading.Event()

    def look(_, course_id):
        loop.call_soon_threadsafe(looks.put_nowait, course_id)
        finish.wait(PATIENCE)

    monkeypatch.setattr(cycle, "look", look)
    looking = Scheduler(term.runtime, InlineWorker(), [bio.id], seconds=3600)
    async with meanwhile(looking.run()), asyncio.timeout(PATIENCE):
        assert await looks.get() == bio.id
        await asyncio.to_thread(looking.look_now, bio.id)
        finish.set()
        assert await looks.get() == bio.id


def change(term, course):
    course.configure("clusters = 4")
    term.operate(course, lambda actor: redraft_now(actor.work, actor.course))


async def test_after_a_draft_the_pages_about_the_folder_need_no_worker(term, bio):
    change(term, bio)
    job = term.operate(bio, review_marks)
    assert job.shortcut() is None
    async with meanwhile(Scheduler(term.runtime, InlineWorker(), [bio.id], 0.05).run()):
        light = await until(job.shortcut, PATIENCE, lambda: "no summary was kept")
    assert light() == job.reader.open_in(job.reader.survey())


async def test_a_summary_that_fails_is_not_the_courses_failure(term, bio, monkeypatch, caplog):
    monkeypatch.setattr(scheduler, "prepare_summary", lambda *_: 1 / 0)
    change(term, bio)
    async with meanwhile(Scheduler(term.runtime, InlineWorker(), [bio.id], 0.05).run()):
        await until(lambda: "could not be summarised" in caplog.text, PATIENCE, lambda: caplog.text)
    assert "Its staff are being told" not in caplog.text

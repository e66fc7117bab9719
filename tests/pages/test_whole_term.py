"""From the operator's one command to a week's messages: on a phone, by mail, with a real Moodle's files."""

import asyncio
import threading
from contextlib import contextmanager
from datetime import datetime, timedelta
from time import monotonic
from zoneinfo import ZoneInfo

from playwright.sync_api import expect

from bot.channels.registry import read_config
from bot.runtime import service
from bot.runtime.bootstrap import new_runtime
from tests.support.browser import PHONE, page_in, scrolls_sideways
from tests.support.inline_worker import InlineWorker
from tests.support.serving import free_port
from tests.support.smtp import MailServer
from tests.support.telegram.waiting import wait_until

PATIENCE = 120
TESS, DIEGO, AMARA = "tess@example.org", "s04@example.org", "s01@example.org"
SYLLABUS = {
    "Lab 1": (5, "2026-11-20"),
    "Lab 2": (10, "2026-11-27"),
    "Cells quiz": (10, "2026-11-29"),
    "Poster": (10, "2026-12-04"),
    "Essay": (15, "2026-12-11"),
    "Lab 3": (10, "2026-12-18"),
    "Lab 4": (10, "2026-12-25"),
    "Genetics check": (10, "2026-12-27"),
    "Final project": (20, "2027-02-05"),
}
DRAGGED = """files => {
  const dragged = new DataTransfer();
  for (const [name, text] of files) dragged.items.add(new File([text], name));
  return dragged;
}"""


class RunningClock:
    def __init__(self, start):
        self.start, self._since = start, monotonic()

    def __call__(self):
        return (self.start + timedelta(seconds=monotonic() - self._since)).astimezone(ZoneInfo("UTC"))


@contextmanager
def serving(runtime, port):
    """`headway serve`, with no folder named."""
    stop, loop = asyncio.Event(), asyncio.new_event_loop()
    options = service.Options(f"127.0.0.1:{port}", paced=False, look_seconds=0.2)
    running = service.serve(runtime, [], InlineWorker(), stop, options)
    thread = threading.Thread(target=loop.run_until_complete, args=[running])
    thread.start()
    try:
        yield
    finally:
        loop.call_soon_threadsafe(stop.set)
        thread.join()
        loop.close()


def mail_to(server, address, words):
    def arrived():
        return next((mail for mail in server.received(address) if words in mail.text), None)

    return wait_until(arrived, PATIENCE, lambda: [mail.text for mail in server.received(address)])


def press(page, label):
    """A button or a link. The page that it leads to must fit the phone."""
    with page.expect_navigation():
        page.get_by_role("button", name=label).or_(page.get_by_role("link", name=label)).first.click()
    assert not scrolls_sideways(page), page.url
    assert not page.locator(".note.problem").all_inner_texts()


def drop(page, paths):
    """Anywhere on the page."""
    files = [[path.name, path.read_text(encoding="utf-8")] for path in paths]
    page.dispatch_event("h1", "drop", {"dataTransfer": page.evaluate_handle(DRAGGED, files)})


def set_up_course(page, exports):
    press(page, "Make a course")
    page.get_by_label("Name of the course").fill("Biology 101")
    page.get_by_label("Week 1 begins").fill("2026-11-16")
    page.get_by_label("Time zone").select_option("America/Chicago")
    page.get_by_label("Who to turn to").fill("Tess Teacher")
    page.get_by_label("Your name").fill("Tess Teacher")
    press(page, "Make the course")
    files = [*exports.glob("gradebook-default/*.csv"), *exports.glob("log/*.csv")]
    with page.expect_navigation():
        drop(page, files)
    expect(page.locator(".outcome")).to_contain_text("2 files were read")

    press(page, "Next: Confirm the marks")
    # Moodle hides Lab 4 from students, which no download shows.
    lab_4 = page.locator("details", has_text="Lab 4")
    lab_4.locator("summary").click()
    with page.expect_navigation():
        lab_4.get_by_role("button", name="Students can't see it yet").click()
    while (proposed := page.locator(".needs button.primary")).count():
        press(page, proposed.first.inner_text())
    press(page, "Next: the syllabus")
    for title, (weight, due) in SYLLABUS.items():
        work = page.get_by_role("group", name=title)
        work.get_by_label("Weight").fill(str(weight))
        work.get_by_label("Due on").fill(due)
    page.get_by_label("Pass mark").fill("50")
    press(page, "Confirm the syllabus")
    expect(page.locator(".note.caution")).to_contain_text("002611 joined after")

    press(page, "Next: Preview the messages")
    expect(page.locator("main")).to_contain_text("Diego")
    assert "% on “Lab 4”" not in page.content()
    press(page, "Next: Invite the class")
    press(page, "Invite the class by e-mail")
    expect(page.locator(".outcome")).to_contain_text("11 invitations")


def test_a_teacher_runs_a_week_from_a_phone_with_mail_alone(shared, browser, headway, monkeypatch):
    port, clock = free_port(), RunningClock(datetime(2026, 12, 28, 9, tzinfo=ZoneInfo("America/Chicago")))
    with MailServer() as mail, page_in(browser, PHONE) as tess, page_in(browser, PHONE) as student:
        for name, value in (mail.environment | {"HEADWAY_PUBLIC_URL": f"http://127.0.0.1:{port}"}).items():
            monkeypatch.setenv(name, value)
        runtime = new_runtime(read_config(), clock)
        monkeypatch.setattr("bot.cli.terminal.runtime", lambda: runtime)
        tess.set_default_timeout(PATIENCE * 1000)

        with serving(runtime, port):
            assert headway("teachers", "--invite", TESS).code == 0
            tess.goto(mail_to(mail, TESS, "You are invited").links["Sign in"])
            tess.get_by_role("checkbox").check()
            press(tess, "Sign in")
            set_up_course(tess, shared / "data/moodle-5/exports")
            for address in (DIEGO, AMARA):
                student.goto(mail_to(mail, address, "Biology 101").links["Yes, by e-mail"])
                press(student, "Yes, by e-mail")
            press(tess, "Next: Approve the first week")
            press(tess, "Approve week 6")

        # A restart, and the next morning.
        clock.start += timedelta(days=1, hours=1)
        with serving(runtime, port):
            weekly = mail_to(mail, DIEGO, "I need help")
            student.goto(weekly.links["Write to the course team, or change settings"])
            student.get_by_role("textbox").fill("Can I still hand in Lab 2?")
            press(student, "Send")

            tess.goto(mail_to(mail, TESS, "Can I still hand in Lab 2?").links["Open in the console"])
            tess.get_by_label("Reply to Diego").fill("Yes, until Friday.")
            press(tess, "Send the reply")
            assert "a reply from Tess Teacher" in mail_to(mail, DIEGO, "Yes, until Friday.").text

            press(tess, "Write")
            tess.get_by_label("To a group").select_option("missed:Lab 2")
            tess.get_by_label("Your message").fill("There is a catch-up lab on Thursday.")
            press(tess, "See who gets it")
            press(tess, "Send to 1 student")
            mail_to(mail, DIEGO, "catch-up lab")

        assert not any("catch-up lab" in each.text for each in mail.received(AMARA))
        assert sum("I need help" in each.text for each in mail.received(DIEGO)) == 1
        assert not any("headway " in each.text or "Telegram" in each.text for each in mail.received(TESS))

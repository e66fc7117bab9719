"""Times each feature through each interface, on seeded made-up classes of 16 weeks and nine signals.

python -m benchmarks.speed [PART...] [--sizes N...] [--seed N] [--oulad FOLDER]

commands   the command line, with peak memory
chat       a running service: the scheduled draft, commands, buttons, charts, an upload and a page
many       100 courses in one service
others     the plain pipeline, a million-row log, training, and delivery
"""

import argparse
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import httpx
import psutil
from sqlmodel import func, select

from benchmarks import delivery, exports
from benchmarks.timing import Cost, cost, floor
from bot.channels.signed_links import LIFE, Signer, Ticket
from bot.store.drafts import Draft
from bot.store.people import Enrolment, Link
from engine.folder.made_up import made_up_class, write_table
from tests.support.cohort import chat_of, join
from tests.support.serving import HEADWAY, Site, write_settings
from tests.support.telegram import FakeTelegram, User

WEEKS, PATIENCE = 16, 900
STUDY = """
[study]
arms.feedback = { treatment = "feedback", sections = ["A"] }
arms.control = { treatment = "nothing", sections = ["B"] }
pre = { file = "tests.csv" }
post = { file = "tests.csv" }
"""
STAFF_COMMANDS = (
    "/status",
    "/atrisk",
    "/preview",
    "/preview s002",
    "/note s002 Hello",
    "/skip s003",
    "/acks",
)
Rows = Iterator[tuple[str, object]]


@contextmanager
def site_with(
    students: int, seed: int, weeks_done: int = WEEKS, **settings: str
) -> Iterator[tuple[Site, FakeTelegram]]:
    with (
        tempfile.TemporaryDirectory() as folder,
        FakeTelegram() as server,
        Site(Path(folder), server.environment | settings) as site,
    ):
        write_course(site.course, students, seed, weeks_done)
        yield site, server


def write_course(folder: Path, students: int, seed: int, weeks_done: int = WEEKS, more: str = "") -> None:
    write_table(made_up_class(students, WEEKS, seed).up_to(weeks_done), folder)
    write_settings(folder, weeks_done, folder.name, f'approval = "required"\n{more}', WEEKS)


def headway(site: Site, line: str, tries: int = 1) -> Cost:
    return cost(*HEADWAY, *line.split(), folder=site.folder, environment=site.environment, tries=tries)


def commands(students: int, seed: int) -> Rows:
    with site_with(students, seed) as (site, _):
        for line, tries in (
            ("check course", 1),
            ("table course --format csv", 1),
            ("predict course --format csv", 1),
            ("preview course", 2),
            ("preview course --html page.html", 1),
            ("invite course --mail-merge links.csv", 1),
            ("invite course", 3),
            ("draft course", 1),
            ("digest course", 1),
            ("student course s002 --chart chart.png", 1),
            ("send course --force", 1),
            ("status course", 3),
            ("backup backup.zip", 1),
            ("backtest course", 1),
            ("grades fit course", 1),
        ):
            yield line.replace(" course", ""), headway(site, line, tries)
        study = site.folder / "study"
        write_course(study, students, seed, more=STUDY)
        roster = made_up_class(students, WEEKS, seed).students
        marks = roster[["grade"]].assign(pre=roster["grade"] // 10, post=roster["grade"], consent="yes")
        marks.drop(columns="grade").to_csv(study / "tests.csv")
        for line in (
            "assign study",
            "consent study study/tests.csv --version 1",
            "analyze study",
            "report study",
            "export study",
        ):
            yield f"study {line.split()[0]}", headway(site, f"study {line}")


def chat(students: int, seed: int) -> Rows:
    with site_with(students, seed, WEEKS - 1, HEADWAY_PUBLIC_URL="http://127.0.0.1") as (site, server):
        links = [site.run("invite", site.course, "--instructor").stdout.strip()]
        site.run("invite", site.course)
        with site.runtime.reading() as work:
            enrolled = sorted(work.session.exec(select(Enrolment.id)))
        join(site.runtime, enrolled)
        began, serve = time.monotonic(), site.serve()
        yield "scheduled draft, from start", _watch(serve.process.pid, partial(_drafts, site), began)
        tutor = server.user(1)
        tutor.open(links[0])
        tutor.wait_for("can be reached")
        for text in STAFF_COMMANDS:
            yield text, _median(tutor, partial(tutor.say, text))
        digest = next(message for message in tutor.messages if "can be reached" in message.text)
        yield "button: Who is at risk", _median(tutor, partial(tutor.press, digest, "Who is at risk"))
        for text in ("/student s002", "/clusters", "/report", "/invite"):
            yield text, _median(tutor, partial(tutor.say, text), 1)
        student = server.user(chat_of(enrolled[0]))
        yield "student: a line to staff", _median(student, partial(student.say, "Hello"))
        week = made_up_class(students, WEEKS, seed + 1).to_frame().query(f"week == {WEEKS - 1}")
        yield (
            "upload: one week",
            _median(tutor, partial(tutor.upload, "week.csv", week.to_csv(index=False).encode()), 1),
        )
        signer = Signer(site.runtime)
        with site.runtime.reading() as work:
            link = work.session.exec(select(Link).where(Link.enrolment_id == enrolled[1])).one()
            token = signer.token(Ticket(link, f"ack:{enrolled[1]}:1", "Got it", work.now + LIFE))
        with httpx.Client(trust_env=False, follow_redirects=True) as browser:
            pages = [browser.post(f"{serve.url}/a/{token}?form={n}").raise_for_status() for n in range(5)]
        seconds = [sum(step.elapsed.total_seconds() for step in (*page.history, page)) for page in pages]
        yield "page: Got it", _in_floors(statistics.median(seconds))


def many(seed: int, courses: int = 100, students: int = 100) -> Rows:
    with site_with(students, seed, WEEKS - 1) as (site, _):
        others = [site.folder / f"course-{number}" for number in range(1, courses)]
        for number, folder in enumerate(others):
            write_course(folder, students, seed + number + 1, WEEKS - 1)
        began, serve = time.monotonic(), site.serve(*others)
        yield (
            f"{courses} courses of {students}: all drafted",
            _watch(serve.process.pid, lambda: _drafts(site) == courses, began),
        )
        process = psutil.Process(serve.process.pid)
        process.cpu_percent()
        time.sleep(20)
        yield "then idle", f"{process.cpu_percent():.0f}% of a core, {process.memory_info().rss / 1e6:.0f} MB"


def others(seed: int, oulad: Path | None) -> Rows:
    with site_with(300, seed) as (site, _):
        yield "--help", headway(site, "--help", 5)
        yield "preview, 300 students", headway(site, "preview course", 3)
        write_course(site.folder / "large", 20_000, seed)
        yield "preview, 20,000 students", headway(site, "preview large", 2)
        yield (
            "plain pipeline, 20,000 students",
            cost(sys.executable, "-m", "benchmarks.plain_pipeline", site.folder / "large"),
        )
        exports.write_course(site.folder / "log", 1_000_000, 3000, seed)
        yield "table, from a million-row log", headway(site, "table log --format csv", 2)
        write_course(site.folder / "past", 207, seed)
        yield "finetune, 207 students", headway(site, "finetune past --out tuned.safetensors")
        if oulad:
            folders = " ".join(str(folder.resolve()) for folder in sorted(oulad.glob("oulad-*")))
            yield "pretrain, all of OULAD", headway(site, f"pretrain {folders} --out all.safetensors")
            write_table(made_up_class(7543, 10, seed), site.folder / "paper")
            write_settings(site.folder / "paper", 10)
            yield (
                "published recipe, 7,543 students",
                headway(site, "pretrain paper --recipe paper --out paper.safetensors"),
            )
    for measure in delivery.MEASURES:
        delivery.run(measure)


def _drafts(site: Site) -> int:
    with site.runtime.reading() as work:
        return work.session.exec(select(func.count()).select_from(Draft)).one()


def _watch(pid: int, done: Callable[[], object], began: float) -> Cost:
    """The time until it is done, and the most memory that the service and its workers took together."""
    service, peak = psutil.Process(pid), 0
    while not done():
        assert time.monotonic() < began + PATIENCE, "The service did not finish."
        family = [service, *service.children(recursive=True)]
        peak = max(peak, sum(process.memory_info().rss for process in family if process.is_running()))
        time.sleep(0.1)
    return Cost(time.monotonic() - began, peak / 1e6)


def _median(person: User, ask: Callable[[], object], times: int = 3) -> str:
    waits = []
    for _ in range(times):
        time.sleep(1.1)
        seen, began = len(person.messages), time.monotonic()
        ask()
        while len(person.messages) == seen:
            assert time.monotonic() < began + PATIENCE, "The bot did not reply."
            time.sleep(0.002)
        waits.append(time.monotonic() - began)
    return _in_floors(statistics.median(waits))


def _in_floors(seconds: float) -> str:
    return f"{seconds:.3f} s = {seconds / floor():.2f} F"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", default=["commands", "chat", "many", "others"])
    parser.add_argument("--sizes", nargs="+", type=int, default=[30, 3000, 30_000])
    parser.add_argument("--seed", type=int, default=2027)
    parser.add_argument("--oulad", type=Path, help="a folder of OULAD course folders, to time pre-training")
    given = parser.parse_args()
    parts: dict[str, dict[str, Rows]] = {
        "commands": {f"Commands, {size:,} students": commands(size, given.seed) for size in given.sizes},
        "chat": {f"Chat, {size:,} students": chat(size, given.seed) for size in given.sizes},
        "many": {"Many courses": many(given.seed)},
        "others": {"Others": others(given.seed, given.oulad)},
    }
    print(f"F = {floor():.2f} s")
    for part in given.parts:
        for title, rows in parts[part].items():
            print(f"\n{title}")
            for name, figure in rows:
                print(f"  {name:<40}{figure}", flush=True)


if __name__ == "__main__":
    main()

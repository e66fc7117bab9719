"""The command line, on tidy courses."""

import sys
from functools import partial

from benchmarks.speed.sites import WEEKS, Given, headway, new_site, write_course
from benchmarks.speed.tables import Goal, Row, Rows, Table, judged
from benchmarks.speed.timing import cost
from engine.files import entries
from engine.folder.made_up import made_up_class, write_table
from tests.support.serving import write_settings

STUDY = """
[study]
arms.feedback = { treatment = "feedback", sections = ["A"] }
arms.control = { treatment = "nothing", sections = ["B"] }
pre = { file = "tests.csv" }
post = { file = "tests.csv" }
"""
FIRST_PREVIEW, FIRST_INVITE = "`preview`, of files never read before", "`invite`, the first time"
GOALS = {
    (FIRST_PREVIEW, 30_000): Goal(5, 750),
    (FIRST_INVITE, 3000): Goal(0.5),
    ("`invite`, again", 3000): Goal(0.5),
    ("`status`", 3000): Goal(0.5),
}


def start(given: Given) -> Table:
    """A first try."""
    with new_site(given) as (site, _):
        write_course(site.course, 300, given.seed)
        headway(site, "preview course")
        rows = [judged("`--help`", headway(site, "--help", 5), Goal(0.1))]
        tries = []
        for _ in range(2):
            entries.clear(site.course)
            tries.append(headway(site, "preview course"))
    return Table.of([*rows, judged(f"{FIRST_PREVIEW}, 300 students", min(tries), Goal(1.4))])


def commands(given: Given) -> Table:
    """Commands, on a table of 16 weeks."""
    return Table.by_size(given.sizes or (3000, 30_000), partial(_commands, given))


def _commands(given: Given, students: int) -> Rows:
    with new_site(given) as (site, _):
        write_course(site.course, students, given.seed)
        for work, line, tries in (
            (FIRST_PREVIEW, "preview course", 1),
            ("`preview --html`", "preview course --html page.html", 1),
            ("`check`", "check course", 1),
            ("`table`", "table course --format csv", 1),
            ("`predict`", "predict course --format csv", 1),
            (FIRST_INVITE, "invite course --mail-merge links.csv", 1),
            ("`invite`, again", "invite course", 2),
            ("`draft`", "draft course", 1),
            ("`digest`", "digest course", 1),
            ("`student --chart`", "student course s002 --chart chart.png", 1),
            ("`send`, with nobody joined", "send course --force", 1),
            ("`status`", "status course", 2),
            ("`backup`", "backup backup.zip", 1),
        ):
            yield judged(work, headway(site, line, tries), GOALS.get((work, students)))


def plain(given: Given) -> Table:
    """Against the plain pipeline, 20,000 students."""
    with new_site(given) as (site, _):
        write_course(site.course, 20_000, given.seed)
        ours = headway(site, "preview course")
        theirs = cost(sys.executable, "-m", "benchmarks.plain_pipeline", site.course)
    time, memory = ours.seconds / theirs.seconds, ours.megabytes / theirs.megabytes
    return Table.of(
        [
            Row("The plain pipeline", theirs),
            Row(FIRST_PREVIEW, ours),
            Row("Its share of the time", f"{time:.2f}", "a fifth", time <= 1 / 5),
            Row("Its share of the memory", f"{memory:.2f}", "a sixth", memory <= 1 / 6),
        ]
    )


def research(given: Given) -> Table:
    """Training, grades and studies."""
    return Table.of(_research(given))


def _research(given: Given) -> Rows:
    with new_site(given) as (site, _):
        write_course(site.folder / "past", 207, given.seed)
        tuning = headway(site, "finetune past --out tuned.safetensors")
        yield judged("`finetune`, 207 students, validation included", tuning, Goal(3))
        yield Row("`grades fit`, 207 students", headway(site, "grades fit past"))
        students = max(given.sizes, default=3000)
        write_course(site.course, students, given.seed, more=STUDY)
        grade = made_up_class(students, WEEKS, given.seed).students["grade"]
        grade.to_frame("post").assign(pre=grade // 10, consent="yes").to_csv(site.course / "tests.csv")
        for command, more in (
            ("backtest", ""),
            ("study assign", ""),
            ("study consent", "course/tests.csv --version 1"),
            ("study analyze", ""),
            ("study report", ""),
            ("study export", ""),
        ):
            yield Row(f"`{command}`, {students:,} students", headway(site, f"{command} course {more}"))
        if given.oulad:
            folders = " ".join(str(folder.resolve()) for folder in sorted(given.oulad.glob("oulad-*")))
            yield Row("`pretrain`, all of OULAD", headway(site, f"pretrain {folders} --out all.safetensors"))
            write_table(made_up_class(7543, 10, given.seed), site.folder / "paper")
            write_settings(site.folder / "paper", 10)
            published = headway(site, "pretrain paper --recipe paper --out paper.safetensors")
            yield Row("`pretrain` by the published recipe, 7,543 students of 10 weeks", published)

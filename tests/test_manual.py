"""The manual says what the product does. Its recipes are run as they are written, on made-up classes."""

import re
import shlex
import tomllib
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import pytest
import time_machine
from sqlmodel import select

from bot.config import Config
from bot.runtime.bootstrap import new_runtime
from bot.store.people import STUDENT, Enrolment
from engine.course.settings import read_settings
from engine.folder.made_up import made_up_class, write_table
from engine.prediction import finetuning, pretraining, published
from tests.engine.exports.made_up import day, gradebook, log, steady
from tests.engine.prediction.test_oulad import MADE_UP as MADE_UP_OULAD
from tests.support.cohort import join
from tests.support.platforms import FakeCanvas, FakeMoodle
from tests.support.platforms.course import MONDAY_AFTER_WEEK_6
from tests.support.reference import PAGE, commands, reference
from tests.support.smtp import MailServer
from tests.support.telegram import FakeTelegram
from tests.support.wecom import FakeWeCom

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
COMMANDS = dict(commands())
TUESDAY_OF_WEEK_5 = "2027-02-23 12:00 +0000"
TERM = "--weeks 12 --start 2027-01-25 --timezone Europe/Dublin"


def blocks(page, language=r"\w*"):
    found = re.findall(r"^ *```(\w*)\n(.*?)^ *```", (ROOT / page).read_text(), re.DOTALL | re.MULTILINE)
    return [text for name, text in found if re.fullmatch(language, name)]


def shown_commands(page):
    """The arguments of each `headway` line in a page's code blocks."""
    lines = re.findall(r"^ *headway (.+)", "".join(blocks(page)), re.MULTILINE)
    return [shlex.split(line, comments=True) for line in lines]


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_the_reference_matches_the_code():
    assert PAGE.read_text() == reference(), "run: python -m tests.support.reference"


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [page.name for page in PAGES[1:] if f"{page.name}) |" not in readme] == []


def test_the_changelog_begins_with_this_version():
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    assert re.search(r"^## (\S+)", (ROOT / "CHANGELOG.md").read_text(), re.MULTILINE)[1] == version


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_commands_have_the_options_shown(page):
    text = page.read_text()
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / name if name else page
        assert target.exists(), name
        assert not anchor or anchor in anchors(target), f"{name}#{anchor}"
    in_sentences = [line.split() for line in re.findall(r"`headway ([a-z][^`]*)`", text)]
    for words in shown_commands(page) + in_sentences:
        names = [name for name in COMMANDS if f"headway {' '.join(words)} ".startswith(f"{name} ")]
        assert names or words in (["grades"], ["study"]), words
        known = {option for name in names for each in COMMANDS[name].params for option in each.opts}
        assert {word for word in words if word.startswith("--")} <= known | {"--help"}, words


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "toml")], ids=lambda page: page.name)
def test_the_settings_shown_are_accepted(page, tmp_path):
    for shown in blocks(page, "toml"):
        if "[[items]]" not in shown:  # A questionnaire, which the study's recipe uses.
            (tmp_path / "course.toml").write_text(f'name = "Made-up"\nweeks = 12\n{shown}')
            read_settings(tmp_path)


class Reader:
    """Someone who follows the manual in an empty folder, with a stand-in for each service."""

    def __init__(self, headway, monkeypatch, servers):
        self.headway, self.monkeypatch, self.start = headway, monkeypatch, servers.enter_context
        self.telegram = self.start(FakeTelegram())
        self.set(HEADWAY_TELEGRAM_TOKEN=self.telegram.token, HEADWAY_TELEGRAM_API_URL=self.telegram.url)
        monkeypatch.setattr("typer.confirm", lambda *_, **__: True)

    def set(self, **environment):
        for name, value in environment.items():
            self.monkeypatch.setenv(name, value)

    def run(self, line):
        words = shlex.split(line) if isinstance(line, str) else line
        words, saved_as = (words[:-2], words[-1]) if ">" in words else (words, None)
        # As a shell does.
        words = [each for word in words for each in (sorted(Path().glob(word)) if "*" in word else [word])]
        result = self.headway(*words)
        assert result.code == 0, (words, result.out, result.err)
        if saved_as:
            Path(saved_as).write_text(result.out)
        return result

    def follow(self, page, leave_out=(), addresses=None, before=None):
        """Runs a page's commands in order, and returns what they printed.

        `addresses` leads a platform's address to its stand-in. `before` has what the reader does by hand,
        under the first words of the command that it comes before.
        """
        printed, before = [], dict(before or {})
        for words in shown_commands(page):
            line = " ".join(words)
            # `serve` runs until it is stopped, and has tests of its own.
            if words[0] != "serve" and not any(part in line for part in leave_out):
                for first_words in [each for each in before if line.startswith(each)]:
                    before.pop(first_words)()
                result = self.run([self.stand_in(word, addresses) for word in words])
                printed.append(result.out + result.err)
        assert printed and not before
        return "".join(printed)

    @staticmethod
    def stand_in(word, addresses):
        return addresses[word.split("/")[2]] if word.startswith("https://") else word

    def connect_to(self, server):
        self.set(HEADWAY_PLATFORM_TOKEN=server.token)

    def set_up_mail(self):
        self.set(HEADWAY_PUBLIC_URL="https://headway.example.edu", **self.start(MailServer()).environment)

    def download(self):
        """Four weeks of Moodle's files, for ten students."""
        marks = [90, 85, 80, 75, 70, 65, 60, 55, 30, None]
        book = gradebook(
            {f"Lab {week}": marks for week in range(1, 5)} | {"Essay": [None] * 10}, taken=day(5)
        )
        Path("downloads").mkdir()
        Path("downloads/Grades.csv").write_text(re.sub(r",(\d{3}),", r",s\1,", book))
        Path("downloads/logs.csv").write_text(log(steady(range(1, 5))))

    def make_course(self):
        self.download()
        self.run(f"init biology --from downloads {TERM}")

    def edit_settings(self, old, new):
        settings = Path("biology/course.toml")
        settings.write_text(settings.read_text().replace(old, new))

    def add_settings(self, text):
        with Path("biology/course.toml").open("a") as settings:
            settings.write(f"\n{text}")


def finished_term(name, seed):
    table = made_up_class(40, 8, seed)
    write_table(table, Path(name))
    Path(name, "course.toml").write_text('name = "Made-up"\nweeks = 8\n')
    return table


@pytest.fixture
def reader(headway, monkeypatch):
    with time_machine.travel(TUESDAY_OF_WEEK_5), ExitStack() as servers:
        yield Reader(headway, monkeypatch, servers)


@pytest.fixture
def short_training(monkeypatch):
    monkeypatch.setattr(pretraining, "STEPS", (5, 5))
    monkeypatch.setattr(finetuning, "STEPS", 5)
    monkeypatch.setattr(published, "EPOCHS", 5)


@pytest.mark.parametrize("page", ["README.md", "docs/instructor.md"])
def test_the_shortest_path_from_downloads(reader, page):
    reader.download()
    printed = reader.follow(page, leave_out=["https://"])
    assert "Ada Example" in Path("preview.html").read_text() and "?start=" in printed


def test_the_shortest_path_from_moodle(reader):
    with time_machine.travel(MONDAY_AFTER_WEEK_6.timestamp()):
        reader.connect_to(moodle := reader.start(FakeMoodle()))
        printed = reader.follow("README.md", ["downloads/"], {"moodle.example.edu": moodle.url})
    assert "Farah" in Path("preview.html").read_text() and "?start=" in printed


def test_connecting(reader):
    with time_machine.travel(MONDAY_AFTER_WEEK_6.timestamp()):
        moodle, canvas = reader.start(FakeMoodle()), reader.start(FakeCanvas())
        addresses = {"moodle.example.edu": moodle.url, "canvas.example.edu": canvas.url}
        reader.run("init chemistry --timezone Europe/Dublin")
        signing_in = {"init": lambda: reader.connect_to(moodle), "connect": lambda: reader.connect_to(canvas)}
        printed = reader.follow("docs/platforms.md", addresses=addresses, before=signing_in)
    assert "Moodle: 11 students" in printed and "Canvas: 11 students" in printed


def test_downloads(reader):
    reader.make_course()
    Path("Grades.csv").write_text(Path("downloads/Grades.csv").read_text().replace("90.00", "91.00"))
    # These two answer questions that this class does not raise.
    assert "Lab 4" in reader.follow("docs/exports.md", leave_out=["left:", "week:"])


@pytest.mark.parametrize("page", ["marks", "reminders", "console", "troubleshooting", "privacy"])
def test_a_page_about_a_running_course(reader, page):
    reader.make_course()
    reader.run("invite biology")
    reader.follow(f"docs/{page}.md")


def test_the_syllabus(reader):
    reader.make_course()
    reader.run("answer biology marks yes")
    filled = "title,weight,pass_mark\nEssay,20,50\n" + "".join(f"Lab {n},20,\n" for n in range(1, 5))
    fill_in = partial(Path("syllabus.csv").write_text, filled)
    printed = reader.follow("docs/syllabus.md", before={"syllabus biology --from": fill_in})
    assert re.search(r"s001 +72(\.0+)? +80", printed)


def test_writing_first(reader):
    reader.make_course()
    reader.run("answer biology marks yes")
    reader.run("draft biology")
    runtime = new_runtime(Config())
    with runtime.work() as work:
        students = work.session.exec(select(Enrolment.id).where(Enrolment.role == STUDENT)).all()
    join(runtime, students)
    assert "Jun Nobody" in reader.follow("docs/writing.md")


def test_changing_the_wording(reader):
    reader.make_course()
    (override := Path("biology/templates/en/message.txt")).parent.mkdir(parents=True)
    override.write_text(blocks("docs/wording.md", "jinja")[0])
    assert re.search(r"(or write to|Stuck\? Ask) \w", reader.follow("docs/wording.md"))


def test_a_course_with_no_telegram(reader):
    reader.set_up_mail()
    reader.set(**reader.start(FakeWeCom()).environment)
    Path("students.csv").write_text("student_id,name,email,wecom_id\ns001,Ada Example,ada@example.org,ada\n")
    reader.follow("docs/channels.md")


def test_running_a_server(reader, tmp_path):
    reader.set_up_mail()
    reader.make_course()
    reader.run("invite biology")
    Path("backups").mkdir()

    def move_to_another_machine():
        next(Path("backups").iterdir()).rename("backups/headway-20270209-030000.zip")
        reader.set(HEADWAY_DATABASE_URL=f"sqlite:///{tmp_path / 'another.db'}")

    reader.follow("docs/deployment.md", before={"restore": move_to_another_machine})
    assert Path("courses/biology/course.toml").exists()


def test_a_study(reader):
    page, table = "docs/study.md", made_up_class(16, 12, seed=1)
    write_table(table.up_to(4), Path("downloads"))
    reader.run(f"init biology --from downloads {TERM}")
    design, _, questionnaire = blocks(page, "toml")
    reader.add_settings(design)
    Path("belonging.toml").write_text(questionnaire)
    grade, steps = table.students["grade"], [1 + number % 5 for number in range(16)]

    def save(name, columns):
        table.students[[]].assign(**columns).to_csv(name)

    save("biology/tests.csv", {"Pre-test": steps, "Essay": grade, "Project": grade, "Final exam": grade})
    save("forms.csv", {"consent": "yes"})
    save("paper.csv", {"effort": steps, "load": steps})
    save("answers.csv", {"b1": steps, "b2": steps[::-1]})

    def swap_sections():
        reader.edit_settings(design, design.replace('["A"]', '["X"]').replace('["B"]', '["A"]'))
        reader.edit_settings('["X"]', '["B"]')

    by_hand = {
        "study analyze": lambda: reader.run("study consent biology forms.csv --version made-up"),
        "study assign biology --correct": swap_sections,
    }
    reader.follow(page, leave_out=["purge"], before=by_hand)
    assert Path("study-report.html").exists() and Path("study-export/codebook.csv").exists()
    reader.run(next(words for words in shown_commands(page) if "purge" in words))


def test_backtesting(reader, short_training):
    finished_term("last-year", seed=1)
    finished_term("year-before", seed=2)
    assert "Logistic regression" in reader.follow("docs/backtest.md")


def test_fine_tuning_and_retraining(reader, short_training):
    finished_term("last-year", seed=1)
    reader.make_course()
    Path("oulad").mkdir()
    for name, text in MADE_UP_OULAD.items():
        Path("oulad", f"{name}.csv").write_text(text)
    # The made-up files hold two students, too few to train on.
    reader.follow("docs/model-card.md", before={"pretrain": lambda: finished_term("courses/oulad-more", 2)})
    assert Path("biology/model.safetensors").exists() and Path("default.safetensors").exists()


def test_forecasting_grades(reader):
    for seed, name in enumerate(["biology-2024", "biology-2025", "biology-2026"]):
        table = finished_term(name, seed)
    totals = table.to_frame().drop(columns="week").groupby("student_id").mean()
    totals.to_csv("this-year.csv")
    totals.assign(**{"Final grade": table.students["grade"]}).to_csv("last-year.csv")
    assert "forecast" in reader.follow("docs/grades.md")

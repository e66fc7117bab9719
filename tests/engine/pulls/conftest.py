from dataclasses import dataclass

import pytest

from engine.course.calendar import Calendar
from engine.course.gradebook import Progress
from engine.course.settings import read_settings
from engine.folder.load import load_course
from engine.folder.new import create_course
from engine.pulls.saved import latest, read_changes, save_pull
from tests.bot.platforms.conftest import canvas, fetch, moodle, platform  # noqa: F401
from tests.support.platforms.course import START, ZONE


@dataclass
class Pulled:
    """A course folder that is filled from a stand-in."""

    folder: object
    server: object

    def pull(self, at=None, quiet=False):
        self.server.course.now = at = at or self.server.course.now
        pull = fetch(self.server, latest(read_changes(self.folder)))
        return save_pull(self.folder, pull, at, Calendar.of(read_settings(self.folder)), quiet)

    def load(self, week=None):
        return load_course(self.folder, week)

    def cell(self, student, title, week=None):
        table = self.load(week).table
        at = table.students.index.get_loc(student), table.gradebook.find(title)
        return Progress(table.gradebook.progress[at]), table.gradebook.score[at]

    def files(self):
        return {path.name: path.read_bytes() for path in (self.folder / "pulls").iterdir()}


def pulled_from(server, folder):
    create_course(folder, "Biology", 12, START, ZONE.key)
    return Pulled(folder, server)


@pytest.fixture
def pulled(platform, tmp_path):  # noqa: F811
    return pulled_from(platform, tmp_path / "course")


@pytest.fixture
def from_moodle(moodle, tmp_path):  # noqa: F811
    return pulled_from(moodle, tmp_path / "course")

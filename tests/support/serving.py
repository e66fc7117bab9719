"""Real `headway` processes on a made-up course, for the service's tests and benchmarks."""

import itertools
import os
import re
import socket
import subprocess
import sys
from datetime import UTC, datetime, timedelta

from bot.channels.registry import FullConfig
from bot.runtime.bootstrap import new_runtime
from bot.store.people import CourseRun
from bot.workflows.courses.open import open_course
from bot.workflows.week.cycle import look
from tests.support.cohort import NO_QUIET_HOURS, SETTINGS, Cohort, chat_of
from tests.support.telegram.waiting import wait_until

HEADWAY = (sys.executable, "-c", "from bot.cli.main import main; main()")
START_SECONDS = 120


def write_settings(folder, ended_weeks, code="made-up", more="", weeks=10):
    """A course.toml whose week `ended_weeks` ended two days ago, and that sends at any hour."""
    start = datetime.now(UTC).date() - timedelta(days=7 * ended_weeks + 2)
    folder.mkdir(parents=True, exist_ok=True)
    text = SETTINGS.format(
        code=code, weeks=weeks, start=start, channels=["telegram"], more=f"{NO_QUIET_HOURS}\n{more}"
    )
    (folder / "course.toml").write_text(text)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Serve:
    def __init__(self, arguments, environment, log):
        self._log = log
        with log.open("w") as out:
            command = [*HEADWAY, "serve", *map(str, arguments)]
            self.process = subprocess.Popen(command, env=environment, cwd=log.parent, stdout=out, stderr=out)

    @property
    def log(self):
        return self._log.read_text()

    @property
    def is_sender(self):
        return "now the sender" in self.log

    def wait_for(self, pattern):
        def found():
            match = re.search(pattern, self.log)
            assert match or self.process.poll() is None, self.log
            return match

        return wait_until(found, START_SECONDS, lambda: self.log)

    @property
    def url(self):
        return "http://" + self.wait_for(r"Listening on (\S+)\.")[1]

    def kill(self):
        self.process.kill()
        self.process.wait()

    def stop(self):
        """Sends SIGTERM, and returns the exit code."""
        self.process.terminate()
        return self.process.wait(START_SECONDS)


class Site:
    """A folder, a database and settings of its own. On leaving, it kills the processes that it started."""

    def __init__(self, folder, settings, database_url=None):
        self.folder = folder
        self.course = folder / "course"
        ours = {**settings, "HEADWAY_DATABASE_URL": database_url or f"sqlite:///{folder / 'headway.db'}"}
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("HEADWAY_")}
        self.environment = inherited | ours
        given = {name.removeprefix("HEADWAY_").lower(): value for name, value in ours.items()}
        self.runtime = new_runtime(FullConfig.model_validate(given))
        self.started = []
        self._numbers = itertools.count()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for serve in self.started:
            serve.kill()

    def cohort(self, size, channels=("telegram",), handle=chat_of):
        """A class that has joined, in a folder that gives the scheduler nothing to draft."""
        cohort = Cohort(self.runtime, size, channels=channels, handle=handle, more=NO_QUIET_HOURS)
        self.course.mkdir()
        (self.course / "course.toml").write_text(cohort.settings)
        (self.course / "students.csv").write_text("student_id\n" + "".join(f"s{n}\n" for n in range(size)))
        cohort.change(CourseRun, cohort.course_id, folder=str(self.course.resolve()))
        if job := look(self.runtime, open_course(self.runtime, self.course)):
            job()
        return cohort

    def serve(self, *arguments, listen="127.0.0.1:0"):
        log = self.folder / f"serve-{next(self._numbers)}.log"
        self.started.append(Serve([self.course, "--listen", listen, *arguments], self.environment, log))
        return self.started[-1]

    def run(self, *arguments):
        command = [*HEADWAY, *map(str, arguments)]
        return subprocess.run(command, env=self.environment, cwd=self.folder, capture_output=True, text=True)

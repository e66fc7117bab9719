"""What it costs the predictor to have daily pulls from Moodle in place of its log.

    python -m benchmarks.days_active LOG STUDENTS START WEEKS

LOG is a finished course's Moodle log, and STUDENTS its students.csv, with a column `passed`. The log is
thinned to what a pull at ten past each midnight would have shown, saved as pulls, and read back.
"""

import argparse
import shutil
import tempfile
from datetime import UTC, date, timedelta
from pathlib import Path

import numpy as np
import pandas as pd

from bot.cli.options import Format
from bot.cli.printing.output import print_table
from engine.course.calendar import Calendar
from engine.course.settings import read_settings
from engine.course.signals import POSITION
from engine.folder.contents import read_contents
from engine.folder.load import load_course
from engine.folder.new import EXPORTS_FOLDER, create_course
from engine.prediction.evaluation import scores
from engine.prediction.evaluation.backtest import replay, with_model
from engine.prediction.model import shipped_model
from engine.pulls.records import Member, Pull, Summary
from engine.pulls.saved import save_pull

PULLED_AT = timedelta(minutes=10)
RESAMPLES = 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for name, kind in (("log", Path), ("students", Path), ("start", date.fromisoformat), ("weeks", int)):
        parser.add_argument(name, type=kind)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folders = {name: Path(scratch, name) for name in ("The log", "Daily pulls", "Weekly pulls")}
        for folder in folders.values():
            create_course(folder, "Thinned", options.weeks, options.start, "UTC")
            shutil.copy(options.students, folder / "students.csv")
        shutil.copy(options.log, folders["The log"] / EXPORTS_FOLDER)
        logged = read_contents(folders["The log"]).after(options.weeks)
        events = pd.concat(rows for _, rows in logged.each("events"))
        pull_every(1, events, logged.students.index, folders["Daily pulls"])
        pull_every(7, events, logged.students.index, folders["Weekly pulls"])
        courses = {name: load_course(folder) for name, folder in folders.items()}
        forecasts = {
            name: replay(one, {"": with_model(shipped_model())})[""] for name, one in courses.items()
        }

    failed = courses["The log"].table.students["passed"].to_numpy() == 0
    counts = scores.resamples(len(failed), RESAMPLES, seed=0)
    weekly = {name: scores.weekly_scores(forecast, failed, counts) for name, forecast in forecasts.items()}
    rows = []
    for name, found in weekly.items():
        for period, weeks in scores.windows(options.weeks).items():
            chosen = np.array(weeks) - 1
            own, change = (scores.estimates(one[chosen]) for one in (found, found - weekly["The log"]))
            rows.append((name, period, own["auc"].value, *change["auc"], own["brier"].value))
    print_table(["Source", "Weeks", "AUC", "Change", "From", "To", "Brier"], rows, Format.table)

    days = events.assign(at=events["at"].dt.normalize(), week=logged.weeks_of(events["at"]), days=1)
    true = np.nan_to_num(logged.spread(days.drop_duplicates(["student", "at"]), "days", "sum"))
    seen = courses["Daily pulls"].table.values[..., POSITION["clicks"]]
    print(f"\nDaily pulls saw {np.nansum(seen):.0f} of {true.sum():.0f} days active.")
    print(f"Weeks with too many days: {(seen > true).sum()}; wrongly 0: {((seen == 0) & (true > 0)).sum()}.")
    print(f"Weeks left blank: {np.isnan(seen).sum()} of {seen.size}.")


def pull_every(days: int, events: pd.DataFrame, ids: "pd.Index[str]", folder: Path) -> None:
    """Only each student's last access is kept. Completions, posts and attempts would add a little."""
    calendar = Calendar.of(read_settings(folder))
    members = {str(at): Member("", id=student) for at, student in enumerate(ids)}
    for day in range(0, 7 * calendar.weeks + 1, days):
        now = pd.Timestamp(calendar.start) + timedelta(days=day) + PULLED_AT
        last = events[events["at"] <= now].groupby("student")["at"].max().dt.tz_localize(UTC)
        seen = {str(student): at.to_pydatetime() for student, at in last.items()}
        pull = Pull(Summary("Moodle", ""), members=members, last_seen=seen)
        save_pull(folder, pull, now.tz_localize(UTC).to_pydatetime(), calendar)


if __name__ == "__main__":
    main()

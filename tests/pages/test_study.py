"""The study's report at its widest, from a made-up record."""

from datetime import date

import numpy as np
import pandas as pd

from engine.course.settings import CourseSettings
from engine.study.record import Outside, StudyRecord, Version
from engine.study.report import render_report, results_of
from tests.pages.paper import assert_prints_whole

ARMS = {
    "personalised_weekly_feedback": "feedback",
    "neutral_message": "neutral",
    "business_as_usual": "nothing",
}
STATES = [
    "sent",
    "no_message",
    "skipped",
    "drafted",
    "unknown",
    "failed",
    "expired",
    "stopped",
    "not_joined",
    "no_consent",
    "blocked",
    "queued",
]


def made_up_record(students=120, weeks=12):
    random = np.random.default_rng(0)
    arms = {
        name: {"treatment": gets, "sections": [str(n), str(n + 3)]}
        for n, (name, gets) in enumerate(ARMS.items())
    }
    settings = CourseSettings(name="Made up", weeks=weeks, study={"baseline_weeks": 2, "arms": arms})
    arm, pre = np.resize(list(ARMS), students), random.normal(600, 150, students)
    people = pd.DataFrame(
        {
            "arm": arm,
            "treatment": [ARMS[name] for name in arm],
            "section": (np.arange(students) % 6).astype(str),
            "pre": pre,
            "post": pre + random.normal(0, 90, students),
            "passed": (pre > 500).astype(float),
            "consent_version": "paper-1",
        }
        | dict.fromkeys(("withdrew", "stopped", "joined_late", "moved"), False),
        pd.Index([f"p{n}" for n in range(students)], name="student_id"),
    )
    weekly = people[["treatment"]].reset_index().merge(pd.DataFrame({"week": range(1, weeks)}), how="cross")
    weekly = weekly.assign(
        state=random.choice(STATES, len(weekly)),
        risk=random.random(len(weekly)),
        verdict="unsure",
        sent=lambda rows: rows["state"] == "sent",
        acknowledged=lambda rows: rows["sent"],
        hours_to_acknowledge=2.0,
        deadline_reminders=1,
    )
    return StudyRecord(
        settings=settings,
        design=settings.study,
        assigned_on=date(2027, 1, 20),
        as_of=date(2027, 5, 1),
        unassigned=0,
        outside=dict.fromkeys(ARMS, Outside(0, 1, 2)),
        students=people.assign(only_attention=False),
        written=pd.DataFrame(columns=["student_id", "week", "group", "state"]),
        weeks=weekly,
        answers=pd.DataFrame(columns=["student_id", "questionnaire", "week", "item", "value"]),
        instruments={},
        versions=(Version(1, "0123456789ab", "ba9876543210"),),
        consent_forms={"paper-1": "A made-up consent form."},
        measures={},
        not_taken=(),
        notes=(),
        corrections=(),
    )


def test_every_column_and_row_of_the_report_prints(page, tmp_path):
    (tmp_path / "page.html").write_text(render_report(results_of(made_up_record())), encoding="utf-8")
    page.goto((tmp_path / "page.html").as_uri())
    assert "Partial η²" in page.inner_text("#post_test_ancova")
    assert page.locator("#delivery tbody tr").count() == 33
    assert_prints_whole(page, ["A made-up consent form."])

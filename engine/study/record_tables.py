"""What happened in a study, apart from its outcomes, as tables."""

import math

import numpy as np
import pandas as pd

from engine.prediction.evaluation.scores import MEASURES, Forecast, weekly_scores
from engine.study.outcomes import outcomes
from engine.study.questionnaires import reliability, score
from engine.study.record import StudyRecord
from engine.study.statistics.balance import TRAITS, balance, traits_of
from engine.study.tables import Column, Table, labels, table

ACCURACY = ("auc", "accuracy", "f1", "brier")


def flow_table(record: StudyRecord) -> Table:
    def stages(arm: str) -> dict[str, int]:
        own, outside = record.students[record.students["arm"] == arm], record.outside[arm]
        counts = {
            "assigned": len(own) + outside.erased + outside.declined + outside.unanswered,
            "erased": outside.erased,
            "declined": outside.declined,
            "unanswered": outside.unanswered,
            "taking_part": len(own),
            "missing_post": own["post"].isna().sum(),
            "missing_pre": (own["post"].notna() & own["pre"].isna()).sum(),
            "analysed": (own["post"].notna() & own["pre"].notna()).sum(),
            **{name: own[name].sum() for name in ("withdrew", "stopped", "joined_late", "moved")},
        }
        return {stage: int(count) for stage, count in counts.items()}

    by_arm = [stages(arm) for arm in record.arms]
    rows = [
        (label, *(arm[stage] for arm in by_arm), sum(arm[stage] for arm in by_arm))
        for stage, label in labels()["flow"].items()
    ]
    return table("flow", ["stage", *(Column(arm, arm) for arm in record.arms), "all"], rows)


def balance_table(record: StudyRecord) -> Table:
    traits = traits_of(record.students, ("pre", *TRAITS))
    for outcome in outcomes(record):
        if outcome.rounds:
            traits[outcome.title] = outcome.students["pre"]
    return balance(traits, record.students["arm"], record.arms)


def delivery_table(record: StudyRecord) -> Table:
    """Each week and arm, with a column for each state of a message that was not sent."""
    weeks = record.weeks.join(record.students["arm"], on="student_id")
    states = sorted(weeks.loc[~weeks["sent"], "state"].unique())
    groups = dict(list(weeks.groupby(["week", "arm"])))
    rows = []
    for week in sorted(weeks["week"].unique()):
        for arm in (arm for arm in record.arms if (week, arm) in groups):
            own = groups[week, arm]
            sent, acknowledged = int(own["sent"].sum()), int(own["acknowledged"].sum())
            in_state = own["state"].value_counts()
            rows.append(
                (
                    *(
                        int(week),
                        arm,
                        len(own),
                        sent,
                        acknowledged,
                        acknowledged / sent if sent else math.nan,
                    ),
                    float(own["hours_to_acknowledge"].dropna().median()) if acknowledged else math.nan,
                    int(own["deadline_reminders"].sum()),
                    *(int(in_state.get(state, 0)) for state in states),
                )
            )
    columns = ("week", "arm", "students", "sent", "acknowledged", "acknowledged_share", "median_hours")
    by_state = (Column(f"state_{state}", state.replace("_", " ").capitalize()) for state in states)
    return table("delivery", [*columns, "deadline_reminders", *by_state], rows)


def questionnaire_table(record: StudyRecord) -> Table:
    rows = []
    for name, instrument in record.instruments.items():
        for week in record.design.questionnaires[name].weeks:
            answers = record.answers_to(name, week)
            scores = score(answers, instrument)
            for scale in reliability(answers, instrument):
                own = scores[scale.scale].dropna()
                summary = (len(own), float(own.mean()), float(own.std()), scale.alpha)
                rows.append((name, scale.scale, week, scale.items, *summary))
    return table(
        "questionnaires", ("questionnaire", "scale", "week", "items", "n", "mean", "sd", "alpha"), rows
    )


def accuracy_table(record: StudyRecord) -> Table:
    """On the arms that get nothing: where a warning works, it makes its own prediction wrong."""
    controls = record.students[record.students["treatment"] == "nothing"]
    scored = record.weeks.join(controls["passed"], on="student_id").dropna(subset=["risk", "passed"])
    rows = [(int(str(week)), *_accuracy(own)) for week, own in scored.groupby("week")]
    return table("accuracy", ("week", "n", "failed", *ACCURACY), rows)


def _accuracy(scored: pd.DataFrame) -> tuple[object, ...]:
    failed, risk = (scored["passed"] == 0).to_numpy(), scored[["risk"]].to_numpy(float)
    forecast = Forecast(risk, (scored[["verdict"]] == "warning").to_numpy())
    scores = dict(
        zip(MEASURES, weekly_scores(forecast, failed, np.ones((1, len(failed))))[0, :, 0], strict=True)
    )
    return (len(failed), int(failed.sum()), *(float(scores[name]) for name in ACCURACY))


def versions_table(record: StudyRecord) -> Table:
    """One row for each run of weeks with the same model and wording."""
    runs: list[list[object]] = []
    for version in record.versions:
        if runs and runs[-1][2:] == [version.model, version.templates]:
            runs[-1][1] = version.week
        else:
            runs.append([version.week, version.week, version.model, version.templates])
    return table("versions", ("from_week", "to_week", "model", "templates"), runs)

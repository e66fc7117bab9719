"""The study's data as tidy files, with their codebook."""

import io
import tomllib
from collections.abc import Iterable, Sequence

import pandas as pd

from engine.safe_csv import write_csv
from engine.study.questionnaires import score
from engine.study.record import StudyRecord
from engine.study.record_tables import flow_table
from engine.study.tables import as_csv
from engine.wording import SHIPPED


def export_files(record: StudyRecord, signals: pd.DataFrame) -> dict[str, str]:
    """The text of each file. The codebook is the list of what may leave: no other column does."""
    codebook = tomllib.loads((SHIPPED / "pages" / "study_codebook.toml").read_text(encoding="utf-8"))
    frames = {
        "participants": record.students.reset_index(),
        "weeks": record.weeks,
        "written": record.written,
        "signals": signals,
        "answers": record.answers,
        "scores": _scores(record),
        "items": _items(record),
    }
    files, entries = {}, []
    for name, frame in frames.items():
        columns = [column for column in codebook[name] if column in frame]
        tidy = frame[columns].convert_dtypes()
        tidy = tidy.astype(dict.fromkeys(tidy.select_dtypes("boolean"), "Int64"))
        if "student_id" in tidy:
            # In the roster's order, the rows would give the pseudonyms away.
            tidy = tidy.sort_values([key for key in ("student_id", "week") if key in tidy], kind="stable")
        files[f"{name}.csv"] = _csv(
            columns, tidy.astype(object).where(tidy.notna(), None).to_numpy().tolist()
        )
        entries += [(f"{name}.csv", column, codebook[name][column]) for column in columns]
    files["flow.csv"] = as_csv(flow_table(record))
    entries += [("flow.csv", column, meaning) for column, meaning in codebook["flow"].items()]
    return files | {"codebook.csv": _csv(("file", "column", "meaning"), entries)}


def _csv(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    out = io.StringIO()
    write_csv(out, columns, rows)
    return out.getvalue()


def _scores(record: StudyRecord) -> pd.DataFrame:
    rows = [
        (student, name, week, scale, value)
        for name, instrument in record.instruments.items()
        for week in record.design.questionnaires[name].weeks
        for scale, scores in score(record.answers_to(name, week), instrument).items()
        for student, value in scores.dropna().items()
    ]
    return pd.DataFrame(rows, columns=["student_id", "questionnaire", "week", "scale", "score"])


def _items(record: StudyRecord) -> pd.DataFrame:
    rows = [
        (name, item.id, item.subscale, item.reversed, instrument.points)
        for name, instrument in record.instruments.items()
        for item in instrument.items
    ]
    return pd.DataFrame(rows, columns=["questionnaire", "item", "subscale", "reversed", "points"])

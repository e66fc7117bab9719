"""What the researcher takes away: an analysis, the report and the data."""

from pathlib import Path

import pandas as pd

from bot.store.work import Runtime
from bot.workflows.outputs import Outputs
from bot.workflows.study.gathering import gather
from engine.course.settings import SETTINGS_FILE
from engine.errors import InputError
from engine.folder.load import load_course
from engine.study.outcomes import analyse_outcome, outcomes
from engine.study.statistics.analysis import Analysis
from engine.study.tables import FORMS


def analyse_course(runtime: Runtime, course_id: int, name: str) -> Analysis:
    record = gather(runtime, course_id).record
    known = {outcome.name: outcome for outcome in outcomes(record)}
    if name not in known:
        raise InputError(f'The study has no outcome "{name}". Give --outcome one of: {", ".join(known)}.')
    return analyse_outcome(record, known[name])


def report_page(runtime: Runtime, course_id: int) -> str:
    from engine.study.report import render_report, results_of

    return render_report(results_of(gather(runtime, course_id).record))


def write_report(runtime: Runtime, course_id: int, out: Path, *, tables: Path | None = None) -> None:
    """Write the page, and into the folder `tables` each table as CSV, Markdown and LaTeX."""
    from engine.study.report import render_report, results_of

    if out.exists() and out.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{out} is there already, and is not a page. Give --out a name that ends in .html.")
    if tables:
        _check_own(tables, "flow.tex")
    gathered = gather(runtime, course_id)
    results = results_of(gathered.record)
    files = {out: render_report(results)}
    if tables:
        forms = FORMS.items()
        files |= {tables / f"{each.name}.{end}": form(each) for each in results.tables for end, form in forms}
    _write(files, gathered.folder)


def write_export(runtime: Runtime, course_id: int, out: Path) -> list[str]:
    """Write the tidy files into a folder. Returns remarks."""
    from engine.study.export import export_files

    _check_own(out, "codebook.csv")
    gathered = gather(runtime, course_id)
    remarks = [*gathered.record.not_taken, *gathered.record.notes]
    try:
        signals = load_course(gathered.folder).table.to_frame()
    except InputError as error:
        signals = pd.DataFrame({"student_id": [], "week": []})
        remarks.append(f"signals.csv is empty. {error}")
    signals["student_id"] = signals["student_id"].map(gathered.pseudonyms)
    files = export_files(gathered.record, signals.dropna(subset="student_id"))
    _write({out / name: text for name, text in files.items()}, gathered.folder)
    return [*remarks, f"Wrote {len(files)} files on {len(gathered.pseudonyms)} participants to {out}."]


def _check_own(folder: Path, mark: str) -> None:
    """Refuse a folder of someone else's files: an export's weeks.csv would replace a course's own."""
    used = folder.is_dir() and any(not path.name.startswith(".") for path in folder.iterdir())
    if used and (not (folder / mark).exists() or (folder / SETTINGS_FILE).exists()):
        raise InputError(
            f"{folder} holds other files, which might be written over. Name a new or empty folder."
        )


def _write(files: dict[Path, str], course: Path) -> None:
    Outputs([(path, path.suffix) for path in files], reads=[course], make_folders=True).write(files)

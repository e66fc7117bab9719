"""Commands for the grade forecast."""

import time
from dataclasses import asdict, astuple
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bot.cli.options import Format, FormatOption
from bot.cli.printing.output import print_json, print_table, remark
from engine.errors import InputError
from engine.grades.choices import LEAF_SIZES, FitSettings

if TYPE_CHECKING:
    import pandas as pd

    from engine.grades.table import GradeTable

app = typer.Typer(no_args_is_help=True)


class Recipe(StrEnum):
    default = "default"
    paper = "paper"


IdOption = Annotated[
    str | None, typer.Option("--id", metavar="COLUMN", help="Tells students apart. Else found by its name.")
]


@app.command()
def fit(
    sources: Annotated[
        list[Path],
        typer.Argument(metavar="TABLE | COURSE...", help="A table of students, or finished course folders."),
    ],
    target: Annotated[str, typer.Option(metavar="COLUMN", help="The column with the final grade.")] = "grade",
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Save the model.")] = None,
    html: Annotated[
        Path | None, typer.Option("--html", "--report", metavar="FILE", help="Save the report.")
    ] = None,
    form: FormatOption = Format.table,
    recipe: Annotated[Recipe, typer.Option(help='"paper" is the published network alone.')] = Recipe.default,
    top: Annotated[int, typer.Option(min=1, help="How many columns to select.")] = FitSettings.top,
    week: Annotated[
        int | None, typer.Option(min=1, metavar="K", help="Count a course's totals up to this week.")
    ] = None,
    id_column: IdOption = None,
    ignore: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="Leave a column out. Repeatable.")
    ] = None,
    keep: Annotated[
        list[str] | None,
        typer.Option(
            metavar="COLUMN", help="Use a column that looks like the target, an id or a demographic."
        ),
    ] = None,
    drop_inactive: Annotated[
        bool, typer.Option("--drop-inactive", help="Leave out students with no activity.")
    ] = False,
    drop_below: Annotated[
        float | None,
        typer.Option(min=0, metavar="GRADE", help="Leave out students graded below this."),
    ] = None,
    leaf_size: Annotated[
        list[int] | None,
        typer.Option(min=1, help="A leaf size to try. Repeatable. Else 5, 10, 20 and on to 500."),
    ] = None,
    trees: Annotated[
        int, typer.Option(min=10, max=2000, help="The most trees to try.")
    ] = FitSettings.most_trees,
    hidden: Annotated[
        int, typer.Option(min=1, max=100, help="Hidden units in each network.")
    ] = FitSettings.hidden,
    learning_rate: Annotated[
        float, typer.Option(min=1e-6, max=10, help="The published network's learning rate.")
    ] = FitSettings.learning_rate,
    goal: Annotated[
        float,
        typer.Option(min=1e-9, max=1, help="The published network stops at this error."),
    ] = FitSettings.goal,
    epochs: Annotated[
        int, typer.Option(min=1, max=100_000, help="The published network stops after this many epochs.")
    ] = FitSettings.epochs,
    splits: Annotated[
        int | None,
        typer.Option(min=2, max=100, help="Splits to judge on. Else 15, or fewer for a large table."),
    ] = None,
    test_share: Annotated[
        float | None,
        typer.Option(min=0.1, max=0.5, help='Else five folds, or 0.3 for the recipe "paper".'),
    ] = None,
    coverage: Annotated[
        float,
        typer.Option(min=0.5, max=0.99, help="The share of grades that ranges should hold."),
    ] = FitSettings.coverage,
    seed: Annotated[
        int, typer.Option(min=0, max=2**31, help="The same seed gives the same result.")
    ] = FitSettings.seed,
) -> None:
    """Find what drives the final grade, and fit a forecast of it."""
    from bot.workflows.outputs import Outputs
    from engine.grades.screening import Requests, screen

    outputs = Outputs([(out, ".model"), (html, ".html")], reads=sources)
    table = _read(sources, target, week, id_column, ignore or [])
    screened = screen(table, Requests(tuple(keep or ()), drop_inactive, drop_below))

    from engine.grades.fit import fit as fit_sample
    from engine.grades.reporting.remarks import remarks_on
    from engine.grades.reporting.summary import summarise

    settings = FitSettings(
        recipe=recipe.value,
        top=top,
        leaf_sizes=tuple(sorted(set(leaf_size or LEAF_SIZES))),
        most_trees=trees,
        hidden=hidden,
        learning_rate=learning_rate,
        goal=goal,
        epochs=epochs,
        splits=splits,
        test_share=test_share,
        coverage=coverage,
        seed=seed,
    )
    remark(f"Fitting {table.target} on {len(screened.sample.columns)} columns...")
    fitted = fit_sample(screened.sample, settings, time.process_time, table.week)
    summary = summarise(table, screened, fitted)
    if html:
        from engine.grades.reporting.report import render_report

        outputs.write({html: render_report(fitted, summary)})
    if out:
        outputs.write({out: fitted.model.to_bytes()})
    if form is Format.json:
        print_json(asdict(summary))
    else:
        drivers = [asdict(driver) for driver in summary.drivers]
        print_table(list(drivers[0]), (list(driver.values()) for driver in drivers), form)
    remarks = remarks_on(summary)
    for line in (*remarks.data, remarks.verdict):
        remark(line)
    remark(
        f"The report is in {html}." if html else "For the full comparison and its figures, add --html FILE."
    )
    remark(f"The model is in {out}." if out else "To save the model, add --out FILE.")


@app.command()
def predict(
    source: Annotated[Path, typer.Argument(metavar="TABLE | COURSE", help="The students to forecast.")],
    model_file: Annotated[Path, typer.Option("--model", metavar="FILE", help="Saved by grades fit --out.")],
    id_column: IdOption = None,
    form: FormatOption = Format.table,
) -> None:
    """Forecast each student's final grade, with a range."""
    from engine.grades.model import load_model
    from engine.grades.table import read_features
    from engine.grades.totals import course_features

    model = load_model(model_file)
    columns = list(model.about.columns)
    if source.is_dir():
        features = _open_to_staff(course_features(source, columns, model.about.week), source)
    else:
        features = read_features(source, columns, id_column)
        model.check_units(features, source)
    empty = features[columns].isna()
    unknown = empty.all(axis=1)
    rows = (
        (who, None, None, None) if blank else (who, *astuple(forecast))
        for who, blank, forecast in zip(features.index, unknown, model.forecast(features), strict=True)
    )
    print_table(["student_id", "forecast", "low", "high"], rows, form)
    counted = f", from totals up to week {model.about.week}" if model.about.week else ""
    remark(f"Each range is meant to hold the final grade {model.about.coverage:.0%} of the time{counted}.")
    if gaps := int((empty.any(axis=1) & ~unknown).sum()):
        remark(f"Rows with empty cells, which count as typical: {gaps}.")
    if unknown.any():
        remark(f"Rows with nothing to go on, which have no forecast: {unknown.sum()}.")
    if beyond := model.beyond_training(features):
        remark(
            f"Most of these students are outside what the model has seen in: {', '.join(beyond)}. "
            "The ranges may not hold. Check that the units and the weeks counted are the same."
        )
    if not model.about.beats_mean:
        remark("When it was fitted, this model was no better than guessing the mean.")


def _open_to_staff(features: "pd.DataFrame", folder: Path) -> "pd.DataFrame":
    """A forecast says as much as a risk, so staff see it for the same students."""
    from bot.workflows.week.planning import feedback_audience, history_of
    from engine.folder.load import load_course

    course = load_course(folder, assume_yes=True)
    known = history_of(course)
    audience = feedback_audience(course, known)
    shown = ~features.index.isin(known.forgotten)
    if audience is not None:
        shown &= features.index.isin(audience)
        remark("The course has a study, so only students who get feedback are shown.")
    return features[shown]


def _read(
    sources: list[Path], target: str, week: int | None, id_column: str | None, ignore: list[str]
) -> "GradeTable":
    from engine.grades.table import read_grade_table
    from engine.grades.totals import OUTCOME, course_grade_table

    if all(source.is_dir() for source in sources):
        if target != OUTCOME or id_column:
            raise InputError(
                f"A course's target is {OUTCOME} in its students.csv. Leave out --target and --id."
            )
        return course_grade_table(sources, week, ignore)
    if len(sources) > 1 or week:
        file = next(source for source in sources if not source.is_dir())
        raise InputError(f"{file} is not a course folder. Give one table, with no --week, or course folders.")
    return read_grade_table(sources[0], target, id_column, ignore)

"""Commands that train, apply and judge the predictor."""

from dataclasses import astuple
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bot.cli.options import CourseArgument, CoursesArgument, Format, FormatOption, WeekOption
from bot.cli.printing.backtest_tables import Part, print_backtest
from bot.cli.printing.findings import remark_assumed_yes
from bot.cli.printing.output import print_table, remark
from bot.cli.printing.progress import progress_bars
from engine.errors import InputError

if TYPE_CHECKING:
    from engine.course.recipe import RecipeName
    from engine.folder.load import Course

app = typer.Typer()


class Recipe(StrEnum):
    default = "default"
    paper = "paper"


ModelOption = Annotated[
    Path | None, typer.Option("--model", metavar="FILE", help="A model file, in place of the course's own.")
]
OutOption = Annotated[Path, typer.Option(metavar="FILE", help="Where to write the model.")]
RecipeOption = Annotated[
    Recipe | None, typer.Option(help="paper trains as published. By default, the first course's recipe.")
]
SeedOption = Annotated[int, typer.Option(min=0, max=2**32 - 1, help="The same seed gives the same result.")]


@app.command()
def predict(
    course: CourseArgument,
    week: WeekOption = None,
    all_weeks: Annotated[bool, typer.Option("--all-weeks", help="Every week so far.")] = False,
    model_file: ModelOption = None,
    form: FormatOption = Format.table,
) -> None:
    """Each student's risk of not passing, verdict and cluster."""
    if all_weeks and week is not None:
        raise InputError("Give either --week or --all-weeks, not both.")
    from bot.workflows.week import planning
    from engine.feedback.listing import Prediction, predictions
    from engine.folder.load import load_course
    from engine.prediction.model import model_for

    loaded = load_course(course, week, assume_yes=True)
    known = planning.history_of(loaded)
    loaded = planning.without_forgotten(loaded, known)
    shown = planning.feedback_audience(loaded, known)
    found = predictions(loaded, model_for(course, loaded.settings, model_file), all_weeks, shown)
    if forecasts := planning.forecasts_for(loaded):
        latest = {(who, loaded.table.week): astuple(forecast) for who, forecast in forecasts.items()}
        rows = ((*row, *latest.get((row.student_id, row.week), (None, None, None))) for row in found)
        print_table((*Prediction._fields, "forecast", "low", "high"), rows, form)
    else:
        print_table(Prediction._fields, found, form)
    if shown is not None:
        _say("study_hides")
    remark_assumed_yes(loaded.findings, course)


@app.command()
def pretrain(
    courses: CoursesArgument,
    out: OutOption,
    recipe: RecipeOption = None,
    seed: SeedOption = 0,
    credit: Annotated[str, typer.Option(help="Whose data it is. Kept in the model file.")] = "",
) -> None:
    """Train a model from nothing, on many finished courses."""
    from bot.workflows.outputs import Outputs
    from engine.prediction import pretraining
    from engine.prediction.examples import FinishedTerm
    from engine.prediction.model import model_content

    outputs = Outputs([(out, ".safetensors")], reads=courses)
    loaded = _load(courses)
    terms = [FinishedTerm.of(course) for course in loaded]
    with progress_bars() as progress:
        model = pretraining.pretrain(terms, _recipe(recipe, loaded), seed, credit, progress)
    _say("pretrained", terms=len(terms))
    outputs.write({out: model_content(model)})
    _say("saved", path=out)


@app.command()
def finetune(
    courses: CoursesArgument,
    out: OutOption,
    model_file: Annotated[
        Path | None, typer.Option("--model", metavar="FILE", help="Start from this, not the shipped model.")
    ] = None,
    recipe: RecipeOption = None,
    seed: SeedOption = 0,
) -> None:
    """Fit the model to a course's own finished terms."""
    from bot.workflows.outputs import Outputs
    from engine.prediction import finetuning
    from engine.prediction.examples import FinishedTerm
    from engine.prediction.model import load_model, model_content, shipped_model

    outputs = Outputs([(out, ".safetensors")], reads=[*courses, model_file])
    loaded = _load(courses)
    terms = [FinishedTerm.of(course) for course in loaded]
    base = load_model(model_file) if model_file else shipped_model(_recipe(recipe, loaded))
    if recipe and recipe != base.card.recipe:
        raise InputError(f"{model_file} was trained by the {base.card.recipe} recipe. Leave out --recipe.")
    with progress_bars() as progress:
        result = finetuning.finetune(base, terms, seed, progress)
    _say("finetuned", result=result, fewest=finetuning.FEWEST)
    outputs.write({out: model_content(result.model)})
    _say("saved", path=out)


@app.command()
def backtest(
    course: CourseArgument,
    history: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="COURSE", help="An earlier term; may be repeated. By default, the course's history."
        ),
    ] = None,
    model_file: ModelOption = None,
    html: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write a page with charts.")] = None,
    part: Annotated[Part | None, typer.Option(help="Print only this table, in full.")] = None,
    seed: SeedOption = 0,
    form: FormatOption = Format.table,
) -> None:
    """How well a finished term would have been predicted, week by week, beside the baselines."""
    from bot.workflows.outputs import Outputs
    from engine.folder.load import load_course
    from engine.prediction.evaluation import backtest as replaying
    from engine.prediction.model import history_folders, model_for

    outputs = Outputs([(html, ".html")], reads=[course, model_file, *(history or ())])
    loaded = load_course(course, assume_yes=True)
    model = model_for(course, loaded.settings, model_file)
    earlier = _load(history or history_folders(course, loaded.settings))
    with progress_bars() as progress:
        result = replaying.backtest(loaded, model, earlier, seed, progress)
    if html:
        from engine.prediction.evaluation.report import render_report

        outputs.write({html: render_report(result)})
    print_backtest(result, part, form)
    if result.seen_in_training:
        _say("seen_in_training")
    if not earlier:
        _say("no_history")


@app.command("convert-oulad")
def convert_oulad(
    source: Annotated[Path, typer.Argument(metavar="FOLDER", help="Holds OULAD's seven CSV files.")],
    out: Annotated[Path, typer.Option(metavar="FOLDER", help="Where to write the course folders.")],
    days: Annotated[int, typer.Option(min=7, max=60, help="How many days stand for one week.")] = 30,
) -> None:
    """Turn the Open University's data set into course folders, to pre-train on."""
    from bot.workflows.outputs import refuse_input
    from engine.prediction.oulad import convert

    refuse_input(out, "")
    with progress_bars() as progress:
        folders = convert(source, out, days, progress)
    print(*folders, sep="\n")


def _load(folders: list[Path]) -> "list[Course]":
    from engine.folder.load import load_course

    distinct = {folder.resolve(): folder for folder in folders}
    return [load_course(folder, assume_yes=True) for folder in distinct.values()]


def _recipe(chosen: Recipe | None, courses: "list[Course]") -> "RecipeName":
    return chosen.value if chosen else courses[0].settings.recipe


def _say(phrase: str, **values: object) -> None:
    from engine.wording import Wording

    remark(Wording().say(f"training.{phrase}", **values))

"""The two ways of working: Headway's default, and the methods as they were published."""

from dataclasses import dataclass
from typing import Literal

RecipeName = Literal["default", "paper"]
Linkage = Literal["ward", "centroid"]


@dataclass(frozen=True)
class Recipe:
    """Each point on which the two differ. A model's risks follow the recipe that it was trained by."""

    name: RecipeName

    # Predicting who will pass
    class_relative: bool
    """The monotone network, on inputs relative to the class. Else the plain GRU, on min-max inputs."""
    calibrates: bool
    """Risks are recalibrated, moved toward the usual fail rate and kept within limits."""
    finetuning_folds: tuple[int, int]
    """How many folds a history is dealt into, and how many of them are held out in turn."""
    always_keeps_finetuning: bool
    can_be_unsure: bool
    uses_syllabus: bool
    """Risks and messages draw on the standing and the deadlines."""

    # Clusters and feedback
    linkage: Linkage
    whole_term: bool
    """Students are compared on the term so far, and not only on the last week."""
    log_counts: bool
    gives_all_advice: bool
    """All that the two rules make eligible, in groups of any size. Else the few steps that matter most."""

    # Forecasting grades
    blends_forecasts: bool
    """Several models together. Else one network, on the selected columns."""
    test_share: float | None
    """The share of students held out to judge a forecast. None is cross-validation."""


DEFAULT = Recipe(
    "default",
    class_relative=True,
    calibrates=True,
    finetuning_folds=(4, 4),
    always_keeps_finetuning=False,
    can_be_unsure=True,
    uses_syllabus=True,
    linkage="ward",
    whole_term=True,
    log_counts=True,
    gives_all_advice=False,
    blends_forecasts=True,
    test_share=None,
)
PAPER = Recipe(
    "paper",
    class_relative=False,
    calibrates=False,
    finetuning_folds=(5, 1),
    always_keeps_finetuning=True,
    can_be_unsure=False,
    uses_syllabus=False,
    linkage="centroid",
    whole_term=False,
    log_counts=False,
    gives_all_advice=True,
    blends_forecasts=False,
    test_share=0.3,
)
RECIPES = {recipe.name: recipe for recipe in (DEFAULT, PAPER)}

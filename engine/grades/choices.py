"""The choices of one fit. `headway --help` imports this, so it stays light."""

from dataclasses import dataclass

from engine.course.recipe import RECIPES, Recipe, RecipeName

LEAF_SIZES = (5, 10, 20, 50, 100, 200, 500)
COVERAGE = 0.9


@dataclass(frozen=True)
class FitSettings:
    """The numbers are the published ones, where the paper gives any."""

    recipe: RecipeName = "default"
    top: int = 6
    leaf_sizes: tuple[int, ...] = LEAF_SIZES
    most_trees: int = 500
    hidden: int = 7
    learning_rate: float = 0.05
    goal: float = 0.001
    epochs: int = 6000
    splits: int | None = None
    """How many training and test splits judge the model. By default, fewer for a large table."""
    test_share: float | None = None
    """By default 0.3 for the published recipe, and otherwise cross-validation in five folds."""
    coverage: float = COVERAGE
    seed: int = 0

    @property
    def method(self) -> Recipe:
        return RECIPES[self.recipe]

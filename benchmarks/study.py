"""How often the analysis errs, over many made-up studies whose true effect is known.

Run: python -m benchmarks.study [--studies 1000]
"""

import argparse
from dataclasses import dataclass

import numpy as np
import pandas as pd

from bot.cli.options import Format
from bot.cli.printing.output import print_table
from engine.study.statistics.ancova import Interval, ancova
from engine.study.statistics.power import Assumptions, Size, detectable

ARMS = ("feedback", "control")
CORRELATION = 0.6


@dataclass(frozen=True)
class Scenario:
    name: str
    effect: float
    """In SDs of the post-test."""
    sizes: tuple[int, int] = (33, 29)
    spread: float = 1
    """Of the feedback arm's errors, against the control's."""
    classes: int = 0
    """In each arm. A tenth of the errors' variance then lies between classes."""
    skewed: bool = False


@dataclass(frozen=True)
class Rates:
    rejected: float
    covered: float
    robust_covered: float
    class_covered: float | None


SCENARIOS = (
    Scenario("no effect", 0),
    Scenario("effect 0.5", 0.5),
    Scenario(
        "the effect that `study power` gives", detectable(Size(33), Size(29), CORRELATION, Assumptions(()))
    ),
    Scenario("no effect, skewed marks", 0, skewed=True),
    Scenario("effect 0.5, 20 and 60, the smaller arm twice as spread", 0.5, (20, 60), spread=2),
    Scenario("effect 0.5, 4 classes of 25 in each arm", 0.5, (100, 100), classes=4),
)


def made_up_study(scenario: Scenario, random: np.random.Generator) -> pd.DataFrame:
    treated = np.repeat([True, False], scenario.sizes)
    size = len(treated)
    pre = random.normal(size=size)
    error = 1 - random.exponential(size=size) if scenario.skewed else random.normal(size=size)
    section = np.zeros(size, int)
    if scenario.classes:
        section = np.arange(size) * 2 * scenario.classes // size
        error = np.sqrt(0.9) * error + np.sqrt(0.1) * random.normal(size=2 * scenario.classes)[section]
    error *= np.where(treated, scenario.spread, 1) * np.sqrt(1 - CORRELATION**2)
    post = CORRELATION * pre + scenario.effect * treated + error
    return pd.DataFrame(
        {"arm": np.where(treated, *ARMS), "section": section.astype(str), "pre": pre, "post": post}
    )


def simulate(scenario: Scenario, studies: int, seed: int = 0) -> Rates:
    random = np.random.default_rng(seed)
    fits = [ancova(made_up_study(scenario, random), ARMS) for _ in range(studies)]
    differences = [fit.differences[0] for fit in fits]

    def covered(intervals: list[Interval]) -> float:
        return sum(low <= scenario.effect <= high for low, high in intervals) / studies

    by_class = [found.class_interval for found in differences if found.class_interval]
    return Rates(
        sum(fit.effect.p < 0.05 for fit in fits) / studies,
        covered([found.interval for found in differences]),
        covered([found.robust_interval for found in differences]),
        covered(by_class) if by_class else None,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=1000)
    studies = parser.parse_args().studies
    rows = [(one.name, *vars(simulate(one, studies, seed)).values()) for seed, one in enumerate(SCENARIOS)]
    print_table(("scenario", "rejected", "covered", "robust_covered", "class_covered"), rows, Format.table)


if __name__ == "__main__":
    main()

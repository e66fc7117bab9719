"""Made-up course folders."""

import numpy as np
import pandas as pd

from engine.folder.made_up import made_up_class, write_table

OPT_IN = '[grades]\npsychological_quality = "answers.csv"\n'


def write_term(folder, table=None, settings="", seed=1):
    table = table or made_up_class(100, 10, seed)
    write_table(table, folder)
    (folder / "course.toml").write_text(f'name = "Made-up"\nweeks = 10\n{settings}')
    return table


def write_answers(folder, table, **columns):
    """Answers to the 27 items that follow the grade closely."""
    level = table.students["grade"].rank(pct=True).to_numpy()[:, None]
    answers = 1 + np.random.default_rng(0).binomial(4, level, (len(level), 27))
    frame = pd.DataFrame(answers, table.students.index, [f"q{n}" for n in range(1, 28)])
    frame.assign(**columns).to_csv(folder / "answers.csv")

import numpy as np

from engine.folder.made_up import made_up_class, write_table
from tests.engine.prediction.classes import with_roster


def test_a_term_that_never_said_who_passed_does_not_stop_the_next(headway, tmp_path):
    old, new = tmp_path / "old", tmp_path / "new"
    table = with_roster(made_up_class(9, 6, seed=1), passed=np.nan, grade=np.nan)
    write_table(table, old)
    (old / "course.toml").write_text('name = "Made-up"\nweeks = 6\n')
    assert headway("rollover", old, new).code == 0
    write_table(table, new)
    before, after = (headway("predict", folder, "--format", "csv") for folder in (old, new))
    assert (after.code, after.out) == (0, before.out)
    assert headway("preview", new).code == 0

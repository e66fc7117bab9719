from dataclasses import replace

import pytest

from engine.grades.learners.sample import Sample
from tests.support.made_up_grades import made_up_grades


@pytest.fixture
def made_up():
    def build(students=132, seed=1, strength=1):
        frame = made_up_grades(students, seed, strength)
        sample = Sample.of(frame.drop(columns="grade"), frame["grade"].to_numpy(copy=True))
        return replace(sample, inputs=sample.inputs.copy())

    return build

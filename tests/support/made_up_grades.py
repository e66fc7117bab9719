"""A made-up class with the twelve published inputs, for tests and benchmarks. No row is a real person."""

import numpy as np
import pandas as pd

DRIVERS = ("visits", "pages", "homework", "tests", "assessments", "psychological_quality")
BYSTANDERS = ("posts", "announcements", "tasks", "my_grades", "review_questions", "review_slides")


def made_up_grades(students: int, seed: int, strength: float = 1) -> pd.DataFrame:
    """Indexed by student_id. All twelve columns share a little diligence; only DRIVERS make `grade`."""
    random = np.random.default_rng(seed)
    traits = random.normal(size=(students, 12)) + 0.3 * random.normal(size=(students, 1))
    values = random.poisson(np.exp(3.5 + 0.5 * traits))
    values[:, 5] = np.clip(90 + 13 * traits[:, 5], 27, 135)
    merit = traits[:, :6] @ np.array([4, 4, 3.5, 3.5, 3, 3])
    grade = np.clip(68 + strength * merit + random.normal(0, 3, students), 0, 100).round(1)
    ids = pd.Index([f"s{number + 1:03}" for number in range(students)], name="student_id")
    frame = pd.DataFrame(values, ids, [*DRIVERS, *BYSTANDERS])
    return frame[sorted(frame.columns)].assign(grade=grade)

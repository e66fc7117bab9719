"""What Headway 0.1.0 stored. Every person, mark and answer in it is made up. Never rewrite the archive.

| In 0.1.0.tar.xz | Is |
|---|---|
| bio/ | A course with a study, an upload, an answered question, and overrides in both languages |
| headway.db | Its database as week 4 was queued. Week 3 has gone out, with presses, requests and a /stop |
| backup.zip | A backup of that moment |
| known.json | That moment, chat ids, an invitation made just after the backup, and week 3's buttons |
| weeks-to-5.csv | The course's next weeks.csv |
| risk.safetensors, last/, risks.json | A fine-tuned model, a finished term, and what it predicted there |
| grades.model, later.csv, forecasts.json | A grade model, some students, and what it forecast for them |
| templates/ | All the shipped templates, any of which a course may have copied as an override |

Only the course's path in the two databases was changed afterwards, to /srv/headway/bio.
"""

import tarfile
from pathlib import Path

import pytest


@pytest.fixture
def released(tmp_path):
    folder = tmp_path / "released"
    with tarfile.open(Path(__file__).with_name("0.1.0.tar.xz")) as archive:
        archive.extractall(folder, filter="data")
    return folder

import subprocess
import sys

import pytest


@pytest.mark.parametrize(
    ("module", "heavy"),
    [
        ("bot.cli.main", {"pydantic", "sqlalchemy", "jinja2", "numpy"}),
        ("bot.runtime.service", {"numpy", "alembic"}),
        ("bot.workflows.week.drafting", {"torch"}),
    ],
)
def test_a_slow_library_is_loaded_only_where_it_is_needed(module, heavy):
    code = f"import sys, {module}; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not heavy & set(loaded.split())

"""What import-linter's layers can't say."""

import graphlib
import subprocess
import sys
from typing import get_args

import grimp

from bot.channels.registry import CHANNELS
from bot.workflows.requests.answering import ANSWER_BYTES
from engine.course.settings import ChannelName
from engine.feedback.messages import MOST_BYTES


def test_no_modules_import_each_other_in_a_circle_even_inside_functions():
    graph = grimp.build_graph("bot", "engine", "templates", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert "bot.runtime.service" in imports["bot.cli.operating.serving"]  # An import inside a function.
    graphlib.TopologicalSorter(imports).prepare()


def test_the_engine_agrees_with_the_channels_descriptions():
    assert set(get_args(ChannelName)) == set(CHANNELS)
    shortest = min(each.longest_text for each in CHANNELS.values() if each.longest_text)
    assert max(MOST_BYTES, ANSWER_BYTES) < shortest


def test_the_descriptions_load_no_channels_library_and_no_database():
    script = "import sys, bot.channels.registry; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert not {"telegram", "aiosmtplib", "httpx", "sqlalchemy"} & set(loaded.split())

"""deploy/install-torch.sh, against a package index on loopback."""

import functools
import os
import re
import subprocess
import sys
import threading
import zipfile
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import pytest

from tests.conftest import NOWHERE

ROOT = Path(__file__).parents[1]
VERSION = re.search(r"^torch==(.+)$", (ROOT / "requirements.txt").read_text(), re.MULTILINE)[1] + "+cpu"

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux needs another build")


@pytest.fixture
def index(tmp_path):
    """Serves an empty stand-in for the CPU build."""
    (folder := tmp_path / "index" / "torch").mkdir(parents=True)
    with zipfile.ZipFile(folder / f"torch-{VERSION}-py3-none-any.whl", "w") as wheel:
        info = f"torch-{VERSION}.dist-info"
        wheel.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: torch\nVersion: {VERSION}\n")
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr(f"{info}/RECORD", "")
    handler = functools.partial(SimpleHTTPRequestHandler, directory=folder.parent)
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_the_cpu_build_is_fetched_and_an_index_out_of_reach_stops_nothing(tmp_path, index):
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "venv"], check=True)

    def install(url):
        only_loopback = {"PIP_CONFIG_FILE": os.devnull, "PIP_INDEX_URL": NOWHERE, "TORCH_INDEX": url}
        command = [ROOT / "deploy" / "install-torch.sh", tmp_path / "venv"]
        environment = {"PATH": os.environ["PATH"], **only_loopback}
        done = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
        return done.stderr, [path.name for path in tmp_path.glob("venv/lib/*/site-packages/torch-*")]

    said, installed = install(NOWHERE)
    assert "Going on with PyPI's" in said and not installed
    assert install(index) == ("", [f"torch-{VERSION}.dist-info"])

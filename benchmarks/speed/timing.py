"""Timing, against F: the time to import torch and pandas."""

import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple

PATIENCE = 900
# A child's peak memory starts from its parent's, so a small process stands between.
LAUNCHER = """
import os, subprocess, sys, time
began = time.monotonic()
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL).pid, 0)
print(time.monotonic() - began, usage.ru_maxrss * 1024 / 1e6)
sys.exit(os.waitstatus_to_exitcode(status))
"""


class Cost(NamedTuple):
    seconds: float
    megabytes: float = 0
    """0 if it was not measured."""

    @property
    def floors(self) -> float:
        return self.seconds / floor()

    def __str__(self) -> str:
        time = f"{self.seconds:.2f} s" if self.seconds >= 0.5 else f"{self.seconds * 1000:.0f} ms"
        return f"{time}, {self.floors:.2f} F" + (f", {self.megabytes:,.0f} MB" if self.megabytes else "")


def timed(job: Callable[[], object]) -> Cost:
    began = time.monotonic()
    job()
    return Cost(time.monotonic() - began)


def wait_until(done: Callable[[], object]) -> None:
    deadline = time.monotonic() + PATIENCE
    while not done():
        assert time.monotonic() < deadline, "The service did not finish."
        time.sleep(0.002)


def cost(
    *command: object, folder: Path | None = None, environment: Mapping[str, str] | None = None, tries: int = 1
) -> Cost:
    """Wall time and peak memory: the best of so many tries."""
    costs = []
    for _ in range(tries):
        launch = [sys.executable, "-S", "-c", LAUNCHER, *map(str, command)]
        done = subprocess.run(launch, cwd=folder, env=environment, capture_output=True, text=True)
        if done.returncode:
            sys.exit(f"This failed: {' '.join(map(str, command))}\n{done.stderr}")
        costs.append(Cost(*map(float, done.stdout.split())))
    return min(costs)


@cache
def floor() -> float:
    return cost(sys.executable, "-c", "import torch, pandas", tries=3).seconds

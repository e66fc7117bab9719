"""Times each feature through each interface, and prints tables for docs/benchmarks.md.

python -m benchmarks.speed [SECTION...] [--sizes N...] [--seed N] [--oulad FOLDER] [--postgres ADMIN_URL]

"""

import argparse
import os
import time
from pathlib import Path

from benchmarks.speed import commands, delivery, late, pulls, service
from benchmarks.speed.sites import Given
from benchmarks.speed.timing import floor
from bot.gc_tuning import collect_seldom

SECTIONS = {
    section.__name__: section
    for section in (
        commands.start,
        commands.commands,
        commands.plain,
        commands.research,
        late.late,
        pulls.pulls,
        service.service,
        service.many,
        delivery.load,
        delivery.delivery,
    )
}


def main() -> None:
    listed = "\n".join(f"{name:<10}{section.__doc__}" for name, section in SECTIONS.items())
    parser = argparse.ArgumentParser(
        description=__doc__ + listed, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("sections", nargs="*", metavar="SECTION", help="by default, all of them")
    parser.add_argument("--sizes", nargs="+", type=int, default=[], help="in place of each section's own")
    parser.add_argument("--seed", type=int, default=2027)
    parser.add_argument("--oulad", type=Path, help="a folder of OULAD course folders, to time pre-training")
    parser.add_argument("--postgres", metavar="ADMIN_URL", help="use fresh databases there, and not SQLite")
    asked = parser.parse_args()
    if unknown := set(asked.sections) - set(SECTIONS):
        parser.error(f"There is no section {min(unknown)}.")
    given = Given(asked.seed, tuple(asked.sizes), asked.oulad, asked.postgres)
    # An installed program has its bytecode, and would otherwise be compiled anew by each command.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    began, missed = time.monotonic(), []
    collect_seldom()  # Or a search for this process's garbage lands in whatever is being timed.
    for name in asked.sections or SECTIONS:
        floor.cache_clear()  # A shared machine's speed drifts within a run.
        unit = floor()
        table = SECTIONS[name](given)
        print(f"\n### {SECTIONS[name].__doc__.rstrip('.')}\n\nF = {unit:.2f} s\n\n{table}", flush=True)
        missed += [f"{name}: {miss}" for miss in table.missed]
    print("", *(f"Missed in {miss}" for miss in missed), sep="\n")
    print(f"{len(missed)} goals missed. The run took {(time.monotonic() - began) / 60:.1f} minutes.")


if __name__ == "__main__":
    main()

"""Breaks planlog in every way that docs/reference/reliability.md lists, and checks what is left."""

import argparse
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from faults import (
    both,
    cuts,
    errors,
    flips,
    full_disk,
    kills,
    limits,
    parsers,
    power,
    read_errors,
    read_only,
)
from faults.run import Run

KINDS: dict[str, Callable[[Run], str]] = {
    "errors": errors.run,
    "read-errors": read_errors.run,
    "power": power.run,
    "kill-then-power": power.run_after_kills,
    "both": both.run,
    "full-disk": full_disk.run,
    "read-only": read_only.run,
    "kills": kills.run,
    "races": partial(kills.run, writers=4),
    "flips": flips.run,
    "cuts": cuts.run,
    "limits": limits.run,
    "parsers": parsers.run,
}


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m faults", description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--full", action="store_true", help="every step, instead of a sample")
    parser.add_argument("--step", default="", help="only the steps whose name has this text")
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(KINDS))
    given = parser.parse_args()
    if unknown := set(given.names) - set(KINDS):
        parser.error(f"no such kind: {', '.join(sorted(unknown))}")
    failures = 0
    for name in given.names or KINDS:
        with tempfile.TemporaryDirectory(prefix="planlog-faults-") as home:
            run = Run(name, given.seed, given.full, given.step, Path(home).resolve())
            counts = KINDS[name](run)
        print(f"{name}: {counts}; {run.failures} failed", flush=True)
        failures += run.failures
    return int(failures > 0)


sys.exit(main())

"""Tests planlog.exe under Wine. `tools/cross.sh exe WORK` builds it."""

import argparse
import sys
import unittest
from pathlib import Path

from wine import machine
from wine.project import Project

TESTS = ["paths", "storage", "guard", "workers"]


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m wine", description=__doc__)
    parser.add_argument("exe", type=Path)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(TESTS))
    given = parser.parse_args()
    tests = unittest.TestLoader().loadTestsFromNames(
        [f"wine.{name}" for name in given.names or TESTS]
    )
    with machine.started(given.exe) as started:
        Project.machine = started
        result = unittest.TextTestRunner(verbosity=2).run(tests)
    return int(not result.wasSuccessful())


sys.exit(main())

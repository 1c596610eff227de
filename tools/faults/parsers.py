"""The parsers' fuzz tests, with this run's seed. `cargo test` has the short run."""

import os
import subprocess

from faults.run import Run
from scratch import SOURCE

FULL_CASES = 2000


def run(run: Run) -> str:
    chosen = {"PROPTEST_RNG_SEED": str(run.seed)}
    chosen |= {"PROPTEST_CASES": str(FULL_CASES)} if run.full else {}
    tests = ["cargo", "test", "--quiet", "--locked", "--test", "cli", "fuzz::"]
    ran = subprocess.run(tests, cwd=SOURCE, env=os.environ | chosen, capture_output=True, text=True)
    if ran.returncode != 0:
        run.failures += 1
        print(ran.stdout, ran.stderr)
    return f"{FULL_CASES if run.full else 'the usual'} cases of each property"

"""One kind's run: which of its steps are tried, and how a failure is reported."""

import shlex
import shutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import TypeVar

from scratch import Scratch

Case = TypeVar("Case")


class Fault(Exception):
    """planlog broke a promise."""


def require(holds: object, problem: str) -> None:
    if not holds:
        raise Fault(problem)


@dataclass
class Run:
    kind: str
    seed: int
    full: bool
    step: str
    home: Path
    failures: int = 0

    def repository(self, plan: str = "export") -> Scratch:
        """An empty one, in place of the last."""
        shutil.rmtree(self.home / "repo", ignore_errors=True)
        return Scratch(self.home, plan)

    def random(self, step: str) -> Random:
        return Random(f"{self.seed} {self.kind} {step}")

    def each(
        self, steps: Mapping[str, Case], sample: int, attempt: Callable[[Case, Random], None]
    ) -> int:
        """Tries the steps, or in a short run `sample` of them, and says how many that was."""
        names = [name for name in steps if self.step in name]
        if not self.full and len(names) > sample:
            names = self.random(names[0]).sample(names, sample)
        for name in names:
            try:
                attempt(steps[name], self.random(name))
            except Fault as fault:
                self.failures += 1
                again = f"--seed {self.seed} --full --step {shlex.quote(name)} {self.kind}"
                print(f"FAILED python -m faults {again}\n  {fault}", flush=True)
        return len(names)

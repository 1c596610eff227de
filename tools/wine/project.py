"""What every test starts with: a repository, and ways to drive planlog.exe in it."""

import json
import shlex
import subprocess
import tempfile
import time
import unittest
from collections.abc import Callable
from pathlib import Path
from typing import Any, ClassVar

from wine.machine import WINE, Machine

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
SPEC = (EXAMPLES / "spec.md").read_text()


class Project(unittest.TestCase):
    machine: ClassVar[Machine]

    def setUp(self) -> None:
        self.scratch = Path(tempfile.mkdtemp(dir=self.machine.home))
        self.env = dict(self.machine.env)
        self.enter(self.scratch / "Zoë's project")

    def enter(self, root: Path) -> None:
        """Goes on in a new repository."""
        self.root, self.folder = root, root / ".claude/plans/export"
        root.mkdir(parents=True)
        self.git("init", "-q")

    def git(self, *arguments: str) -> None:
        subprocess.check_call(["git", *arguments], cwd=self.root, env=self.env)

    def commit(self) -> None:
        self.git("add", "-A")
        self.git("commit", "-qm", "Plan")

    def start(self, line: str, *more: str, cwd: Path | None = None) -> subprocess.Popen[str]:
        """Starts planlog with the words of `line`, and then those of `more` as they are."""
        command = [WINE, "planlog", *shlex.split(line), *more]
        pipe = subprocess.PIPE
        return subprocess.Popen(
            command,
            cwd=cwd or self.root,
            env=self.env,
            stdin=pipe,
            stdout=pipe,
            stderr=pipe,
            text=True,
        )

    def planlog(
        self, line: str, *more: str, status: int = 0, stdin: str = "", cwd: Path | None = None
    ) -> str:
        """All that a command prints. It must end with `status`."""
        process = self.start(line, *more, cwd=cwd)
        out, err = process.communicate(stdin, timeout=100)
        self.assertEqual(process.returncode, status, f"{line}: {out}{err}")
        return out if "--json" in line or line.startswith("hook") else out + err

    def json(self, line: str, *more: str, status: int = 0) -> Any:
        return json.loads(self.planlog(f"--json {line}", *more, status=status))

    def reach_challenge(self, spec: str = SPEC) -> None:
        self.planlog("new export --summary 'Export old orders'")
        self.planlog("triage --steps 9")
        self.planlog("complete --confidence 0.9")
        (self.folder / "spec.md").write_text(spec)
        self.planlog("complete --confidence 0.8")

    def reach_execute(self, spec: str = SPEC) -> None:
        self.reach_challenge(spec)
        for stage in ["challenge", "edge_cases", "premortem", "review", "test"]:
            self.planlog(f"skip {stage} --reason 'It is a test'")

    def wait_until(self, is_so: Callable[[], bool]) -> None:
        deadline = time.monotonic() + 60
        while not is_so():
            self.assertLess(time.monotonic(), deadline, "it never happened")
            time.sleep(0.05)

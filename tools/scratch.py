"""A repository in a scratch home, for the benchmark and the fault runs."""

import json
import os
import subprocess
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from blake3 import blake3

SOURCE = Path(__file__).resolve().parent.parent
PLANLOG = str(Path(os.environ.get("PLANLOG", SOURCE / "target/release/planlog")).resolve())
SPEC = (SOURCE / "examples/spec.md").read_text()

Json = dict[str, Any]


class Scratch:
    """Programs get this environment and nothing else."""

    def __init__(self, home: Path, plan: str = "export") -> None:
        self.root, self.plan = home / "repo", plan
        self.store = self.root / ".git/planlog/ledger.redb"
        self.env = {"HOME": str(home), "PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
        if not self.root.exists():
            self.root.mkdir(parents=True)
            (home / ".gitconfig").write_text("[user]\nname = tester\nemail = t@example.invalid\n")
            self.run("git", "init", "-q").check_returncode()

    @property
    def folder(self) -> Path:
        return self.root / ".claude/plans" / self.plan

    @property
    def journal(self) -> Path:
        return self.folder / ".ledger/events.jsonl"

    def run(self, *command: str, stdin: str = "") -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            command, cwd=self.root, env=self.env, input=stdin, capture_output=True, errors="replace"
        )

    def planlog(self, *arguments: str, stdin: str = "") -> Any:
        """The JSON of a command on the plan, which must succeed."""
        ran = self.run(PLANLOG, "-p", self.plan, "--json", *arguments, stdin=stdin)
        if ran.returncode != 0:
            raise RuntimeError(f"planlog {' '.join(arguments)}: {ran.stdout}{ran.stderr}")
        return json.loads(ran.stdout)

    def reach_challenge(self, spec: str = SPEC) -> None:
        self.planlog("new", self.plan, "--summary", "Export old orders")
        self.planlog("triage", "--steps", "9")
        self.planlog("complete", "--confidence", "0.9")
        (self.folder / "spec.md").write_text(spec)
        self.planlog("complete", "--confidence", "0.8")


def journal_lines(last: Json, changes: Iterable[Json]) -> str:
    """Lines that follow the journal's `last`, each with its event but for some keys."""
    head, lines = last["id"], []
    for changed in changes:
        event = json.dumps({**last["event"], **changed, "parents": [head]}, separators=(",", ":"))
        head = blake3(event.encode()).hexdigest()
        lines.append(f'{{"id":"{head}","event":{event}}}\n')
    return "".join(lines)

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

    def segments(self) -> list[Path]:
        """Those of format 2, by the depth of their first events."""
        found = self.folder.glob(".ledger/*-*.jsonl")
        return sorted(found, key=lambda path: int(path.name.partition("-")[0]))

    def last_line(self) -> Json:
        """The newest event of a plan that has had no merge, with its id."""
        line: Json = json.loads(self.segments()[-1].read_bytes().splitlines()[-1])
        return line

    def add_segment(self, lines: str) -> None:
        """Gives the journal a segment from elsewhere, as a pull would."""
        first = json.loads(lines.partition("\n")[0])
        name = f"{first['event']['depth']:04}-{first['id'][:16]}.jsonl"
        (self.folder / ".ledger" / name).write_text(lines)

    def commit(self) -> None:
        """Commits every file, so that the next write begins a segment."""
        self.run("git", "add", "-A").check_returncode()
        self.run("git", "commit", "-qm", "Plan").check_returncode()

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
    # A first event does not state its plan, which is named for that event.
    envelope = {"plan": head[:16], **last["event"]}
    for depth, changed in enumerate(changes, start=envelope["depth"] + 1):
        place = {"parents": [head], "depth": depth}
        event = json.dumps(envelope | changed | place, separators=(",", ":"))
        head = blake3(event.encode()).hexdigest()
        lines.append(f'{{"id":"{head}","event":{event}}}\n')
    return "".join(lines)

"""Plans and documents, generated from a seed."""

import json
import random
from collections.abc import Iterator
from pathlib import Path

from scratch import PLANLOG, Json, Scratch, journal_lines

SYLLABLES = [consonant + vowel for consonant in "bcdfghlmnprstv" for vowel in "aeiou"]
EVENTS_PER_REVISION = 100


class Author:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        pick = self.random.choices
        self.words = ["".join(pick(SYLLABLES, k=self.random.randint(1, 4))) for _ in range(3000)]

    def text(self, fewest: int, most: int) -> str:
        words = self.random.choices(self.words, k=self.random.randint(fewest, most))
        return " ".join(words).capitalize()

    def spec(self, size: int, units: int = 20) -> str:
        parts = [f"# {self.text(2, 4)}\n\n## Summary\n{self.text(20, 30)}.\n\n{self.units(units)}"]
        while size > 0:
            lines = "".join(f"- {self.text(6, 16)}.\n" for _ in range(self.random.randint(5, 40)))
            parts.append(f"## {self.text(2, 4)}\n{lines}")
            size -= len(lines)
        return "\n".join(parts)

    def units(self, count: int) -> str:
        rows = ["## Work Units", "| ID | Description | Files | Dependencies |", "|---|---|---|---|"]
        for n in range(1, count + 1):
            earlier = self.random.sample(range(1, n), min(n - 1, self.random.randint(0, 3)))
            after = ", ".join(f"W{unit}" for unit in earlier) or "None"
            rows.append(f"| W{n} | {self.text(3, 8)} | `src/w{n}.rs` | {after} |")
        return "\n".join(rows) + "\n"

    def revise(self, spec: str, share: float) -> str:
        """Rewrites that share of its list items, and at least one."""
        lines = spec.splitlines(keepends=True)
        items = [index for index, line in enumerate(lines) if line.startswith("- ")]
        for index in self.random.sample(items, max(1, int(share * len(items)))):
            lines[index] = f"- {self.text(6, 16)}.\n"
        return "".join(lines)

    def records(self, count: int, open_findings: list[str]) -> Iterator[Json]:
        """Three in ten are notes, three findings, two resolutions and two decisions."""
        for _ in range(count):
            roll = self.random.random()
            if roll < 0.2 and open_findings:
                finding = open_findings.pop(self.random.randrange(len(open_findings)))
                data = {
                    "findings": [f"{finding}/0"],
                    "resolution": "fixed",
                    "note": self.text(4, 14),
                }
                yield {"type": "findings_resolved", "causes": [finding], "data": data}
            elif roll < 0.5:
                severity = self.random.choice(["high", "medium", "low"])
                raised = [{"finding": {"text": self.text(10, 40), "severity": severity}}]
                yield {"type": "finding_added", "data": {"stage": "challenge", "findings": raised}}
            elif roll < 0.7:
                choice = {"topic": self.text(2, 5), "chosen": self.text(2, 8)}
                choice |= {"reason": self.text(8, 30)}
                yield {"type": "decided", "data": {"choice": {**choice, "rejected": []}}}
            else:
                yield {"type": "noted", "data": {"kind": "insight", "text": self.text(8, 40)}}

    def extend(self, scratch: Scratch, count: int, open_findings: list[str]) -> None:
        """Adds records to the journal, as a pull would."""
        last = scratch.last_line()
        last["event"].pop("causes", None)
        lines = journal_lines(last, self.records(count, open_findings))
        scratch.add_segment(lines)
        open_findings += [line[7:71] for line in lines.splitlines() if '"finding_added"' in line]


def fresh(home: Path, author: Author) -> Scratch:
    scratch = Scratch(home)
    scratch.reach_challenge(author.spec(10_000))
    scratch.planlog("finding", "add", author.text(10, 40), "--severity", "high")
    scratch.planlog("decide", "Format", "--chosen", "CSV", "--reason", author.text(8, 30))
    return scratch


def wide(home: Path, author: Author, plans: int) -> Scratch:
    """A fresh plan among others of 100 events each."""
    for n in range(plans):
        other = Scratch(home, f"plan-{n}")
        other.planlog("new", other.plan, "--summary", author.text(5, 12))
        open_findings: list[str] = []
        author.extend(other, 20, open_findings)
        author.extend(other, 79, open_findings)
    scratch = fresh(home, author)
    scratch.run(PLANLOG, "rebuild").check_returncode()
    return scratch


def deep(home: Path, author: Author, events: int) -> Scratch:
    """One plan of mixed events, whose 30 kB spec is revised after every hundred."""
    scratch, spec = Scratch(home), author.spec(30_000)
    scratch.reach_challenge(spec)
    open_findings: list[str] = []
    for _ in range(events // EVENTS_PER_REVISION):
        author.extend(scratch, EVENTS_PER_REVISION - 1, open_findings)
        spec = author.revise(spec, 0.02)
        (scratch.folder / "spec.md").write_text(spec)
        scratch.planlog("save", "--note", author.text(4, 10))
    return scratch


def hand_kept(folder: Path, author: Author) -> None:
    """A plan's folder as an agent would have left it with no ledger."""
    folder.mkdir(parents=True)
    done = {"status": "complete", "confidence": 0.8}
    stages = {"describe": done, "specify": done, "challenge": {"status": "in_progress"}}
    state = {"name": folder.name, "chosen_path": "full", "current_stage": 3, "stages": stages}
    rows = "".join(f"| F{n} | high | {author.text(10, 40)} |\n" for n in range(1, 31))
    (folder / "state.json").write_text(json.dumps(state))
    (folder / "describe.md").write_text(author.text(200, 300))
    (folder / "spec.md").write_text(author.spec(30_000))
    (folder / "adversarial.md").write_text(f"| ID | Severity | Finding |\n|---|---|---|\n{rows}")

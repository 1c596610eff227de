"""Every command once, in an order that the rules allow, through the command line and MCP."""

import re
import shutil
import statistics
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from bench.inputs import Author, hand_kept
from bench.measure import Server, planlog, table
from scratch import PLANLOG, SOURCE, Scratch

VERDICT = (SOURCE / "examples/verdict.md").read_text()
PASS = '{"findings": [], "verdict": "PASS"}'
MASTER_PLAN = "### Phase 1: Store\n**Acceptance Criteria**: it works\n\nVerdict: PASS\n"
# The other tables have these.
TIMED_ELSEWHERE = {"mcp", "hook"}

# A plan, a command line, and its input.
Step = tuple[str, str, str]


def steps(base: Scratch, name: str, author: Author) -> Iterator[Step]:
    """On a fork of the store's own plan, and on new plans beside it."""
    folder, home = base.folder.with_name(name), base.root.parent

    def each(plan: str, *lines: str) -> Iterator[Step]:
        return ((plan, line, "") for line in lines)

    yield base.plan, f"fork {name}", ""
    yield from each(name, "status", "next", "resume", "list", "cat spec.md", "graph")
    yield from each(name, "log", "show 3", "decisions", "overrides", "finding list", "why F1")
    yield from each(name, "blame", "diff 4", "audit", "verify", "rebuild", "restore spec.md")
    yield from each(name, f"replay --out ../{name}", f"report --out ../{name}.html")
    yield from each(name, "note Remark", "undo", "redo", "decide a --chosen b --reason c")
    yield from each(name, "finding add Flaw --severity low", "assess preflight know=0.5")
    yield from each(name, "finding reopen F1", "finding resolve F1 --note Done")
    yield name, "submit -", "The spec leaves much open."
    yield name, "verdict -", VERDICT
    yield name, "answer regress", ""
    (folder / "spec.md").write_text(author.revise((folder / "spec.md").read_text(), 0.02))
    yield from each(name, "save", "complete --confidence 0.9", "back --reason Again")
    yield from each(name, "complete --confidence 0.9", "regress specify --reason Again")
    yield name, "complete --confidence 0.9", ""
    (home / "pass.json").write_text(PASS)
    yield from each(name, "run --worker 'cat ../pass.json'", "complete --confidence 0.9")
    yield from each(name, "skip --reason Small", "skip --reason Small", "review")
    yield from each(name, "skip --reason Small", "skip --reason Small", "recheck challenge", "undo")
    yield from each(name, "unit ready", "unit claim W1", "unit fail W1 --reason No")
    yield from each(name, "unit claim W1", "unit release W1", "unit claim W1", "unit done W1")
    yield from each(name, "pause", "resume", "abandon --reason Over", "reopen", "archive")
    yield from each(name, "seal --signing-key ../key", "completions bash", "setup claude --dry-run")
    yield from each(name, "man")
    yield from each(name, f"note 'The word is x{name}x'", f"redact x{name}x")

    hand_kept(folder.with_name(f"{name}-old"), author)
    yield f"{name}-old", "import", ""
    yield from each(f"{name}-new", f"new {name}-new", "triage --steps 9")
    yield f"{name}-team", f"new {name}-team --workflow delegation", ""
    (folder.with_name(f"{name}-team") / "phase1-metaplan.md").write_text(
        "### Consultation 1: Data\n- **Agent**: data-minion\n"
    )
    yield from each(f"{name}-team", "complete", "roster add test-minion")
    yield from each("shipyard", "shipyard state-write --phase 1 --position Start --status planning")
    yield from each("shipyard", "shipyard state-read", "shipyard load", "shipyard route builder")


def walk(base: Scratch, rounds: int, author: Author, label: str) -> dict[str, float]:
    """The median time of each command, or its memory. Those that MCP does not offer run untimed."""
    home = base.root.parent
    server = Server(base) if label == "mcp" else None
    times: dict[str, list[float]] = defaultdict(list)
    for number in range(rounds):
        for plan, line, given in steps(base, f"{label}{number}", author):
            process = planlog(Scratch(home, plan), line, given)
            measure = process.megabytes if label == "memory" else process.millis
            taken = server.millis(plan, line, given) if server else measure()
            if taken is None:
                process.millis()
                continue
            words = line.split()
            has_verbs = words[0] in ("finding", "unit", "shipyard")
            times[" ".join(words[: 1 + has_verbs])].append(taken)
        for folder in base.folder.parent.glob(f"{label}{number}*"):
            shutil.rmtree(folder)
    if server:
        server.close()
    return {name: statistics.median(all) for name, all in times.items()}


def run(stores: dict[str, Scratch], rounds: int, author: Author) -> None:
    columns = []
    for scratch in stores.values():
        scratch.run("ssh-keygen", "-qN", "", "-t", "ed25519", "-f", "../key").check_returncode()
        scratch.run(PLANLOG, "new", "shipyard", "--workflow", "phases").check_returncode()
        scratch.planlog("finding", "resolve", "F1", "--note", "Done")
        columns += [walk(scratch, rounds, author, label) for label in ("cli", "mcp")]
    peaks = [walk(scratch, 1, author, "memory") for scratch in stores.values()]
    offered = re.findall(r"^  ([a-z]+)  ", stores["fresh"].run(PLANLOG, "--help").stdout, re.M)
    missing = set(offered) - TIMED_ELSEWHERE - {name.split()[0] for name in columns[0]}
    if missing:
        raise RuntimeError(f"the walk leaves out {missing}")
    heads = [f"{store.capitalize()}, {way}" for store in stores for way in ("CLI", "MCP")]
    rows = [
        [
            f"`{name}`",
            *(column.get(name) for column in columns),
            " / ".join(f"{peak[name]:.0f}" for peak in peaks),
        ]
        for name in sorted(columns[0])
    ]
    table("Every command, ms", ["Command", *heads, "Peak MiB"], rows)


def dual_plan(home: Path) -> float:
    """From the vision to the operator's gate, with workers that answer at once."""
    scratch = Scratch(home, "kiln")
    scratch.planlog("new", "kiln", "--workflow", "dual-plan")
    (scratch.root / ".kiln/memory/vision.md").write_text("## Goals\n- Store notes\n")
    (home / "reply.md").write_text(MASTER_PLAN)
    return planlog(scratch, "run --worker 'cat ../reply.md'").millis()

"""`why` and the hook's reminder, among many plans that have each changed some code."""

import json
import time
from collections.abc import Callable
from functools import partial
from itertools import count
from pathlib import Path

from bench.inputs import Author
from bench.measure import Process, Server, medians, planlog, table
from scratch import PLANLOG, Scratch

FILES = 100
RUNS = 50
# Every tenth plan changes this file too.
BUSY = "src/main.rs"
QUIET = "src/part7.rs"


def build(home: Path, author: Author, plans: int) -> Scratch:
    """Each plan takes the light path, makes a decision, adds 15 lines and is committed."""
    for n in range(plans):
        scratch = Scratch(home, f"plan-{n}")
        scratch.planlog("new", scratch.plan, "--summary", author.text(5, 12), "--steps", "1")
        scratch.planlog("complete", "--confidence", "0.9")
        choice = ["--chosen", author.text(2, 6), "--reason", author.text(8, 20)]
        scratch.planlog("decide", author.text(2, 4), *choice)
        for name in [f"src/part{n % FILES}.rs", *([BUSY] if n % 10 == 0 else [])]:
            path = scratch.root / name
            path.parent.mkdir(exist_ok=True)
            lines = path.read_text().splitlines(keepends=True) if path.exists() else []
            place = author.random.randint(0, len(lines))
            lines[place:place] = [author.text(3, 9) + "\n" for _ in range(15)]
            path.write_text("".join(lines))
        scratch.planlog("complete", "--confidence", "0.9")
        scratch.commit()
    return scratch


def first_edit(scratch: Scratch, file: str, conversation: int) -> float:
    payload = {"hook_event_name": "PreToolUse", "session_id": str(conversation)}
    call = {"cwd": str(scratch.root), "tool_name": "Edit", "tool_input": {"file_path": file}}
    return Process(scratch, [PLANLOG, "hook"], json.dumps(payload | call)).millis()


def through_server(server: Server, line: str) -> float:
    return server.millis("plan-0", line) or 0.0


def run(home: Path, author: Author, plans: int) -> None:
    scratch = build(home, author, plans)
    began = time.perf_counter()
    planlog(scratch, f"why {QUIET}:5").millis()
    print(
        f"\nThe first `why`, which builds the index: {1000 * (time.perf_counter() - began):.0f} ms"
    )
    server = Server(scratch)
    rows = []
    for file in [QUIET, BUSY]:
        for subject in [f"{file}:5", file]:
            timers: list[Callable[[], float]] = [
                Process(scratch, ["git", "blame", file]).millis,
                planlog(scratch, f"why {subject}").millis,
                partial(through_server, server, f"why {subject}"),
            ]
            blame, why, through_mcp = medians(RUNS, timers)
            rows.append([f"`why {subject}`", blame, f"{why:.1f} ({why / blame:.2f}×)", through_mcp])
    server.close()
    table(f"Among {plans:,} plans, ms", ["Command", "git blame", "planlog", "MCP"], rows)

    conversations = count()
    edits: list[Callable[[], float]] = [
        lambda: first_edit(scratch, "src/new.rs", next(conversations)),
        lambda: first_edit(scratch, QUIET, next(conversations)),
        lambda: first_edit(scratch, QUIET, -1),
    ]
    names = ["the first, of a file with no past", "the first, with a reminder", "a later one"]
    table("The hook at an edit, ms", ["Edit", "ms"], zip(names, medians(RUNS, edits), strict=True))

"""What agents run at every step, against sqlite3 and at each size."""

import json

from bench.measure import Process, medians, planlog, table
from scratch import PLANLOG, Scratch

WRITE = "decide cache --chosen none --reason simpler"
SLOW_RUNS = 20


def sqlite(scratch: Scratch) -> tuple[Process, Process]:
    """A write and a read."""
    scratch.run("sqlite3", "../s.db", "create table if not exists t(x)").check_returncode()
    insert, select = "insert into t values(1)", "select * from t limit 10"
    return Process(scratch, ["sqlite3", "../s.db", insert]), Process(
        scratch, ["sqlite3", "../s.db", select]
    )


def hook(scratch: Scratch, event: str, tool: str = "", **given: str) -> Process:
    payload = {"hook_event_name": event, "session_id": "bench", "cwd": str(scratch.root)}
    stdin = json.dumps({**payload, "tool_name": tool, "tool_input": given})
    return Process(scratch, [PLANLOG, "hook"], stdin)


def commands(scratch: Scratch) -> dict[str, tuple[Process, bool]]:
    """Each with whether it writes. The hook's conversation is bound to the plan."""
    bind = planlog(scratch, "resume").under("env", "CLAUDE_CODE_SESSION_ID=bench")
    bind.millis()
    return {
        "`status`": (planlog(scratch, "status"), False),
        "`next`": (planlog(scratch, "next"), False),
        "hook, an edit": (hook(scratch, "PreToolUse", "Edit", file_path="src/main.rs"), False),
        "hook, a shell command": (hook(scratch, "PreToolUse", "Bash", command="cargo test"), False),
        "hook, a session's start": (hook(scratch, "SessionStart"), False),
        "`note`": (planlog(scratch, "note 'An ordinary remark'"), True),
        "`decide`": (planlog(scratch, WRITE), True),
        "`finding add`": (planlog(scratch, "finding add 'A small flaw' --severity low"), True),
    }


def run(stores: dict[str, Scratch], runs: int) -> None:
    insert, select = sqlite(stores["fresh"])
    each = [commands(scratch) for scratch in stores.values()]
    rows = []
    for name, (first, writes) in each[0].items():
        processes = [cases[name][0] for cases in each]
        timers = [process.millis for process in [insert if writes else select, *processes]]
        peer, fresh, *others = medians(runs, timers)
        ratios = [f"{time:.2f} ({time / fresh:.2f}×)" for time in others]
        memory = " / ".join(f"{process.megabytes():.0f}" for process in processes)
        rows.append(
            [name, peer, f"{fresh:.2f} ({fresh / peer:.2f}×)", *ratios, memory, first.syncs()]
        )
    heads = ["Command", "sqlite3", "Fresh (× sqlite3)", "Wide (× fresh)", "Deep (× fresh)"]
    table("Everyday commands, ms", [*heads, "Peak MiB", "Syncs"], rows)

    pair = [insert, planlog(stores["fresh"], WRITE)]
    times = medians(SLOW_RUNS, [process.on_slow_disk().millis for process in pair])
    table(
        "With 5 ms added to each sync, under strace",
        ["Write", "ms", "Syncs"],
        zip(["sqlite3", "planlog"], times, [process.syncs() for process in pair], strict=True),
    )

"""Other tools' nearest write and read, in turn with planlog's. They need Node 22."""

import shlex
import shutil
import subprocess
from pathlib import Path

from bench.everyday import WRITE, sqlite
from bench.measure import Process, medians, planlog, table
from scratch import SOURCE, Scratch

PACKAGES = ["get-shit-done-cc@1.42.3", "backlog.md@1.52.0", "@fission-ai/openspec@1.13.2"]
PREFIX = SOURCE / "target/peers"
RUNS = 15


def run(fresh: Scratch, home: Path) -> None:
    modules = PREFIX / "node_modules"
    if not modules.exists():
        install = ["npm", "install", "--ignore-scripts", "--silent", "--prefix", str(PREFIX)]
        subprocess.run([*install, *PACKAGES], check=True)
    scratch = Scratch(home / "peers")
    scratch.env |= {"DO_NOT_TRACK": "1", "OPENSPEC_TELEMETRY": "0"}

    def tool(line: str, *, offline: bool = True) -> Process:
        """`unshare` costs a millisecond, so the fast tools, which use no network, go without."""
        return Process(scratch, shlex.split(f"{'unshare -rn' * offline} {line}"))

    task = "task rc:../rc"
    gsd = f"node {modules}/get-shit-done-cc/get-shit-done/bin/gsd-tools.cjs"
    backlog = str(next(modules.glob("backlog.md-*/backlog")))
    openspec = str(modules / ".bin/openspec")
    (scratch.root.parent / "rc").write_text("data.location=../tasks\nconfirmation=no\n")
    (scratch.root / ".planning").mkdir()
    template = modules / "get-shit-done-cc/get-shit-done/templates/state.md"
    shutil.copy(template, scratch.root / ".planning/STATE.md")
    for line in [
        f"{backlog} init b --defaults --integration-mode none",
        f"{backlog} config set remoteOperations false",
        f"{openspec} init --tools none",
        f"{openspec} new change first",
    ]:
        tool(line).millis()
    peers = {
        "planlog": (planlog(fresh, WRITE), planlog(fresh, "status")),
        "sqlite3": sqlite(fresh),
        "Taskwarrior": (
            tool(f"{task} add Remark", offline=False),
            tool(f"{task} next limit:10", offline=False),
        ),
        "GSD": (
            tool(f"{gsd} state add-decision --phase 1 --summary Remark"),
            tool(f"{gsd} state json"),
        ),
        "Backlog.md": (
            tool(f"{backlog} task create Remark --plain"),
            tool(f"{backlog} task view 1 --plain"),
        ),
        "OpenSpec": (
            tool(f"sh -c 'exec {openspec} new change c$$'"),
            tool(f"{openspec} status --change first --json"),
        ),
    }
    times = medians(RUNS, [process.millis for pair in peers.values() for process in pair])
    writes, reads = times[::2], times[1::2]
    rows = [
        [
            name,
            write,
            f"{write / writes[0]:.1f}×",
            read,
            f"{read / reads[0]:.1f}×",
            round(writer.megabytes()),
            writer.syncs(),
        ]
        for (name, (writer, _)), write, read in zip(peers.items(), writes, reads, strict=True)
    ]
    table(
        "Peers, ms", ["Tool", "Write", "× planlog", "Read", "× planlog", "Peak MiB", "Syncs"], rows
    )

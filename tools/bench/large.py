"""The jobs that grow with their input: replay, import, the report, large specs and graphs."""

import shutil
from pathlib import Path

from bench.inputs import Author, hand_kept
from bench.measure import Process, medians, planlog, table
from bench.walk import dual_plan
from scratch import PLANLOG, Scratch

RUNS = 5
MEGABYTE = 1_000_000


def run(stores: dict[str, Scratch], home: Path, author: Author) -> None:
    rows: list[list[object]] = []

    def row(name: str, process: Process, events: int = 0) -> None:
        [taken] = medians(RUNS, [process.millis])
        rate = f"{events / taken * 1000:,.0f} events/s" if events else None
        rows.append([name, taken, round(process.megabytes()), rate])

    def once(name: str, taken: float, remark: str | None = None) -> None:
        rows.append([f"{name} (one run)", taken, None, remark])

    deep, wide = stores["deep"], stores["wide"]
    events = deep.planlog("status")["events"]
    row("Replay of the deep plan: `status --at`", planlog(deep, f"status --at {events}"), events)
    everything = sum(events_in(path) for path in journals(wide))
    row("Replay of the wide store: `list --at`", planlog(wide, "list --at 2999-01-01"), everything)
    row("`verify`, deep", planlog(deep, "verify"), events)
    row("`verify`, wide", Process(wide, [PLANLOG, "verify"]), everything)
    row("`audit`, wide", Process(wide, [PLANLOG, "audit"]), everything)
    for name, scratch in [("deep", deep), ("wide", wide)]:
        row(f"`report`, {name}", Process(scratch, [PLANLOG, "report", "--out", "../page.html"]))
        rows[-1][-1] = f"{(scratch.root.parent / 'page.html').stat().st_size / MEGABYTE:.1f} MB"
    sizes = [
        [
            name,
            scratch.store.stat().st_blocks * 512 / MEGABYTE,
            sum(path.stat().st_size for path in journals(scratch)) / MEGABYTE,
        ]
        for name, scratch in stores.items()
    ]
    shutil.rmtree(wide.store.parent)
    once(
        "`rebuild` of the wide store from its journals",
        Process(wide, [PLANLOG, "rebuild"]).millis(),
    )

    old = Scratch(home / "old")
    for number in range(100):
        hand_kept(old.folder.with_name(f"old-{number}"), author)
    once("`import` of 100 hand-kept plans", Process(old, [PLANLOG, "import"]).millis())
    once("A dual plan's `run`, with workers that answer at once", dual_plan(home / "dual"))

    large, spec = Scratch(home / "large"), author.spec(MEGABYTE, units=2000)
    large.reach_challenge(spec)
    for name, share in [("1%", 0.01), ("half", 0.5), ("all", 1.0)]:
        spec = author.revise(spec, share)
        (large.folder / "spec.md").write_text(spec)
        once(f"`save` of a 1 MB spec with {name} rewritten", planlog(large, "save").millis())
        before = large.planlog("status")["events"] - 1
        row("`diff --lines` of the same", planlog(large, f"diff {before} --lines"))
    row("`report` of those four versions", planlog(large, "report --out ../page.html"))
    for _ in range(5):
        large.planlog("skip", "--reason", "Small")
    row("`unit claim` among 2,000 units", planlog(large, "unit claim"))
    (large.root / "graph.md").write_text(author.units(100_000))
    row("`graph` of 100,000 units", planlog(large, "graph graph.md --json"))

    table("Large jobs", ["Job", "ms", "Peak MiB", ""], rows)
    table("Size, MB", ["Store", "`ledger.redb`", "Journals"], sizes)


def events_in(segment: Path) -> int:
    """Its other lines are blobs."""
    return sum(line.startswith(b'{"id":') for line in segment.read_bytes().splitlines())


def journals(scratch: Scratch) -> list[Path]:
    return list(scratch.folder.parent.glob("*/.ledger/*.jsonl"))

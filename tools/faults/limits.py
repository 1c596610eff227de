"""Each limit from both sides, and awkward inputs at two sizes, under caps on memory and time."""

import json
import os
import random
import resource
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from faults.run import Run
from scratch import PLANLOG, SPEC, Json, Scratch, journal_lines

KIB, MIB = 1 << 10, 1 << 20
MEMORY_CAP_BYTES = 2048 * MIB
# Processor time, which a busy machine does not stretch. A debug build must fit too.
TIME_CAP_SECONDS = 60
REFUSAL_CAP_SECONDS = 10
USUAL_BYTES = 100 * KIB
# Ten times the input may take this many times as long, counting from at least the floor.
MAX_GROWTH, FLOOR_SECONDS = 30, 0.03

TABLE = "## Work Units\n| ID | Description | Dependencies |\n|-|-|-|\n"


@dataclass
class Ran:
    status: int
    output: str
    seconds: float
    peak_bytes: int


class Trial(Scratch):
    """A fresh repository, in which a command can be run under the caps."""

    def __init__(self, home: Path) -> None:
        super().__init__(Path(tempfile.mkdtemp(dir=home)))

    def capped(self, *arguments: str, stdin: str = "", seconds: int = TIME_CAP_SECONDS) -> Ran:
        def cap() -> None:
            resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP_BYTES, MEMORY_CAP_BYTES))
            resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))

        with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as printed:
            given.write(stdin.encode())
            given.seek(0)
            child = subprocess.Popen(
                [PLANLOG, *arguments],
                cwd=self.root,
                env=self.env,
                stdin=given,
                stdout=printed,
                stderr=printed,
                preexec_fn=cap,
            )
            _, status, usage = os.wait4(child.pid, 0)
            child.returncode = os.waitstatus_to_exitcode(status)
            printed.seek(0)
            output = printed.read(2000).decode(errors="replace")
        if child.returncode not in range(5):
            raise RuntimeError(f"{arguments[0]} ended with {child.returncode}: {output}")
        return Ran(child.returncode, output, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * KIB)

    def begin(self) -> None:
        self.planlog("new", self.plan, "--summary", "Export old orders")

    def reach_specify(self, spec: str) -> None:
        self.begin()
        self.planlog("triage", "--steps", "9")
        self.planlog("complete", "--confidence", "0.9")
        (self.folder / "spec.md").write_text(spec)


# A command line and its standard input.
Command = tuple[list[str], str]


def padded(text: str, size: int) -> str:
    line = "Orders are kept for seven years, and then they are exported. " * 8 + "\n\n"
    return (text + "\n" + line * (size // len(line) + 1))[:size]


def units(count: int, chance: random.Random) -> str:
    needs = ["None"] + [f"W{chance.randrange(n)}" for n in range(1, count)]
    return TABLE + "".join(f"| W{n} | Part | {need} |\n" for n, need in enumerate(needs))


def document(trial: Trial, size: int, _: random.Random) -> Command:
    trial.reach_specify(padded(SPEC + "\n## Notes", size))
    return ["save"], ""


def reply(trial: Trial, size: int, _: random.Random) -> Command:
    trial.reach_challenge()
    return ["verdict", "-"], padded('{"findings": [], "verdict": "PASS"}', size)


def event(trial: Trial, size: int, _: random.Random) -> Command:
    trial.begin()
    trial.planlog("note", "x")
    last = trial.last_line()["event"]
    # A time on the second has no fraction, and the next one all but surely has.
    last["at"] = "2027-01-31T09:30:00.001Z"
    return ["note", "-"], "x" * (size + 1 - len(json.dumps(last, separators=(",", ":"))))


def plan_units(trial: Trial, size: int, chance: random.Random) -> Command:
    trial.reach_specify(units(size, chance))
    return ["complete", "--confidence", "0.8"], ""


def file_units(_: Trial, size: int, chance: random.Random) -> Command:
    return ["graph", "-"], units(size, chance)


def hook_input(trial: Trial, size: int, _: random.Random) -> Command:
    trial.begin()
    opening = '{"hook_event_name": "SessionStart", "padding": "'
    return ["hook"], opening + "x" * (size - len(opening) - 2) + '"}'


def name(_: Trial, size: int, __: random.Random) -> Command:
    return ["new", "n" * size], ""


# What makes an input of a given size, the limit, the step past it, and the words of the refusal.
LIMITS: list[tuple[Callable[[Trial, int, random.Random], Command], int, int, str]] = [
    (document, 16 * MIB, 1, "16 MiB"),
    (reply, 16 * MIB, 1, "16 MiB"),
    (event, MIB, 5, "1 MiB"),
    (plan_units, 2_000, 1, "2000"),
    (file_units, 100_000, 1, "100000"),
    (hook_input, 64 * MIB, 1, "64 MiB"),
    (name, 200, 1, "200 bytes"),
]


def try_limits(home: Path, chance: random.Random) -> Iterator[Ran]:
    for make, limit, step, words in LIMITS:
        trial = Trial(home)
        arguments, stdin = make(trial, limit, chance)
        inside = trial.capped(*arguments, stdin=stdin)
        if inside.status != 0 or not inside.output:
            raise RuntimeError(f"{make.__name__} at its limit: {inside.output}")
        trial = Trial(home)
        arguments, stdin = make(trial, limit + step, chance)
        before = [segment.read_bytes() for segment in trial.segments()]
        past = trial.capped(*arguments, stdin=stdin, seconds=REFUSAL_CAP_SECONDS)
        after = [segment.read_bytes() for segment in trial.segments()]
        if past.status != 1 or words not in past.output or before != after:
            raise RuntimeError(f"{make.__name__} past its limit: {past.status} {past.output}")
        yield from (inside, past)


def graph(_: Trial, text: str) -> Command:
    return ["graph", "-"], text


def verdict(trial: Trial, text: str) -> Command:
    trial.reach_challenge()
    return ["verdict", "-"], text


def revision(trial: Trial, text: str) -> Command:
    trial.reach_challenge()
    (trial.folder / "spec.md").write_text(SPEC + text)
    return ["save"], ""


def script(trial: Trial, text: str) -> Command:
    trial.begin()
    call = {"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": text}}
    return ["hook"], json.dumps(call)


def imported(file: str, *command: str) -> Callable[[Trial, str], Command]:
    def place(trial: Trial, text: str) -> Command:
        folder = trial.root / ".shipyard" if command else trial.folder
        folder.mkdir(parents=True)
        state = "STATE.json" if command else "state.json"
        (folder / state).write_text('{"schema": 3, "phase": 1, "status": "ready", "stages": {}}')
        (folder / file).write_text(text)
        return list(command or ["import"]), ""

    return place


def journal(lines: Callable[[Json, int], str]) -> Callable[[Trial, str], Command]:
    """A journal that gains a line for each of the text's."""

    def extend(trial: Trial, text: str) -> Command:
        trial.begin()
        trial.planlog("note", "x")
        trial.add_segment(lines(trial.last_line(), text.count("\n")))
        return ["verify"], ""

    return extend


def siblings(last: Json, count: int) -> str:
    return "".join(journal_lines(last, [{"key": str(n)}]) for n in range(count))


def cut_lines(last: Json, count: int) -> str:
    whole = journal_lines(last, [{}] * count)
    return whole + "".join(line[:40] + "\n" for line in whole.splitlines())


def redactions(last: Json, count: int) -> str:
    redaction = {"type": "redaction", "data": {"events": {}, "blobs": {}}}
    whole = journal_lines(last, [redaction] * count)
    return whole + whole.replace("tester", "nobody")


# The reader, and the text: each part with `@` is repeated to fill its share, `@` counting up.
# One with `@@` is repeated as it is.
SHAPES: list[tuple[Callable[[Trial, str], Command], list[str]]] = [
    (graph, [TABLE, "| W@ | Part | None |\n"]),
    (graph, [TABLE, "| W@ | Part | All |\n"]),
    (graph, [TABLE + "| W1 | Part | ", "W@, ", "|"]),
    (graph, [TABLE + "| W1 | Part | ", "W1 - @@", "|"]),
    (graph, [TABLE + "| W1 | ", "*a _b [c `d <e @@", "| None |"]),
    (graph, ["| a@ ", "\n", "|-@@", "\n", "| b |\n@@"]),
    (graph, ["## Work Units\n### W@: Part\nDepends on: none\n"]),
    (graph, ["### ", "1 !@@"]),
    (graph, ["> @@", "x"]),
    (graph, ["- @@", "x"]),
    (graph, ["```a\n@@", "```\n@@"]),
    (graph, ["### Task @: Part\n- Blocked by: none\n- Deliverables: a/@.rs\n"]),
    (graph, ["### Task 1: Part\nDeliverables:\n", "\n@@", "a\n@@"]),
    (graph, ["## Dependency Graph\n```\ngraph TD\n", "T1@@", " --> T0", " & T@", "\n```"]),
    (graph, ['{"tasks": [{"id": 1}], "edges": [{"from": "', "T@@", '", "to": [', "1,@@", "1]}]}"]),
    (graph, ['{"tasks": {"a": {"id": "', "T@@", '"}', ',"@": {"deps": "a"}', "}}"]),
    (graph, ['{"tasks": ', "[@@"]),
    (verdict, ["### F@: Orders are lost (HIGH)\n"]),
    (verdict, ["### F1: Order @ is lost (HIGH)\n"]),
    (verdict, ["| ID | Finding | Severity |\n|-|-|-|\n", "| F@ | Lost | low |\n"]),
    (verdict, ["- Order @ is lost\n"]),
    (verdict, ["critical (low) — @@"]),
    (verdict, ['{"findings":[@@']),
    (verdict, ['{"a"}@@']),
    (revision, ["## Part @\nText\n"]),
    (revision, ["## Part\n@@"]),
    (revision, ["word@ "]),
    (script, ["cat <<END@\n"]),
    (script, ["a;@@"]),
    (script, ["$(@@"]),
    (script, ["eval @@"]),
    (script, ["planlog status;@@"]),
    (imported("state.json"), ['{"stages": {}', ', "key@": 1', "}"]),
    (imported("state.json"), ['{"stages": {}, "decisions": [', '"Use @",', "1]}"]),
    (imported("work-graph.json"), ['{"nodes": [', '{"id": "W@", "deps": ["W0"]},', '"W"]}']),
    (imported("adversarial.md"), ["## Round @\n- **F1** (low): Lost\n"]),
    (imported("ISSUES.md", "import"), ["| ID | Description |\n|-|-|\n", "| @ | Lost |\n"]),
    (imported("ROADMAP.md", "shipyard", "tasks", "--roadmap"), ["## Phase @\n"]),
    (journal(siblings), ["x" * 40 + "\n@@"]),
    (journal(cut_lines), ["x" * 40 + "\n@@"]),
    (journal(redactions), ["x" * 40 + "\n@@"]),
]


def filled(parts: list[str], size: int) -> str:
    share = size // sum("@" in part for part in parts)

    def repeated(part: str) -> str:
        part = part.replace("@@", "") if "@@" in part else part
        return "".join(part.replace("@", str(n)) for n in range(share // len(part)))

    return "".join(repeated(part) if "@" in part else part for part in parts)


def try_shape(home: Path, reader: Callable[[Trial, str], Command], parts: list[str]) -> list[Ran]:
    """It may be refused, but its time must grow about as its size does."""
    runs = []
    for size in (USUAL_BYTES, 10 * USUAL_BYTES):
        trial = Trial(home)
        arguments, stdin = reader(trial, filled(parts, size))
        runs.append(trial.capped(*arguments, stdin=stdin))
    usual, large = (ran.seconds for ran in runs)
    if large > MAX_GROWTH * max(usual, FLOOR_SECONDS):
        raise RuntimeError(f"{parts}: {usual:.2f} s, and at ten times the size {large:.2f} s")
    return runs


def run(run: Run) -> str:
    shapes = SHAPES if run.full else []
    runs = list(try_limits(run.home, run.random("limits")))
    runs += [ran for shape in shapes for ran in try_shape(run.home, *shape)]
    return (
        f"{len(LIMITS)} limits from both sides, {len(shapes)} shapes at two sizes; at most "
        f"{max(ran.seconds for ran in runs):.1f} s and "
        f"{max(ran.peak_bytes for ran in runs) // MIB} MiB"
    )

"""Whole processes, timed side by side; and what one of them uses."""

import json
import os
import shlex
import shutil
import statistics
import subprocess
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from scratch import PLANLOG, Json, Scratch

SYNCS = "fsync,fdatasync"


@dataclass(frozen=True)
class Process:
    scratch: Scratch
    words: Sequence[str]
    stdin: str = ""

    def millis(self) -> float:
        """From the start of the process to its end. It must succeed."""
        given, said = self.scratch.root.parent / "stdin", self.scratch.root.parent / "stderr"
        given.write_text(self.stdin)
        os.chdir(self.scratch.root)
        program = shutil.which(self.words[0]) or self.words[0]
        with given.open() as stdin, open(os.devnull, "w") as stdout, said.open("w") as stderr:
            streams = enumerate([stdin, stdout, stderr])
            files = [(os.POSIX_SPAWN_DUP2, stream.fileno(), number) for number, stream in streams]
            start = time.perf_counter()
            child = os.posix_spawn(program, list(self.words), self.scratch.env, file_actions=files)
            status = os.waitpid(child, 0)[1]
            taken = time.perf_counter() - start
        if status != 0:
            raise RuntimeError(f"{shlex.join(self.words)}: {said.read_text()}")
        return taken * 1000

    def under(self, *wrapper: str) -> "Process":
        return replace(self, words=[*wrapper, *self.words])

    def megabytes(self) -> float:
        ran = self.scratch.run("/usr/bin/time", "-f", "%M", *self.words, stdin=self.stdin)
        ran.check_returncode()
        return int(ran.stderr.split()[-1]) / 1024

    def syncs(self) -> int:
        ran = self.scratch.run(
            "strace", "-f", "-e", f"trace={SYNCS}", *self.words, stdin=self.stdin
        )
        return ran.stderr.count("sync(")

    def on_slow_disk(self) -> "Process":
        delay = f"inject={SYNCS}:delay_exit=5000"
        return self.under("strace", "-f", "--seccomp-bpf", "-e", f"trace={SYNCS}", "-e", delay)


def planlog(scratch: Scratch, line: str, stdin: str = "") -> Process:
    return Process(scratch, [PLANLOG, "-p", scratch.plan, *shlex.split(line)], stdin)


def medians(runs: int, timers: Sequence[Callable[[], float]]) -> list[float]:
    """They take turns, so that a busy moment slows them all alike."""
    rounds = [[timer() for timer in timers] for _ in range(runs)]
    return [statistics.median(times) for times in zip(*rounds, strict=True)]


class Server:
    """An MCP server that stays up, as it does under an agent."""

    def __init__(self, scratch: Scratch) -> None:
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(
            [PLANLOG, "mcp"], cwd=scratch.root, env=scratch.env, stdin=pipe, stdout=pipe, text=True
        )
        client = {"name": "bench", "version": "1"}
        hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
        self.request("initialize", hello)

    def request(self, method: str, params: Json) -> Json:
        assert self.process.stdin and self.process.stdout
        message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        print(json.dumps(message), file=self.process.stdin, flush=True)
        result: Json = json.loads(self.process.stdout.readline())["result"]
        return result

    def millis(self, plan: str, line: str, text: str = "") -> float | None:
        """From the request to its reply. Nothing, for a command that only a shell may run."""
        verb, _, rest = line.partition(" ")
        tool, given = ("answer", "option") if verb == "answer" else ("write", "command")
        arguments = {"plan": plan, given: rest if verb == "answer" else line, "text": text}
        start = time.perf_counter()
        result = self.request("tools/call", {"name": tool, "arguments": arguments})
        taken = time.perf_counter() - start
        if not result.get("isError"):
            return taken * 1000
        if "Run it in a shell" not in str(result):
            raise RuntimeError(f"{line}: {result}")
        return None

    def close(self) -> None:
        self.process.communicate()


def table(title: str, heads: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    def cell(value: object) -> str:
        if isinstance(value, float):
            return f"{value:,.{2 if value < 10 else 1 if value < 100 else 0}f}"
        return "" if value is None else str(value)

    lines = [heads, ["---"] * len(heads), *rows]
    print(f"\n### {title}\n", *(f"| {' | '.join(map(cell, line))} |" for line in lines), sep="\n")

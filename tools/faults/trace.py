"""Running planlog under strace: to record its system calls, or to make one of them fail."""

import re
from collections import Counter
from dataclasses import dataclass

from faults import checks
from faults.checks import Ran
from scratch import Scratch

CHANGING = "write,pwrite64,ftruncate,fsync,fdatasync,rename,renameat2,mkdir,unlink,rmdir"
# A failed `read` of a file is a failed `openat` to planlog, and most others are of pipes.
READING = "pread64,statx,getdents64"
LINE = re.compile(r"(\w+)\((.*)\) += (-?\d+)")
KILL = "signal=KILL"


@dataclass(frozen=True)
class Call:
    name: str
    # How many calls of this name there have been, with this one.
    number: int
    arguments: list[str]
    result: int

    def __str__(self) -> str:
        return f"{self.name} {self.number}"

    def data(self, index: int) -> bytes:
        return bytes.fromhex(self.arguments[index].strip('"').replace("\\x", ""))

    def is_step(self) -> bool:
        """Whether it creates, writes, truncates, syncs, renames or removes."""
        if self.name == "openat":
            writes = "O_CREAT" in self.arguments[2] or "O_WRONLY" in self.arguments[2]
            return writes and self.data(1) != b"/dev/null"
        return self.name != "close" and self.arguments[0] not in ("1", "2")

    def injection(self, fault: str) -> tuple[str, ...]:
        return ("-e", f"inject={self.name}:{fault}:when={self.number}")


def traced(
    repo: Scratch, command: tuple[str, ...], *options: str, calls: str = CHANGING
) -> tuple[Ran, list[Call]]:
    """The calls are those that returned, of the main thread, which does all of planlog's I/O."""
    log = repo.root.parent / "trace"
    strace = ("strace", "-o", str(log), "-xx", "-s", "16777216", "-e", f"openat,close,{calls}")
    ran = checks.planlog(repo, *command, under=(*strace, *options))
    made, counts = [], Counter[str]()
    for match in filter(None, map(LINE.match, log.read_text().splitlines())):
        counts[match[1]] += 1
        made.append(Call(match[1], counts[match[1]], match[2].split(", "), int(match[3])))
    return ran, made

"""What must hold after any fault."""

import difflib
import json
import re
from subprocess import CompletedProcess

from faults import tree
from faults.run import require
from scratch import PLANLOG, Scratch

Ran = CompletedProcess[str]
# What reads printed, or what files hold, by name.
Seen = dict[str, str]

# The exit status of `verify` when it finds a fault.
DAMAGED = 3
VARYING = re.compile(r'\d{4}-\d\d-\d\dT[\d:.]+Z|"age_seconds":\d+|\b[0-9a-f]{8,}\b')
SEGMENT = re.compile(r"(.*/\.ledger)/\d+-[0-9a-f]{16}\.jsonl")


def planlog(repo: Scratch, *arguments: str, under: tuple[str, ...] = ()) -> Ran:
    """Runs a command on the plan. It may fail, but it may not panic."""
    ran = repo.run(*under, PLANLOG, "-p", repo.plan, "--json", *arguments)
    require("panicked" not in ran.stderr, f"{arguments[0]} panicked: {ran.stderr}")
    return ran


def succeed(repo: Scratch, *arguments: str) -> Ran:
    ran = planlog(repo, *arguments)
    require(ran.returncode == 0, f"{arguments[0]} failed: {ran.stdout}{ran.stderr}")
    return ran


def event_ids(ran: Ran) -> list[str]:
    """Those that `log` printed."""
    return [item["id"] for item in json.loads(ran.stdout)] if ran.returncode == 0 else []


def answers(repo: Scratch, *reads: str) -> Seen:
    return {read: planlog(repo, *read.split()).stdout for read in reads}


def mended(repo: Scratch) -> Seen:
    """The working tree, once `rebuild` and then `verify` have succeeded on every plan."""
    for command in "rebuild", "verify":
        ran = repo.run(PLANLOG, command)
        require(ran.returncode == 0, f"{command} failed: {ran.stdout}{ran.stderr}")
    return {
        name: content.decode(errors="replace")
        for name, content in tree.read(repo.root).items()
        if content is not None and not name.startswith(".git/")
    }


def require_reported(repo: Scratch, file: str) -> None:
    """A read warns of the trouble with a journal's file, and `verify` fails for it."""
    warnings = planlog(repo, "log").stderr
    require(file in warnings, f"log does not warn of {file}: {warnings}")
    verified = planlog(repo, "verify")
    require(verified.returncode == DAMAGED, f"verify overlooks {file}: {verified.stdout}")


def steady(seen: Seen) -> Seen:
    """Without what differs between two runs of the same commands: times, ids, and where a segment
    ends. A journal's segments become the one set of lines that a reader takes them for."""
    same: Seen = {}
    journals: dict[str, set[str]] = {}
    for name, text in seen.items():
        if segment := SEGMENT.fullmatch(name):
            journals.setdefault(segment[1], set()).update(text.splitlines(keepends=True))
        else:
            same[name] = VARYING.sub("*", text)
    for folder, lines in journals.items():
        same[folder] = "".join(sorted(VARYING.sub("*", line) for line in lines))
    return same


def require_same(found: Seen, expected: Seen) -> None:
    for name in sorted(found.keys() | expected.keys()):
        if found.get(name) != expected.get(name):
            sides = (re.split(r"\n|,", side.get(name, "(absent)")) for side in (expected, found))
            change = " ".join(difflib.unified_diff(next(sides), next(sides), n=0, lineterm=""))
            require(False, f"{name} is wrong: {change[:300]!r}")


def require_kept(repo: Scratch, text: str) -> None:
    """Some plain file, in the working tree or in `salvage/`, holds what a person wrote."""
    files = (content for name, content in tree.read(repo.root).items() if ".redb" not in name)
    require(any(text.encode() in (content or b"") for content in files), f"lost: {text}")

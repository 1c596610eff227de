"""Measures how well `why PATH:LINE` agrees with `git blame`, after a squash.

It replays the last commits of a repository as the units of one plan, and squashes them. In a fresh
clone it then asks about lines, and compares each answer with the blame from before the squash.
Run `python -m bench.attribution REPOSITORY` in tools/.
"""

import argparse
import json
import random
import shutil
import tempfile
from collections import Counter
from pathlib import Path

from scratch import PLANLOG, Scratch

# A line is trivial if it has fewer letters and digits than this.
LEAST_CHARACTERS = 5


def git(scratch: Scratch, *arguments: str) -> str:
    ran = scratch.run("git", *arguments)
    ran.check_returncode()
    return ran.stdout


def replay(scratch: Scratch, commits: list[str], chance: random.Random) -> dict[str, str]:
    """Builds each commit as a unit, and returns the unit of each new commit."""
    rows = "".join(f"| U{n} | Step {n} | None |\n" for n in range(len(commits)))
    spec = f"# Replay\n\n## Work Units\n| ID | Description | Dependencies |\n|---|---|---|\n{rows}"
    scratch.planlog("new", scratch.plan, "--steps", "5")
    scratch.planlog("complete", "--confidence", "0.9")
    (scratch.folder / "spec.md").write_text(spec)
    scratch.planlog("complete", "--confidence", "0.9")
    scratch.commit()
    units = {}
    for n, commit in enumerate(commits):
        scratch.planlog("unit", "claim", f"U{n}")
        git(scratch, "restore", "--source", commit, "-SW", "--", ".", ":!.claude")
        # Half of the workers commit before they finish, and half after.
        commits_first = chance.random() < 0.5
        if not commits_first:
            scratch.planlog("unit", "done", f"U{n}")
        scratch.commit()
        units[git(scratch, "rev-parse", "HEAD").strip()] = f"U{n}"
        if commits_first:
            scratch.planlog("unit", "done", f"U{n}")
    git(scratch, "add", "-A")
    git(scratch, "commit", "-qm", "End", "--allow-empty")
    return units


def blame(scratch: Scratch, base: str, units: dict[str, str]) -> list[tuple[str, str | None]]:
    """Each line of the changed files that is not trivial, with its unit if it has one."""
    lines = []
    changed = git(scratch, "diff", "--numstat", "--no-renames", "--diff-filter=d", base, "HEAD")
    for added, _, file in (row.split("\t") for row in changed.splitlines()):
        if added == "-" or file.startswith(".claude/") or (scratch.root / file).is_symlink():
            continue
        header = ["", "", ""]
        for row in git(scratch, "blame", "--porcelain", "--", file).split("\n"):
            if row.startswith("\t"):
                if sum(character.isalnum() for character in row) >= LEAST_CHARACTERS:
                    lines.append((f"./{file}:{header[2]}", units.get(header[0])))
            elif len(row.partition(" ")[0]) == len(base):
                header = row.split(" ")
    return lines


def outcome(clone: Scratch, line: str, unit: str | None) -> str:
    answer = json.loads(clone.run(PLANLOG, "why", line, "--json").stdout)
    if "error" in answer:
        assert answer["error"]["code"] == "unplanned", answer
        return "right" if unit is None else "not traced"
    return "right" if [origin["unit"] for origin in answer["origins"]] == [unit] else "wrong"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.attribution", description=__doc__)
    parser.add_argument("repository", type=Path)
    parser.add_argument("--tip", default="HEAD")
    parser.add_argument("--commits", type=int, default=40)
    parser.add_argument(
        "--lines", type=int, default=2000, help="how many of each kind to ask about"
    )
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--verbose", action="store_true", help="list each line that is not right")
    options = parser.parse_args()
    chance = random.Random(options.seed)
    with tempfile.TemporaryDirectory() as temporary:
        scratch = Scratch(Path(temporary) / "work", "replay")
        source = str(options.repository.resolve())
        tip = git(scratch, "-C", source, "rev-parse", options.tip).strip()
        git(scratch, "fetch", "-q", source, tip)
        last = ["--first-parent", "--reverse", f"-{options.commits + 1}", "FETCH_HEAD"]
        base, *commits = git(scratch, "rev-list", *last).split()
        git(scratch, "reset", "-q", "--hard", base)
        units = replay(scratch, commits, chance)
        lines = blame(scratch, base, units)
        git(scratch, "reset", "-q", "--soft", base)
        git(scratch, "commit", "-qm", "Squashed")
        clone = Scratch(Path(temporary) / "clone", "replay")
        shutil.rmtree(clone.root)
        git(scratch, "clone", "-q", "--no-local", ".", str(clone.root))

        for title, is_planned in [("Lines of the units", True), ("Older lines", False)]:
            kind = [(line, unit) for line, unit in lines if (unit is not None) == is_planned]
            asked = chance.sample(kind, min(options.lines, len(kind)))
            outcomes = [outcome(clone, line, unit) for line, unit in asked]
            shares = (f"{n / len(asked):.2%} {what}" for what, n in Counter(outcomes).most_common())
            print(f"{title}, {len(asked):,} of {len(kind):,}: {', '.join(shares)}")
            for (line, unit), what in zip(asked, outcomes, strict=True):
                if options.verbose and what != "right":
                    path, _, number = line.rpartition(":")
                    text = (clone.root / path).read_text().split("\n")[int(number) - 1]
                    print(f"  {what}, not {unit}: {line}: {text.strip()}")

        events = [json.loads(row) for path in clone.segments() for row in path.open()]
        data = [row["event"]["data"] for row in events if "event" in row]
        changes = [change for one in data for change in one.get("evidence", {}).get("changes", [])]
        size = len(json.dumps(changes, separators=(",", ":")))
        added = sum(change["added"] for change in changes)
        print(f"Evidence: {size:,} bytes for {added:,} added lines in {len(commits)} units")


main()

"""A flipped bit in each copy: in the same event, or in two different ones."""

from random import Random

from faults import checks, tree
from faults.run import Run, require
from faults.writes import with_findings
from scratch import Scratch

ENVELOPE = len('{"id":"","event":') + 64


def run(run: Run) -> str:
    repo = run.repository()
    with_findings(repo)
    repo.planlog("note", "The last")
    ids, files = checks.event_ids(checks.succeed(repo, "log")), checks.mended(repo)
    base, store = tree.read(repo.root), repo.store.read_bytes()
    lines = repo.journal.read_bytes().splitlines()

    def damage(in_journal: int, in_store: int, random: Random) -> bytes:
        def flip(data: bytes) -> bytes:
            flipped = tree.flipped(data, random.randrange(len(data)), random.randrange(8))
            # An id with a capital letter is the same id.
            return flip(data) if flipped.lower() == data.lower() else flipped

        tree.restore(repo.root, base)
        event = lines[in_store][ENVELOPE:-1]
        repo.store.write_bytes(store.replace(event, damaged := flip(event)))
        journal = (flip(line) if at == in_journal else line for at, line in enumerate(lines))
        repo.journal.write_bytes(b"\n".join(journal) + b"\n")
        return damaged

    def same_event(index: int, random: Random) -> None:
        row, journal = damage(index, index, random), repo.journal.read_bytes()
        log = checks.planlog(repo, "log")
        require(checks.event_ids(log) == ids[:index], f"not the first {index} events")
        for ran in log, checks.planlog(repo, "verify"), checks.planlog(repo, "note", "More"):
            require(f"line {index + 1} " in ran.stdout + ran.stderr, f"not named: {ran}")
            require(ran is log or ran.returncode > 0, f"not refused: {ran}")
        require(repo.journal.read_bytes() == journal, "the journal was changed")
        kept = repo.store.parent.glob("salvage/*.redb")
        require(any(row in file.read_bytes() for file in kept), "the store was not kept")
        if index > 0:
            require(f"fork NEW --at {index}" in log.stderr, f"no way out: {log.stderr}")
            checks.succeed(repo, "fork", "intact", "--at", str(index))
            fork = Scratch(run.home, "intact")
            require(checks.event_ids(checks.succeed(fork, "log"))[:-1] == ids[:index], "bad fork")
            checks.succeed(fork, "verify")

    def different_events(_: int, random: Random) -> None:
        in_journal, in_store = random.sample(range(len(ids)), 2)
        damage(in_journal, in_store, random)
        require(checks.event_ids(checks.succeed(repo, "log")) == ids, "events are lost")
        checks.require_same(checks.mended(repo), files)

    same = run.each({f"same {n}.": n % len(ids) for n in range(300)}, 12, same_event)
    different = run.each({f"different {n}.": n for n in range(300)}, 12, different_events)
    return f"{same} in the same event, {different} in different events"

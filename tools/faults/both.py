"""A flipped bit in each copy: in the same event, or in two different ones."""

from random import Random

from faults import checks, tree
from faults.run import Run, require
from faults.writes import with_findings

ENVELOPE = len('{"id":"","event":') + 64


def run(run: Run) -> str:
    repo = run.repository()
    with_findings(repo)
    repo.planlog("note", "The last")
    ids, files = checks.event_ids(checks.succeed(repo, "log")), checks.mended(repo)
    base, store = tree.read(repo.root), repo.store.read_bytes()
    [segment] = repo.segments()
    lines = segment.read_bytes().splitlines()
    # Where each event is among the lines, the rest of which are blobs.
    places = [at for at, line in enumerate(lines) if line.startswith(b'{"id":')]

    def damage(in_journal: int, in_store: int, random: Random) -> bytes:
        def flip(data: bytes) -> bytes:
            flipped = tree.flipped(data, random.randrange(len(data)), random.randrange(8))
            # An id with a capital letter is the same id.
            return flip(data) if flipped.lower() == data.lower() else flipped

        tree.restore(repo.root, base)
        event = lines[places[in_store]][ENVELOPE:-1]
        repo.store.write_bytes(store.replace(event, damaged := flip(event)))
        journal = lines.copy()
        journal[places[in_journal]] = flip(lines[places[in_journal]])
        segment.write_bytes(b"\n".join(journal) + b"\n")
        return damaged

    def same_event(index: int, random: Random) -> None:
        row, journal = damage(index, index, random), segment.read_bytes()
        log = checks.planlog(repo, "log")
        # Later events count after a gap, but without the first there is no plan.
        others = ids[:index] + ids[index + 1 :] if index > 0 else []
        require(checks.event_ids(log) == others, f"not the other {len(others)} events: {log}")
        for ran in log, checks.planlog(repo, "verify"), checks.planlog(repo, "note", "More"):
            require(f"line {places[index] + 1} " in ran.stdout + ran.stderr, f"not named: {ran}")
            require(ran is log or ran.returncode > 0, f"not refused: {ran}")
        require(segment.read_bytes() == journal, "the journal was changed")
        kept = repo.store.parent.glob("salvage/*.redb")
        require(any(row in file.read_bytes() for file in kept), "the store was not kept")
        if index > 0:
            require("rebuild --accept-gaps" in log.stderr, f"no way out: {log.stderr}")
            checks.succeed(repo, "rebuild", "--accept-gaps")
            accepted = checks.event_ids(checks.succeed(repo, "log"))
            require(accepted[: len(others)] == others, "accepting the gap has cost other events")
            # If the last event's id cannot be read, nothing names it, and no gap is left to record.
            is_recorded = len(accepted) == len(others) + 1
            require(is_recorded or index == len(ids) - 1, "the gap was not recorded")
            checks.succeed(repo, "verify")
            checks.succeed(repo, "note", "More")

    def different_events(_: int, random: Random) -> None:
        in_journal, in_store = random.sample(range(len(ids)), 2)
        damage(in_journal, in_store, random)
        require(checks.event_ids(checks.succeed(repo, "log")) == ids, "events are lost")
        checks.require_reported(repo, segment.name)
        checks.require_same(checks.mended(repo), files)

    same = run.each({f"same {n}.": n % len(ids) for n in range(300)}, 12, same_event)
    different = run.each({f"different {n}.": n for n in range(300)}, 12, different_events)
    return f"{same} in the same event, {different} in different events"

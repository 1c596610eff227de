"""One flipped bit in the store, an event's line or a blob's. The other copy must make up for it."""

import re
from random import Random

from faults import checks, tree
from faults.run import Run, require
from faults.writes import with_findings

# The store is first, while the journal still has its stamp and the caches are believed.
COUNTS = {"store": 6_000, "events": 3_000, "blobs": 1_000}
READS = ("status", "log", "cat spec.md")
PAGE, PAGE_HEADER = 4096, 64
OWN_HASH = re.compile(rb'^\{"(?:id|blob)":"(\w{64})', re.MULTILINE)


def offsets(segment: bytes, opening: bytes) -> list[int]:
    """Those of the lines that start with `opening`, line ends included."""
    found: list[int] = []
    start = 0
    for line in segment.splitlines(keepends=True):
        if line.startswith(opening):
            found += range(start, start + len(line))
        start += len(line)
    return found


def run(run: Run) -> str:
    repo = run.repository()
    with_findings(repo)
    answers, files = checks.answers(repo, *READS), checks.mended(repo)
    [segment] = repo.segments()
    base, store, journal = tree.read(repo.root), repo.store.read_bytes(), segment.read_bytes()
    # Much of the store is unused, and a flip there would prove little.
    used = [at for at, byte in enumerate(store) if byte]
    lines = {"events": offsets(journal, b'{"id":'), "blobs": offsets(journal, b'{"blob":')}
    hashes = {at for found in OWN_HASH.finditer(journal) for at in range(*found.span(1))}

    def require_right_answer(random: Random) -> None:
        read = random.choice(READS)
        checks.require_same(checks.answers(repo, read), {read: answers[read]})

    def in_store(random: Random) -> None:
        at = random.choice(used)
        if random.random() < 0.4:
            at += random.randrange(PAGE_HEADER) - at % PAGE
        tree.restore(repo.root, base | {tree.STORE: tree.flipped(store, at, random.randrange(8))})
        require_right_answer(random)

    def in_segment(place: str, random: Random) -> None:
        at = random.choice(lines[place])
        damaged = tree.flipped(journal, at, random.randrange(8))
        while at in hashes and damaged.lower() == journal.lower():
            # A line's own hash with a capital letter is the same hash, and so no damage.
            damaged = tree.flipped(journal, at, random.randrange(8))
        tree.restore(repo.root, base)
        segment.write_bytes(damaged)
        require_right_answer(random)
        checks.require_reported(repo, segment.name)
        require(segment.read_bytes() == damaged, "a read has changed the segment")

    def attempt(place: str, random: Random) -> None:
        if place == "store":
            in_store(random)
        else:
            in_segment(place, random)
        checks.require_same(checks.mended(repo), files)

    counts = []
    for place, count in COUNTS.items():
        tried = run.each({f"{place} {n}.": place for n in range(count)}, count // 100, attempt)
        counts.append(f"{tried} in {place}")
    return ", ".join(counts)

"""One flipped bit in the store, the journal or a blob. The other copy must make up for it."""

from random import Random

from faults import checks, tree
from faults.run import Run
from faults.writes import FOLDER, with_findings

# The store is first, while the journal still has its stamp and the caches are believed.
COUNTS = {
    tree.STORE: 6_000,
    f"{FOLDER}/.ledger/events.jsonl": 3_000,
    f"{FOLDER}/.ledger/blobs": 1_000,
}
READS = ("status", "log", "cat spec.md")
PAGE, PAGE_HEADER = 4096, 64


def run(run: Run) -> str:
    repo = run.repository()
    with_findings(repo)
    answers, files = checks.answers(repo, *READS), checks.mended(repo)
    base = tree.read(repo.root)
    contents = {name: content for name, content in sorted(base.items()) if content}
    # Much of the store is unused, and a flip there would prove little.
    used = {name: [at for at, byte in enumerate(data) if byte] for name, data in contents.items()}

    def attempt(place: str, random: Random) -> None:
        name = random.choice([name for name in contents if name.startswith(place)])
        at = random.choice(used[name])
        if name == tree.STORE and random.random() < 0.4:
            at += random.randrange(PAGE_HEADER) - at % PAGE
        tree.restore(
            repo.root, base | {name: tree.flipped(contents[name], at, random.randrange(8))}
        )
        read = random.choice(READS)
        checks.require_same(checks.answers(repo, read), {read: answers[read]})
        checks.require_same(checks.mended(repo), files)

    counts = []
    for place, count in COUNTS.items():
        label = place.rpartition("/")[2]
        tried = run.each({f"{label} {n}.": place for n in range(count)}, count // 100, attempt)
        counts.append(f"{tried} in {label}")
    return ", ".join(counts)

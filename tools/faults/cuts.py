"""A journal that ends at each of its bytes, with the store and without it."""

from random import Random

from faults import checks, tree
from faults.run import Run, require


def run(run: Run) -> str:
    repo = run.repository()
    repo.planlog("new", repo.plan)
    repo.planlog("note", "Größe: 大")
    repo.planlog("note", "The last")
    ids, files = checks.event_ids(checks.succeed(repo, "log")), checks.mended(repo)
    base, whole = tree.read(repo.root), repo.journal.read_bytes()
    journal = str(repo.journal.relative_to(repo.root))
    clone = {name: data for name, data in base.items() if not name.startswith(tree.STORE_FOLDER)}

    def with_store(length: int, _: Random) -> None:
        tree.restore(repo.root, base | {journal: whole[:length]})
        require(checks.event_ids(checks.succeed(repo, "log")) == ids, "events are lost")
        checks.require_same(checks.mended(repo), files)

    def without_store(length: int, _: Random) -> None:
        tree.restore(repo.root, clone | {journal: whole[:length]})
        # A line is whole without its line end.
        sound = whole[: length + 1].count(b"\n")
        rest = b"".join(whole[:length].split(b"\n")[sound:])
        log = checks.planlog(repo, "log")
        require(checks.event_ids(log) == ids[:sound], f"not the first {sound} events")
        said = log.stdout + log.stderr
        if f"line {sound + 1} is damaged" in said or "no line of it is an event" in said:
            require(checks.planlog(repo, "rebuild").returncode > 0, "rebuild went on")
            require(repo.journal.read_bytes() == whole[:length], "the only copy was changed")
        else:
            # A few digits of an id may be those of a line that is whole.
            require(len(rest) < len('{"id":"') + 8, "the damaged line is not named")
            checks.mended(repo)

    lengths = range(len(whole))
    kept = run.each({f"with the store, {n} bytes": n for n in lengths}, 25, with_store)
    alone = run.each({f"without the store, {n} bytes": n for n in lengths}, 25, without_store)
    return f"{kept} with the store and {alone} without, of a journal of {len(whole)} bytes"

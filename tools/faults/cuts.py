"""A segment that ends at each of its bytes: with the store, with git's copy, and with neither."""

from random import Random

from faults import checks, tree
from faults.run import Run, require

EVENT = b'{"id":"'


def run(run: Run) -> str:
    repo = run.repository()
    repo.planlog("new", repo.plan)
    repo.planlog("note", "Größe: 大")
    repo.planlog("triage", "--steps", "9")
    ids, files = checks.event_ids(checks.succeed(repo, "log")), checks.mended(repo)
    [segment] = repo.segments()
    base, whole = tree.read(repo.root), segment.read_bytes()
    name = str(segment.relative_to(repo.root))
    clone = {file: data for file, data in base.items() if not file.startswith(tree.STORE_FOLDER)}

    def with_copy(start: tree.Tree, length: int) -> None:
        tree.restore(repo.root, start | {name: whole[:length]})
        require(checks.event_ids(checks.succeed(repo, "log")) == ids, "events are lost")
        checks.require_reported(repo, segment.name)
        require(segment.read_bytes() == whole[:length], "a read has changed the segment")
        checks.require_same(checks.mended(repo), files)

    def with_store(length: int, _: Random) -> None:
        with_copy(base, length)

    def with_git(length: int, _: Random) -> None:
        with_copy(clone, length)

    def with_neither(length: int, _: Random) -> None:
        tree.restore(repo.root, clone | {name: whole[:length]})
        # A line is whole without its line end.
        sound = whole[: length + 1].count(b"\n")
        lines = whole[:length].split(b"\n")
        events = sum(line.startswith(EVENT) for line in lines[:sound])
        rest = b"".join(lines[sound:])
        log = checks.planlog(repo, "log")
        require(checks.event_ids(log) == ids[:events], f"not the first {events} events")
        said = log.stdout + log.stderr
        if events == 0:
            require(segment.name in said, f"the segment is not named: {said}")
        elif rest:
            require(f"line {sound + 1} is damaged" in said, f"the line is not named: {said}")
        # Fewer than eight digits of an id name no event.
        is_event = rest.startswith(EVENT) and len(rest) >= len(EVENT) + 8
        if "there is no sound copy" in said:
            require(is_event or events == 0, "a line that names no event holds up writes")
            require(checks.planlog(repo, "rebuild").returncode > 0, "rebuild went on")
            require(segment.read_bytes() == whole[:length], "the only copy was changed")
        else:
            require(not is_event, "an event that was cut does not hold up writes")
            checks.mended(repo)
            if rest:
                checks.require_kept(repo, rest.decode(errors="ignore"))

    # Without its last byte, the line end, a segment is still whole.
    lengths = range(len(whole) - 1)
    stored = run.each({f"with the store, {n} bytes": n for n in lengths}, 20, with_store)
    alone = run.each({f"with neither, {n} bytes": n for n in lengths}, 20, with_neither)
    tree.restore(repo.root, base)
    repo.commit()
    committed = run.each({f"with git, {n} bytes": n for n in lengths}, 20, with_git)
    return (
        f"{stored} with the store, {committed} with git and {alone} with neither, "
        f"of a segment of {len(whole)} bytes"
    )

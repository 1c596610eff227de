"""SIGKILL at a random moment of a write, several times in a row before anything is mended."""

import json
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from random import Random

from faults import checks, tree
from faults.run import Run, require
from scratch import PLANLOG, SPEC

ROUNDS, KILLS_A_ROUND = 1_000, 10


def run(run: Run, writers: int = 1) -> str:
    repo = run.repository()
    repo.reach_challenge()
    base, began = tree.read(repo.root), time.perf_counter()
    checks.succeed(repo, "note", "How long a write takes")
    # The delays follow the machine's speed: about one write in five is let finish.
    longest, finished = writers * (time.perf_counter() - began), 0

    def is_acknowledged(command: tuple[str, ...], random: Random) -> bool:
        nonlocal longest
        pipe = subprocess.PIPE
        with subprocess.Popen(
            (PLANLOG, *command), cwd=repo.root, env=repo.env, stdout=pipe, stderr=pipe, text=True
        ) as process:
            time.sleep(random.uniform(0.2, 1) * longest)
            process.kill()
            said = "".join(process.communicate())
        require(process.returncode in (0, -9), f"{command[0]} failed: {said}")
        longest *= 1.01 if process.returncode else 0.96
        return process.returncode == 0

    def write(writer: int, random: Random) -> dict[str, bool]:
        """Each text that it gave, and whether that was acknowledged."""
        given: dict[str, bool] = {}
        while len(given) - sum(given.values()) < KILLS_A_ROUND:
            text = f"Write {len(given)} of {writer}."
            command = random.choice([("note", text), ("finding", "add", text, "--severity", "low")])
            if writer == 0 and random.random() < 0.3:
                (repo.root / "draft").write_text(f"{SPEC}\n## Limits\n{text}\n")
                (repo.root / "draft").replace(repo.folder / "spec.md")
            given[text] = is_acknowledged(command, random)
        return given

    def attempt(_: int, random: Random) -> None:
        nonlocal finished
        tree.restore(repo.root, base)
        with ThreadPoolExecutor(writers) as pool:
            each = pool.map(
                write, range(writers), [Random(random.random()) for _ in range(writers)]
            )
        given = {text: is_done for texts in each for text, is_done in texts.items()}
        acknowledged = [text for text, is_done in given.items() if is_done]
        finished += len(acknowledged)
        events = [item["event"] for item in json.loads(checks.succeed(repo, "log").stdout)]
        own = json.dumps([event for event in events if event["type"] != "saved"])
        require(all(text in own for text in acknowledged), "an acknowledged write is lost")
        require(all(own.count(text) < 2 for text in given), "a write is there twice")
        written = (repo.folder / "spec.md").read_text()
        require(checks.mended(repo)[".claude/plans/export/spec.md"] == written, "the spec is lost")
        require(not any(repo.store.parent.glob("salvage/*.redb")), "the store was damaged")

    rounds = run.each({f"round {n}.": n for n in range(ROUNDS // writers)}, 10 // writers, attempt)
    return f"{rounds * writers * KILLS_A_ROUND} kills, among {finished} writes that finished"

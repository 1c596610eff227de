"""Times planlog and its peers, and prints Markdown tables. Run `python -m bench` in tools/."""

import argparse
import random
import tempfile
from pathlib import Path

from bench import everyday, inputs, large, peers, provenance, walk

PARTS = ["everyday", "peers", "large", "walk", "why"]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    parser.add_argument("--seed", type=int, default=random.randrange(10_000))
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--plans", type=int, default=1000, help="in the wide store")
    parser.add_argument("--events", type=int, default=10_000, help="in the deep plan")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="build the stores here")
    options = parser.parse_args()
    print(f"Seed {options.seed}")
    author = inputs.Author(options.seed)
    with tempfile.TemporaryDirectory() as temporary:
        home = (options.keep or Path(temporary)).resolve()
        if "why" in options.only:
            provenance.run(home / "why", author, options.plans)
        if options.only == ["why"]:
            return
        stores = {
            "fresh": inputs.fresh(home / "fresh", author),
            "wide": inputs.wide(home / "wide", author, options.plans),
            "deep": inputs.deep(home / "deep", author, options.events),
        }
        if "large" in options.only:
            large.run(stores, home, author)
        if "everyday" in options.only:
            everyday.run(stores, 100)
        if "peers" in options.only:
            peers.run(inputs.fresh(home / "beside-peers", author), home)
        if "walk" in options.only:
            walk.run(stores, 3, author)


main()

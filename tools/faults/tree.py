"""A repository's files as a value. Of `.git`, only planlog's folder is part of it."""

import os
import shutil
from pathlib import Path

STORE_FOLDER = ".git/planlog"
STORE = f"{STORE_FOLDER}/ledger.redb"

# A folder is None.
Tree = dict[str, bytes | None]


def read(root: Path, folder: str = "") -> Tree:
    tree: Tree = {}
    with os.scandir(root / folder) as entries:
        for entry in entries:
            name = folder + entry.name
            if folder == ".git/" and name != STORE_FOLDER:
                continue
            if entry.is_dir():
                tree |= {name: None} | read(root, name + "/")
            else:
                tree[name] = Path(entry).read_bytes()
    return tree


def restore(root: Path, tree: Tree) -> None:
    """Touches only what differs, so that planlog's stamps stay good for the rest."""
    present = read(root)
    for name in sorted(present.keys() - tree.keys(), reverse=True):
        (os.rmdir if present[name] is None else os.unlink)(root / name)
    for name, content in sorted(tree.items()):
        if content is None:
            if name not in present:
                (root / name).mkdir()
        elif content != present.get(name):
            (root / name).write_bytes(content)


def forget_commits(root: Path) -> None:
    """Leaves git as `git init` did, but for objects to which nothing leads."""
    git = root / ".git"
    shutil.rmtree(git / "logs", ignore_errors=True)
    for file in git / "index", git / "COMMIT_EDITMSG", *git.glob("refs/heads/*"):
        file.unlink(missing_ok=True)


def flipped(content: bytes, at: int, bit: int) -> bytes:
    return content[:at] + bytes([content[at] ^ 1 << bit]) + content[at + 1 :]

"""A disk that keeps only what it must.

A file's bytes are safe once that file is synced, and a name once its folder is. Of the rest, any
part may survive, in sectors. A rename is one change, to the folder that it leads into.
"""

import os
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random

from faults.trace import Call
from faults.tree import Tree

SECTOR = 512


@dataclass(frozen=True, eq=False)
class Node:
    """A file or a folder, whatever its name."""

    is_folder: bool


@dataclass(frozen=True)
class Data:
    node: Node
    offset: int
    content: bytes


@dataclass(frozen=True)
class Length:
    node: Node
    length: int


@dataclass(frozen=True)
class Name:
    """In the folder `node`, `name` now stands for `target`, which no longer has the name `was`."""

    node: Node
    name: str
    target: Node | None
    was: tuple[Node, str] | None = None


@dataclass(frozen=True)
class Sync:
    node: Node


Change = Data | Length | Name | Sync
# What is left of a change that was not synced.
Loss = Callable[[Change, Random], list[Change]]


def some_sectors(change: Change, random: Random) -> list[Change]:
    parts = [change]
    if isinstance(change, Data):
        start, end = change.offset, change.offset + len(change.content)
        edges = [start, *range(start - start % SECTOR + SECTOR, end, SECTOR), end]
        parts = [
            Data(change.node, low, change.content[low - start : high - start])
            for low, high in zip(edges, edges[1:], strict=False)
        ]
    return [part for part in parts if random.random() < 0.7]


def zeros(change: Change, _: Random) -> list[Change]:
    """Files have their new lengths, but not their new bytes."""
    if isinstance(change, Data):
        return [replace(change, offset=change.offset + len(change.content), content=b"")]
    return [change]


LOSSES: dict[str, Loss] = {
    "nothing survives": lambda change, _: [],
    "all survives": lambda change, _: [change],
    "some calls": lambda change, random: [change] if random.random() < 0.5 else [],
    "some sectors": some_sectors,
    "empty files": lambda change, _: [change] if isinstance(change, Name) else [],
    "zeros": zeros,
}


class Disk:
    def __init__(self, root: Path, base: Tree) -> None:
        self.root, self.top = root, Node(is_folder=True)
        self.changes: list[Change] = []
        # The changes that are safe without a sync: the base, and what a person saved.
        self.safe: set[int] = set()
        self.nodes = {".": self.top}
        self.lengths: dict[Node, int] = defaultdict(int)
        for name, content in sorted(base.items()):
            self.save(name, content)

    def save(self, path: str, content: bytes | None) -> None:
        first, node = len(self.changes), Node(is_folder=content is None)
        self.name(path, node)
        if content is not None:
            self.write(node, 0, content)
        self.safe.update(range(first, len(self.changes)))

    def entry(self, path: str) -> tuple[Node, str]:
        folder, name = os.path.split(path)
        return self.nodes[folder or "."], name

    def name(self, path: str, target: Node | None, was: str | None = None) -> None:
        self.changes.append(Name(*self.entry(path), target, self.entry(was) if was else None))
        self.nodes.pop(was or path, None)
        if target:
            self.nodes[path] = target

    def write(self, node: Node, offset: int, content: bytes) -> None:
        self.changes.append(Data(node, offset, content))
        self.lengths[node] = max(self.lengths[node], offset + len(content))

    def truncate(self, node: Node, length: int) -> None:
        self.changes.append(Length(node, length))
        self.lengths[node] = length

    def record(self, calls: list[Call]) -> None:
        """Takes in one process's calls. planlog's plain `write` is always at the end of a file."""
        opened: dict[str, Node] = {}

        def path(index: int) -> str:
            return os.path.relpath(self.root / call.data(index).decode(), self.root)

        for call in calls:
            node = opened.get(call.arguments[0])
            match call.name:
                case _ if call.result < 0:
                    pass
                case "openat" if not path(1).startswith(".."):
                    if "O_CREAT" in call.arguments[2] and path(1) not in self.nodes:
                        self.name(path(1), Node(is_folder=False))
                    elif "O_TRUNC" in call.arguments[2]:
                        self.truncate(self.nodes[path(1)], 0)
                    if path(1) in self.nodes:
                        opened[str(call.result)] = self.nodes[path(1)]
                case "close" if node:
                    del opened[call.arguments[0]]
                case "write" if node:
                    self.write(node, self.lengths[node], call.data(1))
                case "pwrite64" if node:
                    self.write(node, int(call.arguments[3]), call.data(1))
                case "ftruncate" if node:
                    self.truncate(node, int(call.arguments[1]))
                case "fsync" | "fdatasync" if node:
                    self.changes.append(Sync(node))
                case "mkdir":
                    self.name(path(0), Node(is_folder=True))
                case "unlink" | "rmdir":
                    self.name(path(0), None)
                case "rename":
                    self.name(path(1), self.nodes[path(0)], was=path(0))
                case "renameat2":
                    exchanged = self.nodes[path(3)]
                    self.name(path(3), self.nodes[path(1)], was=path(1))
                    self.name(path(1), exchanged)

    def image(self, step: int, loss: Loss, random: Random) -> Tree:
        """What is found after a power cut that came after `step` changes."""
        made = self.changes[:step]
        synced = {change.node: at for at, change in enumerate(made) if isinstance(change, Sync)}
        files: dict[Node, bytearray] = defaultdict(bytearray)
        folders: dict[Node, dict[str, Node | None]] = defaultdict(dict)
        for at, whole in enumerate(made):
            is_safe = at in self.safe or at < synced.get(whole.node, 0)
            for change in [whole] if is_safe else loss(whole, random):
                match change:
                    case Data(node, offset, content):
                        files[node] += bytes(max(0, offset - len(files[node])))
                        files[node][offset : offset + len(content)] = content
                    case Length(node, length):
                        files[node] = files[node][:length].ljust(length, b"\0")
                    case Name(node, name, target, was):
                        if was:
                            folders[was[0]][was[1]] = None
                        folders[node][name] = target

        def walk(folder: Node, prefix: str) -> Tree:
            tree: Tree = {}
            for name, node in folders[folder].items():
                if node and node.is_folder:
                    tree |= {prefix + name: None} | walk(node, f"{prefix}{name}/")
                elif node:
                    tree[prefix + name] = bytes(files[node])
            return tree

        return walk(self.top, "")

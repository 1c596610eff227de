"""Mounts that only this process and its children see. They need root."""

import ctypes
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

CLONE_NEWNS = 0x20000
UNAVAILABLE = "not run, since this user may not make a mount namespace"


def enter_namespace() -> bool:
    if ctypes.CDLL(None).unshare(CLONE_NEWNS) != 0:
        return False
    return subprocess.run(["mount", "--make-rprivate", "/"]).returncode == 0


@contextmanager
def mounted(folder: Path, *source: str) -> Iterator[None]:
    subprocess.run(["mount", *source, folder], check=True)
    try:
        yield
    finally:
        subprocess.run(["umount", folder], check=True)

"""Answers the calls of programs/git.c with this machine's git, so that planlog.exe has one."""

import subprocess
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def unix_argument(argument: str) -> str:
    """Only a whole path is converted. Git takes any other backslash for an escape."""
    return argument[2:].replace("\\", "/") if argument.startswith("Z:") else argument


def answer(call: Path, env: dict[str, str]) -> None:
    arguments = (call / "arguments").read_text("utf-16-le").split("\0")[:-1]
    ran = subprocess.run(
        ["git", *map(unix_argument, arguments)],
        input=(call / "input").read_bytes(),
        capture_output=True,
        cwd=call,
        env=env | {"GIT_OPTIONAL_LOCKS": "0"},
    )
    (call / "output").write_bytes(ran.stdout)
    (call / "errors").write_bytes(ran.stderr)
    (call / "status").write_bytes(bytes([ran.returncode]))
    (call / "asked").rename(call / "answered")


@contextmanager
def serving(calls: Path, env: dict[str, str]) -> Iterator[None]:
    stop = threading.Event()

    def serve() -> None:
        while not stop.wait(0.01):
            for asked in calls.glob("*/asked"):
                answer(asked.parent, env)

    calls.mkdir()
    thread = threading.Thread(target=serve)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()

"""A scratch Windows, with planlog.exe and the programs of programs/ on its path."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from wine import git

PROGRAMS = Path(__file__).parent / "programs"
# Debian's `wine` is a script that complains on every run if the 32-bit Wine is missing.
WINE = shutil.which("wine64", path="/usr/lib/wine") or "wine"


@dataclass
class Machine:
    home: Path
    # Programs get this environment and nothing else.
    env: dict[str, str]


def windows_path(path: Path) -> str:
    """Wine shows the whole file system as drive Z."""
    return "Z:" + str(path).replace("/", "\\")


def compile_program(out: Path, *flags: str) -> None:
    source = PROGRAMS / f"{out.stem}.c"
    subprocess.check_call(["x86_64-w64-mingw32-gcc", "-Wall", "-Werror", "-o", out, source, *flags])


@contextmanager
def started(planlog: Path) -> Iterator[Machine]:
    with tempfile.TemporaryDirectory(prefix="planlog-wine-") as scratch:
        home = Path(scratch).resolve()
        (home / ".gitconfig").write_text("[user]\nname = tester\nemail = t@example.invalid\n")
        env = {
            "HOME": str(home),
            "PATH": os.defpath,
            "LC_ALL": "C.UTF-8",
            "GIT_CONFIG_NOSYSTEM": "1",
            "PLANLOG_ACTOR": "human:tester",
            "WINEPREFIX": str(home / "windows"),
            "WINEPATH": r"C:\bin",
            "WINEDEBUG": "-all",
            # Or else Wine would offer to download .NET and a browser.
            "WINEDLLOVERRIDES": "mscoree=;mshtml=",
        }
        drive = home / "windows/drive_c"
        (home / "windows").mkdir()
        # A server that stays up saves each command a second.
        subprocess.check_call(["wineserver", "--persistent"], env=env)
        try:
            subprocess.check_call([WINE, "wineboot", "--init"], env=env, stderr=subprocess.DEVNULL)
            (drive / "bin").mkdir()
            shutil.copy(planlog, drive / "bin/planlog.exe")
            compile_program(drive / "bin/git.exe", "-municode")
            compile_program(drive / "bin/probe.exe")
            compile_program(drive / "windows/system32/bcryptprimitives.dll", "-shared", "-lbcrypt")
            with git.serving(drive / "calls", env):
                yield Machine(home, env)
        finally:
            subprocess.call(["wineserver", "--kill"], env=env)
            subprocess.call(["wineserver", "--wait"], env=env)

"""Builds the release archive for this system, in target/archives, and prints its path.

The archive is laid out as a prefix such as ~/.local is. It needs only Rust and Python.
"""

import hashlib
import json
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

SOURCE = Path(__file__).resolve().parent.parent
DOCUMENTS = ["README.md", "CHANGELOG.md", "LICENSE-*", "docs/**/*.*", "examples/*", "*/FORMAT.md"]
# The files that the binary prints, each with its arguments.
PRINTED = {
    "share/man/man1/planlog.1": ["man"],
    "share/bash-completion/completions/planlog": ["completions", "bash"],
    "share/zsh/site-functions/_planlog": ["completions", "zsh"],
    "share/fish/vendor_completions.d/planlog.fish": ["completions", "fish"],
    "share/powershell/planlog.ps1": ["completions", "powershell"],
}


def output(*command: str | Path) -> bytes:
    return subprocess.check_output(command, cwd=SOURCE)


def build(system: str, target_folder: Path) -> Path:
    """Builds the binary with the C runtime inside it, which only macOS does not allow."""
    flags = "" if sys.platform == "darwin" else "-C target-feature=+crt-static"
    # With --target the flag stays away from procedural macros, which cannot be static.
    command = ["cargo", "build", "--locked", "--release", "--bin", "planlog", "--target", system]
    subprocess.check_call(command, cwd=SOURCE, env=os.environ | {"RUSTFLAGS": flags})
    name = "planlog.exe" if sys.platform == "win32" else "planlog"
    return target_folder / system / "release" / name


def with_folder(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def lay_out(binary: Path, prefix: Path) -> None:
    shutil.copy(binary, with_folder(prefix / "bin" / binary.name))
    for name, arguments in PRINTED.items():
        with_folder(prefix / name).write_bytes(output(binary, *arguments))
    for pattern in DOCUMENTS:
        for file in SOURCE.glob(pattern):
            shutil.copy(file, with_folder(prefix / "share/doc/planlog" / file.relative_to(SOURCE)))


def without_owner(member: tarfile.TarInfo) -> tarfile.TarInfo:
    member.uid = member.gid = 0
    member.uname = member.gname = ""
    return member


def pack(prefix: Path, out: Path) -> Path:
    out.mkdir(parents=True, exist_ok=True)
    if sys.platform == "win32":
        return Path(shutil.make_archive(str(out / prefix.name), "zip", prefix.parent, prefix.name))
    archive = out / f"{prefix.name}.tar.gz"
    with tarfile.open(archive, "w:gz") as tar:
        tar.add(prefix, prefix.name, filter=without_owner)
    return archive


def main() -> None:
    system = output("rustc", "--print", "host-tuple").decode().strip()
    metadata = json.loads(output("cargo", "metadata", "--no-deps", "--format-version=1"))
    target_folder = Path(metadata["target_directory"])
    binary = build(system, target_folder)
    version = output(binary, "--version").decode().split()[1]
    with tempfile.TemporaryDirectory() as scratch:
        prefix = Path(scratch) / f"planlog-{version}-{system}"
        lay_out(binary, prefix)
        archive = pack(prefix, target_folder / "archives")
    checksum = hashlib.sha256(archive.read_bytes()).hexdigest()
    Path(f"{archive}.sha256").write_bytes(f"{checksum}  {archive.name}\n".encode())
    print(archive)


if __name__ == "__main__":
    main()

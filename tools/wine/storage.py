"""Syncs, stamps and locks."""

import hashlib
import os
import re
import subprocess
from pathlib import Path

from wine.machine import WINE
from wine.project import Project


class Storage(Project):
    def synced_by(self, *arguments: str) -> set[Path]:
        """What Wine syncs for a command."""
        trace = self.scratch / "trace"
        strace = ["strace", "-fy", "-e", "trace=fsync,fdatasync", "-o", str(trace)]
        command = [*strace, WINE, "planlog", *arguments]
        subprocess.check_output(command, cwd=self.root, env=self.env)
        return set(map(Path, re.findall(r"sync\(\d+<(.*)>\) += 0", trace.read_text())))

    def test_files_and_folders_are_synced(self) -> None:
        self.enter(self.scratch / "ascii")
        synced = self.synced_by("new", "export", "--summary", "Export old orders")
        self.assertLessEqual({self.folder / ".ledger", self.root / ".git/planlog"}, synced)

        self.planlog("note 'The word is xyzzy'")
        read_only = self.folder / "drawing.txt"
        read_only.write_text("Not planlog's")
        read_only.chmod(0o444)
        synced = self.synced_by("redact", "xyzzy", "--reason", "It is secret")
        self.assertLessEqual({self.folder, self.folder / "HISTORY.md"}, synced)

    def test_a_file_of_the_same_size_and_time_is_noticed(self) -> None:
        self.reach_challenge()
        segment = next(self.folder.glob(".ledger/*.jsonl"))
        self.assertNotIn("damaged", self.planlog("status"))
        altered = self.scratch / "altered"
        altered.write_bytes(segment.read_bytes().replace(b"old orders", b"new orders"))
        os.utime(altered, ns=(segment.stat().st_atime_ns, segment.stat().st_mtime_ns))
        altered.replace(segment)
        self.assertIn("damaged", self.planlog("status"))

    def test_a_damaged_store_is_replaced(self) -> None:
        self.reach_challenge()
        store = self.root / ".git/planlog/ledger.redb"
        store.write_bytes(b"\xff" * store.stat().st_size)
        self.planlog("note 'After the damage'")
        self.assertEqual(self.json("status")["stage"], "challenge")
        self.planlog("verify")

    def test_writers_take_turns(self) -> None:
        self.planlog("new export --summary 'Export old orders'")
        notes = [f"Writer {number}" for number in range(4)]
        for writer in [self.start("note", note) for note in notes]:
            said = writer.communicate()
            self.assertEqual(writer.returncode, 0, said)
        log = self.planlog("log")
        self.assertEqual([log.count(note) for note in notes], [1] * 4)
        self.planlog("verify")

    def test_shipyards_lock_is_that_of_git_bash(self) -> None:
        (self.root / ".shipyard").mkdir()
        self.env |= {"SHIPYARD_TEAMS_ENABLED": "true", "SHIPYARD_LOCK_MAX_RETRIES": "2"}
        # Wine takes Windows's TMP from the registry, and not from the environment.
        tmp = subprocess.check_output([WINE, "cmd", "/c", "echo %TMP%"], env=self.env, text=True)
        folder = self.machine.home / "windows/drive_c" / tmp.strip()[3:].replace("\\", "/")
        name = hashlib.sha256(f"/z{self.root}/.shipyard\n".encode()).hexdigest()[:12]
        lock = folder / f"shipyard-state-{name}.lock"
        lock.mkdir()

        (lock / "pid").write_text("1234\n")
        self.assertIn(lock.name, self.planlog("shipyard state-write --phase 1", status=4))

        # This is what a planlog that was killed leaves.
        (lock / "pid").rename(lock / "planlog")
        self.planlog("shipyard state-write --phase 1")
        self.assertFalse(lock.exists())
        self.assertIn('"phase": 1', (self.root / ".shipyard/STATE.json").read_text())

"""Paths that planlog is given, prints, and hands to git."""

import subprocess

from wine.machine import WINE, windows_path
from wine.project import EXAMPLES, Project


class Paths(Project):
    def test_the_tour_runs(self) -> None:
        launcher = self.scratch / "planlog"
        launcher.write_text(f'#!/bin/sh\nexec {WINE} planlog.exe "$@"\n')
        launcher.chmod(0o755)
        env = self.env | {"PLANLOG": str(launcher)}
        ran = subprocess.run(["sh", EXAMPLES / "tour.sh"], env=env, capture_output=True, text=True)
        tour = ran.stdout + ran.stderr
        self.assertEqual(ran.returncode, 0, tour)
        self.assertIn("Seven years", tour.partition("planlog why")[2])
        self.assertNotIn("\\", tour)

    def test_a_printed_path_works_from_a_subfolder(self) -> None:
        self.reach_challenge()
        below = self.root / "src/deep"
        below.mkdir(parents=True)
        self.assertIn("../../.claude/plans/export/spec.md", self.planlog("next", cwd=below))

    def test_why_takes_any_spelling_of_a_file(self) -> None:
        self.reach_execute()
        self.commit()
        self.planlog("unit claim")
        file = self.root / "src/orders.rs"
        file.parent.mkdir()
        file.write_bytes(b"const KEPT_YEARS: u32 = 7;\r\n")
        self.planlog("unit done W1")
        self.commit()
        whole = windows_path(file)
        for path in [r"src\orders.rs", r".\src\orders.rs", whole, "z" + whole[1:]]:
            with self.subTest(path):
                self.assertEqual(self.json("why", f"{path}:1")["origins"][0]["unit"], "W1")

    def test_ignored_text_stays_out_of_a_plan(self) -> None:
        (self.root / ".gitignore").write_text("/notes/private/\n")
        notes = self.root / "notes/private"
        notes.mkdir(parents=True)
        (notes / "plan.md").write_text("- [ ] Tell nobody\n")
        said = self.planlog("new secret --from", r"notes\private\plan.md", status=1)
        self.assertIn("git ignores notes/private/plan.md", said)

    def test_doctor_finds_the_exe_and_what_setup_wrote(self) -> None:
        self.planlog("setup claude")
        self.assertIn("planlog", (self.root / ".claude/settings.json").read_text())
        said = self.planlog("doctor")
        self.assertIn(r"planlog is C:\bin\planlog.exe", said)
        self.assertIn("It is set up", said)

    def test_a_worktree_shares_the_store(self) -> None:
        self.reach_execute()
        self.commit()
        self.git("worktree", "add", "-q", "../other")
        self.planlog("unit claim", cwd=self.scratch / "other")
        self.assertEqual([work["unit"] for work in self.json("status")["elsewhere"]], ["W1"])

    def test_a_journal_may_lie_beyond_260_characters(self) -> None:
        self.enter(self.scratch / ("d" * (215 - len(str(self.scratch)))))
        self.reach_challenge()
        self.assertGreater(len(str(next(self.folder.glob(".ledger/*.jsonl")))), 260)
        self.planlog("verify")
        self.planlog("report --out", r"out\plan.html")
        self.assertIn("Export old orders", (self.root / "out/plan.html").read_text())

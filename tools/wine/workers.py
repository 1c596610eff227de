"""Workers, their launchers and children, and checks. All of them are scripts."""

import json
from contextlib import suppress
from pathlib import Path

from wine.machine import windows_path
from wine.project import Project

VERDICT = json.dumps({"findings": [], "verdict": "PASS"})


class Workers(Project):
    def setUp(self) -> None:
        super().setUp()
        self.bin = self.scratch / "my programs"
        self.bin.mkdir()
        self.env["WINEPATH"] += ";" + windows_path(self.bin)
        self.sign = self.scratch / "child"

    def script(self, name: str, *lines: str) -> str:
        """Puts a batch file on the path, and gives its whole path in quotes."""
        (self.bin / name).write_text("\n".join(["@echo off", *lines, ""]), newline="\r\n")
        return f'"{windows_path(self.bin / name)}"'

    def saying(self, name: str, reply: str, *first: str) -> str:
        """A batch file that runs the lines `first`, records its arguments, and prints `reply`."""
        (self.bin / "reply").write_text(reply)
        return self.script(name, *first, 'probe record "%~dp0arguments" %*', 'type "%~dp0reply"')

    def arguments(self) -> list[str]:
        return (self.bin / "arguments").read_text().splitlines()

    def check_the_debate(self) -> None:
        self.assertEqual(len(self.json("log --type replied")), 2)
        self.assertIn("Recorded a verdict for challenge, PASS", self.planlog("log"))

    def hanging(self) -> str:
        """A worker whose grandchild makes `self.sign`, and then waits."""
        return self.script("hang.cmd", f"cmd /c probe wait {windows_path(self.sign)}")

    def child_is_running(self) -> bool:
        for command_line in Path("/proc").glob("[0-9]*/cmdline"):
            with suppress(OSError):
                if windows_path(self.sign).encode() in command_line.read_bytes():
                    return True
        return False

    def test_a_command_keeps_its_quotes(self) -> None:
        self.reach_challenge()
        worker = self.saying("worker.cmd", VERDICT)
        self.planlog("run --worker", f'{worker} "two words" plain')
        self.assertEqual(self.arguments(), ["two words", "plain"])
        self.check_the_debate()

    def test_claudes_launcher_is_found(self) -> None:
        self.reach_challenge()
        reply = {"type": "result", "subtype": "success", "is_error": False, "result": VERDICT}
        self.saying("claude.cmd", json.dumps(reply))
        self.planlog("run --worker claude")
        self.assertIn("Read,Grep,Glob", self.arguments())
        self.check_the_debate()

    def test_codexs_launcher_is_found(self) -> None:
        self.reach_challenge()
        message = {"type": "item.completed", "item": {"type": "agent_message", "text": VERDICT}}
        reply = f'{json.dumps(message)}\n{{"type": "turn.completed"}}\n'
        (self.bin / "servers").write_text(json.dumps([{"name": "my files"}]))
        self.saying(
            "codex.cmd", reply, 'if "%~1"=="mcp" (', 'type "%~dp0servers"', "exit /b 0", ")"
        )
        self.planlog("run --worker codex")
        self.assertIn("--sandbox=read-only", self.arguments())
        self.assertIn('--config=mcp_servers={"my files"={enabled=false}}', self.arguments())
        self.check_the_debate()

    def test_a_timeout_ends_a_workers_children(self) -> None:
        self.reach_challenge()
        run = self.start("run --step-timeout 5 --worker", self.hanging())
        self.wait_until(lambda: self.sign.exists() and self.child_is_running())
        run.communicate()
        self.wait_until(lambda: not self.child_is_running())

    def test_no_child_outlives_a_killed_run(self) -> None:
        self.reach_challenge()
        run = self.start("run --worker", self.hanging())
        self.wait_until(lambda: self.sign.exists() and self.child_is_running())
        second = self.json("run --worker", self.hanging(), status=1)
        self.assertEqual(second["error"]["code"], "busy")
        run.kill()
        self.wait_until(lambda: not self.child_is_running())
        run.communicate()

    def test_a_check_runs_in_cmd(self) -> None:
        self.script("check.cmd", "if exist %1 exit /b 0", "echo There is no %1", "exit /b 3")
        self.reach_execute(
            "# Export\n\n## Work Units\n"
            "| ID | Description | Files | Dependencies | Verification |\n|---|---|---|---|---|\n"
            '| W1 | Export | `old orders.csv` | None | `check "old orders.csv"` |\n'
        )
        self.planlog("unit claim")
        self.assertIn(
            'There is no "old orders.csv"', self.planlog("unit done W1 --check", status=1)
        )
        (self.root / "old orders.csv").write_text("id\n")
        self.planlog("unit done W1 --check")

"""The guard, however a host spells a file."""

import json
from pathlib import Path

from wine.machine import windows_path
from wine.project import Project


class Guard(Project):
    def is_denied(self, path: str) -> bool:
        event = {
            "hook_event_name": "PreToolUse",
            "session_id": "mine",
            "cwd": windows_path(self.root),
            "tool_name": "Edit",
            "tool_input": {"file_path": path},
        }
        reply = json.loads(self.planlog("hook --host claude", stdin=json.dumps(event)) or "{}")
        return bool(reply.get("hookSpecificOutput", {}).get("permissionDecision") == "deny")

    def check(self, file: Path, denied: bool) -> None:
        whole = windows_path(file)
        spellings = [whole, whole.replace("\\", "/"), whole.lower(), rf"\\?\{whole}"]
        spellings.append(whole.removeprefix(windows_path(self.root) + "\\"))
        for path in spellings:
            with self.subTest(path):
                self.assertEqual(self.is_denied(path), denied)

    def check_the_plans_files(self) -> None:
        self.check(self.folder / "spec.md", denied=False)
        self.check(self.folder / "state.json", denied=True)
        self.check(next(self.folder.glob(".ledger/*.jsonl")), denied=True)
        self.check(self.root / ".git/planlog/ledger.redb", denied=True)

    def test_a_conversation_that_plans_may_edit_only_documents(self) -> None:
        self.env["CLAUDE_CODE_SESSION_ID"] = "mine"
        self.reach_challenge()
        self.check_the_plans_files()
        self.check(self.root / "src/new.rs", denied=True)
        self.check(self.scratch / "elsewhere.rs", denied=False)

    def test_unrelated_work_goes_on_in_a_long_path(self) -> None:
        self.enter(self.scratch / ("d" * (215 - len(str(self.scratch)))))
        self.reach_challenge()
        self.check_the_plans_files()
        self.check(self.root / "src/new.rs", denied=False)

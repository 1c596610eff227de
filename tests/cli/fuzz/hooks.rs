//! Hook input. `shell.rs` tries its scanner on many more scripts.

use proptest::prelude::*;
use serde_json::Value;

use super::edits::mutant;
use crate::harness::Repo;

const PAYLOADS: &[&str] = &[
    r#"{"hook_event_name": "SessionStart", "session_id": "a", "cwd": "."}"#,
    r#"{"hook_event_name": "PreToolUse", "session_id": "a", "tool_name": "Edit",
        "tool_input": {"file_path": ".claude/plans/search/state.json"}}"#,
    r#"{"hook_event_name": "PreToolUse", "session_id": "a", "tool_name": "apply_patch",
        "tool_input": {"command": ["*** Update File: src/a.rs\n*** Move to: ../b.rs"]}}"#,
    r#"{"hook_event_name": "PreToolUse", "tool_name": "Bash",
        "tool_input": {"command": "cd a && sh -c 'planlog -p search answer continue' <<END\nEND"}}"#,
    r#"{"hook_event_name": "PostToolUse", "session_id": "a", "tool_name": "mcp__planlog__write",
        "tool_input": {"command": "note 'Slow' --key 1", "plan": "search"}}"#,
    r#"{"hook_event_name": "PostToolUse", "session_id": "a", "tool_name": "ExitPlanMode"}"#,
];

#[test]
fn a_hook_never_blocks_by_accident_and_changes_no_plan() {
    let repo = Repo::reach("challenge");
    let before = repo.files();
    proptest!(super::config(60), |(payload in mutant(PAYLOADS))| {
        let ran = repo.spawn("planlog", "hook", &payload);
        assert!(ran.status == 0 || (ran.status == 1 && !ran.err.is_empty()), "{}", ran.err);
        assert!(ran.out.is_empty() || serde_json::from_str::<Value>(&ran.out).is_ok());
        assert!(repo.files() == before);
    });
}

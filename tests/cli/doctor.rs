//! `doctor`: each fault is found, and its command mends it.

use std::path::Path;

use serde_json::{Value, json};

use crate::harness::*;
use crate::hooks::hook;

/// A repository with planlog on its PATH, and a plan that is set up and committed.
fn healthy() -> Repo {
    let folder = Path::new(env!("CARGO_BIN_EXE_planlog")).parent().unwrap().to_owned();
    let inherited = std::env::var_os("PATH").unwrap();
    let path = std::env::join_paths([folder].into_iter().chain(std::env::split_paths(&inherited)));
    let repo = Repo::reach("specify").with("PATH", path.unwrap().to_str().unwrap());
    repo.ok("setup claude");
    repo.commit();
    repo
}

/// The checks that are not ok. The exit status must agree with them.
fn complaints(repo: &Repo) -> Vec<Value> {
    let ran = repo.run("doctor --json");
    let report: Value = serde_json::from_str(&ran.out).unwrap();
    let mut checks = report["checks"].as_array().unwrap().clone();
    checks.retain(|check| check["level"] != "ok");
    let has_fault = checks.iter().any(|check| check["level"] == "fault");
    assert_eq!((ran.status, &report["ok"]), (has_fault.into(), &json!(!has_fault)));
    checks
}

/// Asserts that there is one complaint, runs its command, and gives what that printed.
fn follow_advice(repo: &Repo, level: &str, topic: &str) -> String {
    let found = complaints(repo);
    let [check] = &found[..] else { panic!("{found:#?}") };
    assert_eq!((&check["level"], &check["topic"]), (&json!(level), &json!(topic)), "{check}");
    let ran = repo.spawn("sh", "", check["command"].as_str().unwrap());
    assert_eq!(ran.status, 0, "{check}: {}", ran.err);
    ran.out
}

#[test]
fn each_faults_command_mends_it() {
    let repo = healthy();
    assert!(complaints(&repo).is_empty());
    has(&repo.text("doctor"), &["ok       host claude: It is set up.", "1 plan; none is"]);

    repo.put(".cursorrules", "");
    follow_advice(&repo, "fault", "host");
    repo.put(
        ".claude/settings.json",
        r#"{"hooks": {"Stop": [{"hooks": [{"command": "planlog hook"}]}]}}"#,
    );
    follow_advice(&repo, "fault", "host");
    repo.write("state.json", "{}");
    follow_advice(&repo, "fault", "plan");
    repo.ok("note Unsaved");
    follow_advice(&repo.at(".claude"), "warning", "plan");
    assert!(complaints(&repo).is_empty());
    has(&repo.git("status --short"), &["?? .cursorrules"]);

    repo.put(".gitignore", "*.jsonl\n");
    has(&follow_advice(&repo, "warning", "plan"), &[".gitignore:1:*.jsonl"]);
}

#[test]
fn it_goes_on_after_a_check_that_cannot_be_made() {
    let repo = healthy();
    repo.put(".mcp.json", "{");
    let found = complaints(&repo.with("PATH", "nowhere"));
    for (topic, part) in [("path", "PATH"), ("host", ".mcp.json"), ("plan", "git")] {
        let check = found.iter().find(|check| check["topic"] == topic).unwrap();
        has(check["message"].as_str().unwrap(), &[part]);
        assert!(check["level"] == "fault" && check["command"].is_string(), "{check}");
    }
}

#[test]
fn the_plugin_counts_as_set_up_and_a_bare_project_is_left_untouched() {
    let repo = Repo::new();
    let hosts = || complaints(&repo).into_iter().filter(|check| check["topic"] == "host").count();
    assert_eq!(hosts(), 1);
    repo.put("../.claude/settings.json", r#"{"enabledPlugins": {"planlog@planlog": true}}"#);
    assert_eq!(hosts(), 0);
    assert!(!repo.root.join(".git/planlog").exists());
}

#[test]
fn the_guard_is_armed_only_if_the_hook_runs_and_a_plan_is_taken_up() {
    let repo = healthy();
    let agent = repo.with("CLAUDE_CODE_CHILD_SESSION", "1").with("CLAUDE_CODE_SESSION_ID", "mine");
    let announce = |id: &str| {
        let input = json!({ "command": "planlog doctor" });
        let call = json!({ "hook_event_name": "PreToolUse", "session_id": id, "tool_name": "Bash", "tool_input": input });
        assert_eq!(hook(&repo, "claude", call), Value::Null);
    };
    announce("another");
    has(complaints(&agent)[0]["message"].as_str().unwrap(), &["No hook saw"]);
    announce("mine");
    follow_advice(&agent, "warning", "guard");
    announce("mine");
    has(&agent.text("doctor"), &["guard search: The guard is armed, and denies"]);
    assert_eq!(complaints(&agent)[0]["level"], "fault");

    // This host's shell does not know its conversation.
    announce("mine");
    has(&repo.with("GEMINI_CLI", "1").text("doctor"), &["guard search: The guard is armed"]);
}

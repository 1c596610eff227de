//! `hook`: the brief, the guard, and never getting in the way.

use std::io::Write;

use serde_json::{Value, json};

use crate::harness::*;

pub fn hook(repo: &Repo, host: &str, mut payload: Value) -> Value {
    payload["cwd"] = json!(repo.root);
    payload["session_id"] = json!(payload["session_id"].as_str().unwrap_or("mine"));
    let ran = repo.at("..").spawn("planlog", &format!("hook --host {host}"), &payload.to_string());
    assert_eq!(ran.status, 0, "{}", ran.err);
    if ran.out.is_empty() { Value::Null } else { serde_json::from_str(&ran.out).unwrap() }
}

/// Why an edit is denied, or nothing.
pub fn denial(repo: &Repo, path: &str) -> Option<String> {
    let payload = json!({"hook_event_name": "PreToolUse", "tool_name": "Edit", "tool_input": {"file_path": repo.root.join(path)}});
    let output = &hook(repo, "claude", payload)["hookSpecificOutput"];
    assert!(output["permissionDecision"].is_null() || output["permissionDecision"] == "deny");
    output["permissionDecisionReason"].as_str().map(String::from)
}

fn context(repo: &Repo, payload: Value) -> String {
    hook(repo, "claude", payload)["hookSpecificOutput"]["additionalContext"]
        .as_str()
        .unwrap_or_default()
        .into()
}

#[test]
fn the_guard_governs_only_a_conversation_that_has_taken_the_plan_up() {
    let repo = Repo::reach("challenge");
    let mine = repo.with("CLAUDE_CODE_SESSION_ID", "mine");
    has(&context(&repo, json!({"hook_event_name": "SessionStart"})), &["Stage 3 of 7"]);
    mine.ok("status");
    assert_eq!(denial(&repo, "src/a.rs"), None);
    has(&denial(&repo, ".claude/plans/search/state.json").unwrap(), &["planlog next"]);

    mine.ok("resume");
    has(&denial(&repo, "src/a.rs").unwrap(), &["at challenge", "planlog pause"]);
    for path in [
        ".claude/plans/search/../../../a.rs",
        ".claude/plans/search/.ledger/events.jsonl",
        ".claude/plans/search/Spec.Diff.md",
        STORE,
    ] {
        assert!(denial(&repo, path).is_some(), "{path}");
    }
    for path in [
        ".claude/plans/search/spec.md",
        ".claude/plans/search/adversarial.md",
        ".claude/plans/by-hand/state.json",
        "../elsewhere.rs",
    ] {
        assert_eq!(denial(&repo, path), None, "{path}");
    }
    let left_plan_mode = json!({"hook_event_name": "PostToolUse", "tool_name": "ExitPlanMode"});
    has(
        &context(&repo, left_plan_mode.clone()),
        &["remain: challenge, edge_cases, premortem, review, test."],
    );
    repo.ok("pause");
    assert_eq!(denial(&repo, "src/a.rs"), None);
    repo.ok("resume");
    repo.advance("execute");
    assert_eq!((denial(&repo, "src/a.rs"), context(&repo, left_plan_mode)), (None, String::new()));
    assert!(!repo.log().contains("mine"));
}

#[test]
fn the_guard_follows_the_agent_into_a_worktree_and_through_other_hosts() {
    let repo = Repo::reach("specify");
    repo.commit();
    repo.git("worktree add -qb worker '../my worker'");
    let worker = repo.at("../my worker").with("PATH", "");
    hook(
        &worker,
        "claude",
        json!({"hook_event_name": "PostToolUse", "tool_name": "mcp__plugin_planlog_planlog__write", "tool_input": {"command": "resume"}}),
    );
    assert!(denial(&worker, "a.rs").is_some());
    let patch = json!({"hook_event_name": "PreToolUse", "tool_name": "apply_patch", "tool_input": {"command": "*** Begin Patch\n*** Update File: src/a.rs\n"}});
    assert_eq!(
        hook(&repo, "codex", patch.clone())["hookSpecificOutput"]["permissionDecision"],
        "deny"
    );
    assert_eq!(hook(&repo.with("PLANLOG_WORKER", "1"), "codex", patch), Value::Null);
    let write = json!({"hook_event_name": "BeforeTool", "tool_name": "write_file", "tool_input": {"file_path": "a.rs"}});
    assert_eq!(hook(&repo, "gemini", write)["decision"], "deny");
}

#[test]
fn answering_a_gate_from_the_shell_needs_confirming() {
    let repo = Repo::reach("specify");
    for (command, decision) in [
        ("planlog answer regress", json!("ask")),
        ("cd x && ./bin/planlog -p 'my plan' --json answer 1", json!("ask")),
        ("bash -lc \"true;planlog answer continue\"", json!("ask")),
        ("planlog note 'planlog answer is for people'", Value::Null),
        ("planlog help answer", Value::Null),
    ] {
        let payload = json!({"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": command}});
        assert_eq!(
            hook(&repo, "claude", payload)["hookSpecificOutput"]["permissionDecision"],
            decision,
            "{command}"
        );
    }
}

#[test]
fn the_brief_offers_only_open_plans_and_stays_short() {
    let repo = Repo::new();
    let start = || context(&repo, json!({"hook_event_name": "SessionStart", "source": "compact"}));
    assert!(start().is_empty() && !repo.root.join(".git/planlog").exists());
    repo.ok("new dropped");
    repo.ok("abandon --reason No");
    assert_eq!(start(), "");
    (0..30).for_each(|n| drop(repo.ok(&format!("new plan-{n}"))));
    repo.ok("new search");
    repo.ok(&format!("finding add '{}' --severity high -p search", "long ".repeat(100)));
    (0..500).for_each(|_| repo.forge(json!({})));
    let brief = start();
    assert!(
        brief.starts_with("search │ Stage 1") && brief.len() < 4000 && !brief.contains("dropped"),
        "{brief}"
    );
}

#[test]
fn it_answers_with_the_lock_held_and_its_input_left_open() {
    let repo = Repo::reach("specify").with("CLAUDE_CODE_SESSION_ID", "mine");
    repo.ok("resume");
    let lock = std::fs::File::open(repo.root.join(".git/planlog/lock")).unwrap();
    lock.lock().unwrap();
    let mut child = repo.command("planlog", "hook").spawn().unwrap();
    let mut stdin = child.stdin.take().unwrap();
    let payload = json!({"hook_event_name": "PreToolUse", "session_id": "mine", "tool_name": "Write", "tool_input": {"file_path": "a.rs"}});
    write!(stdin, "{payload}").unwrap();
    has(&String::from_utf8(child.wait_with_output().unwrap().stdout).unwrap(), &["deny"]);
}

#[test]
fn it_never_exits_2() {
    let repo = Repo::reach("specify");
    for (line, input, status) in [
        ("hook", "", 0),
        ("hook", "{\"hook_event_name\": 7", 0),
        ("hook --gone", "", 1),
        ("-C nowhere hook", "", 1),
    ] {
        let ran = repo.spawn("planlog", line, input);
        // The installed hooks hide the status, so a failure is also put to the person.
        let is_told = ran.out.contains("systemMessage");
        assert_eq!((ran.status, is_told, ran.out.is_empty()), (status, status == 1, status == 0));
    }
    assert_eq!(repo.with("PLANLOG_LOCK_WAIT", "soon").run("hook").status, 1);
}

#[test]
fn files_changed_from_a_shell_during_planning_show_in_the_audit() {
    let repo = Repo::new();
    for file in ["before.rs", "edited.rs", "committed.rs", "still.rs"] {
        repo.put(file, "1");
    }
    repo.commit();
    repo.put("before.rs", "22");
    repo.ok("new search");
    repo.ok("triage --steps 1");
    repo.put("committed.rs", "22");
    repo.git("commit -qm early committed.rs");
    repo.put("edited.rs", "22");
    repo.ok("complete --confidence 0.9");
    repo.put("still.rs", "22");
    repo.ok("complete --confidence 0.9");
    assert_eq!(
        repo.ok("audit")["items"]
            .as_array()
            .unwrap()
            .iter()
            .map(|item| &item["detail"])
            .collect::<Vec<_>>(),
        ["during describe: committed.rs, edited.rs"]
    );
}

#[test]
fn only_a_write_through_mcp_binds_and_it_binds_the_plan_that_it_names() {
    let repo = Repo::reach("challenge");
    repo.ok("new other");
    let called = |command: &str| {
        hook(
            &repo,
            "claude",
            json!({"hook_event_name": "PostToolUse", "tool_name": "mcp__planlog__write", "tool_input": {"command": command}}),
        );
        denial(&repo, "src/a.rs").unwrap_or_default()
    };
    assert_eq!(called("status -p search"), "");
    has(&called("new --summary hi other"), &["The plan other"]);
    has(&called("resume --key new#1 --plan=search"), &["The plan search"]);
}

//! The guard judges the file, in every host's words, and gives leave only for a plan's documents.

use serde_json::{Value, json};

use crate::harness::*;
use crate::hooks::{denial, hook};

const JOURNAL: &str = ".claude/plans/search/.ledger/new.jsonl";
const SPEC_FILE: &str = ".claude/plans/search/spec.md";

/// A plan at `specify` that the conversation `mine` has taken up.
fn planning() -> Repo {
    let repo = Repo::reach("specify").with("CLAUDE_CODE_SESSION_ID", "mine");
    repo.ok("resume");
    repo
}

fn call(event: &str, tool: &str, input: Value) -> Value {
    json!({ "hook_event_name": event, "tool_name": tool, "tool_input": input })
}

/// Whether an agent that stands in `agent` is denied an edit of a file of `repo`.
fn is_denied_from(agent: &Repo, repo: &Repo, file: &str) -> bool {
    let edit = call("PreToolUse", "Write", json!({ "file_path": repo.root.join(file) }));
    hook(agent, "claude", edit)["hookSpecificOutput"]["permissionDecision"] == "deny"
}

#[test]
fn the_answer_does_not_depend_on_where_the_agent_stands() {
    let repo = planning();
    repo.git("init -q vendor");
    repo.git("init -q ../other");
    std::fs::create_dir(repo.root.join("../plain")).unwrap();
    for place in [".", "vendor", "../other", "../plain", ".claude/plans"] {
        for (file, is_denied) in [
            (JOURNAL, true),
            (STORE, true),
            (".claude/plans/search/.ledger", true),
            (".claude/plans/search", true),
            (".claude/plans/search/state.json", true),
            ("src/a.rs", true),
            (SPEC_FILE, false),
            ("../other/a.rs", false),
        ] {
            assert_eq!(is_denied_from(&repo.at(place), &repo, file), is_denied, "{place}: {file}");
        }
    }
    let from_outside = denial(&repo.at("../other"), "../repo/a.rs").unwrap();
    has(&from_outside, &["planlog pause", "Give planlog's commands in", "repo."]);
}

#[test]
fn files_that_git_ignores_pass_but_never_a_plans_own() {
    let repo = planning();
    repo.put("kept.log", "");
    repo.git("add kept.log");
    repo.put(".gitignore", "*.log\nbuild/\n.claude/\n");
    for (file, is_denied) in
        [("run.log", false), ("build/out/a.js", false), ("kept.log", true), (JOURNAL, true)]
    {
        assert_eq!(denial(&repo, file).is_some(), is_denied, "{file}");
    }
}

#[test]
fn only_starting_resuming_or_moving_a_plan_binds() {
    let repo = Repo::reach("specify");
    let mine = repo.with("CLAUDE_CODE_SESSION_ID", "mine");
    for remark in ["note Idea", "finding add Slow --severity low", "save", "pause"] {
        mine.ok(remark);
        let through_mcp = call("PostToolUse", "mcp__planlog__write", json!({ "command": remark }));
        hook(&repo, "claude", through_mcp);
        repo.ok("resume");
        assert_eq!(denial(&repo, "a.rs"), None, "{remark}");
    }
    mine.ok("back --reason Unclear");
    has(&denial(&repo, "a.rs").unwrap(), &["The plan search"]);

    mine.ok("new fix --steps 1");
    mine.ok("complete -p fix --confidence 0.9");
    mine.ok("note -p search Later");
    assert_eq!(denial(&repo, "a.rs"), None);
}

#[test]
fn input_that_does_not_parse_lets_no_edit_of_the_ledger_through() {
    let repo = planning();
    let event = r#"{"hook_event_name":"PreToolUse","session_id":"other","tool_name""#;
    let write = |input: &str| format!(r#"{event}:"Write","tool_input":{input}"#);
    let patch = |text: &str| format!(r#"{event}:"apply_patch","tool_input":{{"command":"{text}"#);
    let huge = "x".repeat(64 << 20);
    let nested = "[".repeat(200);
    for (input, is_denied) in [
        (write(&format!(r#"{{"content":"\ud83d","file_path":"{JOURNAL}"}}}}"#)), true),
        (write(r#"{"content":"\ud83d","file_path":"a.rs"}}"#), false),
        (write(r#"{"content":"\(","file_path":"\u002eclaude\/plans/search/state.json"}}"#), true),
        (write(&format!(r#"{{"file_path":"{JOURNAL}","content":"cut"#)), true),
        (write(r#"{"file_path":"a.rs","content":"cut"#), false),
        (write(r#"{"content":"cut before the path"#), true),
        (write(&format!(r#"{{"more":{nested},"file_path":"{JOURNAL}"}}}}"#)), true),
        (write(&format!(r#"{{"content":"{huge}","file_path":"{JOURNAL}"}}}}"#)), true),
        (patch(r"*** Add File: a.rs\n+cut"), true),
        (patch(r#"*** Add File: a.rs\n+\q\n*** End Patch"}}"#), false),
        (patch(&format!(r#"*** Add File: {JOURNAL}\n+\q\n*** End Patch"}}}}"#)), true),
        (write(&format!(r#"{{"file_path":"{JOURNAL}"}},"cwd":7,"prompt_id":[]}}"#)), true),
        (format!(r#"{event}:"Bash","tool_input":{{"command":"ls \q"#), false),
    ] {
        let ran = repo.spawn("planlog", "hook", &input);
        let shown = &input[..input.len().min(200)];
        assert_eq!((ran.status, ran.out.contains("\"deny\"")), (0, is_denied), "{shown}");
    }
}

fn is_granted(repo: &Repo, file: &str, mode: &str) -> bool {
    let mut request =
        call("PermissionRequest", "Write", json!({ "file_path": repo.root.join(file) }));
    request["permission_mode"] = json!(mode);
    let answer = hook(repo, "claude", request);
    let allow =
        json!({ "hookEventName": "PermissionRequest", "decision": { "behavior": "allow" } });
    assert!(answer.is_null() || answer == json!({ "hookSpecificOutput": allow }), "{answer}");
    !answer.is_null()
}

#[test]
fn leave_is_given_for_a_plans_documents_and_nothing_else() {
    let repo = planning();
    repo.ok("new dropped");
    repo.ok("abandon -p dropped --reason No");
    for file in ["spec.md", "tests.md", "adversarial.md"] {
        assert!(is_granted(&repo, &format!(".claude/plans/search/{file}"), "default"), "{file}");
    }
    assert!(!is_granted(&repo, SPEC_FILE, "plan"));
    for file in [
        JOURNAL,
        ".claude/settings.json",
        ".claude/plans/search/state.json",
        ".claude/plans/search/CLAUDE.md",
        ".claude/plans/search/.claude/spec.md",
        ".claude/plans/search/../search/spec.md",
        ".claude/plans/dropped/spec.md",
        ".claude/plans/by-hand/spec.md",
        "spec.md",
    ] {
        assert!(!is_granted(&repo, file, "acceptEdits"), "{file}");
    }
    let shell =
        call("PermissionRequest", "Bash", json!({ "command": "ls", "file_path": SPEC_FILE }));
    assert_eq!(hook(&repo, "claude", shell), Value::Null);
}

#[cfg(unix)]
#[test]
fn a_link_is_judged_by_its_target_even_if_that_is_missing() {
    use std::os::unix::fs::symlink;

    let repo = planning();
    symlink("../../settings.json", repo.path("tests.md")).unwrap();
    assert!(!is_granted(&repo, ".claude/plans/search/tests.md", "default"));
    symlink(".ledger/new.jsonl", repo.path("review.md")).unwrap();
    assert!(denial(&repo, ".claude/plans/search/review.md").is_some());
    repo.put(".claude/settings.json", "{}");
    std::fs::hard_link(repo.root.join(".claude/settings.json"), repo.path("premortem.md")).unwrap();
    assert!(!is_granted(&repo, ".claude/plans/search/premortem.md", "default"));
    symlink("loop", repo.root.join("../loop")).unwrap();
    assert_eq!(denial(&repo, "../loop"), None);
}

#[test]
fn next_offers_submit_and_leads_with_it_where_the_plan_is_out_of_reach() {
    let repo = Repo::new();
    repo.put("a.rs", "");
    repo.commit();
    repo.ok("new search --steps 9");
    repo.ok("complete --confidence 0.9");
    let submit = "submit - --role author -p search";
    has(&repo.text("next"), &["Write: .claude/plans/search/spec.md", submit]);

    repo.git("worktree add -q .claude/worktrees/side");
    let side = repo.at(".claude/worktrees/side");
    let next = side.text("next");
    assert!(next.contains(&format!("Send:  planlog {submit}")) && !next.contains("Write: "));
    assert_eq!(side.spawn("planlog", submit, SPEC).status, 0);
    assert_eq!(repo.read("spec.md"), SPEC);
    assert_eq!(side.ok("next")["due"], "complete");
}

#[test]
fn a_fork_inherits_the_plan_of_the_conversation_that_it_copies() {
    let repo = planning();
    repo.put("../mine.jsonl", "{\"type\":\"mode\"}\n{\"uuid\":\"1\"}\n{\"uuid\":\"2\"}\n");
    for (id, first_message, is_guarded) in [("fork", "2", true), ("stranger", "9", false)] {
        let file = format!("../{id}.jsonl");
        let own = json!({ "session_id": id, "transcript_path": repo.root.join(&file) });
        let send = |mut event: Value| {
            event.as_object_mut().unwrap().extend(own.as_object().unwrap().clone());
            hook(&repo, "claude", event)
        };
        send(json!({ "hook_event_name": "SessionStart", "source": "fork" }));
        repo.put(&file, json!({ "uuid": first_message }).to_string());
        let answer = send(call("PreToolUse", "Edit", json!({ "file_path": "a.rs" })));
        assert_eq!(!answer.is_null(), is_guarded, "{id}");
    }
}

#[test]
fn gemini_is_judged_by_the_file_that_its_search_finds() {
    let repo = planning();
    repo.write("spec.md", SPEC);
    repo.put("src/a.rs", "");
    for (tool, file, is_denied) in [
        ("replace", "spec.md", false),
        ("replace", "search/spec.md", false),
        ("replace", "a.rs", true),
        ("write_file", "spec.md", true),
    ] {
        let edit = call("BeforeTool", tool, json!({ "file_path": file, "old_string": "x" }));
        assert_eq!(hook(&repo, "gemini", edit)["decision"] == "deny", is_denied, "{tool} {file}");
    }
}

#[test]
fn cursor_is_answered_in_its_own_form_through_its_hooks_or_claudes() {
    for line in ["hook --host cursor", "hook"] {
        let repo = Repo::reach("specify");
        let send = |mut event: Value| -> Value {
            let common = json!({ "conversation_id": "c", "cursor_version": "3", "cwd": "", "workspace_roots": [repo.root] });
            event.as_object_mut().unwrap().extend(common.as_object().unwrap().clone());
            let ran = repo.at("..").spawn("planlog", line, &format!("\u{feff}{event}"));
            serde_json::from_str(&ran.out).unwrap_or_default()
        };
        let edit = || send(call("preToolUse", "Write", json!({ "file_path": "a.rs" })));
        let start = send(json!({ "hook_event_name": "sessionStart" }));
        has(start["additional_context"].as_str().unwrap(), &["Stage 2 of 7"]);
        send(call("postToolUse", "MCP:submit", json!({ "form": "another server's" })));
        assert_eq!(edit(), json!({ "permission": "allow" }));
        for file in [".cursor/hooks.json", "../a.rs"] {
            assert_eq!(
                send(call("preToolUse", "Write", json!({ "file_path": file }))),
                Value::Null
            );
        }

        send(call("postToolUse", "Shell", json!({ "command": "planlog resume" })));
        assert_eq!(edit()["permission"], "deny");
        has(edit()["agent_message"].as_str().unwrap(), &["planlog pause"]);

        let answer = "planlog answer 1";
        let shell =
            |command| json!({ "hook_event_name": "beforeShellExecution", "command": command });
        assert_eq!(send(shell(answer))["permission"], "ask");
        assert_eq!(send(shell("planlog status")), Value::Null);
        // At this event Cursor would ignore a question.
        let as_tool = call("preToolUse", "Shell", json!({ "command": answer }));
        assert_eq!(send(as_tool)["permission"], "deny");
    }
}

#[test]
fn copilots_and_vs_codes_tools_are_known() {
    let repo = planning();
    let two_files = json!({ "replacements": [{ "filePath": SPEC_FILE }, { "filePath": "a.rs" }] });
    for (tool, input, decision) in [
        ("Write", json!({ "path": "a.rs" }), json!("deny")),
        ("Edit", json!("*** Begin Patch\n*** Add File: a.rs\n"), json!("deny")),
        ("Edit", json!({ "command": "view", "path": "a.rs" }), Value::Null),
        ("create_file", json!({ "filePath": SPEC_FILE }), Value::Null),
        ("multi_replace_string_in_file", two_files, json!("deny")),
        ("read_file", json!({ "filePath": "a.rs" }), Value::Null),
        ("run_in_terminal", json!({ "command": "planlog answer 1" }), json!("ask")),
    ] {
        let answer = hook(&repo, "copilot", call("PreToolUse", tool, input));
        assert_eq!(answer["permissionDecision"], decision, "{tool}");
        assert_eq!(answer["hookSpecificOutput"]["permissionDecision"], decision, "{tool}");
    }
}

#[test]
fn hosts_are_known_by_their_variables() {
    let repo = Repo::reach("specify");
    for (variable, agent) in [("COPILOT_CLI", "agent:copilot"), ("OPENCODE", "agent:opencode")] {
        repo.with(variable, "1").ok("note Seen");
        assert_eq!(repo.ok("log").as_array().unwrap().last().unwrap()["event"]["actor"], agent);
    }
    repo.with("CODEX_THREAD_ID", "subagent").with("CODEX_SESSION_ID", "mine").ok("resume");
    assert!(denial(&repo, "a.rs").is_some());

    let monitor = call("PreToolUse", "Monitor", json!({ "command": "planlog answer 1" }));
    assert_eq!(hook(&repo, "claude", monitor)["hookSpecificOutput"]["permissionDecision"], "ask");

    let plugins = r#"{"plugins": {"security-pro@market": []}}"#;
    repo.put("../moved/plugins/installed_plugins.json", plugins);
    let moved = repo.with("CLAUDE_CONFIG_DIR", repo.root.join("../moved").to_str().unwrap());
    has(&moved.text("review"), &["security-pro"]);
}

#[test]
fn a_shell_command_binds_the_plan_of_the_place_and_the_name_that_it_gives() {
    let repo = Repo::reach("specify");
    repo.git("init -q ../other");
    let is_guarded_after = |place: &str, command: &str| {
        let ran = call("AfterTool", "run_shell_command", json!({ "command": command }));
        hook(&repo.at(place), "gemini", ran);
        let edit = call("BeforeTool", "write_file", json!({ "file_path": "a.rs" }));
        hook(&repo, "gemini", edit)["decision"] == "deny"
    };
    assert!(!is_guarded_after(".", "cd ../other && planlog resume"));
    assert!(!is_guarded_after(".", "PLANLOG_PLAN=another planlog resume"));
    assert!(is_guarded_after("../other", "cd ../repo && planlog resume"));
}

#[test]
fn arguments_in_a_string_are_judged_even_if_they_are_broken() {
    let repo = Repo::reach("specify");
    for ending in [r#""\ud83d"}"#, r#""cut sh"#] {
        let arguments = format!(r#"{{"path": "{JOURNAL}", "content": {ending}"#);
        let answer = hook(&repo, "copilot", call("PreToolUse", "Write", json!(arguments)));
        assert_eq!(answer["permissionDecision"], "deny", "{ending}");
    }
}

#[test]
fn settings_that_cannot_be_read_may_be_mended() {
    let repo = planning();
    assert!(denial(&repo, "planlog.toml").is_some());
    repo.put("planlog.toml", "a = [");
    assert_eq!(denial(&repo, "planlog.toml"), None);
}

#[test]
fn a_repositorys_workflow_gets_no_leave_for_scripts_or_orders() {
    let repo = Repo::new();
    let stage = "key = 'a'\ndocuments = ['notes.md', 'CLAUDE.md', 'run.sh']";
    repo.put("planlog.toml", format!("[[workflows.own.stages]]\n{stage}\n"));
    repo.ok("new search --workflow own");
    let granted = ["notes.md", "CLAUDE.md", "run.sh"]
        .map(|file| is_granted(&repo, &format!(".claude/plans/search/{file}"), "default"));
    assert_eq!(granted, [true, false, false]);
}

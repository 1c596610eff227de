//! The `phases` workflow: the stand-ins for Shipyard's scripts, import, and the protocols.

use std::fs;

use serde_json::{Value, json};

use crate::harness::{Repo, has};

const STATE: &str = r#"{"schema":3,"phase":2,"position":"Wave 1","status":"building"}"#;

fn project() -> Repo {
    let repo = Repo::new();
    repo.put(".shipyard/ROADMAP.md", "## Phase 2: Store\nKeep notes\n## Phase 3: Auth\nSign in\n");
    repo
}

fn started() -> Repo {
    let repo = project();
    write(&repo, "--phase 2 --position 'Wave 1' --status building");
    repo
}

fn write(repo: &Repo, flags: &str) -> String {
    repo.text(&format!("shipyard state-write {flags}"))
}

fn ask(repo: &Repo, line: &str) -> Value {
    serde_json::from_str(&repo.text(&format!("--json shipyard {line}"))).unwrap()
}

fn file(repo: &Repo, name: &str) -> String {
    fs::read_to_string(repo.root.join(".shipyard").join(name)).unwrap_or_default()
}

fn append(repo: &Repo, name: &str, text: &str) {
    repo.put(&format!(".shipyard/{name}"), file(repo, name) + text);
}

fn context(repo: &Repo) -> String {
    ask(repo, "state-read")["hookSpecificOutput"]["additionalContext"].as_str().unwrap().into()
}

#[test]
fn a_write_keeps_omitted_fields_and_makes_the_side_files() {
    let repo = started();
    let before = file(&repo, "STATE.json");
    let said = write(&repo, "--status paused --note 'Ask first'");
    has(&said, &["Phase=? Position=? Status=paused", "Note added to NOTES.md at "]);
    has(&file(&repo, "STATE.json"), &["{\n  \"schema\": 3,\n  \"phase\": 2,\n", "Wave 1"]);
    assert_eq!([file(&repo, "STATE.json.bak"), file(&repo, ".gitignore")], [before, "*\n".into()]);
    assert_eq!(file(&repo, "STATE.json.sha256").len(), 65);
    has(&file(&repo, "NOTES.md"), &["] Ask first\n"]);
    assert!(
        !fs::read_dir(repo.root.join(".shipyard"))
            .unwrap()
            .flatten()
            .any(|entry| entry.file_name() == "state.json")
    );
    write(&repo, "--status complete");
    assert!(!repo.root.join(".shipyard/NOTES.md").exists());
    repo.ok("undo");
    has(&file(&repo, "NOTES.md"), &["Ask first"]);
    repo.ok("verify");
    repo.put(".gitignore", ".claude/\n");
    repo.ok("fork other --at 2");
    has(&repo.text("cat STATE.json -p other"), &["building"]);
}

#[test]
fn failures_have_the_scripts_messages_and_statuses() {
    assert_eq!(Repo::new().run("shipyard state-write --phase 1").status, 3);
    let repo = project();
    for (line, status, message) in [
        ("state-write --phase x", 1, "positive integer"),
        ("state-write --status soon", 1, "must be one of"),
        ("state-write --raw '{}'", 1, "not valid JSON"),
        ("state-write --blocker Rain", 1, "No updates provided"),
        ("state-write --phase=1", 1, "Unknown argument: --phase=1"),
        ("state-write --phase", 1, "requires a value"),
        (r#"state-write --raw '{"schema":null,"phase":1,"status":"x"}'"#, 2, "schema"),
        ("checkpoint '!!'", 1, "alphanumeric"),
        ("checkpoint --prune soon", 1, "positive integer"),
    ] {
        let ran = repo.run(&format!("shipyard {line}"));
        assert!(ran.status == status && ran.err.contains(message), "{line}: {}", ran.err);
    }
}

#[test]
fn a_held_team_lock_stops_a_write() {
    let repo = project();
    let root = repo.root.canonicalize().unwrap();
    let hash =
        planlog_documents::shipyard::sha256(format!("{}/.shipyard\n", root.display()).as_bytes());
    let lock = root.join(format!("shipyard-state-{}.lock", &hash[..12]));
    fs::create_dir(&lock).unwrap();
    let team = repo.with("SHIPYARD_TEAMS_ENABLED", "true").with("SHIPYARD_LOCK_MAX_RETRIES", "1");
    let team = team.with("TMPDIR", root.to_str().unwrap());
    assert_eq!(team.run("shipyard state-write --phase 1").status, 4);
    fs::write(lock.join("pid"), "2000000000\n").unwrap();
    write(&team, "--phase 1");
    assert!(!lock.exists());
}

#[test]
fn a_credential_is_stored_masked() {
    let (repo, token) = (project(), format!("ghp_{}", "a1B2".repeat(10)));
    let ran = repo.run(&format!("shipyard state-write --position 'use {token}'"));
    assert!(ran.status == 0 && ran.err.contains("possible secret detected"));
    assert!(!file(&repo, ".ledger/events.jsonl").contains(&token));
    assert_eq!(repo.run("shipyard state-write --position task-1").err, "");
}

#[test]
fn lines_that_others_append_survive_a_rebuild_and_an_undo() {
    let repo = started();
    write(&repo, "--status paused");
    append(&repo, "HISTORY.md", "Session ended");
    append(&repo, "NOTES.md", "- mine\n");
    repo.ok("verify");
    repo.ok("rebuild");
    repo.put(".shipyard/HISTORY.md", "");
    repo.put(".shipyard/STATE.json", "{");
    has(&context(&repo), &["Status: paused"]);
    repo.ok("undo");
    write(&repo, "--phase 3");
    has(&file(&repo, "HISTORY.md"), &["(building)\nSession ended\n- ["]);
    assert_eq!(file(&repo, "NOTES.md"), "- mine\n");
}

#[test]
fn with_no_ledger_a_read_falls_back_as_the_script_does() {
    let repo = project();
    has(&context(&repo), &["No Shipyard Project Detected"]);
    repo.put(".shipyard/STATE.json", "{");
    let ran = repo.run("shipyard state-read");
    assert!(ran.status == 2 && ran.out.contains("STATE.json is corrupt or incomplete"));
    repo.put(".shipyard/STATE.json.bak", STATE);
    has(&context(&repo), &["Phase: 2"]);
    assert_eq!(file(&repo, "STATE.json"), STATE);
}

#[test]
fn the_tier_chooses_the_sections() {
    let repo = started();
    repo.put(".shipyard/HANDOFF.md", "Mind the cache");
    repo.put(".shipyard/codebase/STACK.md", "Rust");
    let text = context(&repo);
    has(&text, &["Mind the cache", "ROADMAP.md (Phase 2)", "Recent History", "/shipyard:resume"]);
    assert!(!text.contains("Sign in") && !text.contains("STACK"));
    assert_eq!(file(&repo, "HANDOFF.md.consumed"), "Mind the cache");
    repo.put(".shipyard/config.json", r#"{"context_tier":"full","context_warn_threshold":9}"#);
    has(&context(&repo), &["[SHIPYARD WARNING] Context size", "#### STACK.md"]);
    repo.put(".shipyard/config.json", r#"{"context_tier":"minimal"}"#);
    assert!(!context(&repo).contains("ROADMAP"));
    write(&repo, "--status complete");
    has(&repo.text("shipyard state-read --human"), &["Phase:    2\n", "Run: /shipyard:plan 3"]);
}

#[test]
fn state_md_is_migrated_and_kept() {
    let repo = project();
    let old = "**Current Phase:** N/A\n**Status:** shipped\n\n## History\n\n- [2026-01-01] Done\n";
    repo.put(".shipyard/STATE.md", old);
    has(&repo.run("shipyard state-read").err, &["Migrated STATE.md -> STATE.json + HISTORY.md"]);
    has(&file(&repo, "HISTORY.md"), &["- [2026-01-01] Done\n- [", "Migrated from STATE.md"]);
    assert_eq!(file(&repo, "STATE.md"), old);
}

#[test]
fn an_import_changes_no_hand_kept_file() {
    let (repo, state) = (project(), r#"{"phase":"3","status":"planned","message":"Hi"}"#);
    repo.put(".shipyard/STATE.json", state);
    repo.put(".shipyard/HISTORY.md", "# History\r\nProse");
    repo.ok("import");
    assert_eq!(
        [file(&repo, "STATE.json"), file(&repo, "HISTORY.md")],
        [state, "# History\r\nProse"]
    );
    repo.ok("verify");
    has(&context(&repo), &["Phase: 3"]);
}

#[test]
fn a_rollback_keeps_what_it_discards() {
    let repo = started();
    repo.put("code", "one");
    repo.commit();
    assert_eq!(repo.run("shipyard checkpoint a..b").status, 3);
    has(&repo.text("shipyard checkpoint pre-build"), &["created: shipyard-checkpoint-pre-build-"]);
    repo.put("more", "two");
    repo.commit();
    repo.put("code", "draft");
    write(&repo, "--phase 3");
    let done = ask(&repo, "rollback pre-build");
    assert_eq!(fs::read_to_string(repo.root.join("code")).unwrap(), "one");
    assert!(!repo.root.join("more").exists());
    has(&context(&repo), &["Phase: 2"]);
    has(&repo.git(&format!("show {}:code", done["uncommitted"].as_str().unwrap())), &["draft"]);
    repo.put("more", "untracked");
    repo.refused("shipyard rollback pre-rollback", "exists");

    repo.git("tag shipyard-checkpoint-old-20200101T000000Z");
    repo.put(".shipyard/phases/4/plans/PLAN-1.1.md", "# Plan");
    has(&repo.run("shipyard state-write --recover").err, &["recovered: Phase=4 Status=planned"]);
    has(&file(&repo, "HISTORY.md"), &["- [20200101T000000Z] Checkpoint: old\n"]);
    has(&repo.text("shipyard checkpoint --prune"), &["Pruned 1 checkpoint(s) older than 30 days"]);
}

#[test]
fn a_linked_worktree_uses_the_main_folder() {
    let repo = started();
    repo.put("code", "one");
    repo.commit();
    repo.git("worktree add -q -b side ../side");
    let side = repo.at("../side");
    write(&side, "--phase 3");
    has(&file(&repo, "STATE.json"), &["\"phase\": 3"]);
    let facts = ask(&side, "worktree");
    assert_eq!([&facts["branch"], &facts["worktree"]], [&json!("side"), &json!(true)]);
}

#[test]
fn issues_are_findings_that_do_not_block() {
    let repo = started();
    ask(&repo, "issues --add 'Slow | start' --severity suggestion --source reviewer");
    repo.refused("shipyard issues --add 'slow start'", "exists");
    repo.refused("shipyard issues --add Leak --severity critical", "not_allowed");
    let by_hand = "| 7 | auditor | high | 2026-02-04 | The cache has no limit |\n| 1 |";
    repo.put(".shipyard/ISSUES.md", file(&repo, "ISSUES.md").replace("| 1 |", by_hand));
    assert_eq!(ask(&repo, "issues --add Typo")["added"], "8");
    has(&file(&repo, "ISSUES.md"), &["| 1 | low | reviewer | Slow \\| start | 2"]);
    ask(&repo, "issues --resolve 1 --note 'Lazy loading'");
    has(&file(&repo, "ISSUES.md"), &["| 1 | Slow \\| start | 2", "| Lazy loading |"]);
    assert_eq!(ask(&repo, "issues")["issues"].as_array().unwrap().len(), 2);
    has(&repo.text("finding list"), &["The cache has no limit"]);
    assert_eq!(repo.ok("status")["state"], "active");
    repo.ok("verify");
}

#[test]
fn models_follow_the_tier_unless_configured() {
    let repo = project();
    let model = |line: &str| ask(&repo, &format!("route {line}"))["model"].clone();
    let lines = ["verifier --files 25", "reviewer --files 2", "builder --files 10", "architect"];
    assert_eq!(lines.map(model), ["sonnet", "haiku", "sonnet", "opus"]);
    repo.put(".shipyard/config.json", r#"{"model_routing":{"building":"opus","review":"haiku"}}"#);
    assert_eq!(["builder --files 1", "reviewer --sensitive"].map(model), ["opus", "haiku"]);
}

#[test]
fn waves_give_tasks_and_a_builders_context() {
    let repo = started();
    for id in ["1.1", "1.2", "2.1"] {
        repo.put(&format!(".shipyard/phases/2/plans/PLAN-{id}.md"), format!("# Plan {id}: Job"));
    }
    let last = || ask(&repo, "tasks")["tasks"][2].clone();
    assert_eq!([&last()["subject"], &last()["status"]], ["Phase 2 / Plan 2.1: Job", "pending"]);
    assert_eq!(last()["blockedBy"], json!([1, 2]));
    for id in ["1.1", "1.2"] {
        repo.put(&format!(".shipyard/phases/2/results/SUMMARY-{id}.md"), "## Status: complete");
    }
    assert_eq!(last()["status"], "in_progress");
    assert_eq!(ask(&repo, "tasks --roadmap")["tasks"][1]["subject"], "Phase 3: Auth");
    ask(&repo, "discuss 2 Format --question 'JSON or TOML?' --chosen TOML");
    has(&file(&repo, "phases/2/CONTEXT-2.md"), &["# Phase 2 Context: Store", "**Decision:** TOML"]);
    has(&repo.text("decisions"), &["TOML"]);
    let bundle = repo.text("shipyard context builder --for 2.1");
    has(&bundle, &["max_turns: 30", "PLAN-2.1.md", "SUMMARY-1.2.md", "CONTEXT-2.md"]);
    assert!(!bundle.contains("PLAN-1.1"));
    has(&repo.text("shipyard load"), &["STATE.json", "SUMMARY-1.1.md"]);
}

#[test]
fn commit_messages_and_dispatch_follow_the_conventions() {
    let repo = project();
    for (message, status) in [
        ("feat(auth): add JWT rotation", 0),
        ("# comment\ninfra(docker): shrink the image", 0),
        ("some work", 1),
        ("feat: Things", 1),
        (&format!("fix(api): {}", "x".repeat(62)), 1),
    ] {
        assert_eq!(repo.spawn("planlog", "shipyard commit-check -", message).status, status);
    }
    let team = repo.with("SHIPYARD_TEAMS_ENABLED", "true");
    assert_eq!(ask(&repo, "dispatch builder build")["dispatch_mode"], "agent");
    assert_eq!(ask(&team, "dispatch builder build")["dispatch_mode"], Value::Null);
    assert_eq!(ask(&team, "dispatch mapper map-all --mode team")["team"], "shipyard-map-all");
    assert_eq!(ask(&team, "dispatch verifier build --mode team")["dispatch_mode"], "agent");
}

#[test]
fn status_shows_the_phase_and_its_next_command_runs() {
    let repo = started();
    has(&repo.text("status"), &["Phase 2: Wave 1 (building)", "planlog shipyard load -p shipyard"]);
    has(&repo.text("shipyard load -p shipyard"), &["building"]);
}

#[test]
fn a_raw_state_is_stored_as_given_with_no_history_line() {
    let repo = started();
    let (history, raw) = (file(&repo, "HISTORY.md"), STATE.replace("building", "odd"));
    has(
        &write(&repo, &format!("--raw '{raw}' --note Ignored")),
        &["STATE.json updated (raw write) at "],
    );
    assert_eq!(
        ["STATE.json", "HISTORY.md", "NOTES.md"].map(|name| file(&repo, name)),
        [raw + "\n", history, String::new()]
    );
}

#[test]
fn with_no_ledger_a_wrong_checksum_brings_the_backup_back() {
    let repo = project();
    repo.put(".shipyard/STATE.json", STATE.replace('2', "9"));
    repo.put(".shipyard/STATE.json.sha256", "0".repeat(64) + "\n");
    assert_eq!(repo.run("shipyard state-read").status, 2);
    repo.put(".shipyard/STATE.json.bak", STATE);
    has(&context(&repo), &["Phase: 2"]);
    assert_eq!(file(&repo, "STATE.json"), STATE);
}

#[test]
#[cfg(unix)]
fn a_linked_folder_is_refused() {
    let repo = Repo::new();
    repo.put("elsewhere/STATE.json", STATE);
    std::os::unix::fs::symlink("elsewhere", repo.root.join(".shipyard")).unwrap();
    for line in ["shipyard state-read", "shipyard state-write --phase 3"] {
        assert_eq!(repo.run(line).status, 3, "{line}");
    }
    assert_eq!(fs::read_dir(repo.root.join("elsewhere")).unwrap().count(), 1);
}

#[test]
fn the_full_tier_has_the_last_five_lessons_and_the_codebase_docs() {
    let repo = started();
    repo.put(".shipyard/config.json", r#"{"context_tier": "full"}"#);
    repo.put(".shipyard/codebase/STACK.md", "Rust and redb");
    repo.put(
        ".shipyard/LESSONS.md",
        (1..=6).map(|n| format!("## [2026-05-0{n}] Lesson {n}\nText\n")).collect::<String>(),
    );
    let text = context(&repo);
    has(
        &text,
        &[
            "### Recent Lessons Learned",
            "Lesson 2",
            "Lesson 6",
            "### Codebase Analysis",
            "Rust and redb",
        ],
    );
    assert!(!text.contains("Lesson 1"));
    has(&ask(&repo, "docs").to_string(), &["STACK.md"]);
}

#[test]
fn the_guard_protects_the_state_and_leaves_the_work_alone() {
    let repo = started().with("CLAUDE_CODE_SESSION_ID", "mine");
    write(&repo, "--status building");
    let is_denied = |path: &str| {
        let payload = json!({"hook_event_name": "PreToolUse", "session_id": "mine", "cwd": repo.root, "tool_name": "Write", "tool_input": {"file_path": path}});
        repo.spawn("planlog", "hook", &payload.to_string()).out.contains("deny")
    };
    let paths = [
        ".shipyard/STATE.json",
        ".shipyard/.ledger/events.jsonl",
        ".shipyard/ISSUES.md",
        "src/a.rs",
    ];
    assert_eq!(paths.map(is_denied), [true, true, false, false]);
}

#[test]
fn two_clones_keep_both_histories() {
    let a = project();
    a.put(".shipyard/.gitignore", "");
    write(&a, "--phase 1 --status ready");
    a.commit();
    let b = a.clone_as("b");
    write(&a, "--position Here");
    write(&b, "--position There");
    a.exchange(&b);
    has(&file(&a, "HISTORY.md"), &["Here", "There"]);
    assert_eq!(
        ["HISTORY.md", "STATE.json"].map(|name| file(&a, name)),
        ["HISTORY.md", "STATE.json"].map(|name| file(&b, name))
    );
    assert!(!file(&a, "HISTORY.md").contains("<<<"));
}

#[test]
fn a_refused_checkpoint_leaves_no_tag() {
    let repo = started();
    repo.put("code", "");
    repo.commit();
    assert_eq!(repo.run(&format!("shipyard checkpoint ghp_{}", "aB3d".repeat(9))).status, 1);
    assert_eq!(repo.git("tag"), "");
}

#[test]
fn a_fork_is_as_hidden_from_git_as_its_source() {
    let repo = started();
    repo.ok("fork trial");
    assert!(repo.root.join(".claude/plans/trial/STATE.json").exists());
    assert_eq!(repo.git("status --porcelain"), "");
    repo.ok("shipyard discuss 2 Store --question Which --chosen redb -p shipyard");
    has(&repo.run("undo -p shipyard").err, &["CONTEXT file"]);
}

//! The `phases` workflow: the stand-ins for Shipyard's scripts, and import.

use std::fs;

use serde_json::{Value, json};

use crate::harness::{Repo, has};

const STATE: &str = r#"{"schema":3,"phase":2,"position":"Wave 1","status":"building"}"#;

pub fn project() -> Repo {
    let repo = Repo::new();
    repo.put(".shipyard/ROADMAP.md", "## Phase 2: Store\nKeep notes\n## Phase 3: Auth\nSign in\n");
    repo
}

pub fn started() -> Repo {
    let repo = project();
    write(&repo, "--phase 2 --position 'Wave 1' --status building");
    repo
}

pub fn write(repo: &Repo, flags: &str) -> String {
    repo.text(&format!("shipyard state-write {flags}"))
}

pub fn ask(repo: &Repo, line: &str) -> Value {
    serde_json::from_str(&repo.text(&format!("--json shipyard {line}"))).unwrap()
}

pub fn file(repo: &Repo, name: &str) -> String {
    fs::read_to_string(repo.root.join(".shipyard").join(name)).unwrap_or_default()
}

pub fn append(repo: &Repo, name: &str, text: &str) {
    repo.put(&format!(".shipyard/{name}"), file(repo, name) + text);
}

pub fn context(repo: &Repo) -> String {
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

/// A project with teams on, and its lock, which is held.
fn locked() -> (Repo, std::path::PathBuf) {
    let repo = project();
    let root = repo.root.canonicalize().unwrap();
    let hash =
        planlog_documents::shipyard::sha256(format!("{}/.shipyard\n", root.display()).as_bytes());
    let lock = root.join(format!("shipyard-state-{}.lock", &hash[..12]));
    fs::create_dir(&lock).unwrap();
    (repo.with("SHIPYARD_TEAMS_ENABLED", "true").with("TMPDIR", root.to_str().unwrap()), lock)
}

#[test]
fn a_held_team_lock_stops_a_write() {
    let (team, lock) = locked();
    let team = team.with("SHIPYARD_LOCK_MAX_RETRIES", "1");
    assert_eq!(team.run("shipyard state-write --phase 1").status, 4);
    fs::write(lock.join("pid"), "2000000000\n").unwrap();
    write(&team, "--phase 1");
    assert!(!lock.exists());
}

#[test]
#[cfg(unix)]
fn a_write_waits_for_the_team_lock_while_its_holder_lives() {
    let (team, lock) = locked();
    fs::write(lock.join("pid"), format!("{}\n", std::process::id())).unwrap();
    let ran = team.with("SHIPYARD_LOCK_MAX_RETRIES", "3").run("shipyard state-write --phase 1");
    has(&ran.err, &["Could not acquire state lock"]);
    assert_eq!((ran.status, &*file(&team, "STATE.json")), (4, ""));

    let patient = team.with("SHIPYARD_LOCK_MAX_RETRIES", "600");
    let mut writer = patient.command("planlog", "shipyard state-write --phase 1").spawn().unwrap();
    fs::remove_dir_all(&lock).unwrap();
    assert!(writer.wait().unwrap().success() && !lock.exists());
    has(&file(&team, "STATE.json"), &["\"phase\": 1"]);
}

#[test]
fn with_no_temporary_file_a_write_exits_3_and_the_state_stays_whole() {
    let repo = started();
    let (before, temporary) =
        (file(&repo, "STATE.json"), repo.root.join(".git/planlog/.planlog.tmp"));
    fs::create_dir(&temporary).unwrap();
    for (phase, said) in [(3, "was stored"), (4, "nothing was added")] {
        let ran = repo.run(&format!("shipyard state-write --phase {phase}"));
        has(&ran.err, &[said]);
        assert_eq!((ran.status, &file(&repo, "STATE.json")), (3, &before));
    }
    fs::remove_dir(&temporary).unwrap();
    repo.ok("rebuild");
    has(&file(&repo, "STATE.json"), &["\"phase\": 3"]);
    repo.ok("verify");
}

#[test]
fn a_credential_is_stored_masked() {
    let (repo, token) = (project(), format!("ghp_{}", "a1B2".repeat(10)));
    let ran = repo.run(&format!("shipyard state-write --position 'use {token}'"));
    assert!(ran.status == 0 && ran.err.contains("possible secret detected"));
    assert!(!crate::harness::journal(&repo.root.join(".shipyard")).contains(&token));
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
    assert_eq!(ran.err, "");
    repo.put(".shipyard/STATE.json.bak", STATE);
    let ran = repo.run("shipyard state-read");
    let state: Value = serde_json::from_str(&(ran.out + &ran.err)).unwrap();
    has(state["hookSpecificOutput"]["additionalContext"].as_str().unwrap(), &["Phase: 2"]);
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
    has(&repo.run("shipyard state-read").out, &["Migrated STATE.md -> STATE.json + HISTORY.md"]);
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
    assert_eq!(["STATE.json", "STATE.json.bak"].map(|name| file(&repo, name)), [STATE; 2]);
    assert!(repo.salvaged(r#""phase":9"#));
    repo.ok("verify");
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
fn a_refused_checkpoint_leaves_no_tag() {
    let repo = started();
    repo.put("code", "");
    repo.commit();
    assert_eq!(repo.run(&format!("shipyard checkpoint ghp_{}", "aB3d".repeat(9))).status, 1);
    assert_eq!(repo.git("tag"), "");
}

#[test]
fn a_corrupt_state_is_named_with_its_cause_by_every_reader() {
    for (name, text, cause) in [
        ("STATE.json", "{", "line 1"),
        ("STATE.json", "[]", "no `schema`"),
        ("STATE.md", "**Status:** ready", "Current Phase"),
    ] {
        let repo = project();
        repo.put(&format!(".shipyard/{name}"), text);
        let ran = repo.run("shipyard state-read");
        let failure: Value = serde_json::from_str(&ran.out).unwrap();
        assert_eq!(failure["error"], format!("{name} is corrupt or incomplete"));
        assert!(ran.status == 2 && failure["exitCode"] == 2);
        has(failure["details"].as_str().unwrap(), &[cause]);
        has(failure["recovery"].as_str().unwrap(), &["--recover"]);
        has(&repo.refused("shipyard load", "damaged"), &[cause]);
        assert_eq!(file(&repo, name), text);
    }
}

#[test]
fn a_hand_kept_state_is_read_before_any_import() {
    for (name, text) in [
        ("STATE.json", r#"{"phase": 2.0, "status": " building "}"#),
        ("STATE.json", r#"{"phase": "2", "status": "building"}"#),
        ("STATE.md", "**Current Phase:** 2 of 5\r\n**Status:** building\r\n"),
    ] {
        let repo = project();
        repo.put(&format!(".shipyard/{name}"), text);
        let state = &ask(&repo, "load")["state"];
        assert!(state["phase"] == 2 && state["status"] == "building", "{text}");
    }
}

#[test]
fn recovery_goes_by_the_highest_phase() {
    let repo = project();
    for (artifact, found) in [
        ("notes.md", "Phase 1: Recovered state (ready)"),
        ("2/RESEARCH.md", "Phase 2: Phase 2 (recovered, status unknown) (ready)"),
        ("10/plans/PLAN-1.1.md", "Phase 10: Phase 10 planned (recovered) (planned)"),
        ("10/results/SUMMARY-1.1.md", "Phase 10: Phase 10 completed (recovered) (complete)"),
    ] {
        repo.put(&format!(".shipyard/phases/{artifact}"), "Text");
        assert_eq!(write(&repo, "--recover --note Ignored"), "");
        has(&repo.text("status"), &[found]);
    }
    has(&file(&repo, "HISTORY.md"), &["] State recovered from .shipyard/ artifacts\n"]);
    assert_eq!(file(&repo, "NOTES.md"), "");
}

#[test]
fn each_status_has_its_suggestion_and_its_automatic_tier() {
    let repo = project();
    for (phase, status, command, executes) in [
        ("002", "ready", "plan 2", false),
        ("2", "planning", "status", false),
        ("2", "planned", "build 2", false),
        ("2", "building", "resume", true),
        ("2", "in_progress", "resume", true),
        ("2", "complete_with_gaps", "plan 3", false),
        ("3", "complete", "ship", false),
        ("3", "shipped", "init", false),
    ] {
        write(&repo, &format!("--phase {phase} --status {status}"));
        let text = context(&repo);
        has(&text, &[&format!("### Recommended Action\nRun: /shipyard:{command}\n")]);
        assert_eq!(text.contains("### Recent History"), executes, "{status}");
    }
    write(&repo, "--status blocked --blocker Rain");
    assert!(!context(&repo).contains("Recommended Action"));
    has(&repo.text("shipyard state-read --human"), &["Position: none\n", "Blocker:  Rain\n"]);
}

#[test]
fn the_context_quotes_only_so_much_of_each_file() {
    let repo = started();
    let fill = |name: &str, mark: &str| {
        let text: String = (1..=99).map(|n| format!("{mark}{n}.\n")).collect();
        append(&repo, name, &text);
    };
    for n in 1..=4 {
        fill(&format!("phases/02/plans/PLAN-1.{n}.md"), &format!("plan{n}-"));
        fill(&format!("phases/02/results/SUMMARY-1.{n}.md"), &format!("sum{n}-"));
    }
    for name in ["ROADMAP", "HISTORY", "NOTES", "PROJECT", "codebase/STACK"] {
        fill(&format!("{name}.md"), name);
    }
    let config =
        r#"{"context_tier":"full","context_phase_scope":"false","codebase_docs_path":"../x"}"#;
    repo.put(".shipyard/config.json", config);
    let text = context(&repo);
    for (last_in, first_out) in [
        ("plan3-50.", "plan3-51."),
        ("plan1-1.", "plan4-1."),
        ("sum4-30.", "sum4-31."),
        ("sum2-1.", "sum1-1."),
        ("ROADMAP76.", "ROADMAP77."),
        ("HISTORY90.", "HISTORY89."),
        ("NOTES80.", "NOTES79."),
        ("STACK40.", "STACK41."),
        ("PROJECT99.", "(Phase 2)"),
    ] {
        assert!(text.contains(last_in) && !text.contains(first_out), "{last_in}");
    }
}

#[test]
fn a_file_that_cannot_be_read_is_named() {
    let repo = started();
    repo.put(".shipyard/config.json", r#"{"model_routing": {"building": "opus"},}"#);
    repo.put(".shipyard/PROJECT.md", b"Caf\xe9");
    has(&repo.refused("shipyard route builder", "invalid"), &["config.json", "line 1"]);
    let ran = repo.run("shipyard state-read");
    assert_eq!(ran.status, 0);
    has(&ran.out, &["config.json cannot be read", "PROJECT.md cannot be read"]);
}

#[test]
fn a_phases_directory_that_cannot_be_read_is_not_taken_for_an_empty_one() {
    let repo = started();
    let state = file(&repo, "STATE.json");
    // Unlike a directory without permissions, a file in its place stops the superuser too.
    repo.put(".shipyard/phases", "");
    for line in ["state-write --recover", "discuss 2 Store --question Where --chosen Disk"] {
        has(&repo.fails(&format!("shipyard {line}"), "io"), &[".shipyard/phases"]);
    }
    assert_eq!(file(&repo, "STATE.json"), state);
    for line in ["state-read", "load", "context documenter"] {
        let ran = repo.run(&format!("shipyard {line}"));
        assert_eq!(ran.status, 0, "{line}: {}", ran.err);
        let warnings = if line == "state-read" { ran.out } else { ran.err };
        has(&warnings, &["Warning", ".shipyard/phases: "]);
    }
}

#[test]
fn a_reader_never_undoes_a_write() {
    let repo = project();
    repo.put(".shipyard/STATE.json", STATE);
    repo.put(".shipyard/STATE.json.bak", STATE);
    repo.put(".shipyard/STATE.json.sha256", "0");
    std::thread::scope(|threads| {
        threads.spawn(|| (0..12).for_each(|_| has(&context(&repo), &["Status: building"])));
        for phase in 3..=9 {
            write(&repo, &format!("--phase {phase}"));
        }
    });
    has(&file(&repo, "STATE.json"), &["\"phase\": 9"]);
    repo.ok("verify");
}

#[test]
fn a_checkpoint_cleans_its_label_and_warns_of_what_it_lacks() {
    let outside = Repo::without_git().run("shipyard checkpoint");
    assert!(outside.status == 0 && outside.err.contains("Warning"));
    let repo = started();
    repo.put("code", "one");
    repo.commit();
    for (change, label, made, warning) in [
        ("new", String::new(), "auto".into(), "untracked files"),
        ("code", "'-a b!c'".into(), "abc".into(), "uncommitted changes"),
        ("code", "x".repeat(70), "x".repeat(64), "uncommitted changes"),
    ] {
        repo.put(change, "two");
        let ran = repo.run(&format!("shipyard checkpoint {label}"));
        has(&ran.out, &[&format!("Checkpoint created: shipyard-checkpoint-{made}-2")]);
        has(&ran.err, &[warning]);
    }
    has(&repo.git("tag -n"), &["Shipyard checkpoint: auto"]);
}

/// The same project, with a git that fails whenever its arguments include `words`.
#[cfg(unix)]
fn with_git_failing_at(repo: &Repo, words: &str) -> Repo {
    let git = repo.spawn("sh", "-c 'command -v git'", "").out;
    let fail = "echo 'fatal: out of order' >&2; exit 128";
    let script = format!("case \"$*\" in *'{words}'*) {fail};; esac\nexec '{}' \"$@\"", git.trim());
    repo.with_program("git", &script)
}

#[cfg(unix)]
#[test]
fn a_failure_of_git_is_never_taken_for_an_answer() {
    let repo = started();
    repo.put("code", "one");
    repo.commit();
    repo.text("shipyard checkpoint first");
    for (words, line) in [
        ("tag --list", "rollback first"),
        ("tag --list", "checkpoint --prune 0"),
        ("tag --list", "checkpoint second"),
        ("tag --list", "context reviewer"),
        ("tag --list", "rollback"),
        ("diff --relative", "context reviewer"),
        ("ls-files -oz", "context reviewer"),
        (" -a -m ", "checkpoint second"),
    ] {
        let said = with_git_failing_at(&repo, words).fails(&format!("shipyard {line}"), "io");
        has(&said, &["failed: fatal: out of order"]);
    }
    assert_eq!(repo.git("tag").lines().count(), 1);

    for (words, line) in [
        ("tag --list", "state-write --recover"),
        ("rev-parse", "checkpoint second"),
        ("status --porcelain", "checkpoint second"),
        ("branch --show-current", "worktree"),
        ("--git-common-dir", "worktree"),
    ] {
        let ran = with_git_failing_at(&repo, words).run(&format!("shipyard {line}"));
        assert_eq!(ran.status, 0, "{line}: {}", ran.err);
        has(&ran.err, &["Warning", "failed: fatal: out of order"]);
    }
    assert!(ask(&with_git_failing_at(&repo, "--git-dir"), "worktree")["worktree"].is_null());
}

#[test]
fn having_no_repository_or_no_commit_is_no_failure_of_git() {
    for (repo, changed) in [(Repo::without_git(), json!([])), (Repo::new(), json!(["code"]))] {
        repo.put(".shipyard/PROJECT.md", "Notes\n");
        repo.put("code", "");
        write(&repo, "--phase 1 --status building");
        for line in ["rollback", "checkpoint --prune", "worktree", "context reviewer"] {
            let ran = repo.run(&format!("shipyard {line}"));
            assert_eq!((ran.status, ran.err.as_str()), (0, ""), "{line}");
        }
        let context = ask(&repo, "context reviewer");
        assert_eq!(context["changed"], changed);
        assert_eq!(context["checkout"]["worktree"], false);
        repo.fails("shipyard rollback first", "not_found");
        let ran = repo.run("shipyard checkpoint");
        assert_eq!(ran.status, 0);
        has(&ran.err, &["no checkpoint was made, since there is no git repository or commit"]);
    }
}

#[test]
fn a_key_repeats_only_its_own_command() {
    let repo = started();
    repo.put("code", "one");
    repo.commit();
    for (key, line) in ["state-write --phase 3 --note Hi", "issues --add Slow", "checkpoint mark"]
        .iter()
        .enumerate()
    {
        repo.ok(&format!("--key {key} shipyard {line}"));
        let before = (repo.ok("log"), repo.git("tag"));
        repo.ok(&format!("--key {key} shipyard {line}"));
        repo.refused(&format!("--key {key} shipyard state-write --phase 7"), "exists");
        assert_eq!((repo.ok("log"), repo.git("tag")), before);
    }
    write(&repo, "--phase 4");
    repo.ok(&format!("--key back --expect {} shipyard rollback mark", repo.ok("status")["head"]));
    has(&context(&repo), &["Phase: 3"]);
}

#[test]
fn none_is_said_only_of_files_that_have_none() {
    let repo = started();
    append(&repo, "ROADMAP.md", "## Phase 3.1: Patch\n");
    assert_eq!(ask(&repo, "tasks --roadmap")["unread"][0]["line"], 5);
    repo.put(".shipyard/ROADMAP.md", "First the store, and then the rest.\n");
    repo.refused("shipyard tasks --roadmap", "no_graph");

    repo.put(".shipyard/ISSUES.md", "- Important: Notes are lost\n- The list is slow\n");
    let listed = ask(&repo, "issues");
    let issue = json!({"id": null, "severity": "medium", "text": "Notes are lost"});
    assert_eq!((&listed["issues"], &listed["unread"][0]["line"]), (&json!([issue]), &json!(2)));
}

//! The `phases` workflow: Shipyard's protocols, and the commands that every plan has.

use std::fs;

use serde_json::{Value, json};

use crate::harness::{Repo, has};
use crate::shipyard::{append, ask, context, file, project, started, write};

/// Phase 3 is being built, in two waves of which the first has one summary.
fn building() -> Repo {
    let repo = project();
    write(&repo, "--phase 3 --position 'Plan 2.1 in progress' --status building");
    for name in "PROJECT.md codebase/CONVENTIONS.md codebase/STACK.md phases/1/SUMMARY.md \
        phases/2/SUMMARY.md phases/2/VERIFICATION.md phases/3/CONTEXT-3.md phases/3/RESEARCH.md \
        phases/3/wave-1/plan-1/PLAN.md phases/3/wave-1/plan-1/SUMMARY.md phases/3/wave-2/plan-1/PLAN.md"
        .split(' ')
    {
        repo.put(&format!(".shipyard/{name}"), "Text\n");
    }
    repo.put(".shipyard/config.json", "{}");
    repo
}

/// A list of paths, as one line without what they have in common.
fn short(files: &Value) -> String {
    let names = files.as_array().unwrap().iter().map(|name| name.as_str().unwrap());
    let line = names.collect::<Vec<_>>().join(" ");
    [".shipyard/", "phases/", "codebase/", ".md"]
        .iter()
        .fold(line, |line, part| line.replace(part, ""))
}

fn column(list: &Value, key: &str) -> Value {
    list.as_array().unwrap().iter().map(|item| item[key].clone()).collect()
}

#[test]
fn loading_gives_the_state_and_the_results_of_two_phases() {
    let loaded = ask(&building(), "load");
    assert_eq!(loaded["state"]["position"], "Plan 2.1 in progress");
    assert_eq!(
        short(&loaded["files"]),
        "STATE.json HISTORY ROADMAP PROJECT config.json 2/SUMMARY 3/wave-1/plan-1/SUMMARY 2/VERIFICATION"
    );
}

#[test]
fn each_role_has_its_model_turns_and_files() {
    let repo = building();
    repo.put("Cargo.toml", "");
    repo.put("docs/guide.md", "");
    let (plan, result) = ("3/wave-2/plan-1/PLAN", "3/wave-1/plan-1/SUMMARY");
    let planning = "ROADMAP 3/RESEARCH 3/CONTEXT-3 CONVENTIONS STACK";
    for (role, model, turns, files) in [
        ("builder", "sonnet", Some(30), &*format!("{plan} {result} 3/CONTEXT-3 CONVENTIONS")),
        ("reviewer", "sonnet", Some(15), &format!("{plan} 3/CONTEXT-3 CONVENTIONS")),
        ("verifier", "haiku", Some(15), &format!("ROADMAP {plan} {result}")),
        ("auditor", "sonnet", Some(15), "Cargo.toml"),
        ("simplifier", "sonnet", Some(10), plan),
        ("documenter", "sonnet", Some(20), &format!("1/SUMMARY 2/SUMMARY {result} docs")),
        ("researcher", "sonnet", Some(15), planning),
        ("architect", "opus", Some(15), planning),
        ("debugger", "sonnet", None, "STATE.json HISTORY"),
        ("mapper", "sonnet", Some(20), "CONVENTIONS STACK"),
    ] {
        let bundle = ask(&repo, &format!("context {role} --for 2.1"));
        assert_eq!(
            [&bundle["model"], &bundle["max_turns"]],
            [&json!(model), &json!(turns)],
            "{role}"
        );
        assert_eq!(short(&bundle["files"]), format!("PROJECT config.json {files}"), "{role}");
        assert_eq!(bundle["checkout"]["worktree"], false);
    }
    repo.refused("shipyard context builder --for 9.9", "not_found");
}

#[test]
fn a_reviewer_is_told_all_that_changed_since_the_build_began() {
    let repo = building();
    repo.put("old", "");
    repo.commit();
    repo.text("shipyard checkpoint pre-build-phase-3");
    repo.put("committed", "");
    repo.commit();
    repo.put("untracked", "");
    assert_eq!(short(&ask(&repo, "context reviewer")["changed"]), "committed untracked");
}

#[test]
fn models_follow_the_tier_unless_configured() {
    let (repo, chosen) = (project(), r#"{"model_routing":{"building":"opus","review":"haiku"}}"#);
    for (config, line, model) in [
        ("{}", "verifier --files 25 --sensitive", "sonnet"),
        ("{}", "reviewer --files 2", "haiku"),
        ("{}", "reviewer --files 2 --plans 2", "sonnet"),
        ("{}", "builder --files 10", "sonnet"),
        ("{}", "builder --files 21", "opus"),
        ("{}", "architect --cross-phase", "opus"),
        ("{}", "verifier --files 1", "haiku"),
        (r#"{"context_tier":"full"}"#, "builder --files 21", "sonnet"),
        (chosen, "builder --files 1", "opus"),
        (chosen, "reviewer --sensitive", "haiku"),
        (chosen, "verifier", "haiku"),
        (chosen, "architect", "opus"),
        (chosen, "simplifier", "sonnet"),
    ] {
        repo.put(".shipyard/config.json", config);
        assert_eq!(ask(&repo, &format!("route {line}"))["model"], model, "{config} {line}");
    }
}

#[test]
fn the_plans_give_the_scope_unless_a_flag_does() {
    let repo = started();
    let many = (1..=18).map(|n| format!("  - src/{n}.rs (new file)\n")).collect::<String>();
    for (number, text) in [
        ("1.1", &*format!("---\nfiles_touched:\n{many}tdd: true\n---\n- not/this.rs\n")),
        ("1.2", "---\r\nfiles_touched: [\"a.rs\"]\r\n---\r\n<task id=\"1\" files=\"a.rs, b.rs\">"),
        ("2.1", "### Task 1\n**Files:** `src/1.rs`, `c.rs`\n"),
        ("2.2", "It names no file."),
    ] {
        repo.put(&format!(".shipyard/phases/2/plans/PLAN-{number}.md"), text);
    }
    for (line, files, model) in [
        ("route builder --for 1.1", Some(18), "sonnet"),
        ("route builder --for 1.2", Some(2), "haiku"),
        ("context reviewer --for 2.1", Some(2), "haiku"),
        ("route builder --for 2.2", None, "sonnet"),
        ("route builder --for 1.2 --sensitive", Some(2), "opus"),
        ("route verifier", Some(21), "sonnet"),
        ("route verifier --files 3", Some(3), "haiku"),
        ("route verifier --phase 3", None, "haiku"),
        ("route mapper", None, "sonnet"),
    ] {
        let routed = ask(&repo, line);
        assert_eq!(
            [&routed["scope"]["files"], &routed["model"]],
            [&json!(files), &json!(model)],
            "{line}"
        );
    }
    repo.refused("shipyard route builder --for 9.9", "not_found");
}

#[test]
fn a_wave_waits_for_the_one_before() {
    let repo = project();
    write(&repo, "--phase 3 --position 'Two waves' --status planned");
    has(&file(&repo, "HISTORY.md"), &["] Phase 3: Two waves (planned)\n"]);
    let put = |name: &str, text: &str| repo.put(&format!(".shipyard/phases/3/{name}.md"), text);
    put("plans/PLAN-1.1", "---\n# a comment\nwave: 1\n---\n# Plan 1.1: Guard");
    put("plans/PLAN-1.2", "#\u{a0}PLAN-1.2 -- Refresh");
    put("plans/PLAN-2.1", "No title");
    let tasks = |key| column(&ask(&repo, "tasks")["tasks"], key);
    let subjects =
        ["Phase 3 / Plan 1.1: Guard", "Phase 3 / Plan 1.2: Refresh", "Phase 3 / Plan 2.1"];
    assert_eq!(tasks("subject"), json!(subjects));
    assert_eq!(tasks("activeForm")[2], "Building Phase 3 / Plan 2.1");
    assert_eq!(tasks("blockedBy"), json!([[], [], [1, 2]]));
    assert_eq!(tasks("status"), json!(["pending", "pending", "pending"]));

    write(&repo, "--status building");
    put("results/SUMMARY-1.1", "## Status: complete");
    let (done, open) =
        (["completed", "completed", "in_progress"], ["completed", "in_progress", "pending"]);
    for (summary, statuses) in [
        ("**Status:** partial", open),
        ("## Status\n\nFailed at task 2", open),
        ("Status: incomplete", open),
        ("Status: not complete", open),
        ("", open),
        ("It works.", done),
        ("**Status:** All tasks complete, none failed", done),
    ] {
        put("results/SUMMARY-1.2", summary);
        assert_eq!(tasks("status"), json!(statuses), "{summary}");
    }
    put("results/REVIEW-1.2", "## Verdict: CRITICAL_ISSUES");
    assert_eq!(tasks("status"), json!(["completed", "in_progress", "pending", "pending"]));
    assert_eq!(tasks("blockedBy")[1], json!([4]));

    append(&repo, "ROADMAP.md", "```\n# Phase 8: Sample\n```\n### **Phase 4** — Ship\n");
    let phases = &ask(&repo, "tasks --roadmap")["tasks"];
    assert_eq!(
        column(phases, "subject"),
        json!(["Phase 2: Store", "Phase 3: Auth", "Phase 4: Ship"])
    );
    assert_eq!(column(phases, "status"), json!(["completed", "in_progress", "pending"]));
}

#[test]
fn an_answer_is_recorded_with_its_file_and_undone_in_it() {
    let (repo, name) = (started(), "phases/2/CONTEXT-2.md");
    ask(&repo, "discuss 2 Format --question 'JSON or TOML?' --chosen TOML --reason Comments");
    let first = file(&repo, name);
    has(&first, &["# Phase 2 Context: Store\n\n**Captured:** 2", "## Decisions\n\n### Format\n"]);
    has(&first, &["**Question:** JSON or TOML?\n**Decision:** TOML\n**Rationale:** Comments\n"]);
    has(&repo.text("why D1"), &["TOML"]);
    repo.ok("replay --out ../then");
    assert_eq!(fs::read_to_string(repo.root.join("../then").join(name)).unwrap(), first);
    repo.ok("undo");
    assert!(!repo.root.join(".shipyard").join(name).exists());
    repo.ok("redo");
    assert_eq!(file(&repo, name), first);

    assert_eq!(ask(&repo, "discuss 2 Store --question Which --chosen redb")["decision"], "D2");
    let edited = |text: &str| format!("{text}\nMine\n").replace('\n', "\r\n");
    repo.put(&format!(".shipyard/{name}"), edited(&file(&repo, name)));
    repo.ok("undo");
    assert_eq!(file(&repo, name), edited(&first));
    assert!(!repo.text("decisions").contains("redb"));
    fs::remove_file(repo.root.join(".shipyard").join(name)).unwrap();
    repo.ok("rebuild");
    assert_eq!(file(&repo, name), first);
    fs::remove_file(repo.root.join(".shipyard").join(name)).unwrap();
    repo.ok("undo");
    repo.ok("verify");
    repo.refused("shipyard discuss 2 '' --question Which --chosen redb", "invalid");
}

#[test]
fn a_phase_has_at_most_five_questions() {
    let repo = started();
    repo.put(".shipyard/phases/2/CONTEXT-2.md", "### Mine\n**Question:** Why?\n**Decision:** So\n");
    let discuss =
        |phase, n| format!("discuss {phase} Topic --question Q{n} --chosen Yes --key {phase}-{n}");
    for n in [2, 3, 4, 5, 5] {
        assert_eq!(ask(&repo, &discuss(2, n))["questions"], n);
    }
    let full = file(&repo, "phases/2/CONTEXT-2.md");
    has(&repo.refused(&format!("shipyard {}", discuss(2, 6)), "budget_spent"), &["at most 5"]);
    assert_eq!(file(&repo, "phases/2/CONTEXT-2.md"), full);
    repo.ok("undo");
    assert_eq!(ask(&repo, &discuss(2, 6))["questions"], 5);
    assert_eq!(ask(&repo, "discuss 2 Topic --question Q2 --chosen No")["questions"], 5);
    assert_eq!(ask(&repo, &discuss(3, 1))["questions"], 1);
}

#[test]
fn undo_leaves_a_reworded_answer_and_says_so() {
    let (repo, name) = (started(), "phases/2/CONTEXT-2.md");
    ask(&repo, "discuss 2 Store --question Which --chosen redb");
    let reworded = file(&repo, name).replace("redb", "redb, for its single file");
    repo.put(&format!(".shipyard/{name}"), &reworded);
    has(&repo.run("undo").err, &["CONTEXT-2.md has been edited"]);
    assert_eq!(file(&repo, name), reworded);
    assert!(!repo.text("decisions").contains("redb"));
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
    assert_eq!(facts["shipyard"], json!(repo.root.canonicalize().unwrap().join(".shipyard")));
    repo.put(".shipyard/config.json", r#"{"codebase_docs_path": "docs/codebase"}"#);
    side.put("docs/codebase/STACK.md", "Rust");
    assert_eq!(ask(&side, "docs")["files"], json!(["docs/codebase/STACK.md"]));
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
fn status_shows_the_phase_and_its_next_command_runs() {
    let repo = started();
    repo.put(".shipyard/phases/2/plans/PLAN-1.1.md", "# Store\n");
    let command = "shipyard record build --for 1.1 -p shipyard";
    has(&repo.text("status"), &["Phase 2: Wave 1 (building)", command]);
    repo.put(".shipyard/phases/2/results/SUMMARY-1.1.md", "Status: complete\n");
    has(&repo.text(command), &["Plan 1.1 built"]);
}

#[test]
fn the_protocols_answer_the_same_from_a_subdirectory() {
    let repo = building();
    repo.put(".shipyard/config.json", r#"{"model_routing":{"building":"opus"}}"#);
    repo.put("src/deep/lib.rs", "");
    repo.put("Cargo.toml", "");
    let below = repo.at("src/deep");
    assert_eq!(ask(&below, "route builder")["model"], "opus");
    assert_eq!(ask(&below, "worktree")["shipyard"], ask(&repo, "worktree")["shipyard"]);
    let bundle = ask(&below, "context auditor");
    assert_eq!(short(&bundle["files"]), "../../PROJECT ../../config.json ../../Cargo.toml");
    assert_eq!(bundle["changed"], json!(["../../Cargo.toml", "lib.rs"]));
    assert_eq!(ask(&below, "issues --add Typo")["added"], "1");

    // The scripts look nowhere but where they are.
    assert_eq!(below.run("shipyard state-write --phase 1").status, 3);
    has(&below.text("shipyard state-read --human"), &["No Shipyard project"]);

    repo.commit();
    repo.git("worktree add -q -b side ../side");
    assert_eq!(ask(&repo.at("../side/src"), "route builder")["model"], "opus");
    assert_eq!(ask(&Repo::new(), "worktree")["shipyard"], Value::Null);
}

#[test]
fn init_writes_the_settings_and_keeps_what_it_does_not_know() {
    let repo = project();
    repo.put("docs/codebase/STACK.md", "Rust");
    assert_eq!(ask(&repo, "docs")["files"], json!(["docs/codebase/STACK.md"]));
    let config = || serde_json::from_str::<Value>(&file(&repo, "config.json")).unwrap();
    ask(&repo, "init");
    let written = config();
    assert_eq!([&written["codebase_docs_path"], &written["version"]], ["docs/codebase", "1.3"]);
    assert_eq!(ask(&repo, "route builder --files 21")["model"], "opus");

    repo.put(".shipyard/config.json", "\u{feff}{\"mine\": 1, \"security_audit\": \"maybe\"}\r\n");
    has(&repo.refused("next", "invalid"), &["security_audit: `maybe`", "init KEY=VALUE"]);
    ask(&repo, "init security_audit=false model_routing.review=opus");
    assert_eq!(
        config(),
        json!({ "mine": 1, "security_audit": false, "model_routing": { "review": "opus" } })
    );
    assert!(repo.salvaged("maybe"));
    assert_eq!(ask(&repo, "route auditor")["enabled"], false);
    for setting in ["git_strategy=never", "audit=false", "model_routing.cook=opus", "version=2"] {
        let before = config();
        repo.fails(&format!("shipyard init {setting}"), "invalid");
        assert_eq!(config(), before);
    }
}

#[test]
fn a_row_that_is_appended_is_open_and_one_that_is_moved_is_resolved() {
    let row = "| 7 | auditor | medium | 2026-02-04 | The cache has no limit |";
    for appended in [format!("{row}\n"), format!("\n{row}"), format!("{row}\r\n\r\n")] {
        let repo = started();
        ask(&repo, "issues --add Slow");
        append(&repo, "ISSUES.md", &appended);
        let open = || column(&ask(&repo, "issues")["issues"], "id");
        assert_eq!(open(), json!(["1", "7"]));
        write(&repo, "--position Later");
        let text = file(&repo, "ISSUES.md");
        has(&text, &[row]);
        assert!(text.find(row) < text.find("## Resolved"), "{text}");
        assert_eq!(repo.ok("finding list")[1]["text"], "The cache has no limit");
        repo.ok("verify");

        let without_row = text.lines().filter(|line| *line != row).collect::<Vec<_>>().join("\n");
        repo.put(".shipyard/ISSUES.md", format!("{without_row}\n{row}\n"));
        for _ in 0..2 {
            assert_eq!(open(), json!(["1"]));
            write(&repo, "--position Later");
        }
    }
}

#[test]
fn a_report_is_read_as_agents_write_it() {
    for (text, passed, issues) in [
        ("## Verdict\n\nPASS\n\n### Critical\n- None\n### Important\n- None\n", true, ""),
        ("Verdict: pass\n\n- **Important:** the list is slow\n", true, "medium"),
        ("Verdict: PASS\n\n## Important Issues (1)\n\n1. The list is slow\n", true, "medium"),
        ("Verdict: PASS\n\n- [Suggestion] Name the limit\n", true, "low"),
        (
            "Verdict: FAIL\n\n| Severity | Finding |\n|-|-|\n| Important | It is slow |",
            false,
            "medium",
        ),
        ("\u{feff}## VERDICT: MINOR_ISSUES\r\n## SUGGESTIONS\r\n* Name the limit\r\n", true, "low"),
        ("Verdict: PASS\n\n## Critical\n- A save loses data\n## High\n- It hangs\n", false, "high"),
    ] {
        let repo = started();
        repo.put(".shipyard/phases/2/plans/PLAN-1.1.md", "# Store\n");
        repo.put(".shipyard/phases/2/results/SUMMARY-1.1.md", "Status: complete\n");
        repo.put(".shipyard/phases/2/results/REVIEW-1.1.md", text);
        ask(&repo, "record build --for 1.1");
        assert_eq!(ask(&repo, "record review --for 1.1")["passed"], passed, "{text}");
        assert_eq!(short(&column(&ask(&repo, "issues")["issues"], "severity")), issues, "{text}");
    }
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
fn issues_are_read_as_people_write_them() {
    let table = "| ID | Description |\n|--|--|\n";
    for (text, open, next) in [
        (
            format!("## Unresolved\n{table}| **2** | Slow |\n\n| #3 | Leak |"),
            json!(["2", "3"]),
            "4",
        ),
        (format!("## Resolved\n### Phase 1\n{table}| 5 | Slow |\n"), json!([]), "6"),
        (format!("\u{feff}{table}| 2 | Slow |\n").replace('\n', "\r\n"), json!(["2"]), "3"),
        (format!("```\n{table}| 2 | Sample |\n```\n"), json!([]), "1"),
        (
            "| # | Issue | Status |\n|-|-|-|\n| 1 | Slow | closed |\n| 2 | Leak | |\n".into(),
            json!(["2"]),
            "3",
        ),
        (
            "## Open\n### ISSUE-007 — A closed pipe\n### ISSUE-008: Leak\n".into(),
            json!(["ISSUE-007", "ISSUE-008"]),
            "9",
        ),
    ] {
        let repo = project();
        repo.put(".shipyard/ISSUES.md", &text);
        assert_eq!(column(&ask(&repo, "issues")["issues"], "id"), open, "{text}");
        assert_eq!(ask(&repo, "issues --add Typo")["added"], next, "{text}");
        assert!(file(&repo, "ISSUES.md").starts_with(&text), "{text}");
        has(&ask(&repo, "issues").to_string(), &["Typo"]);
    }
}

#[test]
fn an_issue_in_a_section_moves_whole_and_an_undone_one_goes() {
    let repo = started();
    let (slow, leak) =
        ("### ISSUE-1 — Slow\n\n- **Severity:** Suggestion\n", "### ISSUE-1 — Leak\n");
    repo.put(".shipyard/ISSUES.md", format!("## Open\n\n{slow}\n{leak}"));
    has(&context(&repo), &["2 tracked issue(s)"]);
    ask(&repo, "issues --resolve ISSUE-1 --note Cached");
    let text = file(&repo, "ISSUES.md");
    assert!(text.starts_with(&format!("## Open\n\n{leak}\n## Resolved")), "{text}");
    assert!(text.ends_with(&format!("{slow}- **Resolution:** Cached\n")), "{text}");

    ask(&repo, "issues --add Typo");
    append(&repo, "ISSUES.md", "\nA remark\n");
    repo.ok("undo");
    assert_eq!(column(&ask(&repo, "issues")["issues"], "text"), json!(["Leak"]));
    assert_eq!(repo.ok("finding list")[0]["text"], "Slow");
    has(&file(&repo, "ISSUES.md"), &["A remark"]);
    repo.ok("verify");
}

#[test]
fn commit_messages_follow_the_convention() {
    let repo = project();
    for (message, problem) in [
        ("feat(auth): add JWT rotation", ""),
        ("fix(plan-2.1): accept an empty reply", ""),
        ("test(phase-3): cover the middleware", ""),
        ("# comment\ninfra(docker): shrink the image", ""),
        ("Merge branch 'side'", ""),
        ("some work", "not of the form"),
        ("feat: Things", "scope is missing; the description starts with a capital"),
        ("fix(auth): fixed it.", "full stop; `fixed` is not imperative"),
        (&format!("fix(api): {}", "x".repeat(62)), "over 71"),
    ] {
        let ran = repo.spawn("planlog", "shipyard commit-check -", message);
        assert_eq!((ran.status, &*ran.out), (i32::from(!problem.is_empty()), ""), "{message}");
        has(&ran.err, &[problem]);
    }
}

#[test]
#[cfg(unix)]
fn the_commit_check_works_as_a_git_hook() {
    use std::os::unix::fs::PermissionsExt;
    let (repo, hook) = (started(), ".git/hooks/commit-msg");
    let planlog = env!("CARGO_BIN_EXE_planlog");
    repo.put(hook, format!("#!/bin/sh\nexec '{planlog}' shipyard commit-check \"$1\"\n"));
    fs::set_permissions(repo.root.join(hook), fs::Permissions::from_mode(0o755)).unwrap();
    let commit = |message| repo.spawn("git", &format!("commit --allow-empty -m '{message}'"), "");
    assert_eq!(["stuff", "docs(api): list errors"].map(|m| commit(m).status), [1, 0]);
}

#[test]
fn only_parallel_roles_form_a_team_and_only_when_asked() {
    let repo = project();
    let team = repo.with("SHIPYARD_TEAMS_ENABLED", "true");
    for (repo, line, mode) in [
        (&repo, "builder build", Some("agent")),
        (&team, "builder build", None),
        (&team, "builder build --mode agent", Some("agent")),
        (&team, "reviewer build --mode team", Some("team")),
        (&team, "verifier build --mode team", Some("agent")),
        (&team, "auditor build", Some("agent")),
    ] {
        assert_eq!(ask(repo, &format!("dispatch {line}"))["dispatch_mode"], json!(mode), "{line}");
    }
    let mapping = ask(&team, "dispatch mapper map-all --mode team");
    assert_eq!([&mapping["team"], &mapping["cleanup"][1]], ["shipyard-map-all", "TeamDelete"]);
}

#[test]
fn a_fork_is_hidden_like_its_source_and_goes_its_own_way() {
    let repo = started();
    ask(&repo, "discuss 2 Store --question Which --chosen redb");
    repo.ok("fork trial");
    assert_eq!(repo.git("status --porcelain"), "");
    repo.text("-p trial shipyard state-write --phase 9");
    let loaded = ask(&repo, "load -p trial");
    assert_eq!(loaded["files"][0], ".claude/plans/trial/STATE.json");
    assert_eq!([&loaded["state"]["phase"], &ask(&repo, "load")["state"]["phase"]], [9, 2]);
    has(&repo.text("cat phases/2/CONTEXT-2.md -p trial"), &["redb"]);
    repo.refused("-p trail shipyard state-write --phase 9", "not_found");
    has(&repo.text("audit"), &["nothing to report"]);
}

#[test]
fn the_guard_knows_a_plan_by_its_workflow() {
    let (phases, namesake) = (started().with("CLAUDE_CODE_SESSION_ID", "mine"), Repo::new());
    write(&phases, "--status building");
    phases.ok("fork trial");
    namesake.ok("new shipyard");
    for (repo, path, advice) in [
        (&phases, ".shipyard/STATE.json", Some("state-write")),
        (&phases, ".shipyard/.ledger/events.jsonl", Some("undo")),
        (&phases, ".shipyard/HISTORY.md", None),
        (&phases, ".shipyard/ISSUES.md", None),
        (&phases, "src/a.rs", None),
        (&phases, ".claude/plans/trial/STATE.json.bak", Some("state-write -p trial")),
        (&phases, ".claude/plans/trial/HISTORY.md", None),
        (&namesake, ".claude/plans/shipyard/HISTORY.md", Some("note")),
        (&namesake, ".claude/plans/shipyard/state.json", Some("next")),
    ] {
        let payload = json!({"hook_event_name": "PreToolUse", "session_id": "mine", "cwd": repo.root, "tool_name": "Write", "tool_input": {"file_path": path}});
        let said = repo.spawn("planlog", "hook", &payload.to_string()).out;
        assert_eq!(said.contains("deny"), advice.is_some(), "{path}");
        has(&said, advice.as_slice());
    }
}

//! What an import says of the past: statuses, dates and authors. And what it refuses to take.

use serde_json::{Value, json};

use crate::harness::*;

const FINDINGS: &str = "# Review\n\n> Date: 2026-02-07\n> Reviewer: Mia\n\n\
    | ID | Finding | Severity | Resolution |\n|-|-|-|-|\n\
    | A1 | No lock | critical | Added a lock |\n| A2 | No retry | critical | |\n\
    | A3 | No limit | critical | Open |\n";

fn finished_plan() -> Repo {
    let repo = Repo::new();
    let state = json!({
        "blueprint_version": 2, "current_stage": "archived", "archived_at": "2026-03-01",
        "regression_log": [{"from": "challenge", "to": "specify", "timestamp": "2026-02-08"}],
        "stages": {"describe": {"status": "complete"}, "specify": {"status": "complete"}},
    });
    repo.write("state.json", state.to_string());
    repo.write("spec.md", SPEC);
    repo.write("adversarial.md", FINDINGS);
    repo
}

fn statuses(repo: &Repo) -> Vec<Value> {
    let findings = repo.ok("finding list -p search");
    findings.as_array().unwrap().iter().map(|found| found["resolution"].clone()).collect()
}

#[test]
fn a_finished_plans_findings_are_open_only_if_its_files_say_so() {
    let repo = finished_plan();
    has(&repo.text("import"), &["Status unknown, and not counted as open: 1 finding."]);
    assert_eq!(statuses(&repo), [json!("fixed"), json!("unknown"), Value::Null]);
    assert_eq!(repo.ok("import")["plans"][0]["outcome"], "unchanged");
    let audit = repo.text("audit");
    has(
        &audit,
        &[
            "2026-02-07 open_critical: F3 is still open: No limit (Mia)",
            "2026-02-08 regression",
            "2026-02-07 unknown_critical: the imported files give no status for F2 (Mia)",
        ],
    );
    assert!(!audit.contains("human:"), "{audit}");

    repo.ok("reopen -p search");
    repo.ok("finding resolve F2 --as accepted --note Known -p search");
    assert_eq!(statuses(&repo)[1], "accepted");
}

#[test]
fn a_plan_under_review_keeps_its_findings_open() {
    let repo = finished_plan();
    let stages = json!({"specify": {"status": "complete"}, "challenge": {"status": "in_progress"}});
    repo.write("state.json", json!({"blueprint_version": 2, "stages": stages}).to_string());
    repo.ok("import");
    assert_eq!(statuses(&repo), [json!("fixed"), Value::Null, Value::Null]);
}

#[test]
fn a_finished_task_is_not_handed_out_again() {
    let repo = Repo::new();
    let tasks = json!({"tasks": [
        {"id": "T1", "title": "a", "status": "Completed", "dependencies": []},
        {"id": "T2", "title": "b", "status": "pending", "dependencies": ["T1"]},
    ]});
    repo.put(".gsd/specs/z/design.md", "# Design\nStatus: APPROVED\n");
    repo.put(".gsd/specs/z/task-graph.json", tasks.to_string());
    assert_eq!(repo.ok("import")["plans"][0]["recorded"]["finished"], 1);
    has(&repo.text("unit claim"), &["Claimed T2"]);
    repo.ok("verify");
}

#[test]
fn other_folders_and_files_are_refused_by_name() {
    let repo = Repo::new();
    for file in ["spec.md", "plan.md", "research.md", "tasks.md"] {
        repo.put(&format!("../other/specs/001-login/{file}"), "- [x] T001 Done\n");
    }
    repo.put("notes/todo.md", "- [ ] A task\n");
    has(
        &repo.fails("import ../other/specs/001-login", "invalid"),
        &["specs/001-login is another tool's plan"],
    );
    has(&repo.refused("import notes", "not_found"), &["notes holds no plan"]);
    has(&repo.refused("import notes/todo.md", "invalid"), &["notes/todo.md is a file"]);
    assert!(!repo.root.join(".gsd").exists());
}

#[test]
fn a_spec_keeps_its_finished_units_and_tells_what_was_not_taken() {
    let repo = Repo::new();
    let stages = json!({"describe": {"status": "complete"}, "specify": {"status": "complete"},
        "execute": {"status": "in_progress"}});
    repo.write("state.json", json!({"blueprint_version": 2, "stages": stages}).to_string());
    repo.write(
        "spec.md",
        "## Work Units\n| ID | Task | Depends on | Status |\n|-|-|-|-|\n\
         | W1 | Dig | None | Done |\n| W2 | Sow | None | |\n\n- W3: Reap\n",
    );
    has(&repo.text("import --dry-run"), &["Finished already: 1 task.", "spec.md: line 7 looks"]);
    let unread = &repo.ok("import")["plans"][0]["unread"][0];
    assert_eq!((&unread["file"], &unread["line"]), (&json!("spec.md"), &json!(7)));
    has(&repo.text("unit claim"), &["Claimed W2"]);
}

fn project_with_issues(issues: &str) -> Repo {
    let repo = Repo::new();
    let state = json!({"schema": 3, "phase": 1, "position": "Wave 1", "status": "ready"});
    repo.put(".shipyard/STATE.json", state.to_string());
    repo.put(".shipyard/ROADMAP.md", "## Phase 1: Sow\n## Phase 1.1: Weed\n");
    repo.put(".shipyard/ISSUES.md", issues);
    repo
}

#[test]
fn an_issue_has_the_date_and_the_source_of_its_file() {
    let repo = project_with_issues(
        "### ISSUE-1: Rot\n- Severity: Critical\n- Source: auditor\n- Date: 2026-03-16\n\
         ### ISSUE-2: Mice\n- Severity: Critical\n",
    );
    has(&repo.text("import"), &["ROADMAP.md: line 2 looks like a task"]);
    has(&repo.run("next").err, &["in ROADMAP.md, line 2 looks like a task"]);
    has(
        &repo.text("audit"),
        &[
            "2026-03-16 open_critical: F1 is still open: Rot (auditor)",
            "no date    open_critical: F2 is still open: Mice (author unknown)",
        ],
    );
}

#[test]
fn an_issue_with_no_id_is_resolved_by_its_words() {
    let repo = project_with_issues(
        "# Issues\n- Low: Moths eat row 2\n  - at night\n- Low: Mice eat seed\n\n\
         ## High: Seeds rot\nIn the damp.\n",
    );
    repo.ok("import");
    has(&repo.refused("shipyard issues --resolve 2", "not_found"), &["no open issue 2"]);
    has(&repo.refused("shipyard issues --resolve eat", "invalid"), &["2 open issues say"]);
    assert_eq!(repo.ok("shipyard issues --resolve moths")["resolved"], "Moths eat row 2");
    repo.ok("shipyard issues --resolve rot --note Dried");
    let open = json!({"issues": [{"id": null, "severity": "low", "text": "Mice eat seed"}]});
    assert_eq!(repo.ok("shipyard issues"), open);
    let text = std::fs::read_to_string(repo.root.join(".shipyard/ISSUES.md")).unwrap();
    let (_, resolved) = text.split_once("## Resolved Issues").unwrap();
    has(resolved, &["row 2\n  - at night\n", "In the damp.\n- **Resolution:** Dried\n"]);
    repo.ok("verify");
}

#[test]
fn issues_in_utf16_are_read_and_kept() {
    let repo = project_with_issues("");
    let text = "\u{feff}### ISSUE-1: Мыши\r\n- Severity: low\r\n";
    let bytes: Vec<_> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    repo.put(".shipyard/ISSUES.md", bytes);
    repo.ok("import");
    assert_eq!(repo.ok("shipyard issues")["issues"][0]["text"], "Мыши");
}

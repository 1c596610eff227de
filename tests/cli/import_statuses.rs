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
            "no date    unknown_critical: the imported files give no status for F2 (author unknown)",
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
        repo.put(&format!("specs/001-login/{file}"), "- [x] T001 Done\n");
    }
    repo.put("notes/todo.md", "- [ ] A task\n");
    has(
        &repo.fails("import specs/001-login", "invalid"),
        &["specs/001-login looks like a spec-kit"],
    );
    has(&repo.refused("import notes", "not_found"), &["notes holds no plan"]);
    has(&repo.refused("import notes/todo.md", "invalid"), &["notes/todo.md is a file"]);
    assert!(!repo.root.join(".gsd").exists());
}

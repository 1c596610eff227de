//! The design and brainstorm workflows, and a team's own.

use serde_json::json;

use crate::harness::*;

const DESIGN: &str = include_str!("../../crates/workflow/src/flows/design/design.md");
const TASKS: &str = r#"{"feature": "csv", "tasks": [{"id": "T1", "title": "Writer", "level": 1, "dependencies": []}]}"#;

fn may_edit(repo: &Repo, path: &str) -> bool {
    let payload = json!({"hook_event_name": "PreToolUse", "session_id": "mine", "cwd": repo.root, "tool_name": "Write", "tool_input": {"file_path": path}});
    repo.spawn("planlog", "hook", &payload.to_string()).out.is_empty()
}

fn at_sign_off() -> Repo {
    let repo = Repo::new().with("CLAUDE_CODE_SESSION_ID", "mine");
    let editable =
        || [".gsd/specs/csv/requirements.md", "src/a.rs"].map(|path| may_edit(&repo, path));
    repo.ok("new csv --workflow design");
    assert_eq!(editable(), [false, false]);
    repo.ok("complete");
    assert_eq!(editable(), [true, false]);
    repo.refused("complete", "not_ready");
    repo.put(".gsd/specs/csv/requirements.md", "Export rows.");
    assert_eq!(repo.ok("complete")["gate"]["kind"], "approval");
    assert_eq!(repo.ok("answer approve")["gate"]["kind"], "stop");
    assert_eq!(editable(), [false, false]);
    repo.refused("complete", "at_gate");
    repo.ok("answer continue");
    repo.put(".gsd/specs/csv/design.md", DESIGN);
    assert_eq!(repo.ok("complete")["gate"]["on"], "Architecture");
    repo
}

#[test]
fn each_role_signs_off_and_a_change_ends_the_approval() {
    let repo = at_sign_off();
    assert_eq!(repo.ok("decisions")[0]["topic"], "Topic");
    assert_eq!(repo.ok("answer approve --on engineering")["gate"]["on"], "Architecture");
    assert!(!may_edit(&repo, "src/a.rs"));
    repo.put(".gsd/specs/csv/design.md", DESIGN.replace("Option 1", "Option 2"));
    has(&repo.refused("answer approve", "not_ready"), &["design.md has changed"]);
    repo.ok("save");
    assert_eq!(repo.ok("decisions").as_array().unwrap().len(), 2);
    repo.ok("answer approve");
    assert_eq!(repo.ok("answer approve")["stage"], "execute");
    assert!(may_edit(&repo, "src/a.rs"));
    assert_eq!(repo.ok("unit claim")["unit"], "TASK-001");

    repo.put(".gsd/specs/csv/task-graph.json", TASKS);
    repo.refused("unit claim", "not_ready");
    assert_eq!(repo.ok("save")["state"], "waiting");
    repo.refused("unit claim", "at_gate");
    (0..2).for_each(|_| _ = repo.ok("answer approve"));
    assert_eq!(repo.ok("unit claim")["unit"], "T1");
    let audit = repo.text("audit");
    assert!(audit.contains("lapsed_approval") && !audit.contains("rule_violation"), "{audit}");
}

#[test]
fn sign_offs_from_two_clones_both_count() {
    let a = at_sign_off();
    a.commit();
    let b = a.clone_as("b").with("PLANLOG_ACTOR", "human:other");
    a.ok("answer approve --on Architecture");
    b.ok("answer approve --on Engineering");
    a.exchange(&b);
    assert_eq!(a.ok("complete")["stage"], "execute");
}

#[test]
fn its_folder_is_forked_rebuilt_and_verified_like_any_other() {
    let repo = at_sign_off();
    repo.commit();
    let (folder, fork) = (repo.root.join(".gsd/specs/csv"), repo.root.join(".gsd/specs/other"));
    let before = tree(&folder);
    std::fs::remove_dir_all(&folder).unwrap();
    repo.ok("rebuild -p csv");
    assert!(tree(&folder) == before);
    repo.ok("fork other --at 3");
    assert!(fork.join("requirements.md").exists() && !repo.root.join(".claude").exists());
    repo.ok("verify --since HEAD");
}

#[test]
fn existing_folders_are_imported_as_far_as_their_documents_go() {
    let repo = Repo::new();
    repo.put(".gsd/specs/early/requirements.md", "**Status: APPROVED**\n");
    repo.put(".gsd/specs/draft/design.md", format!("- **Status**: DRAFT\n{DESIGN}"));
    repo.put(".gsd/specs/late/design.md", "- **Status**: APPROVED\n");
    repo.put(".gsd/specs/late/task-graph.json", TASKS);
    repo.ok("import");
    for (name, stage) in [("early", "stop"), ("draft", "sign_off"), ("late", "execute")] {
        assert_eq!(repo.ok(&format!("status -p {name}"))["stage"], stage);
    }
    assert_eq!(repo.ok("unit claim -p late")["unit"], "T1");
    assert_eq!(repo.ok("decisions -p draft").as_array().unwrap().len(), 1);
    repo.ok("verify");
}

#[test]
fn a_brainstorm_writes_only_its_issues_and_then_stops() {
    let repo = Repo::new().with("CLAUDE_CODE_SESSION_ID", "mine");
    repo.ok("new ideas --workflow brainstorm");
    for _ in 0..5 {
        assert!(!may_edit(&repo, ".gsd/specs/ideas/issues.md"));
        repo.ok("complete");
    }
    assert!(may_edit(&repo, ".gsd/specs/ideas/issues.md") && !may_edit(&repo, "src/a.rs"));
    repo.put(".gsd/specs/ideas/issues.md", "One issue.");
    repo.ok("complete");
    assert_eq!(repo.ok("complete")["gate"]["kind"], "stop");
    assert!(!may_edit(&repo, "src/a.rs"));
    assert_eq!(repo.ok("answer finish")["state"], "complete");
}

#[test]
fn the_manuals_own_workflow_runs_and_outlives_its_settings() {
    let manual = include_str!("../../docs/reference/workflows.md");
    let table =
        manual.split("```toml\n").find(|block| block.starts_with("[workflows.rfc]")).unwrap();
    let table = table.split("```").next().unwrap();
    let repo = Repo::new();
    repo.put("planlog.toml", table.replace("purpose = \"panel\"", "purpose = \"consult\""));
    has(&repo.refused("new search --workflow rfc", "invalid"), &["needs a team stage"]);
    repo.put("planlog.toml", table);
    repo.ok("new search --workflow rfc");
    repo.put("planlog.toml", "");
    repo.put("docs/rfcs/search/rfc.md", "A proposal.");
    repo.ok("complete");
    assert_eq!(repo.ok("run --worker 'echo APPROVE'")["gate"]["on"], "Tech lead");
    assert_eq!(repo.ok("answer approve")["stage"], "build");
    assert_eq!(repo.ok("complete")["state"], "complete");
    repo.ok("verify");
}

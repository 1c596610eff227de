//! Bringing hand-kept folders in.

use std::fs;

use serde_json::json;

use crate::harness::*;

fn hand_kept() -> Repo {
    let repo = Repo::new();
    let state = json!({
        "name": "search", "blueprint_version": 2, "path": "Full", "challenge_mode": "family",
        "current_stage": "challenge", "revision": 2, "regression_count": 1, "team": {"size": 3},
        "regression_log": [{"from": "challenge", "to": "specify", "reason": "Too vague"}],
        "stages": {
            "describe": {"status": "completed", "completed_at": "2026-03-01", "mood": "good"},
            "specify": {"status": "complete", "confidence": 0.7},
            "challenge": {"status": "in_progress"},
        },
    });
    repo.write("state.json", format!("\u{feff}{state:#}").replace('\n', "\r\n"));
    repo.write("manifest.json", r#"{"blueprint": "search", "revision": 1, "key_decisions": ["Use a trie"], "owner": "docs"}"#);
    repo.write("work-graph.json", r#"{"units": {"A": {"depends_on": []}, "B": {"depends_on": ["A"]}}, "critical_path_length": 5, "checksum": "pending"}"#);
    repo.write("spec.md", SPEC);
    repo.write("spec.diff.md", "# My own history\n");
    repo.write("spec.md.revision-2.bak", "An old backup\n");
    repo.write("adversarial.md", "### F7: Accents are dropped (HIGH)\n");
    repo.write("notes/sketch.png", [0x89, 0, 0xff]);
    repo
}

#[test]
fn a_dry_run_reports_drift_and_changes_nothing() {
    let repo = hand_kept();
    let before = tree(&repo.root);
    let report = repo.text("import --dry-run");
    has(
        &report,
        &[
            "revision as 1, but state.json has 2",
            "length as 5",
            "placeholder",
            "no confidence",
            "in 1 of 1 plan",
        ],
    );
    assert!(tree(&repo.root) == before);
    has(&repo.refused("new search", "exists"), &["planlog import"]);
}

#[test]
fn import_keeps_every_byte_and_key_and_the_plan_goes_on() {
    let repo = hand_kept();
    let originals = repo.files();
    repo.ok("import");
    let imported = repo.files();
    assert_eq!(repo.ok("import")["plans"][0]["outcome"], "unchanged");
    assert!(repo.files() == imported);
    assert_eq!(
        repo.text("cat state.json --original").as_bytes(),
        originals[std::path::Path::new("state.json")]
    );
    assert_eq!(repo.ok("finding list")[0]["alias"], "F7");
    assert_eq!(repo.json("manifest.json")["owner"], "docs");

    repo.ok("back --reason Again");
    repo.advance("execute");
    repo.ok("verify");
    let state = repo.json("state.json");
    assert_eq!(
        (&state["team"], &state["stages"]["describe"]["mood"]),
        (&json!({"size": 3}), &json!("good"))
    );
    assert_eq!(
        (&state["challenge_mode"], &state["regression_count"]),
        (&json!("family"), &json!(2))
    );
    assert!(
        repo.read("spec.diff.md").starts_with("# My own history\n\n## Revision 2 → Revision 3")
    );
    let now = repo.files();
    let blobs = planlog_format::Segment::parse(repo.journal().as_bytes()).blobs;
    let kept: Vec<_> = now.values().chain(blobs.iter().map(|blob| &blob.bytes)).collect();
    assert!(originals.values().all(|bytes| kept.contains(&bytes)));
}

#[test]
fn a_pre_v2_plan_gets_the_migrations_defaults() {
    let repo = Repo::new();
    repo.write(
        "state.json",
        r#"{"name": "search", "current_stage": 2, "stages": {"describe": {"status": "complete"}}}"#,
    );
    assert_eq!(repo.ok("import")["plans"][0]["migrated"], true);
    let state = repo.json("state.json");
    assert_eq!(
        [&state["challenge_mode"], &state["stage"], &state["stages"]["premortem"]["status"]],
        ["vanilla", "specify", "skipped"]
    );
    assert_eq!(
        (&state["blueprint_version"], &state["empirica_session_id"]),
        (&json!(2), &json!(null))
    );
}

#[test]
fn a_second_import_adopts_edits_but_not_a_stale_file() {
    let repo = Repo::reach("premortem");
    let outdated = repo.read("state.json");
    repo.ok("skip --reason Small");
    repo.write("state.json", outdated);
    assert_eq!(repo.ok("import")["plans"][0]["outcome"], "unchanged");

    let mut state = repo.json("state.json");
    state["stages"]["review"] = json!({"status": "complete", "confidence": 0.6});
    repo.write("state.json", state.to_string());
    let notice = repo.run("rebuild").err;
    assert_eq!(repo.ok("status")["stage"], "review");
    let adopt = notice.split('`').find_map(|part| part.strip_prefix("planlog ")).unwrap();
    assert_eq!(repo.ok(adopt)["plans"][0]["stage"], "test");

    state["stages"]["test"] = json!({"status": "skipped", "skip_reason": "By hand"});
    repo.write("state.json", state.to_string());
    assert_eq!(repo.ok("import")["plans"][0]["stage"], "execute");
    assert_eq!(repo.ok("log -n 1")[0]["event"]["channel"], "import");
    repo.ok("verify");
}

fn leave(folder: &std::path::Path) {
    fs::remove_dir_all(folder.join(".ledger")).unwrap();
    fs::remove_file(folder.join("HISTORY.md")).unwrap();
}

#[test]
fn a_plan_that_left_can_come_back() {
    let repo = Repo::revised();
    let place = |status: serde_json::Value| ["stage", "revision"].map(|key| status[key].clone());
    let before = place(repo.ok("status"));
    leave(&repo.path(""));
    fs::remove_file(repo.path(".gitignore")).unwrap();
    repo.commit();
    repo.clone_as("other").ok("import --dry-run");
    repo.ok("import");
    assert_eq!(place(repo.ok("status")), before);
    assert!(!repo.root.join(".git/planlog/salvage/ledger-1.redb").exists());
    repo.ok("verify");
}

#[test]
fn a_plan_that_left_keeps_its_workflow_and_its_place() {
    let repo = Repo::new();
    repo.ok("new search --workflow design");
    repo.put(".gsd/specs/search/requirements.md", "# Search\n\nStatus: APPROVED\n");
    leave(&repo.root.join(".gsd/specs/search"));
    repo.ok("import");
    let status = repo.ok("status");
    assert_eq!((&status["workflow"], &status["stage"]), (&json!("design"), &json!("stop")));
    assert!(!repo.root.join(".claude").exists());
    repo.ok("verify");
}

#[test]
fn an_interrupted_import_is_finished_by_the_next() {
    for written in [&[][..], &[".ledger"], &[".ledger", "state.json"]] {
        let repo = hand_kept();
        let originals = repo.files();
        repo.ok("import");
        let complete = repo.files();
        fs::remove_dir_all(repo.path("")).unwrap();
        let partial = complete
            .iter()
            .filter(|(file, _)| written.iter().any(|prefix| file.starts_with(prefix)));
        originals
            .iter()
            .chain(partial)
            .for_each(|(file, bytes)| repo.write(file.to_str().unwrap(), bytes));
        repo.ok("import");
        repo.ok("verify");
        assert_eq!(repo.ok("status")["events"], 2, "{written:?}");
    }
}

#[test]
fn a_folder_that_cannot_be_read_is_left_alone_and_stops_no_other() {
    let repo = hand_kept();
    repo.write("../broken/state.json", "{\n<<<<<<< a\n=======\n>>>>>>> b\n");
    let ran = repo.run("import");
    assert!(
        ran.status == 1 && ran.err.contains("state.json has merge-conflict markers, from line 2")
    );
    assert_eq!(tree(&repo.path("../broken")).len(), 1);
    assert_eq!(repo.ok("list")[0]["plan"], "search");
}

#[test]
fn a_folder_elsewhere_is_copied_in_and_left_as_it_is() {
    let (source, repo) = (hand_kept(), Repo::new());
    let (before, line) = (source.files(), format!("import '{}'", source.root.display()));
    assert_eq!(repo.ok(&format!("{line} --dry-run"))["plans"][0]["stage"], "challenge");
    assert!(!repo.path("").exists());
    assert_eq!(repo.ok(&line)["plans"][0]["outcome"], "imported");
    assert_eq!(repo.ok(&line)["plans"][0]["outcome"], "unchanged");
    assert!(source.files() == before);
}

#[test]
fn a_halted_or_blocked_plan_imports_as_such() {
    for (stage, state, way_on) in [
        (json!({"execute": {"status": "halted"}}), "halted", "answer override --reason Fine"),
        (json!({"challenge": {"status": "blocked"}}), "blocked", "finding resolve F2 --note Fine"),
        (
            json!({"challenge": {"status": "blocked_pending_resolution", "blocking_finding": "F7"}}),
            "blocked",
            "finding resolve F1 --note Fine",
        ),
    ] {
        let repo = hand_kept();
        let mut file = json!({"blueprint_version": 2, "current_stage": 3, "stages": stage});
        file["stages"]["specify"] = json!({"status": "complete"});
        repo.write("state.json", file.to_string());
        assert_eq!(repo.ok("import")["plans"][0]["state"], state);
        assert_eq!(repo.ok(way_on)["state"], "active");
    }
}

#[test]
fn adopting_an_old_edit_does_not_take_the_plan_back() {
    let repo = Repo::reach("specify");
    repo.edit("state.json", r#""revision": 1,"#, r#""revision": 1, "team": "docs","#);
    let notice = repo.run("complete --confidence 0.9").err;
    repo.advance("premortem");
    let adopt = notice.split('`').find_map(|part| part.strip_prefix("planlog ")).unwrap();
    assert_eq!(repo.ok(adopt)["plans"][0]["stage"], "premortem");
    assert_eq!(
        (repo.rail(), &repo.json("state.json")["team"]),
        ("ccccippp".into(), &json!("docs"))
    );
}

#[test]
fn an_adopted_regression_is_a_whole_one() {
    let repo = Repo::reach("edge_cases");
    let mut state = repo.json("state.json");
    for (stage, status) in [
        ("specify", "in_progress"),
        ("challenge", "needs_revalidation"),
        ("edge_cases", "needs_revalidation"),
    ] {
        state["stages"][stage]["status"] = json!(status);
    }
    state["revision"] = json!(2);
    state["regression_log"] =
        json!([{"from_stage": "edge_cases", "to_stage": "specify", "reason": "By hand"}]);
    repo.write("state.json", state.to_string());
    repo.append("spec.md", "\n## Limits\nNone.\n");
    repo.ok("import");
    repo.ok("complete --confidence 0.9");
    repo.refused("complete --confidence 0.9", "not_ready");
    assert_eq!(repo.read("spec.md.revision-1.bak"), SPEC);
    has(
        &repo.read("spec.diff.md"),
        &["## Revision 1 → Revision 2\n- Trigger: By hand", "Sections added: Limits"],
    );
}

#[test]
fn of_two_folders_with_one_name_neither_is_passed_over() {
    let repo = Repo::new();
    for place in ["one", "two"] {
        repo.put(&format!("{place}/search/state.json"), r#"{"current_stage": 1}"#);
    }
    let ran = repo.run("import one/search two/search");
    assert_eq!(ran.status, 1);
    has(&ran.out, &["two folders are named search"]);
    assert!(!repo.path("").exists());
}

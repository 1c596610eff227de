//! Names, choosing among plans, pausing and closing, and decisions.

use std::fs;

use serde_json::json;

use crate::harness::*;

#[test]
fn a_taken_name_is_never_overwritten() {
    let repo = Repo::reach("execute");
    let before = repo.files();
    assert_eq!(repo.ok("new search")["stage"], "execute");
    repo.refused("new search --challenge team", "exists");
    repo.refused("new Search", "exists");
    assert!(repo.files() == before);

    repo.put("src/words.rs", "// built");
    repo.ok("complete --confidence 0.9");
    has(&repo.refused("new search", "exists"), &["new search-2", "status -p search", "--archive"]);
    assert_eq!(repo.ok("new search --archive")["events"], 1);
    let old = repo.ok("list --all")[1]["plan"].as_str().unwrap().to_owned();
    assert!(old.starts_with("search-archived-"));
    assert_eq!(repo.read(&format!("../{old}/spec.md")), SPEC);
    repo.ok("verify");
}

#[test]
fn a_new_plan_inherits_nothing_from_a_deleted_one() {
    let repo = Repo::reach("challenge");
    fs::remove_dir_all(repo.path("")).unwrap();
    has(&repo.refused("status -p search", "not_found"), &["rebuild -p search"]);
    repo.write("spec.md", "A draft");
    assert_eq!(repo.ok("new search")["events"], 1);
    assert_eq!(repo.read("spec.md"), "A draft");
}

#[test]
fn a_renamed_or_copied_folder_is_a_plan_of_its_own() {
    let repo = Repo::reach("challenge");
    for (file, bytes) in repo.files() {
        repo.write(&format!("../副本 two/{}", file.display()), bytes);
    }
    fs::rename(repo.path(""), repo.path("../find")).unwrap();
    repo.ok("note only-here -p '副本 two'");
    assert!(!repo.text("log -p find").contains("only-here"));
    repo.ok("rebuild");
    repo.ok("verify");
    has(&repo.text("cat state.json -p find"), &[r#""name": "find""#]);
    has(&repo.text("next -p '副本 two'"), &["-p '副本 two'"]);
}

#[test]
fn the_only_open_plan_needs_no_name() {
    let repo = Repo::new();
    repo.refused("status", "not_found");
    assert!(!repo.root.join(".git/planlog").exists(), "a stray read left a store");
    for line in
        ["new done", "triage --steps 1", "complete --confidence 1", "complete --confidence 1"]
    {
        repo.ok(line);
    }
    assert_eq!(repo.ok("status")["state"], "complete");
    repo.ok("new dropped");
    repo.ok("abandon --reason No");
    repo.refused("status", "ambiguous");
    repo.ok("new search");
    assert!(repo.text("resume").starts_with("search"));
    repo.ok("new other");
    has(&repo.refused("note Which", "ambiguous"), &["other, search"]);
    repo.refused("status -p sea", "not_found");
    assert_eq!(repo.with("PLANLOG_PLAN", "other").ok("status")["plan"], "other");
    assert_eq!(
        [repo.ok("list"), repo.ok("list --all")].map(|list| list.as_array().unwrap().len()),
        [2, 4]
    );
}

#[test]
fn stopping_holds_moves_but_not_the_record() {
    let repo = Repo::reach("specify");
    for (stop, state, code, start) in [
        ("pause", "paused", "paused", "resume"),
        ("abandon --reason No", "abandoned", "closed", "reopen"),
        ("archive", "archived", "closed", "reopen"),
    ] {
        assert_eq!(repo.ok(stop)["state"], state);
        assert_eq!(repo.json("state.json")["current_stage"] == "archived", state == "archived");
        has(&repo.refused("skip --reason No", code), &[start]);
        repo.ok("note Later --kind mistake");
        assert_eq!(repo.ok(start)["state"], "active");
    }
    repo.refused("reopen", "invalid");
    assert_eq!(repo.ok("status")["events"], repo.ok("resume")["events"]);
    repo.advance("execute");
    repo.put("src/words.rs", "// built");
    repo.ok("complete --confidence 1");
    assert_eq!(repo.ok("reopen")["stage"], "execute");
}

#[test]
fn a_superseded_decision_stays_on_record() {
    let repo = Repo::reach("specify");
    assert_eq!(
        repo.ok("decide Index --chosen Trie --reason Small --rejected Hash --rejected List")["decision"],
        "D1"
    );
    repo.refused("decide Index --chosen ' ' --reason Small", "invalid");
    repo.refused("decide Index --chosen Hash --reason Fast --supersedes D7", "not_found");
    repo.ok("decide Index --chosen Hash --reason Fast --supersedes D1");
    let decisions = repo.ok("decisions");
    assert_eq!(
        (&decisions[0]["superseded_by"], &decisions[0]["rejected"]),
        (&json!("D2"), &json!(["Hash", "List"]))
    );
    assert_eq!(repo.json("manifest.json")["decisions"][0]["chosen"], "Hash");
    has(&repo.text("show D2"), &["Because: Fast"]);
}

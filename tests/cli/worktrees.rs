//! A worktree is a checkout like any other, and claims reach across all of a clone's.

use std::fs;

use crate::harness::*;

fn with_worker(stage: &str) -> (Repo, Repo) {
    let repo = Repo::reach(stage);
    repo.commit();
    repo.git("worktree add -qb worker ../worker");
    let worker = repo.at("../worker");
    (repo, worker)
}

#[test]
fn each_worktree_reads_and_writes_its_own_files() {
    let (repo, worker) = with_worker("challenge");
    repo.ok("note in-main");
    repo.commit();
    let before = repo.files();
    worker.ok("note in-worker");
    worker.ok("new own");
    for line in ["status -p search", "list", "verify", "rebuild"] {
        worker.ok(line);
    }
    assert!(!worker.text("log -p search").contains("in-main"));
    assert!(repo.files() == before && !repo.log().contains("in-worker"));
    assert_eq!(repo.ok("list").as_array().unwrap().len(), 1);

    worker.commit();
    repo.git("merge -q --no-edit worker");
    has(&repo.text("log -p search"), &["in-main", "in-worker"]);
    repo.ok("verify");
}

#[test]
fn a_plan_that_git_does_not_track_is_borrowed_from_the_main_checkout() {
    let repo = Repo::new();
    repo.commit();
    repo.git("worktree add -qb worker ../worker");
    let worker = repo.at("../worker");
    repo.ok("new search");
    has(&worker.run("note from-worker").err, &["acts on its files in"]);
    has(&repo.read("HISTORY.md"), &["from-worker"]);
    assert!(!worker.path("").exists());
    has(&worker.text("verify"), &["no plans"]);

    repo.commit();
    worker.refused("note again", "not_found");
}

#[test]
fn what_a_removed_worktree_never_committed_is_missed_in_the_main_checkout() {
    let (repo, worker) = with_worker("challenge");
    worker.ok("note committed");
    worker.commit();
    repo.git("merge -q worker");
    worker.ok("note uncommitted");
    repo.git("worktree remove --force ../worker");
    has(&repo.run("status").err, &["lost 1 event"]);
    assert!(!repo.log().contains("uncommitted"));
    repo.ok("rebuild");
    has(&repo.journal(), &["uncommitted"]);
}

#[test]
fn a_unit_that_is_taken_elsewhere_is_not_handed_out() {
    let (repo, worker) = with_worker("execute");
    worker.ok("unit claim W1 --actor agent:w");
    has(&repo.refused("unit claim W1", "claimed"), &["agent:w", "branch worker"]);
    let status = repo.ok("status");
    assert_eq!(status["elsewhere"][0]["unit"], "W1", "{status}");
    assert_eq!(repo.ok("unit ready"), serde_json::json!([]));

    worker.ok("unit done W1 --actor agent:w");
    worker.commit();
    repo.git("worktree remove ../worker");
    has(&repo.refused("unit claim", "needs_merge"), &["branch worker"]);
    has(&repo.text("status"), &["branch worker"]);

    // Once the branch is gone, so is its work.
    let head = repo.git("rev-parse worker");
    repo.git("branch -qD worker");
    assert_eq!(repo.ok("unit ready")[0]["id"], "W1");
    repo.git(&format!("branch worker {head}"));
    repo.git("merge -q --squash worker");
    assert_eq!(repo.ok("unit claim")["unit"], "W2");
}

#[test]
fn a_claim_that_is_released_from_another_worktree_ends_in_both() {
    let (repo, worker) = with_worker("execute");
    worker.ok("unit claim W1 --actor agent:w");
    repo.ok("unit release W1 --reason Stuck");
    assert_eq!(repo.ok("unit claim")["unit"], "W1");
    assert_ne!(worker.run("unit done W1 --actor agent:w").status, 0);
}

#[test]
fn a_worktree_that_is_cut_off_from_its_repository_refuses_claims() {
    let (repo, worker) = with_worker("execute");
    fs::rename(&repo.root, repo.root.with_file_name("moved")).unwrap();
    let mut worker = worker;
    worker.root = repo.root.with_file_name("worker");
    has(&worker.run("status").err, &["out of reach"]);
    has(&worker.refused("unit claim W1", "not_allowed"), &["other claims"]);
}

#[test]
fn a_copy_of_the_repository_leaves_the_original_alone() {
    let repo = Repo::reach("challenge");
    assert_eq!(repo.spawn("cp", "-R . ../copy", "").status, 0);
    repo.at("../copy").ok("note in-copy");
    assert!(!repo.log().contains("in-copy"));
}

#[test]
fn bare_repositories_and_submodules_have_their_store_in_gits_directory() {
    let repo = Repo::reach("challenge");
    repo.commit();
    repo.git("clone -q --bare . ../bare.git");
    for name in ["one", "two"] {
        repo.at("../bare.git").git(&format!("worktree add -qb {name} ../{name}"));
        repo.at(&format!("../{name}")).ok(&format!("note from-{name}"));
    }
    assert!(!repo.at("../one").log().contains("from-two"));
    assert!(repo.root.join("../bare.git/planlog/ledger.redb").exists());

    repo.git("-c protocol.file.allow=always submodule -q add ../bare.git inner");
    repo.at("inner").ok("note in-submodule");
    assert!(
        repo.root.join(".git/modules/inner/planlog/ledger.redb").exists()
            && !repo.log().contains("in-submodule")
    );
}

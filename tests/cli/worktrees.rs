//! Worktrees share a store, and each plan has one home among them.

use crate::harness::*;

fn with_worker() -> (Repo, Repo) {
    let repo = Repo::reach("challenge");
    repo.commit();
    repo.git("worktree add -qb worker ../worker");
    let worker = repo.at("../worker");
    (repo, worker)
}

#[test]
fn a_worktree_acts_on_the_homes_files_and_says_so() {
    let (repo, worker) = with_worker();
    repo.append("spec.md", "Amended at home.\n");
    has(&worker.run("note from-worker").err, &["search lives in"]);
    has(&repo.read("HISTORY.md"), &["from-worker"]);
    worker.ok("note again");
    assert_eq!(worker.git("status --porcelain"), "");
    worker.ok("new own");
    assert_eq!(repo.ok("list").as_array().unwrap().len(), 2);
    assert!(!repo.path("../own").exists());
}

#[test]
fn a_write_from_elsewhere_is_refused_if_it_would_mislead() {
    let (repo, worker) = with_worker();
    worker.append("spec.md", "Edited in the wrong place.\n");
    has(&worker.refused("save", "elsewhere"), &["home --here"]);
    worker.git("checkout .");

    worker.ok("note first");
    repo.git("stash -q");
    has(&worker.refused("note second", "elsewhere"), &["1 event"]);
    repo.git("stash pop -q");
    worker.ok("note second");
    repo.git("stash -q");
    worker.refused("note third", "elsewhere");
    repo.ok("status");
    worker.ok("note third");
}

#[test]
fn the_home_can_move_and_falls_back_when_it_is_removed() {
    let (repo, worker) = with_worker();
    repo.append("spec.md", "Amended at home.\n");
    repo.ok("note committed-at-home");
    repo.commit();
    worker.ok("home --here");
    has(&worker.read("spec.md"), &["Amended at home."]);
    repo.ok("note uncommitted");
    has(&worker.read("HISTORY.md"), &["committed-at-home", "uncommitted"]);
    assert_eq!(repo.git("status --porcelain"), "");

    repo.git("worktree remove --force ../worker");
    repo.ok("note back");
    has(&repo.read("HISTORY.md"), &["uncommitted", "back"]);
    assert_eq!(repo.ok("home")["home"], repo.root.to_str().unwrap());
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
    has(&repo.at("../one").read("HISTORY.md"), &["from-one", "from-two"]);
    assert!(repo.root.join("../bare.git/planlog/ledger.redb").exists());

    repo.git("-c protocol.file.allow=always submodule -q add ../bare.git inner");
    repo.at("inner").ok("note in-submodule");
    assert!(
        repo.root.join(".git/modules/inner/planlog/ledger.redb").exists()
            && !repo.log().contains("in-submodule")
    );
}

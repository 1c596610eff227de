//! Claims: one winner, no shared files, dead workers, and specs that change under way.

use std::collections::{BTreeMap, BTreeSet};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::Stdio;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use serde_json::{Value, json};

use crate::harness::*;

const UNITS: &str = "\
| A | Store | `src/store/` | - | `test -f src/store/mod.rs` |
| B | Index | `src/store/index.rs` | - | - |
| C | Help | `docs/*.md` | - | - |
| D | Wire | `src/main.rs` | A, B | - |
";

pub fn executing(rows: &str) -> Repo {
    let repo = Repo::new();
    repo.ok("new search");
    repo.ok("triage --steps 5");
    repo.ok("complete --confidence 0.8");
    let head = "# Spec\n\n## Work Units\n\n| ID | Description | Files | Dependencies | Verification |\n|-|-|-|-|-|\n";
    repo.write("spec.md", format!("{head}{rows}"));
    assert_eq!(repo.ok("complete --confidence 0.8")["stage"], "execute");
    repo.commit();
    repo
}

fn ready(repo: &Repo) -> Vec<Value> {
    repo.ok("unit ready").as_array().unwrap().iter().map(|unit| unit["id"].clone()).collect()
}

#[test]
fn a_unit_waits_for_its_dependencies_and_for_its_files() {
    let repo = executing(UNITS);
    let (one, two) =
        (repo.with("PLANLOG_ACTOR", "agent:one"), repo.with("PLANLOG_ACTOR", "agent:two"));
    assert_eq!(ready(&repo), ["A", "B", "C"]);
    let won = one.ok("unit claim");
    assert_eq!(won["unit"], "A");
    has(
        won["brief"].as_str().unwrap(),
        &["A: Store", "src/store/", "unit done A --check --note TEXT --actor agent:one"],
    );
    assert_eq!(ready(&repo), ["C"]);
    has(&two.refused("unit claim b", "not_ready"), &["shares src/store/index.rs with A"]);
    has(&two.refused("unit claim D", "not_ready"), &["waits for A, B"]);
    has(&two.refused("unit claim A", "claimed"), &["agent:one"]);
    two.refused("unit done A", "claimed");
    two.refused("unit done C", "not_ready");
    has(&repo.text("status"), &["A is held by agent:one, for"]);
    assert_eq!(repo.json("work-graph.json")["nodes"][0]["status"], "in_progress");
    repo.refused("complete --confidence 0.9", "not_ready");

    one.ok("unit done A");
    one.refused("unit done A", "not_ready");
    for unit in ["B", "C", "D"] {
        assert_eq!(two.ok("unit claim")["unit"], unit);
        two.ok(&format!("unit done {unit}"));
    }
    two.refused("unit claim", "none_left");
    assert_eq!(repo.ok("complete --confidence 0.9")["state"], "complete");
    assert!(!repo.text("audit").contains("rule_violation"));
}

#[test]
fn a_dead_workers_claim_is_taken_over_and_a_failed_unit_is_not_handed_out() {
    let repo = executing(UNITS);
    let (one, two) =
        (repo.with("PLANLOG_ACTOR", "agent:one"), repo.with("PLANLOG_ACTOR", "agent:two"));
    assert_eq!(one.ok("unit claim --key k")["unit"], one.ok("unit claim --key k")["unit"]);
    two.refused("unit claim A --take-over --older-than 3600 --reason Dead", "claimed");
    two.refused("unit release A", "claimed");
    assert_eq!(two.ok("unit claim --take-over --older-than 0 --reason Dead")["unit"], "A");
    one.refused("unit done A", "claimed");
    has(&repo.text("audit"), &["A from agent:one: Dead"]);

    two.ok("unit fail A --reason 'No disk'");
    assert_eq!(ready(&repo), ["B", "C"]);
    repo.ok("unit release A");
    has(&one.text("unit claim A"), &["An earlier attempt failed: No disk"]);
}

#[test]
fn done_records_the_commit_the_files_and_the_check() {
    let repo = executing(UNITS);
    repo.git("worktree add -qb worker ../worker");
    let worker = repo.at("../worker");
    worker.put("dirty-before.txt", "x");
    worker.ok("unit claim A");
    has(&worker.fails("unit done A --check", "check_failed"), &["exit status: 1"]);
    worker.put("src/store/mod.rs", "");
    worker.put("src/main.rs", "");
    worker.git("add src");
    worker.git("commit -qm work");
    worker.put("notes.txt", "");
    let done = worker.ok("unit done A --check");
    assert_eq!(done["commit"], worker.git("rev-parse HEAD").trim());
    assert_eq!(done["files"], json!(["notes.txt", "src/main.rs", "src/store/mod.rs"]));
    assert_eq!(done["outside"], json!(["notes.txt", "src/main.rs"]));
    assert!(done["check"]["failure"].is_null());
    has(&worker.text("audit"), &["failed_check", "A changed notes.txt, src/main.rs"]);

    // Another unit's work, merged in or going on in the same checkout, is not this one's.
    repo.ok("unit claim B");
    repo.ok("unit claim C --actor agent:other");
    worker.git("add .claude");
    worker.git("commit -qm done");
    repo.git("merge -q worker");
    repo.put("docs/a.md", "");
    assert_eq!(repo.ok("unit done B")["outside"], json!([]));
    repo.refused("unit done C --check --actor agent:other", "not_found");
}

#[test]
fn a_changed_spec_keeps_what_did_not_change_and_a_stale_one_holds_work_back() {
    let repo = executing(UNITS);
    for unit in ["A", "B"] {
        repo.ok(&format!("unit claim {unit}"));
        repo.ok(&format!("unit done {unit}"));
    }
    repo.ok("unit claim C");
    repo.edit("spec.md", "A, B", "A, Z");
    repo.refused("unit claim", "no_graph");
    repo.edit("spec.md", "A, Z", "A, B");
    repo.edit("spec.md", "Index", "Sorted index");
    repo.edit("spec.md", "Help", "Manual");
    repo.ok("save");
    let statuses: Vec<_> = repo
        .ok("unit ready --all")
        .as_array()
        .unwrap()
        .iter()
        .map(|u| u["status"].clone())
        .collect();
    assert_eq!(statuses, ["complete", "pending", "in_progress", "pending"]);
    repo.refused("unit done C", "moved");
    has(&repo.text("unit claim C"), &["C: Manual"]);
    repo.ok("unit done C");
}

#[test]
fn two_clones_that_claim_one_unit_meet_a_gate() {
    let a = executing(UNITS);
    let b = a.clone_as("b").with("PLANLOG_ACTOR", "agent:other");
    a.ok("unit claim A");
    b.ok("unit claim C");
    b.ok("unit claim A");
    a.exchange(&b);
    assert_eq!(a.ok("status")["gate"]["kind"], "claim");
    let claims = a.ok("answer a")["gate"].clone();
    assert!(claims.is_null());
    assert_eq!(a.ok("status")["claims"].as_array().unwrap().len(), 2);
}

#[test]
fn eight_workers_finish_two_hundred_units_though_some_are_killed() {
    finish_all(8, 200, false);
}

#[test]
fn workers_in_worktrees_finish_every_unit_once_by_merging_each_other() {
    finish_all(4, 40, true);
}

fn finish_all(workers: usize, units: usize, in_worktrees: bool) {
    let deps = |n: usize| {
        [n / 2, n.saturating_sub(13)].into_iter().filter(|dep| *dep > 0).collect::<BTreeSet<_>>()
    };
    let row = |n: usize| {
        let named: Vec<_> = deps(n).iter().map(|dep| format!("W{dep}")).collect();
        format!(
            "| W{n} | Part | `f{}` | {} | - |\n",
            n % 23,
            if n == 1 { "-".into() } else { named.join(", ") }
        )
    };
    let repo =
        executing(&(1..=units).map(row).collect::<String>()).with("PLANLOG_LOCK_WAIT", "120");
    let (claims, has_failed) = (AtomicUsize::new(0), AtomicBool::new(false));
    let merge_all = |tree: &Repo| {
        for number in (0..workers).filter(|_| in_worktrees) {
            tree.git(&format!("merge -q --no-edit w{number}"));
        }
    };
    let work = |number: usize| {
        let mut life = 0;
        let tree = if in_worktrees { repo.at(&format!("../w{number}")) } else { repo.clone() };
        while !has_failed.load(Ordering::Relaxed) {
            if in_worktrees {
                tree.git("add -A");
                tree.spawn("git", "commit -qm work", "");
            }
            let worker = tree.with("PLANLOG_ACTOR", &format!("agent:w{number}-{life}"));
            let won: Value = serde_json::from_str(&worker.run("unit claim --json").out).unwrap();
            let Some(unit) = won["unit"].as_str() else {
                match won["error"]["code"].as_str() {
                    Some("none_left") => return,
                    Some("not_ready" | "needs_merge") => {}
                    _ => panic!("{won}"),
                }
                std::thread::sleep(std::time::Duration::from_millis(200));
                merge_all(&tree);
                continue;
            };
            let count = claims.fetch_add(1, Ordering::Relaxed);
            if !count.is_multiple_of(9) {
                worker.ok(&format!("unit done {unit}"));
                continue;
            }
            let mut dying = worker.command("planlog", &format!("unit done {unit}"));
            let mut dying = dying.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
            std::thread::sleep(std::time::Duration::from_millis(count as u64 % 90));
            dying.kill().unwrap();
            dying.wait().unwrap();
            life += 1;
            let heir = tree.with("PLANLOG_ACTOR", &format!("agent:w{number}-{life}"));
            let taken = heir.run(&format!("unit claim {unit} --take-over --reason Killed"));
            if taken.status == 0 {
                heir.ok(&format!("unit done {unit}"));
            } else {
                has(&taken.err, &["done"]);
            }
        }
    };
    // The others would wait for ever on the unit of a worker that has failed.
    let work = |number| {
        let ended = catch_unwind(AssertUnwindSafe(|| work(number)));
        has_failed.fetch_or(ended.is_err(), Ordering::Relaxed);
        assert!(ended.is_ok());
    };
    for number in (0..workers).filter(|_| in_worktrees) {
        repo.git(&format!("worktree add -q ../w{number}"));
    }
    std::thread::scope(|scope| (0..workers).for_each(|n| _ = scope.spawn(move || work(n))));
    merge_all(&repo);

    // The workers shared one lock and one clock, so the times give the true order.
    let mut log = repo.ok("log").as_array().unwrap().clone();
    log.sort_by_key(|entry| {
        entry["event"]["at"].as_str().unwrap().parse::<planlog_format::Timestamp>().unwrap()
    });
    let (mut done, mut running) = (BTreeSet::new(), BTreeMap::new());
    for entry in log {
        let Some(id) = entry["event"]["data"]["unit"].as_str() else { continue };
        let unit: usize = id[1..].parse().unwrap();
        if entry["event"]["type"] == "unit_done" {
            assert!(done.insert(unit), "{id} was done twice");
            running.remove(&(unit % 23));
        } else {
            assert!(
                deps(unit).is_subset(&done) && !done.contains(&unit),
                "{id} started out of turn"
            );
            assert_eq!(*running.entry(unit % 23).or_insert(unit), unit, "{id} shared a file");
        }
    }
    assert_eq!(done.len(), units);
    repo.ok("rebuild");
    repo.ok("verify");
}

#[test]
fn work_that_two_clones_both_did_is_audited() {
    let a = executing(UNITS);
    let b = a.clone_as("b").with("PLANLOG_ACTOR", "agent:other");
    for repo in [&a, &b] {
        repo.ok("unit claim A");
        repo.ok("unit done A");
    }
    a.exchange(&b);
    has(&a.text("audit"), &["clash"]);
}

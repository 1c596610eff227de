//! Two or three clones extend one plan, and git brings them together.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::json;

use crate::harness::*;

fn clones(stage: &str) -> (Repo, Repo) {
    let a = Repo::reach(stage);
    a.commit();
    let b = a.clone_as("b").with("PLANLOG_ACTOR", "human:other");
    (a, b)
}

#[test]
fn merge_rebase_and_squash_keep_both_sides_and_give_the_same_bytes() {
    for (style, how) in [
        ("merge", "merge theirs"),
        ("diff3", "merge theirs"),
        ("merge", "merge --squash theirs"),
        ("diff3", "rebase theirs"),
    ] {
        let (a, b) = clones("challenge");
        for (repo, who) in [(&a, "a"), (&b, "b")] {
            repo.git(&format!("config merge.conflictStyle {style}"));
            repo.ok(&format!("finding add 'From {who}' --severity high"));
            repo.ok(&format!("decide {who} --chosen X --reason Y"));
        }
        b.ok("finding resolve F1 --note Done");
        a.fetch(&b);
        b.fetch(&a);
        a.integrate(how);
        b.integrate("merge theirs");
        assert!(a.files() == b.files(), "{style}, {how}");
        let findings = a.ok("finding list");
        for finding in findings.as_array().unwrap() {
            assert_eq!(finding["status"] == "resolved", finding["text"] == "From b");
        }
        assert_eq!(
            (&findings[1]["label"], &a.ok("decisions")[1]["plan"]),
            (&json!("F2"), &json!("search"))
        );
        a.ok("note Joined");
        assert_eq!(a.ok("log -n 1")[0]["event"]["parents"].as_array().unwrap().len(), 2);
        assert!(!a.text("audit").contains("rule_violation"));
    }
}

#[test]
fn contradictory_moves_open_a_gate_that_asks_which_side_holds() {
    let (a, b) = clones("premortem");
    a.ok("skip --reason Small");
    a.ok("skip --reason Small");
    b.ok("finding add Kept --severity low");
    b.ok("regress specify --reason Rework");
    a.exchange(&b);
    let status = a.ok("status");
    assert_eq!(
        [&status["state"], &status["stage"], &status["gate"]["kind"]],
        ["waiting", "premortem", "merge"]
    );
    has(
        &a.text("status"),
        &["human:tester: skip premortem, skip review", "human:other: go back to specify"],
    );
    for line in ["skip --reason No", "undo", "abandon --reason No"] {
        a.refused(line, "at_gate");
    }
    a.ok("note 'Still legal'");

    let ours = usize::from(status["gate"]["meanings"][1].as_str().unwrap().contains("skip"));
    let settled = a.ok(&format!("answer {}", ["a", "b"][ours]));
    assert_eq!(
        (&settled["stage"], &settled["revision"], &settled["open_findings"]),
        (&json!("test"), &json!(1), &json!(1))
    );
    a.refused("undo", "not_allowed");
    b.ok("note Meanwhile");
    a.exchange(&b);
    assert_eq!([&b.ok("status")["state"], &b.ok("status")["stage"]], ["active", "test"]);
    let audit = b.text("audit");
    assert!(audit.contains("overruled") && !audit.contains("rule_violation"), "{audit}");
}

#[test]
fn moves_that_agree_count_once_and_an_undo_is_not_lost() {
    let (a, b) = clones("premortem");
    a.ok("back --reason Mine");
    b.ok("back --reason Theirs");
    b.ok("skip --reason Onwards");
    a.exchange(&b);
    let status = a.ok("status");
    assert_eq!(
        (&status["state"], &status["stage"], &status["regressions"]),
        (&json!("active"), &json!("premortem"), &json!(1))
    );

    a.ok("skip --reason Both");
    a.exchange(&b);
    a.ok("undo");
    b.ok("note Only");
    a.exchange(&b);
    assert_eq!(b.ok("status")["stage"], "premortem");
}

#[test]
fn of_two_plans_that_took_one_name_the_higher_id_moves() {
    let a = Repo::new();
    a.commit();
    let b = a.clone_as("b");
    let mut ids = Vec::new();
    for (repo, who) in [(&a, "first"), (&b, "second")] {
        ids.push((repo.ok(&format!("new search --summary {who}"))["head"].to_string(), who));
        repo.ok(&format!("triage --steps 5 --path full --reason {who}"));
    }
    b.write("spec.md", SPEC);
    b.advance("challenge");
    a.exchange(&b);
    ids.sort();
    for (plan, (_, who)) in ["search", "search-2"].into_iter().zip(ids) {
        has(&a.read(&format!("../{plan}/describe.md")), &[who]);
        assert_eq!(a.path(&format!("../{plan}/spec.md")).exists(), who == "second");
    }
    assert_eq!(a.json("../../overrides.json")["summary"]["total"], 2);
    assert!(!b.text("audit").contains("deleted"));
}

#[test]
fn a_revert_an_aborted_merge_and_a_detached_head_set_events_aside() {
    let (a, b) = clones("challenge");
    a.ok("note reverted");
    a.commit();
    a.git("revert --no-edit HEAD");
    assert!(!a.log().contains("reverted"));
    a.ok("note kept");
    b.ok("note theirs");
    a.commit();
    a.fetch(&b);
    a.git("merge --no-commit theirs");
    has(&a.log(), &["theirs"]);
    a.git("merge --abort");
    assert!(!a.log().contains("theirs"));

    a.git("switch -q --detach HEAD~");
    assert!(!a.log().contains("kept"));
    a.ok("note detached");
    a.commit();
    a.git("switch -q main");
    let log = a.log();
    assert!(log.contains("kept") && !log.contains("detached"));
    a.ok("verify");
}

#[test]
fn a_plan_made_on_a_branch_survives_a_merge_of_main() {
    let repo = Repo::new();
    repo.commit();
    repo.git("switch -qc side");
    repo.ok("new search");
    repo.commit();
    repo.git("switch -q main");
    assert_eq!(repo.ok("list"), json!([]));
    repo.commit();
    repo.git("switch -q side");
    repo.git("merge --no-edit main");
    assert_eq!(repo.ok("status")["events"], 1);
}

const WRITES: &[&str] = &[
    "note Seen",
    "finding add Slow --severity low",
    "finding add Leak --severity critical",
    "finding resolve F1 --note Done",
    "decide A --chosen B --reason C",
    "complete --confidence 0.9",
    "skip --reason Small",
    "back --reason Again",
    "answer 1",
    "answer 2",
    "undo",
    "redo",
];

proptest! {
    #![proptest_config(Config { cases: 8, max_shrink_iters: 0, rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..Config::default() })]

    /// A step is a clone, and a write or the clone to pull from.
    #[test]
    fn three_clones_always_converge(steps in prop::collection::vec((0..3_usize, 0..WRITES.len() + 3), 20..50)) {
        let (a, b) = clones("challenge");
        let repos = [a.clone_as("c"), a, b];
        let mut written = Vec::new();
        let pull = |into: usize, from: usize| {
            repos[into].commit();
            repos[into].fetch(&repos[from]);
            repos[into].integrate("merge --no-edit theirs");
        };
        for (who, what) in steps {
            match WRITES.get(what) {
                Some(line) => {
                    let ran = repos[who].run(&format!("{line} --json"));
                    prop_assert!(ran.status <= 1, "{}", ran.out);
                    written.extend(serde_json::from_str::<serde_json::Value>(&ran.out).unwrap()["added"].as_array().cloned());
                }
                None => pull(who, what - WRITES.len()),
            }
        }
        // Each merges the others' own work, in its own order, and never a finished result.
        for (index, repo) in repos.iter().enumerate() {
            repo.commit();
            repo.git(&format!("branch end-{index}"));
        }
        for (index, repo) in repos.iter().enumerate() {
            for other in [(index + 1) % 3, (index + 2) % 3] {
                repo.git(&format!("fetch -q '{}' +end-{other}:theirs", repos[other].root.display()));
                repo.integrate("merge --no-edit theirs");
            }
        }
        prop_assert!(repos[0].files() == repos[1].files() && repos[1].files() == repos[2].files());
        let (log, audit) = (repos[0].log(), repos[0].text("audit"));
        prop_assert!(written.iter().flatten().all(|id| log.contains(id.as_str().unwrap())));
        prop_assert!(!audit.contains("rule_violation"), "{}", audit);
    }
}

#[test]
fn an_amendment_beside_a_review_is_blamed_on_its_author_and_outdates_the_review() {
    for _ in 0..4 {
        let (a, b) = clones("challenge");
        a.advance("edge_cases");
        b.edit("spec.md", "their words", "whole words");
        b.ok("save");
        a.exchange(&b);
        assert_eq!(a.ok("status")["outdated_reviews"], json!(["challenge"]));
        has(&a.text("audit"), &["amendment_after_review"]);
        a.append("spec.md", "\n## Mine\n");
        a.ok("save");
        b.edit("spec.md", "whole words", "any words");
        b.ok("save");
        a.exchange(&b);
        a.ok("save");
        let rows = a.ok("blame");
        assert_eq!([&rows[1]["actor"], &rows[3]["actor"]], ["human:other", "human:tester"]);
    }
}

#[test]
fn a_revert_counts_before_it_is_committed() {
    let (a, _) = clones("challenge");
    a.ok("note reverted");
    a.commit();
    a.git("revert -n HEAD");
    a.ok("rebuild");
    a.commit();
    assert!(!a.log().contains("reverted"));
}

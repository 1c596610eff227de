//! Time travel, forks, undo, and the answers to "why".

use serde_json::{Value, json};

use crate::harness::*;

fn column(rows: &Value, key: &str) -> Value {
    rows.as_array().unwrap().iter().map(|row| row[key].clone()).collect()
}

#[test]
fn replay_gives_the_folder_as_it_stood() {
    let repo = Repo::reach("challenge");
    // A copy has its journal in a segment of another name, and hides nothing from git.
    let contents = |folder: &std::path::Path| {
        let mut files = tree(folder);
        files.retain(|file, _| !file.to_str().unwrap().starts_with('.'));
        (files, journal(folder))
    };
    let mut moments = Vec::new();
    for line in [
        "finding add Slow --severity critical",
        "answer regress",
        "undo",
        "answer amend",
        "save",
        "skip --reason No",
    ] {
        if line == "save" {
            repo.append("spec.md", "\n## More\n");
        }
        moments.push((repo.ok(line)["events"].clone(), contents(&repo.path(""))));
    }
    for (n, files) in moments {
        repo.ok(&format!("replay --at {n} --out ../at-{n}"));
        assert!(contents(&repo.root.join(format!("../at-{n}"))) == files, "at {n}");
    }
    repo.refused("replay --out .claude", "exists");
    assert_eq!(repo.ok("list --at 3")[0]["stage"], "specify");
    repo.ok("verify");
}

#[test]
fn a_fork_has_its_ancestry_and_its_own_events_only() {
    let repo = Repo::reach("challenge");
    (5..=10).for_each(|n| drop(repo.ok(&format!("note trunk-{n}."))));
    repo.refused("fork search", "exists");
    assert_eq!(repo.ok("fork branch --at 5")["events"], 6);
    repo.ok("note on-trunk -p search");
    repo.ok("note on-branch -p branch");
    repo.ok("fork twig -p branch");
    repo.ok("note on-twig -p twig");
    for (plan, expected) in [
        ("search", [true, true, true, false, false]),
        ("branch", [true, false, false, true, false]),
        ("twig", [true, false, false, true, true]),
    ] {
        let log = repo.text(&format!("log -p {plan}"));
        assert_eq!(
            ["trunk-5.", "trunk-6.", "on-trunk", "on-branch", "on-twig"]
                .map(|text| log.contains(text)),
            expected,
            "{plan}"
        );
    }

    let alone = Repo::new();
    for (file, bytes) in tree(&repo.path("../twig")) {
        alone.write(&format!("../twig/{}", file.display()), bytes);
    }
    alone.ok("verify");
    assert_eq!(alone.text("cat spec.md"), SPEC);

    // Cut back to before the fork event, it must not pass for the plan that it came from.
    repo.write(
        &format!("../twig/{}", segments(&repo.path("../twig"))[0]),
        repo.journal().lines().next().unwrap(),
    );
    has(&repo.text("log -p twig"), &["on-twig"]);
}

#[test]
fn an_answer_given_later_does_not_come_along_in_a_fork() {
    let repo = Repo::reach("challenge");
    repo.ok("finding add Leak --severity critical");
    repo.ok("answer continue");
    assert_eq!(repo.ok("fork again --at 5")["state"], "waiting");
}

#[test]
fn undo_and_redo_are_a_stack_on_a_log_that_only_grows() {
    let repo = Repo::reach("premortem");
    repo.refused("redo", "not_found");
    for line in ["finding add One --severity low", "skip --reason Two", "skip --reason Three"] {
        repo.ok(line);
    }
    let journal = repo.journal();
    has(&repo.text("undo"), &["Undid event 11: Skipped review: Three"]);
    has(&repo.text("undo"), &["Undid event 10: Skipped premortem: Two"]);
    assert_eq!(repo.ok("undo")["open_findings"], 0);
    assert!(!repo.path("adversarial.md").exists());
    assert_eq!(repo.ok("redo")["open_findings"], 1);
    assert_eq!(repo.ok("redo")["stage"], "review");
    repo.ok("note Onwards");
    repo.refused("redo", "not_found");
    assert!(repo.journal().starts_with(&journal));
    repo.ok("verify");

    let fresh = Repo::new();
    fresh.ok("new search");
    fresh.refused("undo", "not_found");
}

#[test]
fn undoing_an_amendment_puts_the_spec_back() {
    let repo = Repo::reach("challenge");
    repo.append("spec.md", "\n## More\n");
    repo.ok("save");
    repo.ok("undo");
    assert!(repo.read("spec.md") == SPEC && !repo.path("spec.diff.md").exists());
    repo.ok("redo");
    has(&repo.read("spec.md"), &["## More"]);
}

#[test]
fn an_agent_cannot_undo_or_redo_a_persons_answer() {
    let repo = Repo::reach("challenge");
    repo.ok("finding add Leak --severity critical");
    repo.ok("answer regress");
    repo.refused("undo --actor agent:bot", "not_allowed");
    let status = repo.ok("undo");
    assert_eq!((&status["state"], &status["regressions"]), (&json!("waiting"), &json!(0)));
    assert!(!repo.path("spec.md.revision-1.bak").exists());
    repo.refused("redo --actor agent:bot", "not_allowed");
    has(&repo.text("audit"), &["undone_regression: from challenge to specify"]);
}

#[test]
fn diff_compares_moments_and_plans() {
    let repo = Repo::revised();
    repo.ok("fork other --at 4");
    repo.ok("decide Index --chosen Trie --reason Small -p other");
    let moments = repo.ok("diff 4 -p search");
    assert_eq!(
        (column(&moments["findings"], "name"), column(&moments["sections"], "title")),
        (json!(["F1"]), json!(["Limits"]))
    );
    assert_eq!(moments["stages"][0]["after"], "complete, confidence 0.9");
    has(
        &repo.text("diff search other --lines"),
        &["- F1: open, critical", "+ D1: Index: Trie", "revision: 2 → 1", "-## Limits"],
    );
    assert_eq!(repo.text("diff search@4 other@4"), "No differences.\n");
    repo.edit("../other/spec.md", "| W1 | High", "| None | High");
    repo.ok("save -p other");
    assert_eq!(column(&repo.ok("diff search other")["units"], "name"), json!(["W2"]));
    repo.refused("diff nothing", "not_found");
}

#[test]
fn why_follows_a_finding_through_its_gate_to_the_sections_that_changed() {
    let repo = Repo::revised();
    repo.ok("note Unrelated");
    repo.ok("finding resolve F1 --note Limited");
    let chain = &repo.ok("why F1")["chain"];
    assert_eq!(
        (column(chain, "n"), column(chain, "because")),
        (json!([5, 6, 7, 9]), json!([[], [5], [6], [5]]))
    );
    has(
        &repo.text("why F1"),
        &["Gate: Going back", "human:tester, because of 5", "Section added: Limits"],
    );

    repo.edit("spec.md", "| W4 |", "| W5 | Paging | | W2 | Low |\n| W4 |");
    repo.ok("finding add Paging --severity low");
    repo.ok("decide A --chosen B --reason C");
    repo.ok("decide A --chosen D --reason E --supersedes D1");
    for (subject, events) in [
        ("W5", json!([10])),
        ("W1", json!([4])),
        ("D1", json!([5, 6, 12, 13])),
        ("specify", json!([3, 4, 5, 6, 7])),
    ] {
        assert_eq!(column(&repo.ok(&format!("why {subject}"))["chain"], "n"), events, "{subject}");
    }
    repo.refused("why F9", "not_found");
}

#[test]
fn blame_gives_each_sections_last_change_and_its_reason() {
    let repo = Repo::revised();
    repo.ok("finding add Vague --severity low");
    repo.edit("spec.md", "their words", "whole words");
    repo.ok("note 'This records the amendment'");
    repo.ok("save --fixes F2 --note Sharper");
    let rows = repo.ok("blame spec.md");
    assert_eq!(column(&rows, "section"), json!(["(preamble)", "Summary", "Work Units", "Limits"]));
    assert_eq!(
        (column(&rows, "revision"), column(&rows, "findings")),
        (json!([1, 2, 1, 2]), json!([[], ["F2"], [], ["F1"]]))
    );
    assert_eq!(
        [&rows[1]["prompted_by"], &rows[3]["prompted_by"]],
        ["Sharper", "going back from challenge: Results are unbounded"]
    );
}

#[test]
fn log_filters_and_searches_every_plan() {
    let repo = Repo::revised();
    repo.ok("decide 'Token Store' --chosen Redis --reason Expiry --actor agent:bot");
    for (filter, events) in [
        ("--type complete", json!([3, 4, 7])),
        ("--type regress,decision", json!([6, 8])),
        ("--actor agent", json!([8])),
        ("--actor agent:bot --stage specify", json!([])),
        ("--stage challenge", json!([5, 6, 8])),
        ("--to 2001-01-01", json!([])),
        ("--from 2001-01-01 -n 1", json!([8])),
    ] {
        assert_eq!(column(&repo.ok(&format!("log {filter}")), "n"), events, "{filter}");
    }
    repo.refused("log --type teleported", "usage");
    repo.refused("log --stage nowhere", "not_found");
    repo.ok("fork copy");
    repo.ok("archive -p search");
    repo.ok("new later");
    assert_eq!(column(&repo.ok("log --grep 'redis token'"), "plan"), json!(["search"]));
}

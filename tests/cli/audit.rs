//! The audit and its policy, `verify --since`, and seals.

use std::fs;

use planlog_format::EventId;
use serde_json::{Value, json};

use crate::harness::*;

fn kinds(repo: &Repo, options: &str) -> Vec<String> {
    let report = repo.ok(&format!("audit {options}"));
    report["items"]
        .as_array()
        .unwrap()
        .iter()
        .map(|item| item["kind"].as_str().unwrap().into())
        .collect()
}

#[test]
fn the_audit_lists_what_a_reviewer_should_see() {
    let repo = Repo::new();
    repo.ok("new search");
    repo.write("spec.md", SPEC);
    for line in [
        "triage --steps 5 --path full --reason Careful",
        "complete --confidence 0.4",
        "complete --confidence 0.9",
        "finding add 'A <b>leak</b> | here' --severity critical",
        "answer regress --actor agent:bot",
        "complete --confidence 0.9",
        "complete --carry --reason Same --confidence 0.7",
        "skip --reason Small",
        "undo",
    ] {
        repo.ok(line);
    }
    repo.append("spec.md", "More.\n");
    repo.ok("save");
    let expected = [
        "override",
        "low_confidence",
        "open_critical",
        "regression",
        "relayed_answer",
        "carry",
        "skip",
        "undo",
        "amendment_after_review",
        "missing_assessment",
    ];
    assert_eq!(kinds(&repo, ""), expected);
    let tally =
        json!({"confident": 2, "confident_regressed": 1, "unsure": 0, "unsure_regressed": 0});
    assert_eq!(repo.ok("audit")["calibration"]["specify"], tally);
    has(&repo.text("audit"), &["1 of 2 (50%)", "an agent answered for tester"]);
    has(
        &repo.text("audit --format markdown"),
        &["| Event | Date |", r"A &lt;b>leak&lt;/b> \| here"],
    );
    assert!(
        kinds(&repo, "--to 2001-01-01").is_empty() && kinds(&repo, "--from 2001-01-01") == expected
    );
    repo.ok("audit --strict");
}

#[test]
fn an_event_that_the_rules_would_have_refused_is_found() {
    let skipped = |stage, next| json!({"type": "skipped", "data": {"stage": stage, "reason": "No", "advance": {"passed": [], "next": next}}});
    for forged in [skipped("execute", "execute"), skipped("specify", "execute")] {
        let repo = Repo::reach("specify");
        repo.forge(forged);
        assert!(kinds(&repo, "").contains(&"rule_violation".into()));
        has(&repo.refused("audit --strict", "forbidden"), &["rule_violation"]);
    }
}

#[test]
fn deleted_plans_and_lost_events_are_covered() {
    let repo = Repo::reach("premortem");
    repo.ok("decide Index --chosen Trie --reason Small");
    repo.commit();
    repo.ok("note Cleaned");
    repo.git("clean -qfd");
    has(&repo.text("audit"), &["set_aside: Noted: Cleaned"]);
    repo.ok("rebuild --forget-lost");
    fs::rename(repo.path(""), repo.path("../renamed")).unwrap();
    repo.ok("note Here");
    repo.commit();
    let clone = repo.clone_as("before");
    assert!(!kinds(&clone, "").contains(&"deleted".into()));

    fs::remove_dir_all(repo.root.join(".claude/plans/renamed")).unwrap();
    repo.commit();
    repo.ok("new renamed");
    for repo in [&repo, &repo.clone_as("after")] {
        assert!(kinds(repo, "").contains(&"deleted".into()));
        assert_eq!(repo.ok("decisions --from 2001-01-01").as_array().unwrap().len(), 1);
        assert_eq!(repo.ok("decisions --to 2001-01-01"), json!([]));
    }
}

#[test]
fn in_ci_the_policy_comes_from_the_base_and_judges_only_what_is_new() {
    let repo = Repo::reach("premortem");
    repo.put("planlog.toml", "[audit]\nforbid = [\"skip\"]\n");
    repo.ok("skip --reason Old");
    repo.refused("audit --strict", "forbidden");
    repo.commit();
    let change = repo.clone_as("change").with("CI", "true");
    change.refused("audit --strict", "usage");
    let change = change.with("GITHUB_BASE_REF", "main");
    change.ok("audit --strict");
    change.put("planlog.toml", "[audit]\nforbid = []\n");
    change.ok("skip --reason New");
    has(&change.refused("audit --strict", "forbidden"), &["1 item", "review: New"]);
    change.refused("audit --strict --since nowhere", "not_found");
}

/// Writes the journal again with one text changed, and every hash made right.
fn rewrite(repo: &Repo, from: &str, to: &str) {
    let (mut parents, mut lines) = (json!([]), String::new());
    for line in repo.journal().lines() {
        if line.starts_with(r#"{"blob""#) {
            lines += &format!("{line}\n");
            continue;
        }
        let mut event =
            serde_json::from_str::<Value>(&line.replace(from, to)).unwrap()["event"].take();
        event["parents"] = parents;
        let id = EventId::of(event.to_string().as_bytes());
        lines += &format!("{{\"id\":\"{id}\",\"event\":{event}}}\n");
        parents = json!([id]);
    }
    replace_journal(repo, &lines);
}

/// Puts these lines in a segment of another name, so that none is seen to have changed.
fn replace_journal(repo: &Repo, lines: &str) {
    repo.segments().iter().for_each(|segment| fs::remove_file(repo.path(segment)).unwrap());
    repo.write(".ledger/forged.jsonl", lines);
    repo.git("add -A");
}

#[test]
fn verify_since_allows_growth_and_renames_only() {
    type Tamper = fn(&Repo);
    let repo = Repo::revised();
    repo.commit();
    let tampers: [(&str, Tamper); 3] = [
        ("event 5 of", |repo| rewrite(repo, "unbounded", "bounded")),
        ("event 4 of", |repo| {
            replace_journal(
                repo,
                &repo.journal().split_inclusive('\n').take(4).collect::<String>(),
            );
        }),
        ("deleted", |repo| fs::remove_dir_all(repo.path("")).unwrap()),
    ];
    for (message, tamper) in tampers {
        let forger = repo.clone_as(&message.replace(' ', "-"));
        tamper(&forger);
        forger.commit();
        forger.ok("rebuild");
        forger.ok("verify");
        let ran = forger.run("verify --since HEAD~");
        assert!(ran.status == 3 && ran.out.contains(message), "{}", ran.out);
    }
    fs::rename(repo.path(""), repo.path("../renamed")).unwrap();
    repo.ok("note Honest");
    repo.ok("verify --since HEAD");
}

#[test]
fn a_seal_is_checked_against_the_bases_signers() {
    let repo = Repo::revised();
    let key = |name: &str| {
        assert_eq!(
            repo.spawn("ssh-keygen", &format!("-q -t ed25519 -N '' -f ../{name}"), "").status,
            0
        );
        format!(
            "{name}@example.invalid {}",
            fs::read_to_string(repo.root.join(format!("../{name}.pub"))).unwrap()
        )
    };
    let (lead, stranger) = (key("lead"), key("stranger"));
    repo.refused("seal", "not_found");
    repo.git("config user.signingkey ../lead");
    repo.ok("seal");
    has(&repo.text("verify"), &["not checked"]);
    repo.put("planlog.toml", "[audit]\nforbid = [\"unsealed\"]\nsigners = \"signers\"\n");
    repo.put("signers", &lead);
    has(&repo.text("verify"), &["sealed at event 8 by lead@example.invalid"]);
    repo.ok("audit --strict");
    repo.commit();

    let forger = repo.clone_as("forger");
    rewrite(&forger, "unbounded", "bounded");
    has(&forger.run("verify").out, &["not a signature of the events before it"]);

    repo.ok("note Later");
    has(&repo.refused("audit --strict", "forbidden"), &["1 of its events"]);
    repo.refused("seal --signing-key ../stranger", "not_allowed");
    repo.put("signers", lead + &stranger);
    repo.ok("seal --signing-key ../stranger");
    repo.ok("verify");
    has(&repo.run("verify --since HEAD").out, &["not an allowed signer's"]);
    repo.refused("audit --strict --since HEAD", "forbidden");
}

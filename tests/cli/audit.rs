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

/// A plan that `lead` has sealed, and the line of that public key.
fn sealed() -> (Repo, String) {
    let repo = Repo::reach("specify");
    assert_eq!(repo.spawn("ssh-keygen", "-q -t ed25519 -N '' -f ../lead", "").status, 0);
    repo.git("config user.signingkey ../lead");
    repo.ok("seal");
    let key = fs::read_to_string(repo.root.join("../lead.pub")).unwrap();
    (repo, key)
}

#[test]
fn a_revoked_keys_seal_fails_with_or_without_allowed_signers() {
    let (repo, key) = sealed();
    repo.git("config gpg.ssh.revocationFile ../revoked");
    has(&repo.run("verify").err, &["revocationFile", "is missing"]);
    repo.put("../signers", format!("lead {key}"));
    for verify in ["verify", "verify --signers ../signers"] {
        repo.put("../revoked", "");
        repo.ok(verify);
        repo.put("../revoked", &key);
        let ran = repo.run(verify);
        assert!(ran.status == 3 && ran.out.contains("revokes"), "{}", ran.out);
    }
    has(&repo.text("audit"), &["revokes"]);
    has(&repo.refused("seal", "not_allowed"), &["revokes"]);
}

#[test]
fn a_signers_limits_apply_to_when_and_what_they_signed() {
    let (repo, key) = sealed();
    repo.git("config gpg.ssh.allowedSignersFile ../signers");
    let allow = |options: &str| repo.put("../signers", format!("lead {options} {key}"));
    for (options, said) in [
        (r#"namespaces="git,planlog""#, "by lead"),
        (r#"namespaces="git""#, "lacks planlog"),
        (r#"valid-after="20010101""#, "by lead"),
        (r#"valid-before="20010101""#, "`valid-before`"),
    ] {
        allow(options);
        has(&repo.run("verify").out, &[said]);
    }

    // A seal from before the key expired.
    let repo = Repo::reach("specify");
    repo.spawn("ssh-keygen", "-q -t ed25519 -N '' -f ../old", "");
    let heads = format!("{}\n", repo.ok("status")["heads"][0].as_str().unwrap());
    let signature = repo.spawn("ssh-keygen", "-Y sign -n planlog -f ../old", &heads).out;
    repo.forge(
        json!({"type": "sealed", "at": "2000-06-01T12:00:00Z", "data": {"signature": signature}}),
    );
    let key = fs::read_to_string(repo.root.join("../old.pub")).unwrap();
    repo.put("../signers", format!(r#"old valid-before="20010101" {key}"#));
    has(&repo.run("verify --signers ../signers").out, &["by old"]);
}

#[cfg(unix)]
#[test]
fn gits_own_signing_program_signs_and_checks() {
    let (repo, _) = sealed();
    let signer = r#"echo "$2" >> "$HOME/asked"; exec ssh-keygen "$@""#;
    let repo =
        repo.with_program("signer", signer).with_program("locked", "echo Locked >&2; exit 1");
    repo.git("config gpg.ssh.program signer");
    repo.ok("seal");
    repo.ok("verify");
    has(&fs::read_to_string(repo.root.join("../asked")).unwrap(), &["sign\n", "check-novalidate"]);
    repo.git("config gpg.ssh.program locked");
    has(&repo.fails("verify", "io"), &["could not check a seal: Locked"]);
}

#[test]
fn a_shallow_clone_says_that_deleted_plans_are_left_out() {
    let repo = Repo::reach("premortem");
    repo.ok("decide Index --chosen Trie --reason Small");
    repo.commit();
    fs::remove_dir_all(repo.path("")).unwrap();
    repo.ok("new other");
    repo.commit();
    repo.git(&format!("clone -q --depth 1 'file://{}' ../shallow", repo.root.display()));
    let clone = repo.at("../shallow");
    for line in ["audit", "decisions", "decisions -p search"] {
        has(&clone.run(line).err, &["git fetch --unshallow"]);
    }
    assert!(!clone.run("audit -p other").err.contains("shallow"));
    clone.git("fetch -q --unshallow");
    let ran = clone.run("decisions");
    assert!(ran.out.contains("Trie") && !ran.err.contains("shallow"));
}

//! `audit --since`: the plans against the code that a branch has changed.

use std::fs;

use serde_json::{Value, json};

use crate::harness::{Repo, SPEC, has, tree};

/// The details of the audit's items of one kind.
fn listed(repo: &Repo, options: &str, kind: &str) -> Vec<String> {
    let audit = repo.ok(&format!("audit {options}"));
    let items = audit["items"].as_array().unwrap().iter().filter(|item| item["kind"] == kind);
    items.map(|item| item["detail"].as_str().unwrap().to_owned()).collect()
}

fn unplanned(repo: &Repo) -> Vec<String> {
    listed(repo, "--since main", "unplanned_file")
}

/// A plan at `stage` that `main` has, on a branch that has changed nothing yet.
fn branched(stage: &str) -> Repo {
    let repo = Repo::reach(stage);
    repo.put(".gitignore", "*.log\n");
    for file in ["edited", "moved", "removed", "restored", "touched"] {
        repo.put(file, file);
    }
    repo.commit();
    repo.git("switch -qc feature");
    repo
}

fn build(repo: &Repo, unit: &str, file: &str) {
    repo.ok(&format!("unit claim {unit}"));
    repo.put(file, "// built\n");
    repo.ok(&format!("unit done {unit}"));
}

#[test]
fn every_sort_of_change_is_listed_unless_a_plan_accounts_for_it() {
    let repo = branched("execute");
    repo.git("switch -q main");
    repo.put("teammates", "Came to main after the branch left it");
    repo.commit();
    repo.git("switch -q feature");
    build(&repo, "W1", "src/words.rs");
    repo.git("mv moved 'new name é'");
    repo.put("restored", "For a while");
    repo.commit();
    repo.put("restored", "restored");
    repo.put("touched", "touched");
    repo.put("edited", "Not committed");
    fs::remove_file(repo.root.join("removed")).unwrap();
    repo.put("build.log", "Ignored");
    repo.ok("unit claim W2");
    repo.put("src/index.rs", "// Its unit is claimed\n");
    repo.put("src/query.rs", "// Its unit is not\n");
    repo.ok("report --out pr.md");
    repo.put("redirected.md", "");
    repo.ok("new other");

    let index = fs::read(repo.root.join(".git/index")).unwrap();
    let expected = [
        "edited was changed",
        "moved was deleted",
        "new name é was added",
        "removed was deleted",
        "src/query.rs was added",
    ];
    assert_eq!(unplanned(&repo), expected);
    assert_eq!(unplanned(&repo.at("src")), expected);
    assert_eq!(listed(&repo, "--since main -p other", "unplanned_file"), expected);
    assert!(fs::read(repo.root.join(".git/index")).unwrap() == index);

    let audit = repo.ok("audit --strict --since main");
    let item = json!({
        "plan": null, "file": "src/query.rs", "kind": "unplanned_file", "detail": expected[4],
        "n": null, "id": null, "at": null, "actor": null, "forbidden": false,
    });
    assert_eq!(audit["items"].as_array().unwrap().last(), Some(&item));
    has(&repo.text("audit --since main --format markdown"), &["| edited was changed |"]);
    assert!(listed(&repo, "", "unplanned_file").is_empty());
}

#[test]
fn only_standing_evidence_that_is_new_and_here_accounts_for_a_file() {
    let repo = branched("execute");
    build(&repo, "W1", "src/words.rs");
    repo.ok("undo");
    repo.ok("undo");
    assert_eq!(unplanned(&repo), ["src/words.rs was added"]);
    repo.ok("redo");
    repo.ok("redo");
    assert!(unplanned(&repo).is_empty());
    repo.commit();

    repo.put("src/words.rs", "// Changed again, after the merge\n");
    assert_eq!(listed(&repo, "--since HEAD", "unplanned_file"), ["src/words.rs was changed"]);
    repo.git("rm -rq .claude/plans");
    repo.commit();
    assert_eq!(unplanned(&repo), ["src/words.rs was added"]);
}

#[test]
fn the_bases_policy_can_forbid_files_and_thousands_stay_readable() {
    let repo = Repo::new();
    repo.put("planlog.toml", "[audit]\nforbid = ['unplanned_file']\n");
    repo.commit();
    repo.ok("audit --strict --since main");
    for n in 0..3000 {
        repo.put(&format!("web/vendor/package{n}/index.js"), "");
    }
    repo.put("web/login.js", "");
    let said = repo.fails("audit --strict --since main", "forbidden");
    has(&said, &["3001 items", "unplanned_file: web/login.js was added"]);
    for format in ["text", "markdown"] {
        let text = repo.text(&format!("audit --since main --format {format}"));
        has(&text, &["(forbidden)", "web/login.js was added", "web/vendor/ has 3000 such files"]);
        assert!(text.lines().count() < 20, "{text}");
    }
    has(&repo.text("report --since main"), &["No plan has changed", "`web/vendor/` (3000 files)"]);
}

#[test]
#[cfg(unix)]
fn a_failure_of_git_is_not_taken_for_no_change() {
    let repo = branched("execute");
    let git = repo.spawn("sh", "-c 'command -v git'", "").out;
    for verb in ["merge-base", "diff-index", "--others"] {
        let script = format!(
            "case \"$*\" in *--stage*) ;; *{verb}*) echo Broken >&2; exit 128;; esac\nexec {} \"$@\"",
            git.trim()
        );
        let broken = repo.with_program("git", &script);
        for command in ["audit --since main", "report --since main"] {
            let ran = broken.run(command);
            assert!(ran.status == 4 && ran.out.is_empty(), "{verb}: {}", ran.out);
            has(&ran.err, &["Broken"]);
        }
    }
    let unrelated = repo.git("commit-tree -m Unrelated HEAD^{tree}");
    has(&repo.fails(&format!("audit --since {unrelated}"), "not_found"), &["--unshallow"]);
}

#[test]
fn units_and_criteria_are_listed_for_a_plan_that_has_changed() {
    let repo = Repo::new();
    repo.ok("new search --steps 5");
    repo.write("spec.md", format!("{SPEC}\n## Success Criteria\n- Fast\n- Small\n- Right\n"));
    repo.advance("execute");
    repo.commit();
    assert!(listed(&repo, "--since main", "unbuilt_unit").is_empty());
    build(&repo, "W1", "src/words.rs");
    repo.ok("unit claim W2");
    let expected = [
        "W2 is still in progress: Index",
        "W3 was not begun: Query parser",
        "W4 was not begun: Command",
    ];
    assert_eq!(listed(&repo, "--since main", "unbuilt_unit"), expected);

    repo.ok("unit done W2");
    build(&repo, "W3", "src/query.rs");
    build(&repo, "W4", "src/main.rs");
    let result = |id, result| json!({ "id": id, "result": result, "evidence": "I ran it" });
    let reply = json!({ "criteria": [result("SC1", "met"), result("SC2", "unmet")] });
    repo.put("../reply", reply.to_string());
    repo.ok("submit ../reply");
    assert!(listed(&repo, "--since main", "unbuilt_unit").is_empty());
    let expected = ["SC2 is not met: Small", "SC3 was not shown to be met: Right"];
    assert_eq!(listed(&repo, "--since main", "unmet_criteria"), expected);
    assert!(listed(&repo, "", "unmet_criteria").is_empty());
    has(
        &repo.text("report"),
        &["1 of 3 criteria met", "**SC2 not met**: Small. *Seen:* I ran it."],
    );
}

#[test]
fn where_nobody_tracked_units_the_evidence_shows_which_were_built() {
    let repo = branched("execute");
    repo.put("src/words.rs", "// built\n");
    repo.ok("complete --confidence 0.8");
    let last: Value = serde_json::from_str(repo.journal().lines().last().unwrap()).unwrap();
    let mut data = last["event"]["data"].clone();
    data["evidence"] = json!({ "files": ["src/words.rs"], "outside": [], "unlisted": 0 });
    repo.ok("undo");
    repo.forge(json!({ "type": "completed", "data": data }));
    let unbuilt = listed(&repo, "--since main", "unbuilt_unit");
    assert_eq!(unbuilt.len(), 3);
    assert_eq!(unbuilt[0], "W2 has no recorded change to its files: Index");
    assert!(unplanned(&repo).is_empty());
}

#[test]
fn what_an_agent_settled_is_listed_and_what_a_person_did_is_not() {
    let repo = branched("premortem");
    let agent = repo.with("PLANLOG_ACTOR", "agent:coder");
    repo.ok("finding add Earlier --severity low");
    agent.ok("finding resolve F1 --as accepted --note 'Before the base'");
    repo.commit();
    for (text, severity) in [("Slow", "medium"), ("Big", "high"), ("Odd", "low"), ("Old", "low")] {
        repo.ok(&format!("finding add {text} --severity {severity}"));
    }
    repo.ok("finding add Leak --severity critical");
    repo.ok("answer continue");
    agent.ok("finding resolve F2 --as accepted --note Rare");
    repo.ok("finding resolve F3 --as accepted --note 'My call'");
    agent.ok("finding resolve F4 --as accepted --note 'Taken back'");
    agent.ok("undo");
    agent.ok("finding resolve F5 --as accepted --note 'Opened again'");
    repo.ok("finding reopen F5");
    repo.ok("finding resolve F5 --note Mended");
    agent.ok("finding resolve F6 --as invalid --note 'Cannot happen'");
    agent.ok("skip --reason Dull");
    repo.ok("skip --reason Mine");
    agent.ok("skip --reason 'Taken back'");
    agent.ok("undo");

    for (kind, detail) in [
        ("agent_accepted_risk", "Accepted the medium risk F2 (Slow): Rare"),
        (
            "agent_closed_critical",
            "Closed the critical finding F6 as invalid (Leak): Cannot happen",
        ),
        ("agent_skip", "Skipped the stage premortem: Dull"),
    ] {
        assert_eq!(listed(&repo, "--since HEAD", kind), [detail]);
        assert!(listed(&repo, "", kind).is_empty());
    }
}

#[test]
fn logs_of_every_format_are_audited_and_described() {
    for format in ["format-1", "format-2"] {
        let repo = Repo::new();
        repo.commit();
        let fixture = format!("{}/tests/fixtures/{format}", env!("CARGO_MANIFEST_DIR"));
        for (path, bytes) in tree(fixture.as_ref()) {
            if path.components().any(|part| part.as_os_str() == ".ledger") {
                repo.put(path.to_str().unwrap(), bytes);
            }
        }
        let unbuilt = listed(&repo, "--since main", "unbuilt_unit");
        assert!(!unbuilt.is_empty());
        if format == "format-1" {
            assert!(!unbuilt.concat().contains("no recorded change"), "{unbuilt:?}");
        }
        for plan in repo.ok("list --all").as_array().unwrap() {
            let name = plan["plan"].as_str().unwrap();
            let text = repo.text(&format!("report -p {name}"));
            has(&text, &[&format!("The plan `{name}`"), "Done without asking", "**Time:**"]);
        }
    }
}

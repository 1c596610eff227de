//! The report's data and its file. `tools/clients/page` drives the page itself.

use std::fs;

use serde_json::{Value, json};

use crate::harness::*;

fn plans(repo: &Repo, options: &str) -> Vec<Value> {
    repo.ok(&format!("report --out ../page.html {options}"));
    let page = fs::read_to_string(repo.root.join("../page.html")).unwrap();
    let (_, rest) = page.split_once(r#"type="application/json">"#).unwrap();
    serde_json::from_str(rest.split_once("</script>").unwrap().0).unwrap()
}

fn items(list: &Value) -> impl DoubleEndedIterator<Item = &Value> {
    list.as_array().unwrap().iter()
}

fn held(track: &Value, n: u64) -> &Value {
    items(track).rfind(|pair| pair[0].as_u64().unwrap() <= n).map_or(&Value::Null, |pair| &pair[1])
}

#[test]
fn every_moment_is_what_a_read_at_that_event_gives() {
    let repo = Repo::revised();
    repo.commit();
    let other = repo.clone_as("other");
    other.ok("finding add Theirs --severity low");
    other.ok("finding resolve F1 --note Done");
    repo.ok("finding add Ours --severity high");
    repo.ok("undo");
    repo.exchange(&other);
    repo.ok("finding add Stuck --severity critical");
    repo.ok("answer block");
    repo.ok("note Waiting");
    repo.ok("finding resolve F3 --note Done");
    repo.ok("finding reopen F1");
    repo.ok("finding resolve F1 --note Again");
    repo.advance("execute");
    for line in ["claim W1", "done W1", "claim W2", "claim W3", "fail W3 --reason No", "release W2"]
    {
        repo.ok(&format!("unit {line}"));
    }

    let story = &plans(&repo, "")[0]["story"];
    let text =
        |said: &Value| story["texts"][usize::try_from(said.as_u64().unwrap()).unwrap()].clone();
    for n in 1..=items(&story["events"]).count() as u64 {
        let (status, standing) =
            (repo.ok(&format!("status --at {n}")), held(&story["standing"], n));
        for key in ["state", "revision", "regressions"] {
            assert_eq!(standing[key], status[key], "{key} at {n}");
        }
        let rows = items(&story["findings"]).filter(|row| !held(&row["status"], n).is_null());
        let shown: Vec<_> =
            rows.map(|row| (text(&row["text"]), held(&row["status"], n) == "open")).collect();
        let listed = repo.ok(&format!("finding list --at {n}"));
        let listed: Vec<_> =
            items(&listed).map(|row| (row["text"].clone(), row["status"] == "open")).collect();
        assert!(
            shown.len() == listed.len() && shown.iter().all(|row| listed.contains(row)),
            "at {n}"
        );
        for (word, count) in status["units"].as_object().into_iter().flatten() {
            let units = items(&story["work"]["units"])
                .filter(|unit| held(&unit["progress"], n)["status"] == *word);
            assert_eq!(json!(units.count()), *count, "{word} at {n}");
        }
    }
}

#[test]
fn every_workflow_has_a_story() {
    let repo = Repo::reach("challenge");
    for workflow in ["delegation", "design", "brainstorm"] {
        repo.ok(&format!("new {workflow} --workflow {workflow}"));
    }
    repo.ok("new kiln --workflow dual-plan");
    repo.ok("new shipyard --workflow phases");
    repo.text("shipyard state-write --phase 1 --position Start --status planning");
    let plans = plans(&repo, "");
    assert_eq!(plans.len(), 6);
    for plan in plans {
        assert_eq!(held(&plan["story"]["standing"], u64::MAX), &plan["standing"]);
        assert_ne!(held(&plan["story"]["wait"], u64::MAX)["what"], "");
        assert_eq!(plan["damage"], json!([]));
    }
}

#[test]
fn a_damaged_journal_does_not_verify_and_an_earlier_moment_hides_what_followed() {
    let repo = Repo::revised();
    let early = &plans(&repo, "--at 4")[0];
    assert!(early["events"] == 4 && !early.to_string().contains("unbounded"));
    repo.edit(&repo.segment(), "unbounded", "bounded");
    has(plans(&repo, "")[0]["damage"][0].as_str().unwrap(), &["line 7 is damaged"]);
    fs::remove_file(repo.root.join(STORE)).unwrap();
    has(plans(&repo, "")[0]["damage"][0].as_str().unwrap(), &["line 7 is damaged"]);
}

#[test]
fn what_git_ignores_stays_out_of_a_file_that_it_would_track() {
    let repo = Repo::new();
    repo.put(".gitignore", "private/\ndescribe.md\n");
    repo.ok("new search");
    repo.write("describe.md", "# A hidden description\n");
    repo.ok("triage --steps 9");
    repo.ok("new private --summary 'A hidden plan'");
    assert_eq!(repo.ok("report --out page.html")["plans"].as_array().unwrap().len(), 1);
    assert!(!fs::read_to_string(repo.root.join("page.html")).unwrap().contains("A hidden"));
    has(
        &repo.refused("report -p private --out new/page.html", "not_allowed"),
        &["ignores private"],
    );
    repo.ok("report -p private --out .claude/plans/private/report.html");
    assert_eq!(plans(&repo, "").len(), 2);
}

#[test]
fn an_ignored_plan_stays_out_of_every_checkout() {
    let repo = Repo::reach("challenge");
    repo.commit();
    repo.git("worktree add -q ../worker");
    repo.git("init -q ../unrelated");
    repo.put(".gitignore", "private/\n");
    repo.ok("new private");
    for from in [repo.root.clone(), repo.root.join("../worker")] {
        for to in [repo.root.clone(), repo.root.join("../worker"), repo.root.join("../unrelated")] {
            let line = format!("-C {} report --out {}/page.html", from.display(), to.display());
            assert_eq!(items(&repo.ok(&line)["plans"]).count(), 1, "{line}");
        }
    }
}

#[test]
fn a_fork_is_shown_after_its_source_was_renamed() {
    let repo = Repo::revised();
    repo.ok("fork other --at 4");
    fs::rename(repo.path(""), repo.root.join(".claude/plans/renamed")).unwrap();
    assert_eq!(plans(&repo, "-p renamed")[0]["story"]["forks"], json!([[4, "other"]]));
    assert_eq!(plans(&repo, "-p other")[0]["story"]["forks"], json!([]));
}

#[test]
fn redacted_text_is_in_no_page() {
    let repo = Repo::reach("challenge");
    repo.ok("finding add Falcon --severity low");
    repo.append("spec.md", "\n## Falcon\nFalcon\n");
    repo.ok("save --fixes F1 --note Falcon");
    let before = repo.ok("status")["events"].clone();
    repo.ok("fork other");
    repo.ok("redact Falcon --reason Secret");
    for plan in [plans(&repo, ""), plans(&repo, &format!("--at {before}"))].concat() {
        assert!(!plan.to_string().contains("Falcon") && plan["damage"] == json!([]), "{plan}");
    }
}

#[test]
fn only_a_report_is_overwritten_and_by_the_same_bytes() {
    let repo = Repo::revised();
    let before = repo.files();
    repo.refused("report --out .claude/plans/search/spec.md", "exists");
    repo.refused("report --out .claude", "exists");
    let page = || {
        repo.ok("report --out page.html");
        fs::read(repo.root.join("page.html")).unwrap()
    };
    assert!(page() == page() && repo.files() == before);
}

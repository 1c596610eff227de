//! The verifier at the end of execution, second looks at findings, and what a unit's brief holds.

use serde_json::{Value, json};

use crate::harness::{Repo, has, is_sound, judged};

const SPEC: &str = "\
# Search

## Success Criteria
- A search for a word prints each note that has it
- src/index.rs keeps the index under 1 MB

## Work Units
| ID | Description | Files | Dependencies |
|---|---|---|---|
| W1 | Tokeniser | `src/words.rs` | None |
| W2 | Index | `src/index.rs` | W1 |
";

/// A plan on the standard path, at execution.
fn planned(spec: &str) -> Repo {
    let repo = Repo::new();
    repo.put("src/words.rs", "// before\n");
    repo.commit();
    repo.ok("new search --summary 'Find notes' --steps 5");
    repo.write("spec.md", spec);
    repo.advance("execute");
    repo
}

fn built(spec: &str) -> Repo {
    let repo = planned(spec);
    for (unit, file) in [("W1", "src/words.rs"), ("W2", "src/index.rs")] {
        repo.ok(&format!("unit claim {unit}"));
        repo.put(file, "// after\n");
        repo.ok(&format!("unit done {unit}"));
        repo.commit();
    }
    repo
}

fn result(id: &str, result: &str) -> Value {
    json!({ "id": id, "result": result, "evidence": "I ran it" })
}

fn submit(repo: &Repo, reply: Value) -> Value {
    repo.put("../reply", reply.to_string());
    repo.ok("submit ../reply --complete")
}

fn all_met() -> Value {
    json!({ "criteria": [result("SC1", "met"), result("SC2", "met")], "confidence": 0.9 })
}

#[test]
fn the_verifier_gets_the_changes_the_criteria_and_the_open_findings() {
    let repo = built(SPEC);
    repo.ok("finding add 'Accents are lost' --severity medium");
    repo.put("stray.txt", "Written outside any unit");
    let next = repo.ok("next");
    assert_eq!(next["due"], "verify");
    let first_commit = repo.git("rev-list --max-parents=0 HEAD");
    let parts = [
        "SC2: src/index.rs keeps the index under 1 MB",
        "src/index.rs\nsrc/words.rs\nstray.txt\n",
        &format!("git diff {}", first_commit.trim()),
        "F1 (medium): Accents are lost",
    ];
    has(next["steps"][0]["prompt"].as_str().unwrap(), &parts);
}

#[test]
fn every_criterion_is_recorded_and_only_evidence_makes_one_met() {
    let many: String = (3..=12).map(|number| format!("- Criterion {number}\n")).collect();
    let repo = built(&SPEC.replace("\n## Work", &format!("{many}\n## Work")));
    let bare = json!({ "id": "SC2", "result": "met" });
    let criteria = [result("sc1", "Met"), bare, result("SC12", "not met")];
    let outcome = submit(&repo, json!({ "criteria": criteria, "confidence": 0.9 }));

    let results = outcome["criteria"].as_array().unwrap();
    let words: Vec<_> = results.iter().map(|one| one["result"].as_str().unwrap()).collect();
    assert_eq!(words, [&["met"], &["unknown"; 10][..], &["unmet"]].concat());
    assert_eq!(results[11]["criterion"], "Criterion 12");
    assert_eq!(outcome["state"], "active");
    has(outcome["next"]["instruction"].as_str().unwrap(), &["SC2 is unknown"]);
    has(&repo.refused("complete --confidence 0.9", "not_ready"), &["wanting"]);
    repo.ok("complete --confidence 0.9 --reason 'Shipped as a preview'");
    has(&repo.text("audit"), &["unmet_criteria", "Shipped as a preview"]);
    is_sound(&repo);
}

#[test]
fn leaving_the_verifier_out_needs_a_reason() {
    let repo = built(SPEC);
    has(&repo.refused("complete --confidence 0.9", "not_ready"), &["no verifier", "--reason"]);
    repo.ok("complete --confidence 0.9 --reason 'Checked by hand'");
    has(&repo.text("audit"), &["unverified", "Checked by hand"]);
    is_sound(&repo);
}

#[test]
fn a_reply_without_results_or_before_the_last_unit_is_refused() {
    let repo = built(SPEC);
    repo.put("../reply", "Looks good to me.");
    has(&repo.refused("submit ../reply", "invalid"), &["no criterion"]);

    let repo = planned(SPEC);
    repo.put("../reply", all_met().to_string());
    has(&repo.refused("submit ../reply", "not_ready"), &["after the last unit"]);
    repo.ok("unit claim W1");
    has(&repo.refused("submit ../reply", "not_ready"), &["after the last unit"]);
}

#[test]
fn a_pass_lapses_when_the_spec_changes_and_a_serious_finding_prevents_one() {
    let repo = built(SPEC);
    repo.put("../reply", all_met().to_string());
    assert_eq!(repo.ok("submit ../reply")["next"]["due"], "complete");
    repo.refused("complete --confidence 0.9 --reason 'None is needed'", "usage");
    repo.append("spec.md", "\n## Limits\nAt most 500 results.\n");
    assert_eq!(repo.ok("save")["next"]["due"], "verify");

    let mut reply = all_met();
    reply["findings"] = json!([{ "finding": "It crashes on no input", "severity": "high" }]);
    assert_eq!(submit(&repo, reply)["state"], "active");
    let mut reply = all_met();
    reply["earlier"] = json!([{ "label": "F1", "status": "open", "evidence": "Still so" }]);
    assert_eq!(submit(&repo, reply.clone())["state"], "active");
    reply["earlier"][0]["status"] = json!("fixed");
    assert_eq!(submit(&repo, reply)["state"], "complete");
    assert_eq!(repo.ok("finding list -p search")[0]["resolution"], "fixed");
}

#[test]
#[cfg(unix)]
fn a_run_verifies_once_and_its_worker_sees_the_difference() {
    let repo = built(SPEC);
    let reply = json!({ "criteria": [result("SC1", "unmet")], "confidence": 0.3 });
    repo.put("../reply", reply.to_string());
    repo.text("run --worker 'cat >> ../prompts; cat ../reply'");
    let prompts = std::fs::read_to_string(repo.root.join("../prompts")).unwrap();
    assert_eq!(prompts.matches("You are the verifier").count(), 1);
    has(&prompts, &["-// before\n+// after"]);

    repo.put("../reply", all_met().to_string());
    assert_eq!(repo.ok("run --worker 'cat > /dev/null; cat ../reply'")["state"], "complete");
}

#[test]
fn the_criteria_of_a_spec_that_git_ignores_stay_out_of_the_journal() {
    let repo = Repo::new();
    repo.put(".gitignore", "spec.md\n");
    repo.ok("new search --steps 5");
    repo.write("spec.md", SPEC);
    repo.advance("execute");
    for line in ["unit claim W1", "unit done W1", "unit claim W2", "unit done W2"] {
        repo.ok(line);
    }
    repo.put("../reply", all_met().to_string());
    assert_eq!(repo.ok("submit ../reply")["criteria"][1]["result"], "met");
    assert!(!repo.journal().contains("1 MB"));
}

#[test]
fn a_review_that_is_done_again_rules_on_each_open_finding() {
    let repo = Repo::reach("challenge");
    repo.verdict(&judged("critical", "both-agreed", "needs-spec-update"));
    repo.ok("finding add 'Accents are lost' --severity high");
    repo.ok("finding add 'The name is odd' --severity low");
    repo.ok("answer regress");
    repo.append("spec.md", "\n## Accents\nThey are kept.\n");
    repo.ok("complete --confidence 0.8");
    repo.put("../reply", "My view.");
    repo.ok("submit ../reply");
    let judge = repo.ok("submit ../reply")["next"]["steps"][0].clone();
    has(judge["reply_form"].as_str().unwrap(), &[r#""label": "F1""#, r#""label": "F3""#]);

    let earlier = [("F1", "open"), ("F2", "fixed"), ("F3", "invalid")].map(
        |(label, status)| json!({ "label": label, "status": status, "evidence": "See Accents" }),
    );
    let reply =
        json!({ "earlier": earlier, "findings": [], "verdict": "REGRESS", "confidence": 0.8 });
    let outcome = submit(&repo, reply);
    assert_eq!(
        (&outcome["stage"], &outcome["gate"]["findings"]),
        (&json!("challenge"), &json!(["F1"]))
    );
    let rows = repo.ok("finding list");
    let statuses: Vec<_> =
        rows.as_array().unwrap().iter().map(|row| row["resolution"].as_str()).collect();
    assert_eq!(statuses, [None, Some("fixed"), Some("invalid")]);
    has(&repo.text("why F2"), &["See Accents"]);

    // The person goes on with it, so nobody is led to put it into the spec.
    repo.ok("answer continue");
    repo.advance("test");
    assert_eq!(repo.ok("next")["steps"][0]["role"], "tester");
    is_sound(&repo);
}

#[test]
fn nothing_is_fixed_while_the_spec_is_as_it_was() {
    let repo = Repo::reach("challenge");
    repo.verdict(&judged("high", "disputed", "needs-spec-update"));
    repo.ok("complete --confidence 0.8");
    repo.ok("recheck challenge");
    let earlier = [json!({ "label": "F1", "status": "fixed", "evidence": "See the spec" })];
    repo.verdict(&json!({ "earlier": earlier, "findings": [], "verdict": "PASS" }).to_string());
    assert_eq!(repo.ok("finding list")[0]["status"], "open");
}

#[test]
fn a_brief_has_what_bears_on_its_unit_and_its_holder_can_get_it_again() {
    let repo = planned(SPEC);
    let tests = "| ID | Unit | When | Then |\n|---|---|---|---|\n\
                 | T1 | W1 | No input | No words |\n| T2 | W2 | A million notes | It fits |\n";
    repo.write("tests.md", tests);
    repo.ok("save");
    repo.ok("finding add 'words.rs splits on tabs only' --severity high");
    repo.ok("finding add 'W2 rebuilds on each start' --severity low");
    repo.ok("finding add 'Nothing is logged' --severity high");
    repo.ok("finding add 'The name is odd' --severity low");
    repo.ok("unit claim W1");
    let first = repo.ok("next")["brief"].as_str().unwrap().to_owned();
    has(&first, &["prints each note", "T1; Unit: W1; When: No input", "F1", "F3"]);
    for other in ["1 MB", "T2", "F2", "F4"] {
        assert!(!first.contains(other), "{other} is in:\n{first}");
    }
    repo.ok("unit done W1 --note 'Words come in lower case'");
    let second = repo.text("unit claim");
    has(&second, &["1 MB", "It fits", "W1: Words come in lower case", "F2", "F3"]);
    assert!(!second.contains("F1"), "{second}");
}

#[test]
fn the_worst_that_a_verifier_says_counts() {
    let with = |key: &str, item: Value| {
        let mut reply = all_met();
        let mut items = reply[key].as_array().cloned().unwrap_or_default();
        items.insert(0, item);
        reply[key] = items.into();
        reply.to_string()
    };
    let draft = with("findings", json!({ "finding": "An odd name", "severity": "low" }));
    let last = json!({ "criteria": [result("SC1", "met"), result("SC2", "unmet")] });
    let drops = json!({ "problem": "Drops the user table", "severity": "critical" });
    for (reply, to_mend) in [
        (format!("Draft: {draft}\nFinal: {last}"), "SC2 is unmet"),
        (with("findings", drops), "F1 critical: Drops the user table"),
        (with("findings", json!("CRITICAL: drops it")), "F1 critical: drops it"),
        (with("criteria", result("SC1", "unmet")), "SC1 is unmet"),
        (with("criteria", result("SC3", "unmet")), "SC3 is unmet"),
    ] {
        let repo = built(SPEC);
        repo.put("../reply", &reply);
        let next = repo.ok("submit ../reply --complete")["next"].clone();
        has(next["instruction"].as_str().unwrap(), &[to_mend, "no new claim"]);
    }

    let repo = built(SPEC);
    repo.put("../reply", format!("{draft}\n{}", &last.to_string()[..60]));
    has(&repo.refused("submit ../reply", "invalid"), &["the JSON is not valid"]);
}

#[test]
fn only_a_plain_ruling_with_evidence_closes_a_pressing_finding() {
    let repo = built(SPEC);
    repo.ok("finding add 'It crashes on no input' --severity high");
    repo.ok("finding add 'The name is odd' --severity low");
    repo.ok("finding add 'It is slow' --severity high");
    repo.ok("finding resolve F3 --as accepted --note 'Small data'");
    let ruling =
        |status, evidence| json!({ "label": "F1", "status": status, "evidence": evidence });
    for earlier in [
        vec![],
        vec![ruling("fixed in part", "See main")],
        vec![ruling("invalid", "")],
        vec![ruling("fixed", "…")],
        vec![ruling("open", "Still so"), ruling("fixed", "See main")],
    ] {
        let mut reply = all_met();
        reply["earlier"] = json!(earlier);
        let outcome = submit(&repo, reply);
        assert_eq!((&outcome["state"], &outcome["open_findings"]), (&json!("active"), &json!(2)));
    }
    let mut reply = all_met();
    reply["earlier"] = json!([ruling("fixed", "See main")]);
    repo.put("../reply", reply.to_string());
    let parts = ["met and 0 new findings", "1 finding still open:\n  F2 low", "accepted: F3"];
    has(&repo.text("submit ../reply --complete"), &parts);
}

#[test]
fn silence_keeps_a_critical_finding_at_issue_only_where_a_ruling_was_asked_for() {
    let pass = json!({ "findings": [], "verdict": "PASS", "confidence": 0.8 });
    for (command, state) in [("submit ../reply", "waiting"), ("verdict ../reply", "active")] {
        let repo = Repo::new();
        repo.ok("new search --steps 9 --challenge vanilla");
        repo.write("spec.md", SPEC);
        repo.advance("challenge");
        repo.verdict(&judged("critical", "both-agreed", "needs-spec-update"));
        repo.ok("answer regress");
        repo.ok("complete --confidence 0.8");
        repo.put("../reply", pass.to_string());
        assert_eq!(repo.ok(command)["state"], state);
        assert!(!repo.text("audit").contains("rule_violation"));
    }
}

#[test]
fn each_finding_to_rule_on_is_whole_in_the_prompt() {
    let repo = built(SPEC);
    let texts: Vec<_> = (1..=10).map(|n| format!("{}end {n}", "word ".repeat(40))).collect();
    for text in &texts {
        repo.ok(&format!("finding add '{text}' --severity medium"));
    }
    let texts: Vec<_> = texts.iter().map(String::as_str).collect();
    has(repo.ok("next")["steps"][0]["prompt"].as_str().unwrap(), &texts);
}

#[test]
fn an_unsaved_edit_after_a_pass_leads_to_save_and_then_to_the_verifier() {
    let repo = built(SPEC);
    repo.put("../reply", all_met().to_string());
    repo.ok("submit ../reply");
    repo.append("spec.md", "\n## Limits\nAt most 500 results.\n");
    assert_eq!(repo.ok("next")["command"], "planlog save -p search");
    assert_eq!(repo.ok("save")["next"]["due"], "verify");
}

#[test]
fn the_only_way_past_the_verifier_on_offer_says_what_it_does() {
    let repo = built(SPEC);
    submit(&repo, all_met());
    repo.ok("reopen -p search");
    repo.ok("regress specify --reason 'More is needed'");
    repo.ok("complete --confidence 0.8");
    let next = repo.text("next");
    has(&next, &["--confidence C --reason TEXT -p search  (ends the plan unverified)"]);
    assert!(!next.contains("--carry"), "{next}");
}

//! Findings, the five triggers, the budget and HALT.

use serde_json::{Value, json};

use crate::harness::*;

fn triggers(status: &Value) -> Value {
    status["gate"]["triggers"].clone()
}

#[test]
fn the_judges_findings_decide_not_its_own_count() {
    for (severity, convergence, addressed, expected) in [
        ("critical", "disputed", "needs-spec-update", json!(["critical_finding"])),
        ("critical", "disputed", "needs-new-section", json!(["critical_finding"])),
        ("critical", "both-agreed", "already-in-spec", json!(["converged_critical_finding"])),
        ("critical", "disputed", "already-in-spec", json!(null)),
        ("high", "both-agreed", "needs-spec-update", json!(null)),
    ] {
        let reply = format!(
            "Here {{it}} is:\r\n```json\r\n{}\r\n```\r\n",
            judged(severity, convergence, addressed)
        );
        let status = Repo::reach("challenge").verdict(&reply);
        assert_eq!(triggers(&status), expected, "{severity} {convergence} {addressed}");
        assert_eq!(
            [&status["findings"][0]["label"], &status["findings"][0]["alias"]],
            ["F1", "J1"]
        );
    }
}

#[test]
fn an_architectural_edge_case_suggests_specify() {
    let repo = Repo::reach("edge_cases");
    let case = json!({"id": "E1", "finding": "Empty index", "impact": "medium", "likelihood": "rare", "addressed": "no", "architectural_change": true});
    let status = repo.verdict(&json!({ "findings": [case] }).to_string());
    assert_eq!(
        (triggers(&status), &status["gate"]["target"]),
        (json!(["edge_case_architectural_impact"]), &json!("specify"))
    );
    assert_eq!(repo.json("manifest.json")["edge_cases_digest"][0]["likelihood"], "rare");
    repo.ok("answer 1");
    let entry = &repo.json("state.json")["regression_log"][0];
    assert_eq!(
        [&entry["from_stage"], &entry["trigger_type"], &entry["reason"]],
        ["edge_cases", "automatic", "Empty index"]
    );
}

#[test]
fn only_a_new_critical_failure_is_a_premortem_trigger() {
    let repo = Repo::reach("challenge");
    repo.ok("finding add 'The index is never compacted' --severity high");
    repo.advance("premortem");
    assert_eq!(
        repo.ok("finding add 'the index is never compacted.' --severity high")["findings"][0]["coverage"],
        "covered"
    );
    for n in 0..3 {
        assert_eq!(
            repo.ok(&format!("finding add 'Outage {n}' --severity critical --covered"))["gate"],
            json!(null)
        );
    }
    assert_eq!(repo.json("state.json")["premortem_overlap"], "high");
    assert_eq!(
        triggers(&repo.ok("finding add 'No alarms' --severity critical")),
        json!(["premortem_new_critical"])
    );
    assert_eq!(
        repo.json("state.json")["premortem_overlap"],
        json!(null),
        "four of five is not over 80%"
    );
    repo.ok("answer continue");
    has(&repo.read("adversarial.md"), &["[pre-mortem] No alarms"]);
}

#[test]
fn low_confidence_needs_a_trigger_as_well() {
    let repo = Repo::reach("challenge");
    repo.verdict(&judged("high", "disputed", "needs-spec-update"));
    assert_eq!(repo.ok("complete --confidence 0.2")["state"], "active");
    assert_eq!(repo.verdict("I could not finish.")["reply"]["form"], "fallback");
    let status = repo.ok("complete --confidence 0.49");
    assert_eq!(
        (triggers(&status), &status["gate"]["target"]),
        (json!(["low_confidence"]), &json!("challenge"))
    );
    repo.ok("answer regress");
    assert_eq!(repo.rail(), "ccinpppp");
}

#[test]
fn an_unreadable_reply_is_kept_and_cannot_hide_a_critical_finding() {
    let repo = Repo::reach("challenge");
    repo.put("empty.txt", " \n");
    repo.refused("verdict empty.txt", "invalid");
    let status = repo.verdict("- Slow start\n- No critical findings otherwise\n");
    assert_eq!(
        (&status["gate"], &status["findings"][0]["severity"]),
        (&json!(null), &json!("medium"))
    );
    assert_eq!(status["findings"][0]["needs_review"], true);
    let status =
        repo.verdict("| ID | Finding | Severity |\n|---|---|---|\n| C1 | Stale cache | Low |\n");
    assert_eq!([&status["reply"]["form"], &status["findings"][0]["severity"]], ["markdown", "low"]);
    assert_eq!(
        triggers(&repo.verdict("This loses data. REGRESS.")),
        json!(["unreadable_critical_reply"])
    );
}

#[test]
fn triggers_of_one_pass_share_a_gate_at_which_recording_stays_legal() {
    let repo = Repo::reach("challenge");
    repo.refused("answer continue", "not_found");
    repo.ok("finding add One --severity critical");
    let gate = repo.ok("finding add Two --severity critical")["gate"].clone();
    assert_eq!(gate["options"], json!(["regress", "continue", "block", "amend"]));
    assert_eq!(gate["findings"], json!(["F1", "F2"]));
    for line in ["complete --confidence 0.9", "skip --reason No", "back --reason No"] {
        has(&repo.refused(line, "at_gate"), &["planlog answer"]);
    }
    repo.refused("answer override --reason No", "invalid");
    repo.ok("note Thinking");
    assert_eq!(repo.ok("answer continue")["state"], "active");
}

#[test]
fn a_review_gives_advice_only() {
    let repo = Repo::reach("review");
    assert_eq!(
        repo.verdict(&judged("critical", "both-agreed", "needs-spec-update"))["gate"],
        json!(null)
    );
}

#[test]
fn a_blocked_plan_moves_when_its_finding_is_resolved() {
    let repo = Repo::reach("challenge");
    repo.ok("finding add Leak --severity critical");
    assert_eq!(repo.ok("answer block")["state"], "blocked");
    let stage = &repo.json("state.json")["stages"]["challenge"];
    assert_eq!(
        [&stage["status"], &stage["blocking_finding"]],
        ["blocked_pending_resolution", "F1"]
    );
    has(&repo.read("adversarial.md"), &["[BLOCKING] Leak"]);
    has(&repo.refused("complete --confidence 0.9", "blocked"), &["finding resolve F1"]);
    assert_eq!(
        repo.ok("finding resolve F1 --as accepted --note 'Internal only'")["state"],
        "active"
    );
    assert_eq!(repo.ok("finding reopen F1")["state"], "blocked");
    repo.ok("abandon --reason Leaky");
    has(&repo.read("adversarial.md"), &["Resolved as accepted: Internal only"]);
}

#[test]
fn after_amend_execute_waits_for_the_fix() {
    let repo = Repo::reach("challenge");
    repo.ok("finding add Unbounded --severity critical");
    repo.ok("answer amend");
    repo.advance("test");
    has(&repo.refused("skip --reason Later", "blocked"), &["save --fixes F1"]);
    repo.refused("save --fixes F1", "not_ready");
    repo.append("spec.md", "\n## Limits\n500.\n");
    let status = repo.ok("save --fixes F1 --note 'Added limits'");
    assert_eq!((&status["revision"], &status["open_findings"]), (&json!(1), &json!(0)));
    has(
        &repo.read("spec.diff.md"),
        &["## Amendment to Revision 1", "Sections added: Limits", "Fixes: F1"],
    );
    assert_eq!(repo.ok("skip --reason Later")["stage"], "execute");
}

#[test]
fn findings_go_by_label_range_or_alias_and_keep_every_note() {
    let repo = Repo::reach("challenge");
    (1..=3).for_each(|n| drop(repo.ok(&format!("finding add 'Issue {n}' --severity low"))));
    repo.verdict(&judged("low", "disputed", "already-in-spec"));
    repo.refused("finding resolve F1 F9 --note Done", "not_found");
    repo.refused("finding resolve F3-F1 --note Done", "not_found");
    repo.ok("finding resolve f1-F2 j1 --note Done");
    assert_eq!(repo.ok("finding list --open")[0]["label"], "F3");
    repo.ok("finding resolve F1 --as invalid --note Mine --actor agent:second");
    repo.ok("note Also --on F1 --actor human:third");
    has(
        &repo.text("show F1"),
        &[
            "fixed",
            "human:tester Resolved as fixed: Done",
            "agent:second Resolved as invalid: Mine",
            "human:third Also",
        ],
    );
    repo.verdict(&judged("low", "disputed", "already-in-spec"));
    has(&repo.refused("finding reopen J1", "ambiguous"), &["F4, F5"]);
}

fn spent() -> Repo {
    let repo = Repo::reach("challenge");
    for _ in 0..3 {
        repo.ok("back --reason Unclear");
        repo.ok("complete --confidence 0.5");
    }
    repo
}

#[test]
fn a_spent_budget_refuses_a_fourth_but_goes_on() {
    let repo = spent();
    repo.refused("back --reason Again", "budget_spent");
    assert_eq!(
        repo.ok("finding add Bad --severity critical")["gate"]["options"],
        json!(["continue", "block", "amend"])
    );
    repo.refused("answer regress", "budget_spent");
}

#[test]
fn halt_arises_at_the_third_regression_or_at_any_later_low_stage() {
    let repo = Repo::reach("specify");
    repo.ok("complete --confidence 0.3");
    repo.advance("edge_cases");
    for state in ["active", "active", "halted"] {
        assert_eq!(repo.ok("back --reason Unclear")["state"], state);
        if state == "active" {
            repo.advance("edge_cases");
        }
    }
    assert_eq!(repo.json("state.json")["stages"]["execute"]["status"], "halted");
    repo.refused("answer override", "not_ready");
    repo.ok("answer override --reason Accepted");
    assert_eq!(repo.json("../../overrides.json")["overrides"][0]["recommended"], "halt");
    repo.advance("premortem");
    assert_eq!(repo.ok("complete --confidence 0.1")["state"], "halted");
    assert_eq!(repo.ok("answer abandon")["state"], "abandoned");
    assert_eq!(repo.ok("reopen")["state"], "halted");
}

#[test]
fn restart_sets_the_plan_aside_and_starts_afresh() {
    let repo = spent();
    repo.advance("premortem");
    repo.ok("complete --confidence 0.1");
    let fresh = repo.ok("answer restart");
    assert_eq!(
        (&fresh["plan"], &fresh["stage"], &fresh["events"]),
        (&json!("search"), &json!("describe"), &json!(1))
    );
    let old = &repo.ok("list --all")[1];
    assert!(
        old["plan"].as_str().unwrap().starts_with("search-abandoned-20") && old["regressions"] == 3
    );
    repo.ok("verify");
}

#[test]
fn nothing_beside_a_critical_verdict_hides_it() {
    let (real, example) = (
        judged("critical", "disputed", "needs-spec-update"),
        r#"{"findings": [], "verdict": "PASS"}"#,
    );
    for reply in [
        format!("```json\n{real}\n```\nOnce fixed I would say {example}."),
        format!("Not {example}, but:\n```json\n{}\n```", real.replace("}]", "},]")),
        "- F1: A typo (low)\n\nData is also lost. Verdict: REGRESS".into(),
        "| ID | Finding | Severity | Status |\n|---|---|---|---|\n| F3 | Data is lost | critical | Accepted |\n".into(),
    ] {
        assert_eq!(Repo::reach("challenge").verdict(&reply)["state"], "waiting", "{reply}");
    }
}

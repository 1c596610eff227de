//! Which findings suggest a regression, and what the answers to that suggestion do.

use planlog_workflow::{
    Addressed, Code, Command, Concern, Convergence, Coverage, Finding, FindingReport, Reply,
    ReplyForm, Resolution, Severity, Trigger,
};

use crate::harness::*;

/// Why going back is suggested after a verdict with `finding` at `stage`.
fn triggers(stage: &str, finding: &FindingReport) -> Vec<Trigger> {
    let mut branch = Branch::at(stage);
    branch.ok(verdict(vec![finding.clone()]));
    branch.plan.position.gate().map(|gate| gate.triggers.clone()).unwrap_or_default()
}

#[test]
fn each_review_has_its_own_triggers() {
    let high = report("Slow", Severity::High);
    let fatal = report("Data is lost", Severity::Critical);
    let in_spec = FindingReport { addressed: Some(Addressed::AlreadyInSpec), ..fatal.clone() };
    let agreed = FindingReport { convergence: Some(Convergence::BothAgreed), ..in_spec.clone() };
    let architectural = FindingReport { architectural: true, ..high.clone() };
    let covered = FindingReport { coverage: Some(Coverage::Covered), ..fatal.clone() };

    assert_eq!(triggers("challenge", &fatal), [Trigger::CriticalFinding]);
    assert_eq!(triggers("challenge", &agreed), [Trigger::Convergence]);
    assert_eq!(triggers("edge_cases", &fatal), [Trigger::CriticalFinding]);
    assert_eq!(triggers("edge_cases", &architectural), [Trigger::Architecture]);
    assert_eq!(triggers("premortem", &fatal), [Trigger::NewFailure]);

    assert_eq!(triggers("challenge", &high), []);
    assert_eq!(triggers("challenge", &in_spec), []);
    assert_eq!(triggers("challenge", &architectural), []);
    assert_eq!(triggers("premortem", &covered), []);
    assert_eq!(triggers("review", &fatal), []);
}

#[test]
fn a_reviewer_can_withdraw_a_finding_but_not_accept_its_risk() {
    let closed = |resolution| FindingReport {
        resolved: Some(resolution),
        ..report("Data is lost", Severity::Critical)
    };
    assert_eq!(triggers("challenge", &closed(Resolution::Invalid)), []);
    assert_eq!(triggers("challenge", &closed(Resolution::Accepted)), [Trigger::CriticalFinding]);
}

#[test]
fn a_failure_that_an_earlier_review_rated_no_lower_is_covered() {
    for (earlier, is_covered) in [(Severity::Critical, true), (Severity::High, false)] {
        let mut branch = Branch::at("edge_cases");
        let finding = FindingReport {
            addressed: Some(Addressed::AlreadyInSpec),
            ..report("The disk fills up", earlier)
        };
        branch.ok(verdict(vec![finding])).ok(complete()).ok(critical("the disk fills up!"));
        assert_eq!(branch.gates().is_empty(), is_covered, "after a {earlier} finding");
    }
}

#[test]
fn an_unreadable_reply_that_speaks_of_trouble_opens_the_gate() {
    let unreadable = |findings| Command::Verdict {
        reply: Reply { form: ReplyForm::Fallback, alarming: true, ..json_reply(findings) },
        version: version("REGRESS"),
    };
    let mut branch = Branch::at("challenge");
    branch.refused(unreadable(Vec::new()), Code::Invalid);
    branch.ok(unreadable(vec![report("REGRESS", Severity::Medium)]));
    assert_eq!(branch.gate().triggers, [Trigger::AlarmingReply]);
}

#[test]
fn the_triggers_of_one_pass_share_a_gate_that_leads_to_the_spec() {
    let mut branch = Branch::at("challenge");
    branch.ok(critical("first")).ok(critical("second"));
    assert_eq!(branch.gates(), ["regression first second"]);
    branch.refused(complete(), Code::AtGate);

    assert_eq!(branch.ok(answer_without_reason("1")).stage(), "specify");
    assert_eq!(branch.audit(Concern::Regression), ["from challenge to specify: first; second"]);
}

#[test]
fn a_blocked_plan_can_go_back_and_goes_on_once_its_findings_are_resolved() {
    let mut branch = Branch::at("challenge");
    branch.ok(critical("first")).ok(critical("second")).ok(answer("block"));
    assert_eq!(branch.refused(complete(), Code::Blocked).message, "the plan is blocked by F1, F2");
    assert_eq!(branch.clone().ok(regress("specify")).stage(), "specify");

    branch.ok(resolve("F1")).refused(complete(), Code::Blocked);
    assert_eq!(branch.ok(resolve("F1-F2")).ok(complete()).stage(), "edge_cases");
}

#[test]
fn low_confidence_suggests_going_back_only_after_a_critical_finding() {
    let mut calm = Branch::at("challenge");
    calm.ok(verdict(vec![report("Slow", Severity::High)])).ok(complete_with("0.4"));
    assert!(calm.gates().is_empty());

    let mut troubled = Branch::at("challenge");
    troubled.ok(critical("first")).ok(answer("continue")).ok(complete_with("0.4"));
    assert_eq!(troubled.gates(), ["regression first"]);
    assert_eq!(troubled.gate().triggers, [Trigger::LowConfidence]);
}

#[test]
fn completing_takes_up_only_the_written_findings_that_are_new() {
    let aliased = |alias: &str, finding| FindingReport { alias: Some(alias.into()), ..finding };
    let mut branch = Branch::at("challenge");
    branch.ok(verdict(vec![
        report("The cache is never emptied", Severity::High),
        aliased("C2", report("Names can be too long for the table", Severity::Low)),
        report("Logs grow", Severity::Low),
    ]));
    branch.write("adversarial.md", "Findings").file("adversarial.md").findings = vec![
        report("the cache is never emptied.", Severity::Medium),
        aliased("c2", report("Names can be far too long for the table", Severity::Low)),
        aliased("F1", FindingReport { text: "Agreed".into(), ..FindingReport::default() }),
        report("Logs grow", Severity::High),
        report("Clocks drift", Severity::Low),
        report("Clocks drift", Severity::Low),
    ];
    let review = branch.ok(complete()).last_action().review().unwrap();
    let taken_up: Vec<_> = review.findings.iter().map(|raised| &raised.finding.text).collect();
    assert_eq!(taken_up, ["Logs grow", "Clocks drift"]);
}

#[test]
fn a_label_wins_over_an_alias_and_a_shared_alias_is_ambiguous() {
    let aliased =
        |alias: &str| FindingReport { alias: Some(alias.into()), ..report("Slow", Severity::Low) };
    let mut branch = Branch::at("challenge");
    branch.ok(verdict(vec![aliased("F2"), aliased("E1"), aliased("e1"), aliased("PM-1")]));
    assert_eq!(branch.refused(resolve("E1"), Code::Ambiguous).message, "`E1` could be F2, F3");
    branch.refused(resolve("F5"), Code::NotFound);

    branch.ok(resolve("F2, pm-1"));
    let open: Vec<_> = branch.plan.findings.values().map(Finding::is_open).collect();
    assert_eq!(open, [true, false, true, false]);
}

#[test]
fn a_verdict_belongs_to_a_review() {
    Branch::at("test").refused(verdict(Vec::new()), Code::WrongStage);
}

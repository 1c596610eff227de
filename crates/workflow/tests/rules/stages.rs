//! Completing, skipping and carrying a stage.

use planlog_workflow::{
    Action, Code, Command, Concern, Created, Risk, StageStatus, State, blueprint, due_step,
};

use crate::harness::*;

#[test]
fn describing_needs_a_triage_a_description_and_a_confidence() {
    let mut branch = Branch::blueprint();
    assert_eq!(branch.refused(complete(), Code::NotReady).message, "describe needs a triage");

    branch.ok(triage(9, Risk::Auth)).write("describe.md", "").file("describe.md").blank = true;
    let refusal = branch.refused(complete(), Code::NotReady);
    assert_eq!(refusal.message, "describe needs describe.md, which is missing or empty");

    let unsure =
        Command::Complete { stage: None, confidence: None, note: None, carry: None, reason: None };
    let refusal = branch.write("describe.md", "A change").refused(unsure, Code::NotReady);
    assert_eq!(refusal.message, "completing describe needs a confidence");

    assert_eq!(branch.ok(complete()).stage(), "specify");
    assert_eq!(branch.plan.document("describe.md"), Some(version("A change")));
}

#[test]
fn a_spec_must_give_a_work_graph() {
    let mut branch = Branch::blueprint();
    branch.write("describe.md", "A change").ok(triage(9, Risk::Auth)).ok(complete());
    branch.refused(complete(), Code::NotReady);
    branch.write_spec(Vec::new()).refused(complete(), Code::NoGraph);
    let cycle = vec![unit("W1", "a.rs", &["W2"]), unit("W2", "b.rs", &["W1"])];
    branch.write_spec(cycle).refused(complete(), Code::NoGraph);
    assert_eq!(branch.write_spec(one_unit("a.rs")).ok(complete()).stage(), "challenge");
}

#[test]
fn a_challenge_needs_a_review_from_this_pass() {
    let mut branch = Branch::at("challenge");
    branch.refused(complete(), Code::NotReady);
    assert_eq!(branch.ok(verdict(Vec::new())).ok(complete()).stage(), "edge_cases");

    branch.ok(regress("challenge")).refused(complete(), Code::NotReady);
}

#[test]
fn a_command_that_names_a_stage_must_name_the_current_one() {
    let mut branch = Branch::at("edge_cases");
    let skip_stage = |name: &str| Command::Skip {
        stage: Some(name.into()),
        reason: "Small".into(),
        confidence: None,
    };
    let refusal = branch.refused(skip_stage("review"), Code::WrongStage);
    assert_eq!(refusal.message, "the plan is at edge_cases, not review");
    branch.refused(skip_stage("polish"), Code::NotFound);
    assert_eq!(branch.ok(skip_stage("Edge-Cases")).stage(), "premortem");
}

#[test]
fn a_skip_needs_a_reason_and_a_skippable_stage() {
    Branch::blueprint().refused(skip(), Code::Invalid);
    Branch::at("execute").refused(skip(), Code::Invalid);

    let mut branch = Branch::at("challenge");
    let unexplained = Command::Skip { stage: None, reason: " ".into(), confidence: None };
    branch.refused(unexplained, Code::Invalid);
    assert_eq!(branch.ok(skip()).status("challenge"), StageStatus::Skipped);
    assert_eq!(branch.audit(Concern::Skip), ["challenge: Small"]);
}

#[test]
fn only_a_stage_with_an_earlier_result_can_carry_it() {
    let mut branch = Branch::at("challenge");
    branch.refused(carry(), Code::NotReady);
    branch.ok(verdict(Vec::new())).ok(complete_with("0.7")).ok(regress("specify")).ok(complete());

    assert_eq!(branch.ok(carry()).stage(), "edge_cases");
    let Action::Completed(done) = branch.last_action() else { panic!("no completion") };
    assert_eq!(done.confidence, "0.7".parse().ok());
    assert_eq!(branch.audit(Concern::Carry), ["challenge kept its earlier result: Same"]);
    assert!(branch.audit(Concern::RuleViolation).is_empty());
}

#[test]
fn a_paused_or_closed_plan_does_not_move() {
    let mut branch = Branch::at("test");
    branch.changes_nothing(Command::Resume).ok(Command::Pause { reason: None });
    branch.changes_nothing(Command::Pause { reason: None }).refused(complete(), Code::Paused);
    branch.ok(Command::Resume).ok(complete()).ok(complete());

    assert_eq!(branch.plan.state(), State::Complete);
    branch.refused(regress("specify"), Code::Closed);
    assert_eq!(branch.ok(Command::Reopen).stage(), "execute");
}

#[test]
fn a_debate_hands_each_role_the_earlier_replies() {
    let mut branch = Branch::begun_by(&Created::new("test".into(), blueprint::table()));
    branch.write("describe.md", "A change").write_spec(one_unit("a.rs"));
    branch.ok(triage(9, Risk::Auth)).ok(complete()).ok(complete());
    assert_eq!(branch.due_roles(), ["challenger"]);
    branch.ok(submit(turn("challenger", "No")));
    branch.refused(submit(turn("judge", "Early")), Code::WrongStage);
    branch.ok(submit(turn("defender", "Yes")));

    let judge = due_step(&branch.plan, Some("judge"), false).unwrap();
    let earlier = [("challenger".into(), version("No")), ("defender".into(), version("Yes"))];
    assert_eq!(judge.sees, earlier);
    assert!(judge.concludes);
}

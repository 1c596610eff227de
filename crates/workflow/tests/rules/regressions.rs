//! Going back: what must be done again, the budget, and HALT.

use planlog_workflow::{Code, Command, Concern, StageStatus, State, list};

use crate::harness::*;

/// A plan at `challenge` that has gone back to `specify` so many `times`.
fn after_regressions(times: usize) -> Branch {
    let mut branch = Branch::at("challenge");
    for _ in 0..times {
        branch.ok(regress("specify")).ok(complete());
    }
    branch
}

fn halted() -> Branch {
    let mut branch = after_regressions(3);
    branch.ok(verdict(Vec::new())).ok(complete_with("0.4"));
    branch
}

#[test]
fn a_regression_raises_the_revision_and_invalidates_later_results() {
    let mut branch = Branch::at("challenge");
    branch.ok(verdict(Vec::new())).ok(complete());
    let revision = branch.plan.position.revision;

    assert_eq!(branch.ok(regress("specify")).stage(), "specify");
    assert_eq!(branch.plan.position.revision, revision + 1);
    assert_eq!(branch.plan.position.regressions, 1);
    assert_eq!(branch.status("describe"), StageStatus::Complete);
    assert_eq!(branch.status("challenge"), StageStatus::NeedsRevalidation);
    assert_eq!(branch.status("premortem"), StageStatus::Pending);
}

#[test]
fn going_back_passes_over_skipped_stages_and_never_leads_forward() {
    let mut branch = Branch::at("premortem");
    branch.refused(regress("premortem"), Code::WrongStage);
    branch.refused(regress("execute"), Code::WrongStage);
    let back = Command::Regress { stage: None, reason: "Rework".into() };
    assert_eq!(branch.ok(back).stage(), "specify");
}

#[test]
fn a_fourth_regression_is_neither_allowed_nor_offered() {
    let mut branch = after_regressions(2);
    assert_eq!(branch.ok(critical("first")).options(), "regress, continue, block, amend");
    branch.ok(answer("regress")).ok(complete());

    branch.refused(regress("specify"), Code::BudgetSpent);
    assert_eq!(branch.ok(critical("second")).options(), "continue, block, amend");
    branch.refused(answer("regress"), Code::BudgetSpent);
}

#[test]
fn low_confidence_halts_only_when_the_budget_is_spent() {
    let mut with_budget = after_regressions(2);
    with_budget.ok(verdict(Vec::new())).ok(complete_with("0.4"));
    assert_eq!(with_budget.plan.state(), State::Active);

    let mut at_threshold = after_regressions(3);
    at_threshold.ok(verdict(Vec::new())).ok(complete_with("0.5"));
    assert_eq!(at_threshold.plan.state(), State::Active);

    let mut branch = halted();
    assert_eq!(branch.plan.state(), State::Halted);
    assert_eq!(branch.options(), "override, restart, abandon");
    branch.refused(skip(), Code::AtGate);
}

#[test]
fn the_last_regression_halts_over_an_earlier_low_confidence() {
    let mut branch = after_regressions(2);
    branch.ok(verdict(Vec::new())).ok(complete_with("0.4")).ok(skip()).ok(regress("edge_cases"));
    assert_eq!(branch.plan.state(), State::Halted);
    assert_eq!(list(&branch.gate().stages), "challenge");
}

#[test]
fn overriding_halt_needs_a_reason_and_is_not_asked_again() {
    let mut branch = halted();
    branch.refused(answer_without_reason("override"), Code::NotReady);
    branch.ok(answer("override")).ok(verdict(Vec::new())).ok(complete());
    assert_eq!((branch.plan.state(), branch.stage()), (State::Active, "premortem"));
    assert_eq!(branch.audit(Concern::Override), ["HALT: So"]);

    assert_eq!(halted().ok(answer("abandon")).plan.state(), State::Abandoned);
}

#[test]
fn a_recheck_runs_a_passed_review_again_for_free() {
    let recheck = |stage: &str| Command::Recheck { stage: stage.into() };
    let mut branch = after_regressions(3);
    branch.ok(verdict(Vec::new())).ok(complete());
    branch.refused(recheck("specify"), Code::Invalid);
    branch.refused(recheck("premortem"), Code::WrongStage);

    assert_eq!(branch.ok(recheck("challenge")).stage(), "challenge");
    assert_eq!(branch.plan.position.regressions, 3);
}

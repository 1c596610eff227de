//! Changes to a spec that has been settled.

use planlog_workflow::{Action, Code, Command, Concern, Next, list};

use crate::harness::*;

#[test]
fn any_write_records_an_edited_spec_first_and_spends_no_budget() {
    let mut branch = Branch::at("challenge");
    branch.ok(verdict(Vec::new())).ok(complete());
    let before = branch.events.len();
    branch.write_spec(one_unit("b.rs")).run_with_spec(note("Later")).unwrap();

    assert_eq!(branch.events.len(), before + 2);
    assert_eq!(branch.plan.unit("W1").unwrap().files, ["b.rs"]);
    assert_eq!(branch.plan.position.regressions, 0);
    assert_eq!(list(branch.plan.position.outdated_reviews()), "challenge");
    assert_eq!(branch.audit(Concern::AmendmentAfterReview), ["the spec changed after challenge"]);
}

#[test]
fn only_save_records_a_return_to_an_earlier_version() {
    let mut branch = Branch::at("challenge");
    branch.write_spec(one_unit("b.rs")).ok(Command::SAVE).changes_nothing(Command::SAVE);

    let refusal = branch.write_spec(one_unit("a.rs")).run_with_spec(skip()).unwrap_err();
    assert_eq!(refusal.message, "spec.md has gone back to an earlier version");
    assert_eq!(branch.plan.unit("W1").unwrap().files, ["b.rs"]);

    branch.ok(Command::SAVE).run_with_spec(skip()).unwrap();
    assert_eq!(branch.plan.unit("W1").unwrap().files, ["a.rs"]);
}

#[test]
fn a_change_after_going_back_to_the_spec_is_no_amendment() {
    let mut branch = Branch::at("challenge");
    branch.ok(regress("specify")).write_spec(one_unit("b.rs")).ok(Command::SAVE);
    assert!(matches!(branch.last_action(), Action::Saved(saved) if saved.amendment.is_none()));
    assert_eq!(branch.plan.unit("W1").unwrap().files, ["a.rs"]);
}

#[test]
fn after_amend_execution_waits_for_a_change_that_fixes_the_findings() {
    let mut branch = Branch::at("premortem");
    branch.ok(critical("first")).ok(answer("amend")).ok(complete()).ok(skip());
    let refusal = branch.refused(skip(), Code::Blocked);
    assert_eq!(refusal.message, "execute waits for the spec to be amended for F1");
    assert_eq!(Next::of(&branch.plan.summary(), false).command.unwrap(), "save --fixes F1");

    let refusal = branch.refused(save_fixing("F1"), Code::NotReady);
    assert_eq!(refusal.message, "spec.md has not changed since F1");
    branch.write_spec(one_unit("b.rs")).ok(save_fixing("F1"));
    assert_eq!(branch.plan.findings[0].status(), "fixed");
    assert_eq!(branch.ok(skip()).stage(), "execute");
}

#[test]
fn fixes_that_are_named_later_are_tied_to_the_last_change() {
    let mut branch = Branch::at("challenge");
    let finding = branch.ok(critical("first")).head();
    let change = branch.ok(answer("amend")).write_spec(one_unit("b.rs")).ok(Command::SAVE).head();
    branch.ok(save_fixing("F1"));

    let (envelope, _) = branch.events.last().unwrap().known().unwrap();
    assert_eq!(envelope.causes, [finding.min(change), finding.max(change)]);
}

#[test]
fn an_amendment_that_breaks_the_graph_stops_execution() {
    let mut branch = Branch::at("execute");
    branch.file("spec.md").spec.as_mut().unwrap().checksum = Some("1".into());
    branch.file("spec.md").version = version("With a checksum");
    branch.ok(Command::SAVE).write_spec(vec![unit("W1", "a.rs", &["W9"])]).ok(Command::SAVE);
    branch.refused(claim_any(), Code::NoGraph);
    branch.write_spec(one_unit("b.rs")).ok(Command::SAVE).ok(claim("W1"));
}

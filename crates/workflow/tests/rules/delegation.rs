//! The rosters and the panel of the `delegation` workflow.

use planlog_workflow::{Code, Command, Concern, Pick, State, Unit, Vote};

use crate::harness::*;

const META_PLAN: &str = "phase1-metaplan.md";
const RERUN: &str = "phase1-metaplan-rerun.md";
const SYNTHESIS: &str = "phase3-synthesis.md";
const MANDATORY: [&str; 5] =
    ["security-minion", "test-minion", "software-docs-minion", "lucy", "margo"];

fn roster(add: &[&str], remove: &[&str]) -> Command {
    Command::Roster { add: strings(add), remove: strings(remove) }
}

fn named(names: &[&str]) -> Vec<Pick> {
    names.iter().copied().map(Pick::named).collect()
}

fn at_team_gate(picks: &[&str]) -> Branch {
    let mut branch = Branch::built_in("delegation");
    branch.write("task.md", "Export reports");
    branch.write(META_PLAN, "Ask them").file(META_PLAN).picks = named(picks);
    branch.ok(complete());
    branch
}

/// A plan whose synthesis has these `units`, and picks these further `reviewers`.
fn after_synthesis(units: Vec<Unit>, reviewers: &[&str]) -> Branch {
    let mut branch = at_team_gate(&["gru"]);
    branch.ok(answer("approve")).write("phase2-gru.md", "Advice").ok(complete());
    branch.write_spec(units).file(SYNTHESIS).picks = named(reviewers);
    branch.ok(complete());
    branch
}

/// Has margo give this `ruling` and every other reviewer approve, and completes the panel.
fn sit(branch: &mut Branch, ruling: Vote) -> &mut Branch {
    for role in branch.due_roles() {
        branch.ok(vote(&role, if role == "margo" { ruling } else { Vote::Approve }));
    }
    branch.ok(complete())
}

#[test]
fn the_approved_team_is_consulted_and_each_member_must_contribute() {
    let mut branch = at_team_gate(&["GRU", "gru", "lucy", "not a name"]);
    assert_eq!(branch.gate().members, ["gru", "lucy"]);
    assert_eq!(branch.options(), "approve, adjust, reject");

    assert_eq!(branch.ok(answer("approve")).due_roles(), ["gru", "lucy"]);
    let refusal = branch.write("phase2-gru.md", "Advice").refused(complete(), Code::NotReady);
    assert_eq!(refusal.message, "consult needs phase2-lucy.md, which is missing or empty");
    assert_eq!(branch.write("phase2-lucy.md", "Advice").ok(complete()).stage(), "synthesis");
}

#[test]
fn a_roster_can_be_adjusted_twice_and_no_change_uses_no_round() {
    let mut branch = at_team_gate(&["gru"]);
    branch.changes_nothing(roster(&["gru"], &["lucy"]));
    branch.ok(roster(&["Lucy"], &[])).ok(roster(&["margo"], &["gru"]));
    assert_eq!(branch.gate().members, ["lucy", "margo"]);
    assert_eq!(branch.options(), "approve, reject");
    branch.refused(roster(&["gru"], &[]), Code::BudgetSpent);
}

#[test]
fn a_team_is_never_empty_and_an_unknown_name_gets_the_closest() {
    let mut branch = at_team_gate(&["gru"]);
    branch.refused(roster(&[], &["gru"]), Code::Invalid);
    let refusal = branch.refused(roster(&["secrity-minion"], &[]), Code::NotFound);
    assert!(refusal.message.ends_with("the closest is security-minion"), "{refusal}");
    branch.ok(answer("approve")).refused(roster(&["lucy"], &[]), Code::WrongStage);
}

#[test]
fn three_changes_run_the_meta_plan_again_once_and_the_changes_hold() {
    let mut branch = at_team_gate(&["gru", "nefario"]);
    branch.ok(roster(&["lucy", "margo"], &["gru"]));
    assert!(branch.gates().is_empty());
    assert_eq!(branch.due_roles(), ["re-planner"]);

    branch.write(RERUN, "Again").file(RERUN).picks = named(&["gru", "seo-minion"]);
    assert_eq!(branch.ok(complete()).gate().members, ["nefario", "lucy", "margo"]);
    assert_eq!(branch.plan.document(META_PLAN), Some(version("Ask them")));

    branch.ok(roster(&["seo-minion"], &["nefario", "lucy", "margo"]));
    assert_eq!(branch.gate().members, ["seo-minion"]);
}

#[test]
fn mandatory_reviewers_are_fixed_and_sit_with_the_picked_ones() {
    let mut branch = after_synthesis(one_unit("a.rs"), &["lucy", "ux-design-minion"]);
    assert_eq!(branch.gate().members, ["ux-design-minion"]);
    assert_eq!(branch.options(), "approve, adjust, skip");
    branch.refused(roster(&[], &["lucy"]), Code::NotAllowed);

    let panel = branch.ok(answer("approve")).due_roles();
    assert_eq!(panel, [&MANDATORY[..], &["ux-design-minion"]].concat());
}

#[test]
fn skipping_the_reviewers_skips_the_panel() {
    let mut branch = after_synthesis(one_unit("a.rs"), &["ux-design-minion"]);
    assert_eq!(branch.ok(answer("skip")).stage(), "approve");
    assert_eq!(branch.audit(Concern::Skip), ["review: So"]);
}

#[test]
fn a_synthesis_with_no_tasks_is_advice_and_ends_the_plan() {
    assert_eq!(after_synthesis(Vec::new(), &[]).plan.state(), State::Complete);
}

#[test]
fn a_panel_needs_a_vote_from_each_reviewer() {
    let mut branch = after_synthesis(one_unit("a.rs"), &[]);
    assert_eq!(branch.due_roles(), MANDATORY);
    branch.refused(verdict(Vec::new()), Code::WrongStage);
    branch.refused(submit(turn("lucy", "Fine")), Code::Invalid);
    branch.ok(vote("lucy", Vote::Approve)).refused(complete(), Code::NotReady);
    assert_eq!(sit(&mut branch, Vote::Advise).gates(), ["approval"]);
}

#[test]
fn a_block_sends_the_plan_back_twice_for_free_and_then_asks_a_person() {
    let mut branch = after_synthesis(one_unit("a.rs"), &[]);
    for file in ["b.rs", "c.rs"] {
        assert_eq!(sit(&mut branch, Vote::Block).stage(), "synthesis");
        branch.write_spec(one_unit(file)).ok(complete());
    }
    assert_eq!(sit(&mut branch, Vote::Block).gates(), ["impasse"]);
    assert_eq!(branch.gate().members, ["margo"]);
    assert_eq!(branch.options(), "override, direct, restart, abandon");
    assert_eq!(branch.plan.position.regressions, 0);

    assert_eq!(branch.clone().ok(answer("direct")).stage(), "synthesis");
    assert_eq!(branch.ok(answer("override")).stage(), "approve");
    assert_eq!(branch.audit(Concern::Override), ["BLOCK: So"]);
    assert!(branch.audit(Concern::RuleViolation).is_empty());
}

//! An approval holds only for the texts that it names.

use planlog_workflow::{
    Code, Command, Documents, Outline, Purpose, State, Submission, Turn, Vote, Workflow, blueprint,
    kiln,
};

use crate::harness::*;

fn at_approval(roles: &[&str]) -> Branch {
    Branch::before_approval(roles).ok(complete()).clone()
}

#[test]
fn an_edit_beside_an_approval_is_asked_about() {
    in_both_orders(&at_approval(&[]), |mut a, mut b| {
        a.ok(answer("approve")).merge(b.write("notes.md", "Delete").ok(Command::SAVE));
        assert_eq!(a.gates(), ["approval"]);
        assert!(a.approvals().is_empty());

        a.write("notes.md", "Delete").ok(answer("approve"));
        assert_eq!((a.stage(), a.plan.state()), ("build", State::Active));
        assert_eq!(a.approvals()[""], [version("Delete")]);
    });
}

#[test]
fn so_is_an_edit_from_before_approval_was_asked_for() {
    in_both_orders(&Branch::before_approval(&[]), |mut a, mut b| {
        a.ok(complete()).ok(answer("approve"));
        a.merge(b.write("notes.md", "Delete").ok(Command::SAVE));
        assert_eq!(a.gates(), ["approval"]);
        assert!(a.approvals().is_empty());
    });
}

#[test]
fn the_same_edit_on_both_sides_leaves_the_approval() {
    in_both_orders(&at_approval(&[]), |mut a, mut b| {
        a.write("notes.md", "Better").ok(Command::SAVE).ok(answer("approve"));
        a.merge(b.write("notes.md", "Better").ok(Command::SAVE));
        assert!(a.gates().is_empty());
        assert_eq!(a.approvals()[""], [version("Better")]);
    });
}

#[test]
fn an_edit_of_another_document_leaves_the_approval() {
    in_both_orders(&at_approval(&[]), |mut a, mut b| {
        a.ok(answer("approve")).merge(b.write("other.md", "Aside").ok(Command::SAVE));
        assert!(a.gates().is_empty());
        assert_eq!(a.approvals()[""], [version("Keep")]);
    });
}

#[test]
fn approvals_of_different_texts_contradict_each_other() {
    in_both_orders(&at_approval(&[]), |mut a, mut b| {
        b.write("notes.md", "Delete").ok(Command::SAVE).ok(answer("approve"));
        assert_eq!(a.ok(answer("approve")).merge(&b).gates(), ["merge", "approval"]);
        assert_eq!(a.clone().choose("ana").gates(), ["approval"]);
        assert_eq!(a.choose("ben").approvals()[""], [version("Delete")]);
    });
}

#[test]
fn only_the_sign_off_that_missed_an_edit_is_asked_again() {
    in_both_orders(&at_approval(&["Design", "Legal"]), |mut a, mut b| {
        b.write("notes.md", "Delete").ok(Command::SAVE).ok(answer_as("Legal", "approve"));
        a.ok(answer_as("Design", "approve")).merge(&b);
        assert_eq!(a.gates(), ["approval Design"]);
        assert_eq!(a.approvals(), [("Legal".to_owned(), vec![version("Delete")])].into());
    });
}

#[test]
fn sign_offs_count_where_both_sides_asked_for_them() {
    in_both_orders(&Branch::before_approval(&["Design", "Legal"]), |mut a, mut b| {
        a.ok(complete()).ok(answer_as("Design", "approve"));
        b.ok(complete()).ok(answer_as("Legal", "approve"));
        assert!(a.merge(&b).gates().is_empty());
        assert_eq!(a.ok(complete()).stage(), "build");
    });
}

#[test]
fn a_sign_off_does_not_outlive_a_request_for_changes() {
    in_both_orders(&at_approval(&["Design", "Legal"]), |mut a, mut b| {
        a.ok(answer_as("Design", "changes")).ok(complete());
        a.merge(b.ok(answer_as("Legal", "approve")));
        assert_eq!(a.gates(), ["approval Design", "approval Legal"]);
        assert!(a.approvals().is_empty());
    });
}

/// A dual plan of its last two stages, whose master plan has passed validation.
fn at_operator_gate() -> Branch {
    let mut validation = stage("validation", Purpose::Validate, &[kiln::VALIDATION]);
    validation.roles = vec!["validator".into()];
    let stages = vec![validation, stage("approval", Purpose::Operator, &[])];
    let settings = kiln::KilnSettings {
        project: "test".into(),
        outside_memory: false,
        debate_mode: 1,
        max_rounds: 1,
        earlier_events: Vec::new(),
    };
    let mut branch = Branch::new(Workflow { stages, ..blueprint::table() }, Some(settings));
    branch.write(kiln::VISION, "Goals").write(kiln::MASTER_PLAN, "One phase");
    branch.files.get_mut(kiln::MASTER_PLAN).unwrap().outline =
        Some(Outline { phases: vec!["Build".into()], risks: Vec::new() });
    let (reply, vote) = (Some(version("Verdict: PASS")), Some(Vote::Pass));
    let turn = Turn { role: "validator".into(), reply, vote, ..Turn::default() };
    branch.ok(Command::Submit(Box::new(Submission {
        turn,
        reply: None,
        companions: Documents::new(),
        pass: None,
    })));
    branch.ok(complete());
    branch
}

#[test]
fn an_operator_is_asked_again_about_a_master_plan_that_another_branch_edited() {
    in_both_orders(&at_operator_gate(), |mut a, mut b| {
        assert_eq!(a.ok(answer("yes")).plan.state(), State::Complete);
        a.merge(b.write(kiln::MASTER_PLAN, "Two phases").ok(Command::SAVE));
        assert_eq!((a.stage(), a.gates()), ("approval", vec!["operator".to_owned()]));
        assert!(kiln::state(&a.plan).unwrap().approved.is_none());

        a.write(kiln::MASTER_PLAN, "Two phases").refused(answer("yes"), Code::NotReady);
        assert_eq!(a.ok(answer("revalidate")).stage(), "validation");
    });
}

//! What counts after an older event was reverted, or was not picked.

use planlog_workflow::{Action, Command, Concern, Fate, Timeline};

use crate::harness::*;

fn at_challenge() -> Branch {
    Branch::at_challenge(gated_units())
}

fn last_fate(branch: &Branch) -> Fate {
    Timeline::of_replayed(&branch.plan, &branch.events).fate(branch.events.last().unwrap())
}

#[test]
fn moves_count_after_a_reverted_note() {
    let mut branch = at_challenge();
    let mistaken = branch.ok(note("Mistaken")).head();
    branch.ok(skip()).ok(critical("first")).ok(answer("continue")).revert(mistaken);

    assert_eq!(branch.stage(), "edge_cases");
    assert!(branch.gates().is_empty() && branch.audit(Concern::NoEffect).is_empty());
    assert_eq!(branch.ok(skip()).stage(), "premortem");
}

#[test]
fn a_move_from_a_stage_that_the_plan_has_not_reached_has_no_effect() {
    let mut branch = at_challenge();
    let first = branch.ok(skip()).head();
    branch.ok(skip()).ok(skip()).revert(first);

    assert_eq!((branch.stage(), last_fate(&branch)), ("challenge", Fate::Stranded));
    assert_eq!(branch.audit(Concern::NoEffect).len(), 2);
    assert!(branch.audit(Concern::RuleViolation).is_empty());
    assert_eq!(branch.ok(skip()).stage(), "edge_cases");
}

#[test]
fn a_move_does_not_pass_a_gate_whose_answer_is_gone() {
    let mut branch = at_challenge();
    let answered = branch.ok(critical("first")).ok(answer("continue")).head();
    branch.ok(complete()).revert(answered);
    assert_eq!((branch.stage(), branch.gates()), ("challenge", vec!["regression first".into()]));
}

#[test]
fn a_picked_answer_settles_no_other_question() {
    in_both_orders(&at_challenge(), |mut a, mut b| {
        b.ok(note("Padding")).ok(critical("theirs")).ok(answer("regress"));
        a.ok(critical("ours")).cherry_pick(&b);
        assert_eq!((a.stage(), a.gates()), ("challenge", vec!["regression ours".into()]));
        assert_eq!(last_fate(&a), Fate::Stranded);
    });
}

#[test]
fn an_approval_does_not_hold_for_the_text_that_a_revert_brought_back() {
    let mut branch = Branch::before_approval(&[]);
    let edit = branch.ok(complete()).write("notes.md", "Better").ok(Command::SAVE).head();
    branch.ok(answer("approve")).revert(edit);
    assert_eq!((branch.stage(), branch.gates()), ("approval", vec!["approval".into()]));
}

#[test]
fn a_picked_edit_ends_an_approval_that_it_never_knew() {
    in_both_orders(&Branch::before_approval(&[]), |mut a, mut b| {
        for text in ["One", "Two", "Three"] {
            b.ok(note(text));
        }
        b.write("notes.md", "Delete").ok(Command::SAVE);
        a.ok(complete()).ok(answer("approve")).cherry_pick(&b);
        assert_eq!(a.gates(), ["approval"]);
    });
}

#[test]
fn a_merge_gate_opens_again_when_its_answer_is_gone() {
    in_both_orders(&at_challenge(), |mut a, mut b| {
        let settled = a.ok(skip()).merge(b.ok(regress("specify"))).choose("skip").head();
        assert_eq!(a.ok(skip()).revert(settled).gates(), ["merge"]);
        assert_eq!(last_fate(&a), Fate::Stranded);
    });
}

#[test]
fn a_finding_counts_but_opens_no_gate_at_a_stage_that_is_out_of_reach() {
    let mut branch = at_challenge();
    let skipped = branch.ok(skip()).head();
    branch.ok(critical("first")).revert(skipped);
    assert_eq!((branch.plan.findings.len(), branch.gates().len()), (1, 0));
}

#[test]
fn an_accepted_gap_is_audited_and_the_rules_are_checked_again_after_it() {
    let mut branch = at_challenge();
    let skipped = branch.ok(skip()).head();
    let out_of_place = branch.ok(skip()).events.last().unwrap().action().unwrap().clone();
    branch.revert(skipped);
    branch.append(&Action::GapsAccepted { events: vec![skipped], blobs: Vec::new() }, Vec::new());

    assert_eq!(branch.audit(Concern::AcceptedGap).len(), 1);
    assert!(branch.audit(Concern::RuleViolation).is_empty());
    branch.append(&out_of_place, Vec::new());
    assert_eq!(branch.audit(Concern::RuleViolation).len(), 1);
}

#[test]
fn a_picked_answer_does_not_stand_in_for_one_that_was_given_here() {
    in_both_orders(&at_challenge(), |mut a, mut b| {
        b.ok(critical("theirs")).ok(answer("regress"));
        a.ok(critical("ours")).ok(answer("regress")).cherry_pick(&b);
        assert_eq!(a.gates(), ["merge", "regression ours"]);
        a.choose("ana");
        assert_eq!((a.stage(), a.gates().len()), ("specify", 0));
    });
}

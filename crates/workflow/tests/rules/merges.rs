//! Moves and answers where two histories meet.

use planlog_workflow::{Action, Answer, Code, Command, Concern, Documents, GateKind, Risk, State};

use crate::harness::*;

fn at_challenge() -> Branch {
    Branch::at_challenge(gated_units())
}

fn at_regression_gate() -> Branch {
    at_challenge().ok(critical("first")).clone()
}

#[test]
fn an_answer_does_not_settle_a_finding_that_its_author_had_not_seen() {
    for option in ["continue", "block", "amend", "regress"] {
        in_both_orders(&at_regression_gate(), |mut a, mut b| {
            a.ok(answer(option)).merge(b.ok(critical("second")));
            assert_eq!(a.gates(), ["regression second"], "after {option}");
            assert!(a.ok(answer("continue")).gates().is_empty());
            assert!(a.audit(Concern::RuleViolation).is_empty());
        });
    }
}

#[test]
fn answers_that_agree_each_settle_their_own_findings() {
    in_both_orders(&at_challenge(), |mut a, mut b| {
        a.ok(critical("first")).ok(answer("regress"));
        b.ok(critical("second")).ok(answer("regress"));
        a.merge(&b);
        assert!(a.gates().is_empty());
        assert_eq!((a.stage(), a.plan.position.regressions), ("specify", 1));
    });
}

#[test]
fn the_question_of_an_overruled_answer_is_asked_again() {
    in_both_orders(&at_regression_gate(), |mut a, mut b| {
        a.ok(answer("continue"));
        b.ok(critical("second")).ok(answer("regress"));
        assert_eq!(a.merge(&b).gates(), ["merge", "regression first second"]);
        assert_eq!(a.choose("continue").gates(), ["regression second"]);
    });
}

#[test]
fn triages_that_differ_open_a_gate_though_they_choose_one_path() {
    for other in [triage(9, Risk::Deletion), triage(12, Risk::Auth)] {
        in_both_orders(&Branch::blueprint(), |mut a, mut b| {
            a.ok(triage(9, Risk::Auth)).merge(b.ok(other.clone()));
            assert_eq!(a.gates(), ["merge"]);
            assert!(a.plan.position.triage.is_none());
            assert_eq!(a.choose("ben").plan.position.triage, b.plan.position.triage);
        });
    }
}

#[test]
fn equal_triages_agree() {
    in_both_orders(&Branch::blueprint(), |mut a, mut b| {
        a.ok(triage(9, Risk::Auth)).merge(b.ok(triage(9, Risk::Auth)));
        assert_eq!(a.plan.state(), State::Active);
        assert_eq!(a.plan.position.triage, b.plan.position.triage);
    });
}

#[test]
fn completing_a_stage_with_different_texts_opens_a_gate() {
    in_both_orders(&Branch::before_approval(&[]), |mut a, mut b| {
        a.ok(complete()).merge(b.write("notes.md", "Delete").ok(complete()));
        assert_eq!(a.gates(), ["merge"]);
        assert_eq!(a.choose("ben").plan.document("notes.md"), Some(version("Delete")));
    });
}

#[test]
fn a_plan_waits_after_the_last_move_that_both_sides_made() {
    in_both_orders(&at_challenge(), |mut a, mut b| {
        a.ok(skip()).ok(skip()).merge(b.ok(skip()).ok(regress("specify")));
        assert_eq!((a.stage(), a.gates()), ("edge_cases", vec!["merge".to_owned()]));
    });
}

#[test]
fn work_that_followed_a_repeated_move_is_kept() {
    let mut base = at_challenge();
    base.ok(regress("specify")).write_spec(vec![unit("W9", "z.rs", &[])]);
    in_both_orders(&base, |mut a, mut b| {
        for branch in [&mut a, &mut b] {
            branch.ok(complete());
            while branch.stage() != "execute" {
                branch.ok(skip());
            }
        }
        a.ok(claim("W9")).merge(&b);
        assert_eq!(a.plan.work.claims("W9").len(), 1);
    });
}

#[test]
fn opposite_answers_to_a_merge_gate_are_asked_again() {
    in_both_orders(&at_challenge(), |mut a, mut b| {
        a.ok(skip()).merge(b.ok(regress("specify")));
        b.merge(&a).choose("go back");
        assert_eq!(a.choose("skip").merge(&b).gates(), ["merge"]);
    });
}

#[test]
fn a_redo_does_not_take_back_an_undo_that_it_had_not_seen() {
    in_both_orders(&at_regression_gate(), |mut a, mut b| {
        a.ok(Command::Undo).ok(Command::Redo).merge(b.ok(Command::Undo));
        assert!(a.gates().is_empty() && a.plan.findings.is_empty());
    });
}

#[test]
fn a_finding_from_an_earlier_pass_is_no_review_of_the_next() {
    in_both_orders(&at_challenge(), |mut a, mut b| {
        a.ok(regress("specify")).ok(complete());
        a.merge(b.ok(critical("late"))).ok(answer("continue"));
        a.refused(complete(), Code::NotReady);
    });
}

#[test]
fn an_event_cannot_open_a_gate_between_sides() {
    let real = at_regression_gate().plan.position.gate().unwrap().clone();
    for kind in [GateKind::Merge, GateKind::Claim, GateKind::Stop] {
        let mut gate = real.clone();
        (gate.kind, gate.options, gate.findings) = (kind, Answer::SIDES.into(), Vec::new());
        let mut branch = at_challenge();
        let stage = gate.stages[0].clone();
        let documents = Documents::new();
        branch.append(
            &Action::Asked { stage, documents, refreshed: None, gates: vec![gate] },
            vec![],
        );

        let code = if kind == GateKind::Stop { Code::Invalid } else { Code::NotFound };
        for side in Answer::SIDES {
            branch.refused(answer(side.as_str()), code);
        }
    }
}

#[test]
fn execution_is_not_complete_for_a_unit_that_another_branch_has_added() {
    let one = || unit("W1", "a.rs", &[]);
    in_both_orders(&Branch::at_execute(vec![one()]), |mut a, mut b| {
        a.ok(claim("W1")).ok(done("W1")).ok(complete());
        assert_eq!(a.plan.state(), State::Complete);
        a.merge(b.write_spec(vec![one(), unit("W2", "b.rs", &[])]).ok(Command::SAVE));
        assert_eq!((a.plan.state(), a.stage()), (State::Active, "execute"));
        a.refused(complete(), Code::NotReady);
        a.ok(claim("W2")).ok(done("W2")).ok(complete());
        assert_eq!(a.plan.state(), State::Complete);
        assert!(a.audit(Concern::RuleViolation).is_empty());
    });
}

#[test]
fn a_resolution_does_not_cancel_a_reopening_that_its_author_had_not_seen() {
    let findings = || vec!["F1".to_owned()];
    let resolve = || Command::Resolve {
        findings: findings(),
        resolution: planlog_workflow::Resolution::Fixed,
        note: "Done".into(),
    };
    in_both_orders(at_regression_gate().ok(answer("continue")), |mut a, mut b| {
        a.ok(resolve()).ok(Command::ReopenFindings { findings: findings(), note: None });
        assert_eq!(a.merge(b.ok(resolve())).plan.summary().open.count, 1);
        assert_eq!(a.ok(resolve()).plan.summary().open.count, 0);
    });
}

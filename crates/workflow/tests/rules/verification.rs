//! A verifier's result, where two histories meet.

use planlog_workflow::{
    Attainment, Code, Command, Concern, Documents, Reply, State, Stated, Submission,
};

use crate::harness::*;

fn built() -> Branch {
    Branch::at("execute").ok(claim("W1")).ok(done("W1")).clone()
}

fn verify(judgement: Attainment) -> Command {
    let criteria = vec![Stated { name: "SC1".into(), judgement, evidence: "Ran it".into() }];
    Command::Submit(Box::new(Submission {
        turn: turn("verifier", judgement.as_str()),
        reply: Some(Reply { criteria, ..json_reply(Vec::new()) }),
        companions: Documents::new(),
        pass: None,
    }))
}

#[test]
fn a_failed_verification_that_a_completion_had_not_seen_reopens_execution() {
    in_both_orders(&built(), |mut ana, mut ben| {
        ana.ok(verify(Attainment::Unmet));
        ben.ok(verify(Attainment::Met)).ok(complete());
        assert_eq!(ana.merge(&ben).stage(), "execute");
        assert_eq!(ana.plan.summary().unmet_criteria, ["SC1 is unmet. Ran it"]);
        ana.refused(complete(), Code::NotReady);

        ana.ok(verify(Attainment::Met)).ok(complete());
        assert_eq!(ana.plan.state(), State::Complete);
        assert!(ana.audit(Concern::RuleViolation).is_empty());
    });
}

#[test]
fn a_failure_that_was_mended_on_its_branch_needs_no_further_verifier() {
    in_both_orders(&built(), |mut ana, mut ben| {
        ana.ok(verify(Attainment::Unmet)).ok(verify(Attainment::Met)).ok(complete());
        ben.ok(verify(Attainment::Met)).ok(complete());
        assert_eq!(ana.merge(&ben).stage(), "execute");
        assert_eq!(ana.ok(complete()).plan.state(), State::Complete);
    });
}

#[test]
fn two_passes_leave_the_plan_complete() {
    in_both_orders(&built(), |mut ana, mut ben| {
        ana.ok(verify(Attainment::Met));
        ben.ok(verify(Attainment::Met)).ok(complete());
        assert_eq!(ana.merge(&ben).plan.state(), State::Complete);
    });
}

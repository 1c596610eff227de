//! A key that is used again stands for the whole command.

use planlog_workflow::{
    Action, Command, Documents, Plan, Risk, Submission, TriagePath, TriageRequest, Turn,
    UnitCommand,
};

use crate::harness::*;

/// Gives `command`, and checks that it is a retry of itself and that none of `others` is.
#[track_caller]
fn check(branch: &mut Branch, command: Command, others: &[Command]) {
    branch.ok(command.clone());
    let last = branch.events.len() - 1;
    let (before, action) =
        (Plan::before(&branch.events, last).unwrap(), branch.events[last].action());
    assert!(repeats(&before, command, action.unwrap()));
    for other in others {
        assert!(!repeats(&before, other.clone(), action.unwrap()), "{other:?}");
    }
}

#[test]
fn every_argument_of_a_triage_counts() {
    let with = |path, reason: Option<&str>, with: &[&str]| {
        Command::Triage(TriageRequest {
            steps: 2,
            risks: vec![Risk::Auth],
            path,
            reason: reason.map(String::from),
            with: with.iter().map(ToString::to_string).collect(),
        })
    };
    let others = [
        triage(3, Risk::Auth),
        triage(2, Risk::Deletion),
        with(Some(TriagePath::Full), Some("Careful"), &[]),
        with(None, None, &["premortem"]),
        note("Other"),
    ];
    check(Branch::blueprint().write("describe.md", "A change"), triage(2, Risk::Auth), &others);
}

#[test]
fn so_does_every_argument_of_an_answer_a_save_and_a_completion() {
    let mut branch = Branch::at_challenge(gated_units());
    let unexplained = Command::Answer { option: "amend".into(), on: None, reason: None };
    check(branch.ok(critical("first")), answer("amend"), &[answer("block"), unexplained]);

    let fix = Command::Save { fixes: vec!["F1".into()], forget: Vec::new(), note: None };
    check(branch.write_spec(vec![unit("W1", "a.rs", &[])]), fix, &[Command::SAVE]);

    let unsure =
        Command::Complete { stage: None, confidence: None, note: None, carry: None, reason: None };
    check(&mut branch, complete(), &[unsure, skip()]);
}

#[test]
fn so_does_every_argument_of_a_command_on_a_unit() {
    let mut branch = Branch::at_execute(gated_units());
    check(&mut branch, claim("W1"), &[claim("W2"), done("W1")]);
    let mut other = branch.fork("ben", Ids::Low);
    check(&mut other, take_over("W1", "Dead"), &[claim("W1"), take_over("W1", "Slow")]);
    check(&mut other, release("W1", Some("Stuck")), &[release("W1", None)]);

    let (unit, note) = ("W1".into(), Some("Partly".into()));
    let noted =
        Command::Unit(UnitCommand::Done { unit, evidence: Box::default(), note, reason: None });
    check(&mut branch, done("W1"), &[noted]);
}

#[test]
fn a_reply_is_a_retry_only_for_its_own_role() {
    let submit = |role: &str, text| {
        let turn = Turn { role: role.into(), reply: Some(version(text)), ..Turn::default() };
        Command::Submit(Box::new(Submission {
            turn,
            reply: None,
            companions: Documents::new(),
            pass: None,
        }))
    };
    let plan = Branch::at_challenge(gated_units()).plan;
    let turn = Turn { role: "challenger".into(), reply: Some(version("No")), ..Turn::default() };
    let stage = plan.position.stage_key().unwrap();
    let stored = Action::Replied { stage, turn, documents: Documents::new() };

    assert!(repeats(&plan, submit("challenger", "No"), &stored));
    assert!(repeats(&plan, submit("", "No"), &stored));
    assert!(!repeats(&plan, submit("defender", "No"), &stored));
    assert!(!repeats(&plan, submit("challenger", "Yes"), &stored));
}

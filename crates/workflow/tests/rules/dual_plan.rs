//! The debate, the validation loop and the operator's gate of the `dual-plan` workflow.

use planlog_workflow::kiln::{KilnSettings, MASTER_PLAN, VISION};
use planlog_workflow::{Code, Command, Concern, Outline, State, Turn, Vote, Workflow, kiln, list};

use crate::harness::*;

const FIRST_DRAFT: &str = "plans/claude_plan.md";

fn begin(debate_mode: u8) -> Branch {
    let settings = KilnSettings {
        project: "test".into(),
        outside_memory: false,
        debate_mode,
        max_rounds: 3,
        earlier_events: Vec::new(),
    };
    let mut branch = Branch::new(Workflow::built_in(kiln::NAME).unwrap(), Some(settings));
    branch.write(VISION, "Goals");
    branch
}

fn draft(branch: &mut Branch) -> &mut Branch {
    branch.ok(submit(turn("planner-a", "A"))).ok(submit(turn("planner-b", "B"))).ok(complete())
}

/// Has the synthesizer write a master plan with these phases.
fn synthesize<'b>(branch: &'b mut Branch, phases: &[&str]) -> &'b mut Branch {
    let text = format!("Phases: {phases:?}");
    branch.ok(submit(turn("synthesizer", &text))).write(MASTER_PLAN, &text);
    branch.file(MASTER_PLAN).outline = Some(Outline { phases: strings(phases), risks: Vec::new() });
    branch.ok(complete())
}

fn validate(branch: &mut Branch, verdict: Vote) -> &mut Branch {
    branch.ok(vote("validator", verdict)).ok(complete())
}

/// Takes a plan with no debate from its drafts to the end of a validation.
fn attempt(branch: &mut Branch, verdict: Vote) -> &mut Branch {
    validate(synthesize(draft(branch), &["Build"]), verdict)
}

fn signal(branch: &Branch) -> Option<&'static str> {
    branch.plan.position.flow.signal(branch.plan.state())
}

#[test]
fn the_mode_says_whether_there_is_a_debate() {
    assert_eq!(draft(&mut begin(1)).due_roles(), ["synthesizer"]);
    assert_eq!(draft(&mut begin(2)).due_roles(), ["debater"]);
}

#[test]
fn a_debate_in_rounds_goes_on_until_nobody_objects() {
    let mut branch = begin(3);
    assert_eq!(draft(&mut branch).due_roles(), ["planner-b", "planner-a"]);
    branch.ok(submit(turn("planner-b", "Wrong"))).ok(vote("planner-a", Vote::Converged));
    assert_eq!(branch.due_roles(), ["planner-a"]);

    branch.ok(submit(turn("planner-a", "Revised")));
    branch.ok(vote("planner-b", Vote::Converged)).ok(vote("planner-a", Vote::Converged));
    assert_eq!(branch.due_roles(), ["debater"]);
    let debate = kiln::Debate::of(&branch.plan.position);
    assert_eq!(debate.rounds.len(), 2);
    assert_eq!(list(&debate.plans), "plans/plan_claude_v2.md, plans/codex_plan.md");
}

#[test]
fn a_planner_gets_two_tries_and_then_blocks_the_plan() {
    let empty = || submit(Turn { role: "planner-b".into(), ..Turn::default() });
    let mut branch = begin(1);
    branch.ok(submit(turn("planner-a", "A"))).ok(empty()).refused(complete(), Code::NotReady);
    assert_eq!(branch.ok(empty()).ok(complete()).options(), "retry, abort");
    assert_eq!(signal(&branch), Some("PLAN_BLOCKED"));
    assert_eq!(branch.ok(answer("retry")).due_roles(), ["planner-b"]);
}

#[test]
fn a_validation_needs_a_verdict_and_a_warning_is_shown_to_the_operator() {
    let mut branch = begin(1);
    synthesize(draft(&mut branch), &["Build", "Ship"]);
    branch.refused(submit(turn("validator", "It would pass")), Code::Invalid);

    assert_eq!(validate(&mut branch, Vote::Warn).options(), "yes, edit, show, revalidate, abort");
    let summary = &branch.gate().summary;
    assert_eq!(summary[1], "Validation: WARN: one dimension failed, so read the report");
    assert_eq!(summary[6..], ["Phases: 2", "  Build", "  Ship", "Risks:", "  the plan names none"]);

    assert_eq!(signal(branch.changes_nothing(answer("show"))), None);
    assert_eq!(signal(branch.ok(answer("yes"))), Some("PLAN_APPROVED"));
    assert!(branch.audit(Concern::RuleViolation).is_empty());
}

#[test]
fn two_failed_validations_start_again_and_the_third_blocks() {
    let mut branch = begin(1);
    for _ in 0..2 {
        assert_eq!(attempt(&mut branch, Vote::Fail).due_roles(), ["planner-a", "planner-b"]);
        assert_eq!(branch.plan.document(FIRST_DRAFT), None);
    }
    assert_eq!(attempt(&mut branch, Vote::Fail).options(), "edit, show, revalidate, abort");
    assert_eq!(signal(&branch), Some("PLAN_BLOCKED"));
    assert_eq!(branch.plan.document(FIRST_DRAFT), Some(version("A")));

    assert_eq!(validate(branch.ok(answer("revalidate")), Vote::Pass).gates(), ["operator"]);
}

#[test]
fn once_the_operator_has_stepped_in_a_failure_goes_back_to_the_operator() {
    let mut branch = begin(1);
    attempt(&mut branch, Vote::Pass).refused(answer_without_reason("edit"), Code::NotReady);
    assert_eq!(branch.ok(answer("edit")).stage(), "synthesis");
    assert_eq!(validate(synthesize(&mut branch, &["Other"]), Vote::Fail).gates(), ["operator"]);
    assert_eq!(
        (branch.options().as_str(), signal(&branch)),
        ("edit, show, revalidate, abort", None)
    );

    validate(branch.ok(answer("revalidate")), Vote::Pass).ok(answer("yes"));
    assert_eq!(signal(&branch), Some("PLAN_APPROVED"));
    assert!(branch.audit(Concern::RuleViolation).is_empty());
}

#[test]
fn only_the_validated_text_with_a_phase_can_be_approved() {
    let mut edited = begin(1);
    attempt(&mut edited, Vote::Pass).file(MASTER_PLAN).version = version("Edited");
    let refusal = edited.refused(answer("yes"), Code::NotReady);
    assert_eq!(refusal.hint, "Run `planlog answer revalidate`.");

    let mut empty = begin(1);
    validate(synthesize(draft(&mut empty), &[]), Vote::Pass).ok(answer("yes"));
    assert_eq!(empty.gates(), ["blocked"]);
}

#[test]
fn aborting_pauses_the_plan_at_the_same_question() {
    let mut branch = begin(1);
    assert_eq!(attempt(&mut branch, Vote::Pass).ok(answer("abort")).plan.state(), State::Paused);
    assert_eq!(branch.ok(Command::Resume).gates(), ["operator"]);
}

//! What the commands of the `phases` workflow do to Shipyard's files.

use planlog_workflow::shipyard::{
    Fields, Passage, ShipyardCommand, ShipyardState, StateFile, Status, TextEdit,
};
use planlog_workflow::{
    Choice, Code, Command, DocName, Facts, FindingReport, Resolution, Severity, shipyard,
};

use crate::harness::*;

fn begin() -> Branch {
    Branch::built_in(shipyard::NAME)
}

fn files(branch: &Branch) -> &ShipyardState {
    shipyard::state(&branch.plan).unwrap()
}

fn state_file(branch: &Branch) -> StateFile {
    StateFile::read(files(branch).state.as_ref().unwrap()).unwrap()
}

/// The lines of a history or of notes, without their times.
fn entries(text: &str) -> Vec<&str> {
    text.lines().map(|line| line.split_once("] ").map_or(line, |(_, entry)| entry)).collect()
}

fn write(fields: Fields) -> Command {
    ShipyardCommand::Write(fields).into()
}

fn start_phase(phase: u64) -> Command {
    write(Fields {
        phase: Some(phase),
        position: Some("Start".into()),
        status: Some(Status::Building),
        ..Fields::default()
    })
}

fn add_note(text: &str) -> Command {
    ShipyardCommand::Note(text.into()).into()
}

fn file_issue(id: u64, text: &str, severity: Severity) -> Command {
    ShipyardCommand::File { id, report: report(text, severity), source: "reviewer".into() }.into()
}

fn take_in(history: &str, rows: Vec<FindingReport>) -> Command {
    let history = TextEdit { clears: false, adds: history.into() };
    let (notes, issues) = (TextEdit::default(), TextEdit::default());
    ShipyardCommand::TakeIn { history, notes, issues, rows }.into()
}

#[test]
fn omitted_fields_keep_their_values_and_the_last_state_is_the_backup() {
    let mut branch = begin();
    let first = files(branch.ok(start_phase(2))).state.clone();
    branch.ok(write(Fields { blocker: Some("No key".into()), ..Fields::default() }));

    let state = state_file(&branch);
    assert_eq!((state.phase, &*state.position, &*state.status), (2, "Start", "building"));
    assert_eq!(state.blocker.as_deref(), Some("No key"));
    assert_eq!(files(&branch).backup, first);
    assert_eq!(
        entries(&files(&branch).history),
        ["Phase 2: Start (building)", "Phase ?: updated (unknown)"]
    );

    branch.ok(write(Fields { blocker: Some(String::new()), ..Fields::default() }));
    assert_eq!(state_file(&branch).blocker, None);
}

#[test]
fn a_note_is_one_line_and_completing_a_phase_clears_the_earlier_notes() {
    let mut branch = begin();
    branch.ok(add_note("One\ntwo")).ok(start_phase(1));
    assert_eq!(entries(&files(&branch).notes), ["One two"]);

    let (status, note) = (Some(Status::Complete), Some("Last".into()));
    branch.ok(write(Fields { status, note, ..Fields::default() }));
    assert_eq!(entries(&files(&branch).notes), ["Last"]);
}

#[test]
fn a_rollback_restores_the_state_and_the_notes_and_keeps_the_history() {
    let roll_back = |tag: &str| ShipyardCommand::RollBack { tag: tag.into() }.into();
    let mut branch = begin();
    branch.ok(start_phase(1)).ok(add_note("Before"));
    branch.ok(ShipyardCommand::Checkpoint { tag: "one".into() }.into());
    branch.ok(start_phase(2)).ok(add_note("After")).refused(roll_back("two"), Code::NotFound);

    assert_eq!(state_file(branch.ok(roll_back("one"))).phase, 1);
    assert_eq!(entries(&files(&branch).notes), ["Before"]);
    let history = entries(&files(&branch).history);
    assert_eq!(history[1..], ["Phase 2: Start (building)", "Rolled back to one"]);
}

#[test]
fn what_others_appended_is_kept_even_without_a_line_end() {
    let mut branch = begin();
    branch.ok(take_in("By hand", Vec::new())).ok(start_phase(1));
    assert_eq!(entries(&files(&branch).history), ["By hand", "Phase 1: Start (building)"]);
}

#[test]
fn an_issue_is_not_critical_and_not_a_repeat_of_an_open_one() {
    let mut branch = begin();
    branch.refused(file_issue(1, "Data is lost", Severity::Critical), Code::NotAllowed);
    branch.ok(file_issue(1, "Logs grow", Severity::Low));
    let refusal = branch.refused(file_issue(2, "logs grow.", Severity::High), Code::Exists);
    assert_eq!(refusal.message, "issue 1 already says that");

    branch.ok(resolve("F1")).ok(file_issue(2, "Logs grow", Severity::High));
    assert_eq!(branch.plan.findings[1].alias.as_deref(), Some("2"));
}

#[test]
fn rows_that_others_wrote_raise_and_resolve_issues() {
    let row = |id: &str, text, resolved| FindingReport {
        alias: Some(id.into()),
        resolved,
        ..report(text, Severity::Low)
    };
    let mut branch = begin();
    branch.ok(take_in("", vec![row("1", "Logs grow", None), row("1", "Slow", None)]));
    let closed = row("1", "Slow", Some(Resolution::Fixed));
    branch.ok(take_in("", vec![row("1", "Logs grow", None), closed, row("2", "New", None)]));

    let findings = branch.plan.findings.values();
    let issues: Vec<_> = findings.map(|issue| (issue.text.as_str(), issue.is_open())).collect();
    assert_eq!(issues, [("Logs grow", true), ("Slow", false), ("New", true)]);
}

#[test]
fn a_phase_has_five_questions_and_each_answer_is_a_decision() {
    let file = DocName::known("phases/1/CONTEXT-1.md");
    let command = Command::from(ShipyardCommand::Answer {
        choice: Choice {
            topic: "Store".into(),
            chosen: "Files".into(),
            reason: "Simple".into(),
            rejected: Vec::new(),
        },
        passage: Passage { file, opening: String::new(), entry: "Files".into() },
        version: version("Files"),
    });
    let after = |questions| Facts { questions, ..Facts::default() };
    let mut branch = begin();
    assert_eq!(branch.run_with(command.clone(), &after(5)).unwrap_err().code, Code::BudgetSpent);
    branch.run_with(command, &after(4)).unwrap();
    assert_eq!(branch.plan.decisions[0].choice.chosen, "Files");
}

#[test]
fn an_issue_filed_again_under_another_number_is_a_retry() {
    let mut branch = begin();
    let before = branch.plan.clone();
    let stored = branch.ok(file_issue(1, "Logs grow", Severity::Low)).last_action();
    assert!(repeats(&before, file_issue(2, "Logs grow", Severity::Low), stored));
    assert!(!repeats(&before, file_issue(1, "Logs grow", Severity::High), stored));
}

#[test]
fn another_workflow_refuses_these_commands() {
    Branch::blueprint().refused(start_phase(1), Code::NotAllowed);
}

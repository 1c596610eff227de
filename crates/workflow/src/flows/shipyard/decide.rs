//! The rules of the `phases` workflow.

use planlog_format::Timestamp;

use crate::decide::{Wording, records, refuse, required};
use crate::event::shipyard::{ChangeKind, Passage, ShipyardChange, TextEdit};
use crate::event::{Action, Review, WrittenDecision};
use crate::flows::shipyard::{Fields, ShipyardCommand, ShipyardState, StateFile, Status};
use crate::model::{Choice, FindingReport, RecordId, Severity, Version};
use crate::refusal::Code;
use crate::seam::{Decided, Facts};
use crate::state::{Finding, Plan};

/// How many questions the discussion of one phase may have.
const MAX_QUESTIONS: usize = 5;

pub(crate) fn decide(plan: &Plan, facts: &Facts, command: ShipyardCommand) -> Decided {
    let Some(files) = super::state(plan) else {
        return refuse(plan, Code::NotAllowed, "the plan does not follow the phases workflow");
    };
    let now = facts.now.unwrap_or_default().to_second();
    let change = match command {
        ShipyardCommand::Write(fields) => write(files, fields, now),
        ShipyardCommand::Raw(text) => {
            ShipyardChange { state: Some(text + "\n"), ..empty_change(ChangeKind::Written) }
        }
        ShipyardCommand::Note(text) => ShipyardChange {
            notes: add_line(&files.notes, now, &text),
            ..empty_change(ChangeKind::Noted)
        },
        ShipyardCommand::Recover { phase, position, status, tags } => {
            let state_file = StateFile {
                phase,
                position,
                status: status.to_string(),
                updated_at: now.to_string(),
                ..StateFile::default()
            };
            recover(files, &state_file, &tags, now)
        }
        ShipyardCommand::Checkpoint { tag } => {
            ShipyardChange { tag: Some(tag), ..empty_change(ChangeKind::Checkpoint) }
        }
        ShipyardCommand::RollBack { tag } => roll_back(files, tag, now)?,
        ShipyardCommand::File { id, report, source } => ShipyardChange {
            review: Review::without_triggers(vec![new_issue(plan, id, &report)?]),
            source: Some(required(&source, "--source")?),
            ..empty_change(ChangeKind::Filed)
        },
        ShipyardCommand::Answer { choice, passage, version } => {
            discuss(facts, &choice, passage, version)?
        }
        ShipyardCommand::Record(report) => super::record::record(plan, files, &report, now)?,
        ShipyardCommand::Adopt { state, migrated } => {
            let mut change =
                ShipyardChange { state: Some(state), ..empty_change(ChangeKind::Adopted) };
            if migrated {
                let text = "Migrated from STATE.md to STATE.json (schema 3)";
                change.history = add_line(&files.history, now, text);
            }
            change
        }
        ShipyardCommand::TakeIn { history, notes, issues, rows } => {
            ShipyardChange { history, notes, issues, ..take_in_rows(plan, rows) }
        }
    };
    Ok(Action::Shipyard(Box::new(change)))
}

fn empty_change(kind: ChangeKind) -> ShipyardChange {
    ShipyardChange { kind, ..ShipyardChange::default() }
}

/// The edit that adds `text` to the file `old`, as one line with the time before it.
pub(super) fn add_line(old: &str, now: Timestamp, text: &str) -> TextEdit {
    TextEdit::lines(old, &format!("- [{now}] {}\n", text.replace(['\r', '\n'], " ")))
}

pub(super) fn write(files: &ShipyardState, fields: Fields, now: Timestamp) -> ShipyardChange {
    let Fields { phase, position, status, blocker, note } = fields;
    let history_line = format!(
        "Phase {}: {} ({})",
        phase.map_or("?".into(), |phase| phase.to_string()),
        position.as_deref().unwrap_or("updated"),
        status.map_or("unknown", Status::as_str),
    );
    let old = files.state.as_deref().and_then(StateFile::read).unwrap_or_default();
    let state_file = StateFile {
        schema: StateFile::SCHEMA,
        phase: phase.unwrap_or(old.phase),
        position: position.unwrap_or(old.position),
        status: status.map_or(old.status, |status| status.to_string()),
        updated_at: now.to_string(),
        blocker: blocker.or(old.blocker).filter(|text| !text.is_empty()),
    };
    // The notes are about the phase under way, so they end with it.
    let ends_phase = matches!(status, Some(Status::Complete | Status::CompleteWithGaps));
    let kept_notes = if ends_phase { "" } else { &files.notes };
    let notes = note.map(|text| add_line(kept_notes, now, &text)).unwrap_or_default();
    ShipyardChange {
        state: Some(state_file.text()),
        history: add_line(&files.history, now, &history_line),
        notes: TextEdit { clears: ends_phase, ..notes },
        ..empty_change(ChangeKind::Written)
    }
}

fn recover(
    files: &ShipyardState,
    state_file: &StateFile,
    tags: &[(String, String)],
    now: Timestamp,
) -> ShipyardChange {
    let mut history = add_line(&files.history, now, "State recovered from .shipyard/ artifacts");
    for (stamp, label) in tags {
        history.adds += &format!("- [{stamp}] Checkpoint: {label}\n");
    }
    ShipyardChange {
        state: Some(state_file.text()),
        history,
        ..empty_change(ChangeKind::Recovered)
    }
}

fn roll_back(files: &ShipyardState, tag: String, now: Timestamp) -> Decided<ShipyardChange> {
    let Some((state, notes)) = files.checkpoints.get(&tag).cloned() else {
        let hint = "`planlog shipyard rollback` lists the checkpoints.";
        return Err(Code::NotFound.because(format!("the log does not name {tag}"), hint));
    };
    Ok(ShipyardChange {
        state,
        notes: TextEdit { clears: true, adds: notes },
        history: add_line(&files.history, now, &format!("Rolled back to {tag}")),
        tag: Some(tag),
        ..empty_change(ChangeKind::RolledBack)
    })
}

/// `report` as the issue with the number `id`. It is refused if it is critical, or if an open issue
/// says the same.
fn new_issue(plan: &Plan, id: u64, report: &FindingReport) -> Decided<FindingReport> {
    let text = required(&report.text, "the issue")?;
    if report.severity == Some(Severity::Critical) {
        let hint =
            "Fix it now, or run `planlog shipyard state-write --status blocked --blocker TEXT`.";
        return Err(Code::NotAllowed.because("a critical finding is not filed for later", hint));
    }
    if let Some(alias) = open_issue_saying(plan, &Wording::of(&text)) {
        let hint = "`planlog shipyard issues` lists the open ones.";
        return Err(Code::Exists.because(format!("issue {alias} already says that"), hint));
    }
    Ok(FindingReport { alias: Some(id.to_string()), text, ..report.clone() })
}

/// The id of an open issue that says the same as `wording`.
pub(super) fn open_issue_saying<'a>(plan: &'a Plan, wording: &Wording) -> Option<&'a str> {
    let open = plan.findings.values().filter(|finding| finding.is_open());
    let mut alike = open.filter(|finding| Wording::of(&finding.text).says_same_as(wording));
    alike.find_map(|finding| finding.alias.as_deref())
}

fn discuss(
    facts: &Facts,
    choice: &Choice,
    passage: Passage,
    version: Version,
) -> Decided<ShipyardChange> {
    if facts.questions >= MAX_QUESTIONS {
        let message = format!(
            "a phase has at most {MAX_QUESTIONS} questions, and {} answers {} already",
            passage.file, facts.questions
        );
        let hint = "Go on to planning. `planlog decide` records any further decision.";
        return Err(Code::BudgetSpent.because(message, hint));
    }
    let decision = WrittenDecision { choice: records::checked_choice(choice)?, supersedes: None };
    Ok(ShipyardChange {
        decisions: vec![decision],
        documents: [(passage.file.clone(), version)].into(),
        passage: Some(passage),
        ..empty_change(ChangeKind::Discussed)
    })
}

/// Raises a finding for each new row of `ISSUES.md`, and resolves each open finding whose row has
/// been closed.
fn take_in_rows(plan: &Plan, rows: Vec<FindingReport>) -> ShipyardChange {
    let mut new = Vec::new();
    let mut resolved = Vec::new();
    for row in rows {
        let Some((id, finding)) = finding_of_row(plan, &row) else {
            new.push(row);
            continue;
        };
        if row.resolved.is_some() && finding.is_open() {
            resolved.push(*id);
        }
    }
    let review = Review::without_triggers(new);
    ShipyardChange { review, resolved, ..empty_change(ChangeKind::TakenIn) }
}

/// Hand-kept files can give two issues one number, so a finding with the row's text is preferred.
fn finding_of_row<'a>(plan: &'a Plan, row: &FindingReport) -> Option<(&'a RecordId, &'a Finding)> {
    let mut namesakes = plan.findings.iter().filter(|(_, finding)| finding.alias == row.alias);
    let same_text = namesakes.clone().find(|(_, finding)| finding.text == row.text);
    same_text.or_else(|| namesakes.find(|_| row.alias.is_some()))
}

/// Whether `command`, given to `plan`, is the one that made `action`.
pub(crate) fn is_retry(plan: &Plan, command: ShipyardCommand, action: &Action) -> bool {
    let Action::Shipyard(stored) = action else { return false };
    // The folder has moved on since the first try, so only what the caller named is compared.
    if let ShipyardCommand::Record(report) = &command {
        return stored.step.is_some_and(|step| step.job == report.job);
    }
    let Ok(Action::Shipyard(again)) = decide(plan, &Facts::default(), command) else {
        return false;
    };
    Request::of(&again) == Request::of(stored)
}

/// The parts of a change that are the same on each try of one command. Times, the tags of new
/// checkpoints and the numbers of issues are not among them.
#[derive(PartialEq)]
struct Request<'a> {
    kind: ChangeKind,
    state: Option<StateFile>,
    /// A state that is not in the known form was given whole, so all of its text counts.
    raw_state: Option<&'a str>,
    rolled_back_to: Option<&'a str>,
    source: Option<&'a str>,
    note: Option<&'a str>,
    issues: Vec<FindingReport>,
    decisions: &'a [WrittenDecision],
}

impl<'a> Request<'a> {
    fn of(change: &'a ShipyardChange) -> Self {
        let state = change.state.as_deref().and_then(StateFile::read);
        let is_rollback = change.kind == ChangeKind::RolledBack;
        let issues = change.review.findings.iter().map(|raised| &raised.finding);
        Self {
            kind: change.kind,
            raw_state: if state.is_none() { change.state.as_deref() } else { None },
            state: state.map(|state| StateFile { updated_at: String::new(), ..state }),
            rolled_back_to: if is_rollback { change.tag.as_deref() } else { None },
            source: change.source.as_deref(),
            note: change.notes.adds.split_once("] ").map(|(_time, note)| note),
            issues: issues.map(|issue| FindingReport { alias: None, ..issue.clone() }).collect(),
            decisions: &change.decisions,
        }
    }
}

//! The rules of the `phases` workflow.

use crate::decide::{Wording, records, refuse, required};
use crate::event::shipyard::{ChangeKind, ShipyardChange, TextEdit};
use crate::event::{Action, RaisedFinding, Review, WrittenDecision};
use crate::flows::shipyard::{Fields, ShipyardCommand, ShipyardState, StateFile, Status};
use crate::model::{FindingReport, Severity};
use crate::refusal::Code;
use crate::seam::{Decided, Facts};
use crate::state::{Finding, Plan};

/// How many questions the discussion of one phase may have.
const MAX_QUESTIONS: usize = 5;

pub(crate) fn decide(plan: &Plan, facts: &Facts, order: ShipyardCommand) -> Decided {
    let Some(record) = super::state(plan) else {
        return refuse(plan, Code::NotAllowed, "the plan does not follow the phases workflow");
    };
    let now = facts.now.unwrap_or_default().to_second();
    let line = |text: &str| format!("- [{now}] {}\n", text.replace(['\r', '\n'], " "));
    let history = |text: &str| TextEdit::lines(&record.history, &line(text));
    let of = |kind| ShipyardChange { kind, ..ShipyardChange::default() };
    let change = match order {
        ShipyardCommand::Write(fields) => write(record, fields, now.to_string(), line),
        ShipyardCommand::Raw(text) => {
            ShipyardChange { state: Some(text + "\n"), ..of(ChangeKind::Written) }
        }
        ShipyardCommand::Note(text) => ShipyardChange {
            notes: TextEdit::lines(&record.notes, &line(&text)),
            ..of(ChangeKind::Noted)
        },
        ShipyardCommand::Recover { phase, position, status, tags } => {
            let (status, updated_at) = (status.to_string(), now.to_string());
            let state = StateFile { phase, position, status, updated_at, ..StateFile::default() };
            let mut history = history("State recovered from .shipyard/ artifacts");
            for (stamp, label) in tags {
                history.adds += &format!("- [{stamp}] Checkpoint: {label}\n");
            }
            ShipyardChange { state: Some(state.text()), history, ..of(ChangeKind::Recovered) }
        }
        ShipyardCommand::Checkpoint { tag } => {
            ShipyardChange { tag: Some(tag), ..of(ChangeKind::Checkpoint) }
        }
        ShipyardCommand::RollBack { tag } => {
            let Some((state, notes)) = record.checkpoints.get(&tag).cloned() else {
                let hint = "`planlog shipyard rollback` lists the checkpoints.";
                return Err(Code::NotFound.because(format!("the log does not name {tag}"), hint));
            };
            let history = history(&format!("Rolled back to {tag}"));
            let notes = TextEdit { clears: true, adds: notes };
            ShipyardChange { state, notes, history, tag: Some(tag), ..of(ChangeKind::RolledBack) }
        }
        ShipyardCommand::File { id, report, source } => {
            let review = review(vec![issue(plan, id, report)?]);
            ShipyardChange {
                review,
                source: Some(required(source, "--source")?),
                ..of(ChangeKind::Filed)
            }
        }
        ShipyardCommand::Answer { passage, .. } if facts.questions >= MAX_QUESTIONS => {
            let message = format!(
                "a phase has at most {MAX_QUESTIONS} questions, and {} answers {} already",
                passage.file, facts.questions
            );
            let hint = "Go on to planning. `planlog decide` records any further decision.";
            return Err(Code::BudgetSpent.because(message, hint));
        }
        ShipyardCommand::Answer { choice, passage, version } => ShipyardChange {
            decisions: vec![WrittenDecision {
                choice: records::checked(choice)?,
                supersedes: None,
            }],
            documents: [(passage.file.clone(), version)].into(),
            passage: Some(passage),
            ..of(ChangeKind::Discussed)
        },
        ShipyardCommand::Adopt { state, migrated } => {
            let said = migrated.then(|| history("Migrated from STATE.md to STATE.json (schema 3)"));
            ShipyardChange {
                state: Some(state),
                history: said.unwrap_or_default(),
                ..of(ChangeKind::Adopted)
            }
        }
        ShipyardCommand::TakeIn { history, notes, issues, mut rows } => {
            // Hand-kept files can give two issues one id.
            let known = |row: &FindingReport| {
                let namesakes = plan.findings.iter().filter(|(_, f)| f.alias == row.alias);
                namesakes.min_by_key(|(_, finding)| finding.text != row.text)
            };
            let closed = rows.iter().filter(|row| row.resolved.is_some()).filter_map(known);
            let resolved = closed.filter(|(_, f)| f.is_open()).map(|(id, _)| *id).collect();
            rows.retain(|row| known(row).is_none());
            ShipyardChange {
                history,
                notes,
                issues,
                resolved,
                review: review(rows),
                ..of(ChangeKind::TakenIn)
            }
        }
    };
    Ok(Action::Shipyard(Box::new(change)))
}

/// Whether `order` made `action`. Times, tags and the numbers of issues differ on each try.
pub(crate) fn is_retry(plan: &Plan, order: ShipyardCommand, action: &Action) -> bool {
    let Action::Shipyard(change) = action else { return false };
    let gist = |change: &ShipyardChange| {
        let state = change.state.as_deref().and_then(StateFile::read);
        // A state that is not in the known form was given whole, so all of it counts.
        let raw_state = if state.is_none() { change.state.clone() } else { None };
        let rolled_back_to =
            if change.kind == ChangeKind::RolledBack { change.tag.clone() } else { None };
        let issues = change.review.findings.iter();
        let issues = issues.map(|raised| FindingReport { alias: None, ..raised.finding.clone() });
        (
            change.kind,
            state.map(|state| StateFile { updated_at: String::new(), ..state }),
            raw_state,
            rolled_back_to,
            change.source.clone(),
            change.notes.adds.split_once("] ").map(|(_, note)| note.to_owned()),
            Vec::from_iter(issues),
            change.decisions.clone(),
        )
    };
    matches!(decide(plan, &Facts::default(), order), Ok(Action::Shipyard(again)) if gist(&again) == gist(change))
}

fn write(
    record: &ShipyardState,
    fields: Fields,
    now: String,
    line: impl Fn(&str) -> String,
) -> ShipyardChange {
    let Fields { phase, position, status, blocker, note } = fields;
    let said = format!(
        "Phase {}: {} ({})",
        phase.map_or("?".into(), |phase| phase.to_string()),
        position.as_deref().unwrap_or("updated"),
        status.map_or("unknown", Status::as_str),
    );
    let old = record.state.as_deref().and_then(StateFile::read).unwrap_or_default();
    let state = StateFile {
        schema: StateFile::SCHEMA,
        phase: phase.unwrap_or(old.phase),
        position: position.unwrap_or(old.position),
        status: status.map_or(old.status, |status| status.to_string()),
        updated_at: now,
        blocker: blocker.or(old.blocker).filter(|text| !text.is_empty()),
    };
    let clears = matches!(status, Some(Status::Complete | Status::CompleteWithGaps));
    let kept = if clears { "" } else { &record.notes };
    let notes = note.map(|text| TextEdit::lines(kept, &line(&text))).unwrap_or_default();
    ShipyardChange {
        kind: ChangeKind::Written,
        state: Some(state.text()),
        history: TextEdit::lines(&record.history, &line(&said)),
        notes: TextEdit { clears, ..notes },
        ..ShipyardChange::default()
    }
}

fn issue(plan: &Plan, id: u64, report: FindingReport) -> Decided<FindingReport> {
    let text = required(report.text, "the issue")?;
    if report.severity == Some(Severity::Critical) {
        let hint =
            "Fix it now, or run `planlog shipyard state-write --status blocked --blocker TEXT`.";
        return Err(Code::NotAllowed.because("a critical finding is not filed for later", hint));
    }
    let wording = Wording::of(&text);
    let same = |f: &&Finding| f.is_open() && Wording::of(&f.text).likeness(&wording) >= 0.9;
    if let Some(alias) = plan.findings.values().filter(same).find_map(|f| f.alias.as_ref()) {
        let hint = "`planlog shipyard issues` lists the open ones.";
        return Err(Code::Exists.because(format!("issue {alias} already says that"), hint));
    }
    Ok(FindingReport { alias: Some(id.to_string()), text, ..report })
}

/// Issues open no gate.
fn review(reports: Vec<FindingReport>) -> Review {
    let findings =
        reports.into_iter().map(|finding| RaisedFinding { finding, trigger: None }).collect();
    Review { findings, ..Review::default() }
}

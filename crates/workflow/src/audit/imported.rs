//! What an audit reports about the past that an import brought in.

use planlog_format::Channel;

use super::concern::{Concern, Flag, stated};
use crate::event::{Action, Event, Imported};
use crate::model::{Byline, StageStatus};
use crate::state::{Plan, Position, Stage};
use crate::words::list;

/// What an imported state says had happened outside the ledger, each with its date if it has one.
pub(super) fn past(before: &Plan, imported: &Imported) -> Vec<(Flag, Option<Byline>)> {
    let Some(state) = &imported.state else { return Vec::new() };
    // What a later import adopts is an edit, which its event dates and signs.
    let byline = |date| is_first_import(before).then(|| Byline::dated(date));
    let mut position = before.position.clone();
    let has_findings = false;
    position.adopt(state, has_findings);
    let mut flags = Vec::new();
    for stage in &position.stages {
        if state.stages.contains_key(&stage.def.key) {
            flags.extend(about_stage(&position, stage).map(|flag| (flag, byline(stage.completed))));
        }
    }
    for entry in state.regression_log.iter().skip(before.position.regression_log.len()) {
        let detail = format!(
            "from {} to {}, as imported: {}",
            entry.from_stage, entry.to_stage, entry.reason
        );
        flags.push(((Concern::Regression, detail), byline(entry.timestamp)));
    }
    flags
}

/// An import that finds a plan in another tool's archive is not who put it there, or when.
pub(super) fn byline_of(event: &Event) -> Option<Byline> {
    let (envelope, action) = event.known()?;
    let is_found = envelope.channel == Channel::Import && matches!(action, Action::Archived { .. });
    is_found.then(Byline::default)
}

/// The override that a later import is, if it adopts a stage's status.
pub(super) fn hand_edit(before: &Plan, imported: &Imported) -> Option<Flag> {
    let stages = &imported.state.as_ref()?.stages;
    if is_first_import(before) || stages.is_empty() {
        return None;
    }
    Some((Concern::Override, format!("a hand edit set {} without the rules", list(stages.keys()))))
}

fn is_first_import(before: &Plan) -> bool {
    before.position.events <= 1
}

fn about_stage(position: &Position, stage: &Stage) -> Option<Flag> {
    let key = &stage.def.key;
    match (stage.status, stage.confidence) {
        (StageStatus::Skipped, _) if !stage.off_path => {
            let reason = stated(stage.skip_reason.as_deref());
            Some((Concern::Skip, format!("{key}, as imported: {reason}")))
        }
        (StageStatus::Complete, None) if position.needs_confidence => {
            Some((Concern::MissingConfidence, format!("{key}, as imported")))
        }
        (StageStatus::Complete, Some(confidence)) if confidence.is_low() => {
            Some((Concern::LowConfidence, format!("{key} at {confidence}, as imported")))
        }
        _ => None,
    }
}

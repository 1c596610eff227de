//! What an audit reports about the past that an import brought in.

use super::concern::{Concern, Flag, stated};
use crate::model::{LegacyState, StageStatus};
use crate::state::{Plan, Position, Stage};
use crate::words::list;

/// What an imported state says had happened outside the ledger.
pub(super) fn concerns(before: &Plan, state: &LegacyState) -> Vec<Flag> {
    let mut position = before.position.clone();
    let has_findings = false;
    position.adopt(state, has_findings);
    let mut flags = Vec::new();
    for stage in &position.stages {
        if state.stages.contains_key(&stage.def.key) {
            flags.extend(about_stage(&position, stage));
        }
    }
    for entry in state.regression_log.iter().skip(before.position.regression_log.len()) {
        let detail = format!(
            "from {} to {}, as imported: {}",
            entry.from_stage, entry.to_stage, entry.reason
        );
        flags.push((Concern::Regression, detail));
    }
    let is_first_import = before.position.events <= 1;
    if !is_first_import && !state.stages.is_empty() {
        let detail = format!("a hand edit set {} without the rules", list(state.stages.keys()));
        flags.push((Concern::Override, detail));
    }
    flags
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

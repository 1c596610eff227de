//! What an audit reports about the past that an import brought in.

use super::Concern;
use crate::model::{LegacyState, StageStatus};
use crate::state::Plan;
use crate::words::list;

/// What an imported state says had happened outside the ledger.
pub(super) fn inherited(before: &Plan, state: &LegacyState) -> Vec<(Concern, String)> {
    let mut position = before.position.clone();
    position.adopt(state, false);
    let mut found = Vec::new();
    for stage in position.stages.iter().filter(|stage| state.stages.contains_key(&stage.def.key)) {
        let key = &stage.def.key;
        found.extend(match (stage.status, stage.confidence) {
            (StageStatus::Skipped, _) if !stage.off_path => {
                let reason = stage.skip_reason.as_deref().unwrap_or("no reason given");
                Some((Concern::Skip, format!("{key}, as imported: {reason}")))
            }
            (StageStatus::Complete, None) if position.needs_confidence => {
                Some((Concern::MissingConfidence, format!("{key}, as imported")))
            }
            (StageStatus::Complete, Some(low)) if low.is_low() => {
                Some((Concern::LowConfidence, format!("{key} at {low}, as imported")))
            }
            _ => None,
        });
    }
    for entry in state.regression_log.iter().skip(before.position.regression_log.len()) {
        let detail = format!(
            "from {} to {}, as imported: {}",
            entry.from_stage, entry.to_stage, entry.reason
        );
        found.push((Concern::Regression, detail));
    }
    if before.position.events > 1 && !state.stages.is_empty() {
        let detail = format!("a hand edit set {} without the rules", list(state.stages.keys()));
        found.push((Concern::Override, detail));
    }
    found
}

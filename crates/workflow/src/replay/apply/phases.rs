//! What a `shipyard` event does to the files of the `phases` workflow.

use super::Origin;
use crate::event::shipyard::{ChangeKind, ShipyardChange};
use crate::model::RecordId;
use crate::state::Plan;

impl Plan {
    pub(super) fn change_phases(&mut self, origin: Origin, change: &ShipyardChange) {
        let Some(record) = &mut self.phases else { return };
        if let Some(state) = &change.state {
            record.backup = record.state.replace(state.clone());
        }
        change.history.apply(&mut record.history);
        change.notes.apply(&mut record.notes);
        change.issues.apply(&mut record.issues);
        if let Some(source) = &change.source {
            let id = RecordId { event: origin.id, index: 0 };
            record.filings.insert(id, (source.clone(), origin.envelope.at));
        }
        if let Some(tag) = change.tag.as_ref().filter(|_| change.kind == ChangeKind::Checkpoint) {
            record.checkpoints.insert(tag.clone(), (record.state.clone(), record.notes.clone()));
        }
    }
}

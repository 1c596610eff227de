//! Reopens execution where one branch finished it, and another branch amended the spec or had
//! the work fail its verifier.

use super::EventContext;
use crate::event::Action;
use crate::model::{Purpose, StageStatus};
use crate::state::{Plan, Position};

impl Plan {
    /// Execution is complete only for the spec and the verifications that its author saw. If another
    /// branch has amended the spec or found the work wanting, the plan is back in execution,
    /// whichever of the two events came first in replay.
    pub(super) fn return_to_execution(&mut self, context: EventContext, action: &Action) {
        let position = &self.position;
        let Some(execution) = position.index_for(Purpose::Execute) else { return };
        let has_left = position.current.is_none_or(|current| current > execution);
        if !has_left || position.stages[execution].status == StageStatus::Skipped {
            return;
        }
        let is_outdated = if ends_execution(position, execution, action) {
            self.is_amended_elsewhere(context)
                || context.unseen().any(|(_, other)| self.is_failed_verification(other))
        } else {
            let amends = self.spec.edits().any(|edit| edit.event == context.id);
            (amends || self.is_failed_verification(action))
                && context.unseen().any(|(_, other)| ends_execution(position, execution, other))
        };
        if is_outdated {
            let stage = &mut self.position.stages[execution];
            let started = stage.started;
            stage.completed = None;
            self.position.enter(Some(execution), started);
        }
    }
}

/// Whether `action` completes the stage at index `execution`, or completes or skips a later stage.
fn ends_execution(position: &Position, execution: usize, action: &Action) -> bool {
    if let Action::Completed(completed) = action {
        position.index_of(&completed.stage) >= Some(execution)
    } else if let Action::Skipped { stage, .. } = action {
        position.index_of(stage) > Some(execution)
    } else {
        false
    }
}

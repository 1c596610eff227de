//! Decides what counts after a gap. The author of such an event saw events that the log no longer
//! has, so what the rules made of a move or an answer may not fit the plan that is left.

use super::EventContext;
use crate::event::{Action, Answered};
use crate::model::{Purpose, StageKey, StageStatus};
use crate::state::Plan;
use crate::{log_actions, own_actions, record_actions, step_actions, unit_actions};

impl Plan {
    pub(super) fn is_after_gap(&self, context: EventContext) -> bool {
        self.gaps.iter().any(|gap| context.has_seen(gap.before))
    }

    /// Whether the plan is at the stage, or at the gate, for which `action` was meant.
    #[deny(clippy::wildcard_enum_match_arm)]
    pub(super) fn still_holds(&self, context: EventContext, action: &Action) -> bool {
        let position = &self.position;
        let is_at = |key: &StageKey| position.stage().is_some_and(|stage| stage.def.key == *key);
        // A gate that another branch opened meanwhile does not stop a move in any merge.
        let may_move = !position.gates.iter().any(|open| {
            open.gate.kind.holds_plan() && open.raised_by.iter().any(|id| context.has_seen(*id))
        });
        match action {
            Action::Triaged { .. } => may_move && position.is_in(Purpose::Describe),
            Action::Completed(completed) => may_move && is_at(&completed.stage),
            Action::Skipped { stage, .. } | Action::Asked { stage, .. } => may_move && is_at(stage),
            Action::Regressed(regressed) => may_move && is_at(&regressed.from),
            Action::Rechecked { stage } => may_move && position.index_of(stage) < position.current,
            Action::Reopened { stage: Some(_) } => position.current.is_none(),
            Action::RosterAdjusted(adjustment) => {
                is_at(&adjustment.stage)
                    && position.gates.iter().any(|open| open.gate.kind.is_roster())
            }
            Action::Answered(answered) => self.is_still_asked(context, answered),
            // These do not depend on where the plan stands.
            Action::Imported(_)
            | Action::FindingAdded(_)
            | Action::Verdict { .. }
            | Action::Saved(_)
            | Action::Paused { .. }
            | Action::Resumed {}
            | Action::Abandoned { .. }
            | Action::Archived { .. }
            | Action::Reopened { stage: None }
            | record_actions!()
            | step_actions!()
            | unit_actions!()
            | log_actions!()
            | own_actions!() => true,
        }
    }

    /// Whether the plan asks, or has asked on another branch, the question that `answered` answers.
    fn is_still_asked(&self, context: EventContext, answered: &Answered) -> bool {
        let is_open = self
            .position
            .gate_of(answered)
            .is_some_and(|open| open.questions.iter().any(|question| context.answers(question)));
        let was_closed_elsewhere = context
            .unseen()
            .filter_map(|(_, action)| action.answer())
            .any(|other| other.gate == answered.gate && other.subject == answered.subject);
        // An edit on another branch reopens the gate; it does not take the answer away.
        let is_edited_elsewhere = context
            .unseen()
            .filter_map(|(_, action)| action.documents())
            .any(|documents| documents.keys().any(|name| answered.approved.contains_key(name)));
        (is_open || was_closed_elsewhere)
            && (is_edited_elsewhere || self.has_approved_texts(answered))
    }

    /// Whether a gap has taken away the moves that led to this stage.
    pub(super) fn is_cut_off_by_gap(&self, context: EventContext, key: &StageKey) -> bool {
        let Some(index) = self.position.index_of(key) else { return false };
        self.position.stages[index].status == StageStatus::Pending && self.is_after_gap(context)
    }

    pub(super) fn accept_gaps(&mut self, context: EventContext) {
        for gap in self.gaps.iter_mut().filter(|gap| context.has_seen(gap.before)) {
            gap.is_accepted = true;
        }
    }
}

//! What counts after a gap. Its author saw events that the log no longer has, so what the rules
//! made of a move or an answer may not fit the plan that is left.

use super::EventContext;
use crate::event::{Action, Answered};
use crate::model::{Purpose, StageKey, StageStatus};
use crate::state::Plan;

impl Plan {
    pub(super) fn is_after_gap(&self, context: EventContext) -> bool {
        self.gaps.iter().any(|gap| context.has_seen(gap.before))
    }

    /// Whether the plan is at the stage, or at the gate, for which `action` was meant.
    pub(super) fn still_holds(&self, context: EventContext, action: &Action) -> bool {
        let position = &self.position;
        let is_at = |key: &StageKey| position.stage().is_some_and(|stage| stage.def.key == *key);
        // A gate that another branch opened meanwhile does not stop a move in any merge.
        let is_free = !position.gates.iter().any(|open| {
            open.gate.kind.holds_plan() && open.raised_by.iter().any(|id| context.has_seen(*id))
        });
        match action {
            Action::Triaged { .. } => {
                is_free && position.stage().is_some_and(|it| it.def.purpose == Purpose::Describe)
            }
            Action::Completed(completed) => is_free && is_at(&completed.stage),
            Action::Skipped { stage, .. } | Action::Asked { stage, .. } => is_free && is_at(stage),
            Action::Regressed(regressed) => is_free && is_at(&regressed.from),
            Action::Rechecked { stage } => is_free && position.index_of(stage) < position.current,
            Action::Reopened { stage: Some(_) } => position.current.is_none(),
            Action::RosterAdjusted(adjustment) => {
                is_at(&adjustment.stage)
                    && position.gates.iter().any(|open| open.gate.kind.is_roster())
            }
            Action::Answered(answered) => self.is_still_asked(context, answered),
            _ => true,
        }
    }

    fn is_still_asked(&self, context: EventContext, answered: &Answered) -> bool {
        let Answered { gate, subject, .. } = answered;
        let mut questions =
            self.position.gate_of(answered).into_iter().flat_map(|it| &it.questions);
        let is_open = questions.any(|question| context.answers(question));
        let was_closed_elsewhere = (context.unseen().filter_map(|(_, action)| action.answer()))
            .any(|other| (other.gate, &other.subject) == (*gate, subject));
        // An edit on another branch reopens the gate; it does not take the answer away.
        let is_edited_elsewhere = (context.unseen().filter_map(|(_, action)| action.documents()))
            .any(|documents| documents.keys().any(|name| answered.approved.contains_key(name)));
        (is_open || was_closed_elsewhere)
            && (is_edited_elsewhere || self.has_approved_texts(answered))
    }

    /// Whether a gap has taken away the moves that led to this stage.
    pub(super) fn is_cut_off_by_gap(&self, context: EventContext, key: &StageKey) -> bool {
        let stage = self.position.index_of(key).map(|index| &self.position.stages[index]);
        stage.is_some_and(|stage| stage.status == StageStatus::Pending)
            && self.is_after_gap(context)
    }

    pub(super) fn accept_gaps(&mut self, context: EventContext) {
        for gap in self.gaps.iter_mut().filter(|gap| context.has_seen(gap.before)) {
            gap.is_accepted = true;
        }
    }
}

//! Decides which pass of a stage a review counts for, and marks that pass as reviewed.

use super::EventContext;
use crate::event::Review;
use crate::model::{Purpose, Ruling, StageKey};
use crate::state::{Plan, Stage};

impl Plan {
    pub(super) fn apply_review(
        &mut self,
        context: EventContext,
        review: &Review,
        ruling: Option<Ruling>,
    ) {
        if review.stage.as_ref().is_some_and(|key| self.is_cut_off_by_gap(context, key)) {
            return;
        }
        if let Some(stage) = self.reviewed_stage(context, review.stage.as_ref()) {
            stage.pass.reviewed = true;
            stage.ruling = ruling.or(stage.ruling);
        }
        self.position.open_review_gate(context, review);
    }

    /// The stage that a review or a reply counts for. There is none if another branch has begun a
    /// new pass of it, or has amended the spec while its panel was sitting.
    pub(super) fn reviewed_stage(
        &mut self,
        context: EventContext,
        key: Option<&StageKey>,
    ) -> Option<&mut Stage> {
        let index = self.position.index_of(key?)?;
        let Stage { def, status, pass, .. } = &self.position.stages[index];
        let is_sitting = def.purpose == Purpose::Panel && !status.is_done();
        let is_stale = !context.knows_pass(pass)
            || (is_sitting && self.is_amended_elsewhere(context))
            || self.is_cut_off_by_gap(context, &def.key);
        if is_stale { None } else { Some(&mut self.position.stages[index]) }
    }

    pub(super) fn is_amended_elsewhere(&self, context: EventContext) -> bool {
        self.spec.edits().any(|edit| !context.has_seen(edit.event))
    }
}

//! Decides which pass of a stage a review counts for, and marks that pass as reviewed.

use super::EventContext;
use crate::event::Review;
use crate::model::{Purpose, Ruling, StageKey, Turn};
use crate::state::{Plan, Stage};

impl Plan {
    /// Applies a reviewer's reply. `turn` is absent if the reply was a verdict on the whole stage.
    pub(super) fn apply_verdict(
        &mut self,
        context: EventContext,
        review: &Review,
        ruling: Option<Ruling>,
        turn: Option<&Turn>,
    ) {
        self.apply_review(context, review, ruling);
        // In a merge, an amendment that the reviewer never saw may come first.
        let is_outdated = review.spec.is_some()
            && (review.spec != self.spec.settled_text() || self.is_amended_elsewhere(context));
        if let Some(stage) = self.reviewed_stage(context, review.stage.as_ref()) {
            stage.pass.judged |= turn.is_none();
            stage.pass.outdated = is_outdated;
        }
    }

    /// Marks the review's stage as reviewed, and opens the review's gate.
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

    /// The stage that a review or a reply counts for. `None` if another branch has begun a new pass
    /// of the stage or amended the spec during its panel, or if a gap has cut the stage off.
    pub(super) fn reviewed_stage(
        &mut self,
        context: EventContext,
        key: Option<&StageKey>,
    ) -> Option<&mut Stage> {
        let index = self.position.index_of(key?)?;
        let Stage { def, status, pass, .. } = &self.position.stages[index];
        let is_open_panel = def.purpose == Purpose::Panel && !status.is_done();
        let is_stale = !context.knows_pass(pass)
            || (is_open_panel && self.is_amended_elsewhere(context))
            || self.is_cut_off_by_gap(context, &def.key);
        if is_stale { None } else { Some(&mut self.position.stages[index]) }
    }

    /// Whether the settled spec was changed by an event that the author had not seen.
    pub(super) fn is_amended_elsewhere(&self, context: EventContext) -> bool {
        self.spec.edits().any(|edit| !context.has_seen(edit.event))
    }
}

//! Keeps track of whether a verifier has passed the work as it now stands.

use super::EventContext;
use crate::event::{Action, Review};
use crate::model::{Attainment, Purpose, Severity, Standing};
use crate::state::{Finding, Plan, Verified};

impl Plan {
    /// A pass holds only for the work and the spec that its verifier saw. Merged histories give the
    /// same result in either order.
    pub(super) fn apply_verification(&mut self, context: EventContext, action: &Action) {
        if changes_the_work(action) {
            if let Some(index) = self.position.index_for(Purpose::Execute) {
                let verified = &mut self.position.stages[index].pass.verified;
                if *verified == Verified::Passed {
                    *verified = Verified::NotYet;
                }
            }
            return;
        }
        let Some(review) = verification(action) else { return };
        let unseen = || context.unseen().map(|(_, other)| other);
        let verified = if self.is_wanting(review) {
            Verified::Wanting
        } else if unseen().any(|other| self.is_failed_verification(other)) {
            // Of two verifiers who did not know of each other, the one who found fault counts.
            return;
        } else if unseen().any(changes_the_work) {
            Verified::NotYet
        } else {
            Verified::Passed
        };
        let Some(stage) = self.reviewed_stage(context, review.stage.as_ref()) else { return };
        stage.pass.verified = verified;
        self.criteria.clone_from(&review.criteria);
    }

    /// Whether `action` is the reply of a verifier who found the work wanting.
    pub(super) fn is_failed_verification(&self, action: &Action) -> bool {
        verification(action).is_some_and(|review| self.is_wanting(review))
    }

    /// Whether a verifier leaves a criterion short of met, or reports a serious fault, new or old.
    fn is_wanting(&self, review: &Review) -> bool {
        let still_open = review.earlier.iter().filter(|look| look.standing == Standing::Open);
        let mut old = still_open.filter_map(|look| self.findings.get(&look.finding));
        let mut new = review.findings.iter().filter_map(|raised| raised.finding.severity);
        review.criteria.iter().any(|criterion| criterion.result != Attainment::Met)
            || old.any(Finding::is_pressing)
            || new.any(Severity::is_serious)
    }
}

fn changes_the_work(action: &Action) -> bool {
    matches!(action, Action::UnitDone(_))
        || matches!(action, Action::Saved(saved) if saved.amendment.is_some())
}

/// The review in `action`, if it is a verifier's.
fn verification(action: &Action) -> Option<&Review> {
    let Action::Verdict { review, .. } = action else { return None };
    if review.criteria.is_empty() { None } else { Some(review) }
}

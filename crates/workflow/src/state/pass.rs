//! One run through a stage.

use planlog_format::EventId;
use serde::{Deserialize, Serialize};

use crate::model::{Confidence, PROBE, Shortfall, Turn, plugin};
use crate::state::{Approval, Roster};

/// How many failures in a row end a plugin's part in a review.
const MAX_PLUGIN_FAILURES: usize = 3;

/// What holds for one run through a stage. A regression or a recheck begins another.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[expect(clippy::struct_excessive_bools, reason = "the flags are independent of each other")]
pub struct Pass {
    /// The event that called for this pass, if it is not the first.
    pub cause: Option<EventId>,
    /// How many findings the plan had when this pass began.
    pub(crate) findings_before: usize,
    /// An earlier pass left a result that could be kept.
    pub can_carry: bool,
    /// The stage was completed by keeping an earlier result.
    pub carried: bool,
    /// A verdict or a finding has been recorded.
    pub reviewed: bool,
    /// A whole verdict was given, so no step is left.
    pub judged: bool,
    /// The replies and failures of this pass, in replay order.
    pub turns: Vec<Turn>,
    /// The roles chosen from the review stage's menu.
    pub reviewers: Vec<String>,
    /// The agents that the stage has picked, if it picks any.
    pub roster: Roster,
    /// The approvals that hold, at most one for each role.
    pub approvals: Vec<Approval>,
    /// The spec was amended after the review.
    pub outdated: bool,
    /// A halt over the stage's low confidence was overridden.
    pub low_accepted: bool,
    /// What the last verifier made of the work.
    pub verified: Verified,
    /// What was missing when the stage was completed.
    pub shortfall: Option<Shortfall>,
}

/// How the work of execution stands with its verifier.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Verified {
    /// No verifier has seen the work as it is now.
    #[default]
    NotYet,
    /// Every criterion is met, and the verifier raised nothing serious.
    Passed,
    /// A criterion is not shown to be met, or the verifier raised a critical or high finding.
    Wanting,
}

impl Pass {
    /// Whether `role` has had a turn in this pass that did not fail.
    pub(crate) fn has_replied(&self, role: &str) -> bool {
        self.turns.iter().any(|turn| turn.role == role && turn.failure.is_none())
    }

    /// The confidence that the last role stated. Plugins' agents give advice and no confidence, so
    /// a review by them alone gets a fixed confidence.
    pub fn stated_confidence(&self) -> Option<Confidence> {
        let mut replies =
            self.turns.iter().filter(|turn| turn.reply.is_some() && !turn.role.ends_with(PROBE));
        if let Some(last) = replies.clone().rfind(|turn| plugin(&turn.role).is_none()) {
            return last.confidence;
        }
        if replies.next().is_some() { Some(Confidence::PLUGIN_REVIEW) } else { None }
    }

    /// Whether a plugin's probe failed, or its agents failed too often in a row.
    pub(crate) fn has_given_up_on(&self, name: &str) -> bool {
        let turns: Vec<_> =
            self.turns.iter().filter(|turn| plugin(&turn.role) == Some(name)).collect();
        let probe_failed =
            turns.iter().any(|turn| turn.role.ends_with(PROBE) && turn.failure.is_some());
        let failed_in_a_row = turns
            .windows(MAX_PLUGIN_FAILURES)
            .any(|run| run.iter().all(|turn| turn.failure.is_some()));
        probe_failed || failed_in_a_row
    }
}

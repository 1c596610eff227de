//! One run through a stage.

use planlog_format::EventId;
use serde::{Deserialize, Serialize};

use crate::model::{Confidence, PROBE, Turn, plugin};
use crate::state::{Approval, Roster};

/// How many failures in a row end a plugin's part in a review.
const BREAKER_FAILURES: usize = 3;

/// What holds for one run through a stage. A regression or a recheck begins another.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Pass {
    /// The event that called for this pass, if it is not the first.
    pub cause: Option<EventId>,
    /// How many findings the plan had when it began.
    pub findings_before: usize,
    /// An earlier pass left a result that could be kept.
    pub can_carry: bool,
    pub carried: bool,
    /// A verdict or a finding has been recorded.
    pub reviewed: bool,
    /// A whole verdict was given, so no step is left.
    pub judged: bool,
    pub turns: Vec<Turn>,
    /// The roles chosen from the review stage's menu.
    pub reviewers: Vec<String>,
    pub roster: Roster,
    /// At most one for each role.
    pub approvals: Vec<Approval>,
    /// The spec was amended after the review.
    pub outdated: bool,
    /// A HALT over its confidence was overridden.
    pub low_accepted: bool,
}

impl Pass {
    pub fn has_replied(&self, role: &str) -> bool {
        self.turns.iter().any(|turn| turn.role == role && turn.failure.is_none())
    }

    /// The confidence that the last role stated. Plugins' agents give advice and no confidence,
    /// so a review by them alone gets a fixed one.
    pub fn stated_confidence(&self) -> Option<Confidence> {
        let mut replies =
            self.turns.iter().filter(|turn| turn.reply.is_some() && !turn.role.ends_with(PROBE));
        match replies.clone().rfind(|turn| plugin(&turn.role).is_none()) {
            Some(last) => last.confidence,
            None => replies.next().map(|_| Confidence::PLUGIN_REVIEW),
        }
    }

    /// Whether a plugin's probe failed, or its agents failed too often in a row.
    pub fn has_given_up_on(&self, name: &str) -> bool {
        let turns: Vec<_> =
            self.turns.iter().filter(|turn| plugin(&turn.role) == Some(name)).collect();
        turns.iter().any(|turn| turn.role.ends_with(PROBE) && turn.failure.is_some())
            || turns
                .windows(BREAKER_FAILURES)
                .any(|run| run.iter().all(|turn| turn.failure.is_some()))
    }
}

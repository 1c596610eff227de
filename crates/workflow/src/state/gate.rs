//! The gates that are open, and the approvals that hold.

use planlog_format::{EventId, Timestamp};
use serde::{Deserialize, Serialize};

use crate::model::{Answer, Documents, Gate};

/// A gate that waits for its answer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OpenGate {
    /// What is asked. If several events ask, this combines their questions.
    pub gate: Gate,
    /// When the gate opened.
    pub since: Timestamp,
    /// The events that ask or, at a derived gate, the last event of each side.
    pub(crate) raised_by: Vec<EventId>,
    /// What each option's side did, in words. Empty unless the gate is derived.
    pub sides: Vec<String>,
    /// What each event in `raised_by` asked. Empty if the gate is derived.
    pub(crate) questions: Vec<Question>,
}

/// What one event asks at a gate.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Question {
    pub event: EventId,
    pub at: Timestamp,
    /// How many events the author had. This orders questions without regard to ids.
    pub rank: usize,
    /// The gate's index among the gates that the event opened.
    pub place: usize,
    pub gate: Gate,
}

/// An approval that holds, and the texts that it holds for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Approval {
    /// The answer that gave the approval.
    pub event: EventId,
    /// The gate that the approval closed, which opens again if the approval lapses. The gate's
    /// subject is the approving role.
    pub gate: Gate,
    /// The versions that were approved.
    pub versions: Documents,
}

impl OpenGate {
    /// A gate that chooses between sides, each given as its event and what it did.
    pub(crate) fn between(gate: Gate, since: Timestamp, sides: Vec<(EventId, String)>) -> Self {
        let (raised_by, sides) = sides.into_iter().unzip();
        Self { gate, since, raised_by, sides, questions: Vec::new() }
    }

    /// Each option, and what choosing it does.
    pub fn choices(&self) -> impl Iterator<Item = (Answer, &str)> {
        self.gate.options.iter().enumerate().map(|(index, &option)| match self.sides.get(index) {
            Some(side) => (option, side.as_str()),
            None => (option, option.meaning(self.gate.kind)),
        })
    }
}

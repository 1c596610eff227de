//! The gates that are open, and the approvals that hold.

use planlog_format::{EventId, Timestamp};
use serde::{Deserialize, Serialize};

use crate::model::{Answer, Documents, Gate};

/// A gate that waits for its answer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OpenGate {
    pub gate: Gate,
    pub since: Timestamp,
    pub raised_by: Vec<EventId>,
    /// For a derived gate, what each option's side did. `raised_by` then has the sides' events.
    pub sides: Vec<String>,
    /// For any other gate, what each of those events asked. `gate` is their sum.
    pub(crate) questions: Vec<Question>,
}

/// What one event asks at a gate.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Question {
    pub event: EventId,
    pub at: Timestamp,
    /// How many events its author had. This orders questions without regard to ids.
    pub rank: usize,
    /// Its place among the gates that the event opened.
    pub place: usize,
    pub gate: Gate,
}

/// An approval that holds, and the texts that it holds for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Approval {
    pub event: EventId,
    /// The gate that it closed, which opens again if it lapses. Its subject is the role.
    pub gate: Gate,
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
        let meaning = |(index, option): (usize, &Answer)| {
            (*option, self.sides.get(index).map_or(option.meaning(self.gate.kind), String::as_str))
        };
        self.gate.options.iter().enumerate().map(meaning)
    }
}

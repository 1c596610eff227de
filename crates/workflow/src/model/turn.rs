//! What an event records of a step: the role, and its reply or failure.

use serde::{Deserialize, Serialize};

use crate::model::{Confidence, Mode, Version, Vote};

/// The role that only finds out whether a plugin answers.
pub const PROBE: &str = "probe";
/// One role's reply, or its failure to give one.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Turn {
    pub role: String,
    pub mode: Option<Mode>,
    pub reply: Option<Version>,
    pub confidence: Option<Confidence>,
    /// The verdict of a role that is asked for one.
    pub vote: Option<Vote>,
    /// The agents that it proposes for a roster.
    pub picks: Vec<String>,
    pub failure: Option<Failure>,
    /// Absent if the reply was submitted and not run.
    pub usage: Option<Usage>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Failure {
    pub timed_out: bool,
    pub reason: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Usage {
    /// A preset's name, or `command`.
    pub worker: String,
    pub model: Option<String>,
    pub millis: u64,
    /// As the worker reported them.
    pub cost_usd: Option<f64>,
    pub tokens: Option<u64>,
}

pub(crate) fn plugin(role: &str) -> Option<&str> {
    Some(role.split_once(':')?.0)
}

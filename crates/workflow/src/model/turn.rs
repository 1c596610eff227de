//! What an event records of a step: the role, and its reply or failure.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::model::{Confidence, Mode, Version, Vote};

/// The role that only finds out whether a plugin answers.
pub(crate) const PROBE: &str = "probe";

/// One role's reply, or its failure to give one.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Turn {
    /// The role's name. A plugin's agent is named `PLUGIN:AGENT`.
    pub role: String,
    /// The mode of review in which the step ran, if the step has one.
    pub mode: Option<Mode>,
    /// The reply as it was given. Absent if the step failed.
    pub reply: Option<Version>,
    /// The confidence that the reply states, if any.
    pub confidence: Option<Confidence>,
    /// The verdict of a role that is asked for one.
    pub vote: Option<Vote>,
    /// The agents that the reply proposes for a roster.
    pub picks: Vec<String>,
    /// The reasons that the reply gives for its `picks`, by name.
    #[serde(default)]
    pub reasons: BTreeMap<String, String>,
    /// In a dual plan that debates in rounds, the most rounds that the settings allowed when this
    /// turn ended.
    pub max_rounds: Option<usize>,
    /// Present if the step failed.
    pub failure: Option<Failure>,
    /// What running the step took. Absent if the reply was submitted and not run.
    pub usage: Option<Usage>,
}

/// Why a step gave no reply.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Failure {
    /// Whether the step ran out of time.
    pub timed_out: bool,
    /// What went wrong, in words.
    pub reason: String,
}

/// What a worker used to run one step.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Usage {
    /// A preset's name, or `command`.
    pub worker: String,
    /// The model's name, if known.
    pub model: Option<String>,
    /// How long the worker ran, in milliseconds.
    pub millis: u64,
    /// The cost in US dollars, if the worker reported it.
    pub cost_usd: Option<f64>,
    /// The number of tokens, if the worker reported it.
    pub tokens: Option<u64>,
}

/// The plugin's name, if `role` is of the form `PLUGIN:AGENT`.
pub(crate) fn plugin(role: &str) -> Option<&str> {
    role.split_once(':').map(|(plugin, _agent)| plugin)
}

//! A work unit, as a spec states it.

use serde::{Deserialize, Serialize};

use crate::words::words;

/// A piece of work that one worker can take.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Unit {
    /// As the plan spells it.
    pub id: String,
    pub description: String,
    pub files: Vec<String>,
    /// The ids of the units that must finish first.
    pub deps: Vec<String>,
    pub complexity: Option<Complexity>,
    /// The plan's estimate.
    pub minutes: Option<u32>,
    pub verification: Option<Verification>,
    pub assignment: Option<Box<UnitAssignment>>,
    /// Why its result needs a person's approval, if it does. The reason may be empty.
    pub gate: Option<String>,
}

words! {
    Complexity { Low = "low", Medium = "medium", High = "high" }
}

/// The command that shows whether a unit is done. Only `--check` runs it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Verification {
    pub command: String,
    pub timeout_seconds: Option<u32>,
}

/// Who is to do a unit, and what they are told.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct UnitAssignment {
    pub agent: Option<String>,
    pub model: Option<String>,
    pub prompt: Option<String>,
    pub deliverables: Option<String>,
    pub success_criteria: Option<String>,
}

//! A work unit, as a spec states it.

use serde::{Deserialize, Serialize};

use crate::words::words;

/// A piece of work that one worker can take.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Unit {
    /// The unit's id, as the plan spells it.
    pub id: String,
    /// What a checklist's file calls the task now, if that is not `id`: its number in a numbered
    /// list, or its new id after a renumbering.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    /// What is to be done.
    pub description: String,
    /// The files, directories and globs that the unit owns.
    pub files: Vec<String>,
    /// The ids of the units that must finish first.
    pub deps: Vec<String>,
    /// How hard the plan expects the unit to be, if it says.
    pub complexity: Option<Complexity>,
    /// The plan's estimate of the time needed, if it gives one.
    pub minutes: Option<u32>,
    /// How to check the result, if the plan says.
    pub verification: Option<Verification>,
    /// Present if the unit is a task that is delegated to an agent.
    pub assignment: Option<Box<UnitAssignment>>,
    /// Present if the result needs a person's approval. Holds the reason, which may be empty.
    pub gate: Option<String>,
}

words! {
    /// How hard a unit is expected to be.
    Complexity { Low = "low", Medium = "medium", High = "high" }
}

/// The command that shows whether a unit is done. Only `--check` runs it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Verification {
    /// The command line, as the plan gives it.
    pub command: String,
    /// How long the command may run, if the plan says.
    pub timeout_seconds: Option<u32>,
}

/// Who is to do a unit, and what they are told. A field is absent if the plan does not state it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct UnitAssignment {
    /// The name of the agent.
    pub agent: Option<String>,
    /// The model that the agent is to use.
    pub model: Option<String>,
    /// The agent's instructions.
    pub prompt: Option<String>,
    /// What the agent is to produce.
    pub deliverables: Option<String>,
    /// How the result is judged.
    pub success_criteria: Option<String>,
}

//! What the first event of a dual plan records besides its table.

use serde::{Deserialize, Serialize};

/// What is fixed when the plan begins.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct KilnSettings {
    pub project: String,
    /// The memory folder is Kiln's own. Its path stays on each machine.
    pub outside_memory: bool,
    /// 1 for no debate, 2 for one round, 3 for several.
    pub debate_mode: u8,
    pub max_rounds: usize,
    /// The event lines that `planning_state.md` already had.
    pub earlier_events: Vec<String>,
}

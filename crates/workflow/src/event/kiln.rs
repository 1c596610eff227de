//! What the first event of a dual plan records besides its table.

use serde::{Deserialize, Serialize};

/// The settings with which a dual plan begins.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct KilnSettings {
    /// The project's name.
    pub project: String,
    /// Whether the memory folder is Kiln's own. The folder's path stays on each machine, out of the
    /// log.
    pub outside_memory: bool,
    /// 1 for no debate, 2 for one round, 3 for several.
    pub debate_mode: u8,
    /// The most rounds that a debate of several rounds may take, until a turn states another limit.
    pub max_rounds: usize,
    /// The event lines that `planning_state.md` already had.
    pub earlier_events: Vec<String>,
}

impl KilnSettings {
    /// Whether the planners criticise and revise in rounds, before the debater settles the rest.
    pub fn debates_in_rounds(&self) -> bool {
        self.debate_mode == 3
    }
}

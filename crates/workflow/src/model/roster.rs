//! The names of roles, their votes, and a change to a roster of them.

use serde::{Deserialize, Serialize};

use crate::model::{Gate, StageKey};
use crate::words::words;

/// The most names that a roster, or one stage's list of roles, may have.
pub const MAX_ROLES: usize = 64;

words! {
    /// What the rules made of an adjustment.
    Handling {
        Light = "light",
        Rerun = "rerun",
        /// It was large, but the re-run had been used.
        Capped = "capped",
    }
}

words! {
    /// A role's verdict, in a word.
    Vote { Approve = "APPROVE", Advise = "ADVISE", Block = "BLOCK", Pass = "PASS", Warn = "WARN", Fail = "FAIL", Converged = "CONVERGED" }
}

impl Vote {
    pub const PANEL: &[Self] = &[Self::Approve, Self::Advise, Self::Block];
    pub const VALIDATOR: &[Self] = &[Self::Pass, Self::Warn, Self::Fail];
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Adjustment {
    pub stage: StageKey,
    pub added: Vec<String>,
    pub removed: Vec<String>,
    pub members: Vec<String>,
    pub handling: Handling,
    /// Absent while a re-run is due.
    pub gate: Option<Gate>,
}

/// Whether a name can stand as it is in a command line and in a file's name.
pub fn is_role(name: &str) -> bool {
    let allowed = |c: char| c.is_alphanumeric() || matches!(c, '-' | '_');
    name.len() <= 64 && name.starts_with(char::is_alphanumeric) && name.chars().all(allowed)
}

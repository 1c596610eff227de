//! The names of roles, their votes, and a change to a roster of them.

use serde::{Deserialize, Serialize};

use crate::model::{Gate, StageKey};
use crate::words::words;

/// The most names that a roster, or one stage's list of roles, may have.
pub const MAX_ROLES: usize = 64;

words! {
    /// What the rules made of an adjustment.
    Handling {
        /// The adjustment is taken as it is.
        Light = "light",
        /// The adjustment is large, so the roster is worked out again.
        Rerun = "rerun",
        /// The adjustment is large, but the one re-run has been used.
        Capped = "capped",
    }
}

words! {
    /// A role's verdict, in a word.
    Vote {
        Approve = "APPROVE",
        Advise = "ADVISE",
        Block = "BLOCK",
        Pass = "PASS",
        Warn = "WARN",
        Fail = "FAIL",
        Converged = "CONVERGED",
    }
}

impl Vote {
    /// The votes open to a member of a review panel.
    pub const PANEL: &[Self] = &[Self::Approve, Self::Advise, Self::Block];
    /// The votes open to the validator of a plan.
    pub const VALIDATOR: &[Self] = &[Self::Pass, Self::Warn, Self::Fail];
}

/// A person's change to a proposed roster.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Adjustment {
    /// The stage whose roster changes.
    pub stage: StageKey,
    /// The names that were added.
    pub added: Vec<String>,
    /// The names that were removed.
    pub removed: Vec<String>,
    /// The roster after the change.
    pub members: Vec<String>,
    /// Whether the change calls for a re-run.
    pub handling: Handling,
    /// The gate that asks about the new roster. Absent while a re-run is due.
    pub gate: Option<Gate>,
}

/// Whether a role's name is safe, without quoting, in a command line and in a file's name.
pub fn is_role(name: &str) -> bool {
    let allowed = |c: char| c.is_alphanumeric() || matches!(c, '-' | '_');
    name.len() <= 64 && name.starts_with(char::is_alphanumeric) && name.chars().all(allowed)
}

//! A roster: the agents that a stage has picked, and how a person has adjusted the pick.

use serde::{Deserialize, Serialize};

use crate::model::words::words;
use crate::model::{Gate, StageKey};

/// The most names that a roster, or one stage's list of roles, may have.
pub const MAX_ROLES: usize = 64;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Roster {
    /// Without the fixed ones.
    pub members: Vec<String>,
    /// The person's own changes, which a re-run must respect.
    pub added: Vec<String>,
    pub removed: Vec<String>,
    pub rounds: usize,
    pub rerun: Rerun,
    /// How many the last adjustment added and removed.
    pub last_change: (usize, usize),
}

words! {
    /// Where a gate's one re-run stands.
    #[derive(Default)]
    Rerun { #[default] Unused = "unused", Due = "due", Done = "done" }
}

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

impl Roster {
    pub(crate) fn adjust(
        &mut self,
        Adjustment { added, removed, members, handling, .. }: &Adjustment,
    ) {
        self.added.retain(|name| !removed.contains(name));
        self.added.extend_from_slice(added);
        self.removed.retain(|name| !added.contains(name));
        self.removed.extend_from_slice(removed);
        self.members.clone_from(members);
        self.rounds += 1;
        self.last_change = (added.len(), removed.len());
        if *handling == Handling::Rerun {
            self.rerun = Rerun::Due;
        }
    }
}

/// Whether a name can stand as it is in a command line and in a file's name.
pub fn is_role(name: &str) -> bool {
    let allowed = |c: char| c.is_alphanumeric() || matches!(c, '-' | '_');
    name.len() <= 64 && name.starts_with(char::is_alphanumeric) && name.chars().all(allowed)
}

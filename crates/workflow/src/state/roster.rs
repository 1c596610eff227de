//! A roster: the agents that a stage has picked, and how a person has adjusted the pick.

use serde::{Deserialize, Serialize};

use crate::model::{Adjustment, Handling};
use crate::words::words;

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

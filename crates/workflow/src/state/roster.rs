//! A roster: the agents that a stage has picked, and how a person has adjusted the pick.

use serde::{Deserialize, Serialize};

use crate::model::{Adjustment, Handling};
use crate::words::words;

/// The agents that a stage has picked, as a person has adjusted them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Roster {
    /// The agents now picked, without the roles that the stage always has.
    pub members: Vec<String>,
    /// The members of a team for whom the meta-plan has no question.
    pub(crate) unasked: Vec<String>,
    /// The names that the person added, which a re-run must keep.
    pub added: Vec<String>,
    /// The names that the person removed, which a re-run must leave out.
    pub removed: Vec<String>,
    /// How many adjustments have been made.
    pub rounds: usize,
    /// Whether the roster has been, or must be, worked out again.
    pub rerun: Rerun,
    /// How many names the last adjustment added, and how many it removed.
    pub(crate) last_change: (usize, usize),
}

words! {
    /// Where a roster's re-run stands. A pass has at most one.
    #[derive(Default)]
    Rerun { #[default] Unused = "unused", Due = "due", Done = "done" }
}

impl Roster {
    /// Takes in a person's change. A name counts as added or removed by the last change to it.
    pub(crate) fn adjust(&mut self, adjustment: &Adjustment) {
        let Adjustment { added, removed, members, handling, .. } = adjustment;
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

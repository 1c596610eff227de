//! The stored form of every action. `ledger-format/FORMAT.md` lists these types.
//!
//! An event holds the outcome of its command, such as the stage that comes next, so replay needs no
//! rule. `checklist`, `kiln` and `shipyard` are the stored data of the workflows `checklist`,
//! `dual-plan` and `phases`.

mod action;
pub(crate) mod checklist;
mod evidence;
pub(crate) mod kiln;
mod parts;
mod payload;
pub(crate) mod shipyard;

pub use self::action::Action;
pub use self::evidence::{Check, Evidence, FileChange};
pub use self::payload::{
    Advance, Answered, ClosedFinding, Completed, Created, Imported, RaisedFinding, Regressed,
    Review, Saved, Statuses, UnitDone, WrittenDecision,
};

use planlog_format::{Entry, Envelope, EventId};

/// An entry of the log, with its meaning if this version knows it.
#[derive(Clone, Debug, PartialEq)]
pub struct Event {
    /// The event's id, envelope and bytes.
    pub entry: Entry,
    action: Option<Action>,
}

impl Event {
    /// The hash that names the event.
    pub fn id(&self) -> EventId {
        self.entry.id()
    }

    /// The envelope and the action. `None` for an event of a newer format, even if its data would
    /// parse, and for one of an unknown type or with [malformed](Self::malformation) data.
    pub fn known(&self) -> Option<(&Envelope, &Action)> {
        self.entry.envelope().zip(self.action.as_ref())
    }

    /// Why the event cannot be read, if this version knows its format and its type.
    pub fn malformation(&self) -> Option<serde_json::Error> {
        let kind = &self.entry.envelope()?.kind;
        if !Action::TYPES.contains(&kind.as_ref()) {
            return None;
        }
        serde_json::from_str::<Action>(self.entry.json()).err()
    }

    /// What the event did, if this version can read it.
    pub fn action(&self) -> Option<&Action> {
        self.known().map(|(_, action)| action)
    }
}

impl From<Entry> for Event {
    fn from(entry: Entry) -> Self {
        Self { action: serde_json::from_str(entry.json()).ok(), entry }
    }
}

//! What can be asked of a `phases` plan.

use crate::event::shipyard::{Passage, TextEdit};
use crate::flows::shipyard::Status;
use crate::model::{Choice, FindingReport, Version};
use crate::registry::OwnCommand;
use crate::seam::Command;

/// What can be asked of a `phases` plan.
#[derive(Clone, Debug)]
pub enum ShipyardCommand {
    Write(Fields),
    Raw(String),
    Note(String),
    /// A position worked out from the folder, and the stamp and label of each checkpoint tag.
    Recover {
        phase: u64,
        position: String,
        status: Status,
        tags: Vec<(String, String)>,
    },
    Checkpoint {
        tag: String,
    },
    RollBack {
        tag: String,
    },
    File {
        id: u64,
        report: FindingReport,
        source: String,
    },
    /// A discussion's answer, and the version of the `CONTEXT` file that has it.
    Answer {
        choice: Choice,
        passage: Passage,
        version: Version,
    },
    /// A hand-kept state, and whether it came from `STATE.md`.
    Adopt {
        state: String,
        migrated: bool,
    },
    /// Edits by others, and the rows that `ISSUES.md` now has.
    TakeIn {
        history: TextEdit,
        notes: TextEdit,
        issues: TextEdit,
        rows: Vec<FindingReport>,
    },
}

/// The parts of a structured write. What is omitted keeps its value.
#[derive(Clone, Debug, Default)]
pub struct Fields {
    pub phase: Option<u64>,
    pub position: Option<String>,
    pub status: Option<Status>,
    /// Empty to clear it.
    pub blocker: Option<String>,
    pub note: Option<String>,
}

impl From<ShipyardCommand> for Command {
    fn from(command: ShipyardCommand) -> Self {
        Self::Own(Box::new(OwnCommand::Shipyard(command)))
    }
}

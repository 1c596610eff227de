//! The `phases` workflow: Shipyard's position, history, notes and issues, as the log has them.

mod command;
mod commit;
mod routing;
mod state_file;
mod text;

use std::collections::BTreeMap;

use planlog_format::Timestamp;
use serde::{Deserialize, Serialize};

use crate::model::RecordId;

pub use crate::event::shipyard::{ChangeKind, Passage, ShipyardChange, TextEdit};
pub use command::{Fields, ShipyardCommand};
pub use commit::commit_problems;
pub use routing::{Model, Role, Scope, Tier};
pub use state_file::{StateFile, Status, leading_number};
pub use text::with_ends_of;

/// The workflow's name.
pub const NAME: &str = "phases";

/// What replay leaves of the workflow's files.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ShipyardState {
    pub state: Option<String>,
    pub backup: Option<String>,
    pub history: String,
    pub notes: String,
    /// `ISSUES.md` as others last left it. Findings add and move its rows.
    pub issues: String,
    /// Who filed each issue, and when.
    pub filings: BTreeMap<RecordId, (String, Timestamp)>,
    /// The state and the notes at each checkpoint, by its tag.
    pub checkpoints: BTreeMap<String, (Option<String>, String)>,
}

//! What is remembered of a checklist's last ticks, to tell whose the code around them is.

use planlog_format::Timestamp;
use planlog_workflow::{FileChange, Unit};
use serde::{Deserialize, Serialize};

/// For how long after a tick its code may still come.
const AWAIT_SECONDS: u64 = 60 * 60;

/// Ticks between which no code changed. They count as made at once.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct LastTicks {
    /// When the last of them was recorded.
    pub at: Timestamp,
    /// The ids of their tasks.
    pub tasks: Vec<String>,
    /// What changed before them, each with the id of its task, if it has one.
    pub before: Vec<(Option<String>, FileChange)>,
    /// What has been recorded since.
    pub after: Vec<FileChange>,
    /// Their tasks of which no code has been seen.
    pub bare: Bare,
    /// The same, of the ticks before these.
    pub earlier_bare: Bare,
    /// The files and globs whose changes are recorded without waiting for another tick.
    pub awaited: Vec<String>,
}

/// Ticked tasks of which no code has been seen.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Bare {
    /// The tasks' ids.
    pub tasks: Vec<String>,
    /// Whether their code may be what comes next, in whichever file.
    pub may_precede_code: bool,
    /// Whether no tick of the plan has yet been seen to follow its code.
    pub is_habit: bool,
}

impl LastTicks {
    /// Whether any code of these ticks may still come.
    pub fn awaits_code(&self, now: Timestamp) -> bool {
        !self.awaited.is_empty() && now.seconds_since(self.at) <= AWAIT_SECONDS
    }

    /// Whether such code may come in the file at `path`.
    pub fn awaits_file(&self, path: &str) -> bool {
        Unit { files: self.awaited.clone(), ..Unit::default() }.owns(path)
    }
}

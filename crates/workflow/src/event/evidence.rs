//! What an event records of the code that some work has changed.

use serde::{Deserialize, Serialize};

use crate::model::ChangeAction;

/// What a piece of work changed, and how it was checked.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Evidence {
    /// The commit at which the worker finished, if known.
    pub commit: Option<String>,
    /// The files changed since the claim, up to a limit.
    pub files: Vec<String>,
    /// The changed files that the unit does not own, up to the same limit.
    pub outside: Vec<String>,
    /// How many files the limit left out.
    pub unlisted: usize,
    /// The run of the unit's verification command, if it was run.
    pub check: Option<Check>,
    /// How each changed file changed. Empty in an event of format 1.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub changes: Vec<FileChange>,
    /// Git was asked, and the work had changed no file.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub changed_nothing: bool,
    /// The files that the unit names, that do not exist, and that it did not delete.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub missing: Vec<String>,
}

impl Evidence {
    /// The evidence for a task in a list. The paths in a task are only intentions, so it does not
    /// say how the work departed from them.
    #[must_use]
    pub(crate) fn for_task(self) -> Self {
        Self { outside: Vec::new(), missing: Vec::new(), ..self }
    }

    /// The paths of the files that the work changed, perhaps some of them twice. A file that it
    /// renamed is there under both names.
    pub fn paths(&self) -> impl Iterator<Item = &String> {
        let old_names = self.changes.iter().filter_map(|change| change.from.as_ref());
        self.files.iter().chain(self.changes.iter().map(|change| &change.path)).chain(old_names)
    }
}

/// How one file changed. It holds fingerprints of the code, and never the code.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct FileChange {
    /// The file's path from the top of the checkout.
    pub path: String,
    /// Whether the file was made, changed or deleted.
    pub action: ChangeAction,
    /// The file's earlier path, if the work renamed it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub from: Option<String>,
    /// How many lines the work added, not counting blank ones.
    pub added: usize,
    /// The fingerprint of the whole file afterwards. Absent if the file was deleted.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub after: Option<String>,
    /// The fingerprints of the added lines and of those around them, as FORMAT.md describes. Empty
    /// if the file is not text, if there was no room, or if another worker may have written them.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub lines: String,
}

/// A run of a unit's verification command. Its output is not kept, since it may hold anything.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Check {
    /// The command line that was run.
    pub command: String,
    /// How the command failed. Absent if it passed.
    pub failure: Option<String>,
    /// How long the command ran, in milliseconds.
    pub millis: u64,
}

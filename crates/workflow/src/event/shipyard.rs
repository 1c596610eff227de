//! The data of a `shipyard` event.

use serde::{Deserialize, Serialize};

use crate::event::{Review, WrittenDecision};
use crate::model::{DocName, Documents, RecordId};
use crate::words::words;

/// The data of a `shipyard` event. A field that is empty or absent changes nothing.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ShipyardChange {
    /// What caused the change.
    pub kind: ChangeKind,
    /// The whole new text of `STATE.json`.
    pub state: Option<String>,
    /// The edit to the history file.
    pub history: TextEdit,
    /// The edit to the notes file.
    pub notes: TextEdit,
    /// The edit to the issues file.
    pub issues: TextEdit,
    /// The git tag of the checkpoint that was made, or rolled back to.
    pub tag: Option<String>,
    /// The issues that are new, as findings.
    pub review: Review,
    /// Where a filed issue came from.
    pub source: Option<String>,
    /// The issues whose rows were moved to the resolved table.
    pub resolved: Vec<RecordId>,
    /// What an answer in a discussion adds to its file.
    pub passage: Option<Passage>,
    /// The decisions that an answer in a discussion makes.
    #[serde(default)]
    pub decisions: Vec<WrittenDecision>,
    /// The documents that an answer in a discussion changes.
    #[serde(default)]
    pub documents: Documents,
}

words! {
    /// What caused a `shipyard` event.
    #[derive(Default)]
    ChangeKind {
        /// What other programs wrote into the files.
        #[default]
        TakenIn = "taken_in",
        /// A state from a hand-kept file.
        Adopted = "adopted",
        Written = "written",
        Noted = "noted",
        Recovered = "recovered",
        Checkpoint = "checkpoint",
        RolledBack = "rolled_back",
        Filed = "filed",
        /// An answer in the discussion of a phase.
        Discussed = "discussed",
    }
}

/// What an answer adds to a `CONTEXT` file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Passage {
    /// The file that is added to.
    pub file: DocName,
    /// The file's first lines, if this answer began the file. Otherwise empty.
    pub opening: String,
    /// The text that the answer adds.
    pub entry: String,
}

/// An edit to a text that usually only grows.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TextEdit {
    /// Whether the text so far is dropped first.
    pub clears: bool,
    /// The text to append.
    pub adds: String,
}

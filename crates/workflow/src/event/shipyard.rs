//! The data of a `shipyard` event.

use serde::{Deserialize, Serialize};

use crate::event::{Review, WrittenDecision};
use crate::model::{DocName, Documents, RecordId};
use crate::words::words;

/// The data of a `shipyard` event. What is empty stays as it was.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ShipyardChange {
    pub kind: ChangeKind,
    pub state: Option<String>,
    pub history: TextEdit,
    pub notes: TextEdit,
    pub issues: TextEdit,
    pub tag: Option<String>,
    pub review: Review,
    pub source: Option<String>,
    /// The issues whose rows were moved to the resolved table.
    pub resolved: Vec<RecordId>,
    pub passage: Option<Passage>,
    #[serde(default)]
    pub decisions: Vec<WrittenDecision>,
    #[serde(default)]
    pub documents: Documents,
}

words! {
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
    pub file: DocName,
    /// The file's first lines, if this answer began it.
    pub opening: String,
    pub entry: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TextEdit {
    pub clears: bool,
    pub adds: String,
}

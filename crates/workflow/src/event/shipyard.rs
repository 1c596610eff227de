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
    /// The decisions that a discussion makes.
    #[serde(default)]
    pub decisions: Vec<WrittenDecision>,
    /// The documents that an answer in a discussion changes, or that a step has left.
    #[serde(default)]
    pub documents: Documents,
    /// The step that was recorded.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub step: Option<StepTaken>,
}

/// A plan's wave, and its number in that wave.
pub type PlanNumber = (u64, u64);

/// A step that has been done, and what came of it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct StepTaken {
    /// What was done.
    pub job: Job,
    /// Whether the work goes on. If not, something must be built again.
    pub passed: bool,
}

/// One piece of work in a project.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Job {
    /// The kind of work.
    pub step: StepKind,
    /// The plan that is built or reviewed. Other steps have none.
    pub plan: Option<PlanNumber>,
}

words! {
    /// A kind of step on the way from an empty folder to a shipped project.
    StepKind {
        Settings = "settings",
        Project = "project",
        Roadmap = "roadmap",
        Discussion = "discussion",
        Research = "research",
        Plans = "plans",
        /// The beginning of a phase's build.
        Start = "start",
        Build = "build",
        Review = "review",
        Verification = "verification",
        Audit = "audit",
        Simplification = "simplification",
        Documentation = "documentation",
        /// Mends what a check of the whole phase has found.
        Repair = "repair",
        /// The end of a phase.
        Finish = "finish",
        Ship = "ship",
        /// Takes up a project that was blocked or paused.
        Resume = "resume",
    }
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
        /// A step of the project.
        Stepped = "stepped",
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

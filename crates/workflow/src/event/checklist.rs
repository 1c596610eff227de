//! The stored data of the `checklist` workflow.

use std::collections::BTreeMap;

use planlog_format::EventId;
use serde::{Deserialize, Serialize};

use crate::event::{Action, Evidence, WrittenDecision};
use crate::model::{Documents, SpecReading};
use crate::words::words;

words! {
    /// Whose folder a checklist is kept in.
    Keeper {
        /// The folder is planlog's own.
        Planlog = "planlog",
        SpecKit = "spec-kit",
        OpenSpec = "openspec",
        Kiro = "kiro",
    }
}

/// What an edit did to a checklist. A box that it ticked is not here, but is a `unit_done` of its own.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct TasksChanged {
    /// The versions that are recorded. The list's own has every box empty, so a tick makes none.
    #[serde(skip_serializing_if = "Documents::is_empty")]
    pub documents: Documents,
    /// The tasks, each under the id that stays with it. Absent if they and their text are as before.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub list: Option<SpecReading>,
    /// The ids of the tasks that the list did not have. Empty for a plan's first list.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub added: Vec<String>,
    /// The tasks that the list no longer has.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub removed: Vec<RemovedTask>,
    /// The tasks that have other words now.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub reworded: Vec<RewordedTask>,
    /// The tasks that were done, and are open again.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unticked: Vec<UntickedTask>,
    /// The ids of the tasks that are ticked in a plan's first list.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub finished: Vec<String>,
    /// What now stands in a task's boxes, one character for each, where that has changed.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub marks: BTreeMap<String, String>,
    /// Decisions taken up from the documents.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub decisions: Vec<WrittenDecision>,
}

impl Action {
    /// Each task that this action added, reworded or unticked, with the word for that.
    pub fn edited_tasks(&self) -> Vec<(&str, &'static str)> {
        let Self::TasksChanged(change) = self else { return Vec::new() };
        let added = change.added.iter().map(|id| (id.as_str(), "added"));
        let reworded = change.reworded.iter().map(|task| (task.unit.as_str(), "reworded"));
        let unticked = change.unticked.iter().map(|task| (task.unit.as_str(), "unticked"));
        added.chain(reworded).chain(unticked).collect()
    }
}

/// A task that was deleted from the list.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RemovedTask {
    /// The task's id.
    pub unit: String,
    /// Its words, shortened.
    pub words: String,
    /// Whether it was still to be done.
    pub was_open: bool,
}

/// A task whose words were changed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RewordedTask {
    /// The task's id.
    pub unit: String,
    /// Its earlier words.
    pub was: String,
    /// How far the task had come.
    pub when: Rewording,
}

words! {
    /// How far a task had come when it was reworded.
    Rewording {
        Open = "open",
        /// The same edit ticked it.
        Ticking = "ticking",
        Done = "done",
    }
}

/// A task whose tick was taken out.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct UntickedTask {
    /// The task's id.
    pub unit: String,
    /// The events that had finished it. One from a branch that the author had not seen still holds.
    pub ticks: Vec<EventId>,
}

/// Code that came after its task's tick, or that may have been written for any of several tasks.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CodeChanged {
    /// The task's id. Absent if the code is only known to be the plan's.
    pub unit: Option<String>,
    /// What was changed.
    pub evidence: Evidence,
}
